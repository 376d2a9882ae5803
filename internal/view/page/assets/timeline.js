// The timeline as a whole: its parts, its axis, and the keys and buttons that zoom it.

function showTimeline() {
  if (byId("memory")) showMemory();
  if (byId("cpu")) showCPU();
  if (byId("lanes")) showLanes();

  const panels = byId("panels");
  const step = (/** @type {number} */ sign) => (/** @type {KeyboardEvent} */ event) =>
    moveCursor(view.cursor + (sign * viewLength()) / (event.shiftKey ? 10 : 100));
  onKeys(byId("chart"), {
    ArrowLeft: step(-1), ArrowRight: step(1), Home: () => moveCursor(0), End: () => moveCursor(viewEnd),
  });
  const [closer, further] = [() => zoomAtCursor(0.5), () => zoomAtCursor(2)];
  onKeys(panels, { "+": closer, "=": closer, "-": further, 0: zoomOut, Escape: zoomOut });
  const pan = (/** @type {number} */ sign) => () => {
    const half = (sign * viewLength()) / 2;
    zoomTo(view.from + half, view.to + half);
  };
  const buttons = { earlier: pan(-1), later: pan(1), "zoom-in": closer, "zoom-out": further, "zoom-reset": zoomOut };
  for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);

  // A screen reader gets the readings only while they follow the keys.
  const readings = byId("timeline").querySelectorAll("#chart .legend p, #lanes-readout");
  panels.addEventListener("focusin", () => readings.forEach((node) => node.setAttribute("aria-live", "polite")));
  panels.addEventListener("focusout", () => readings.forEach((node) => node.removeAttribute("aria-live")));
  byId("chart").addEventListener("blur", () => view.anchor === null && moveCursor(null));

  function refresh() {
    labelAxis(byId("time-axis"));
    for (const id of ["earlier", "later", "zoom-out", "zoom-reset"]) byId(id).ariaDisabled = String(!isZoomed());
  }
  view.addEventListener("zoom", refresh);
  addEventListener("resize", refresh);
  refresh();
}

/** @param {number} span */
function jumpToLanes(span) {
  jump(() => {
    const [from, to] = [spans.from[span], spans.to[span]];
    // The neighbours stay in view, since they may be what took the CPU.
    const margin = Math.max(1.5 * (to - from), 1);
    if (from < view.from || to > view.to || to - from < viewLength() / 12) zoomTo(from - margin, to + margin);
    view.cursor = clamp((from + to) / 2, view.from, view.to);
    moveCursor(null);
    selectSpan(span);
    byId("timeline").scrollIntoView({ block: "end" });
    byId("lanes-plot").focus({ preventScroll: true });
  });
}

function jumpToTable() {
  jump(() => {
    selection.dispatchEvent(new Event("reveal"));
    const name = byId(`mark-${selection.mark}`);
    name.scrollIntoView({ block: "center" });
    name.focus({ preventScroll: true });
  });
}
