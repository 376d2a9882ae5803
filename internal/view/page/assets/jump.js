// Jumps from one part of the page to another. Each is a step in the browser's history, so Back undoes it.

/** @type {(() => () => void)[]} Each notes the state of one part, and returns what restores that. */
const stateKeepers = [];
/** @type {Map<string, (() => void)[]>} By the state of an entry of the history. */
const savedStates = new Map();

function saveState() {
  const focused = document.activeElement;
  const refocus = () => {
    const node = focused?.isConnected ? focused : byId(focused?.id ?? "");
    if (node instanceof HTMLElement) node.focus({ preventScroll: true });
  };
  // The time keeps a key apart from those that were given before the page was reloaded.
  const key = `${performance.timeOrigin} ${savedStates.size}`;
  savedStates.set(key, [...stateKeepers.map((keep) => keep()), refocus]);
  history.replaceState(key, "");
}

/** @param {() => void} go It changes the page, and scrolls. */
function jump(go) {
  saveState();
  history.pushState(null, "");
  go();
  saveState();
}

function followHistory() {
  stateKeepers.push(() => {
    const { from, to } = view;
    return () => zoomTo(from, to);
  });
  // The browser restores the scroll position itself.
  addEventListener("popstate", (event) => savedStates.get(event.state)?.forEach((restore) => restore()));
}
