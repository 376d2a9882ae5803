// The page's data, and helpers for the document. Names reach the page only as text nodes.

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const inputById = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {PageData} */
const data = JSON.parse(byId("data").textContent ?? "");
// The text can take tens of megabytes.
byId("data").textContent = "";

/** @type {(n: number, least: number, most: number) => number} */
const clamp = (n, least, most) => Math.min(Math.max(n, least), most);

/**
 * @param {string} tag
 * @param {string} [className]
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/**
 * @param {string} className
 * @param {string} words
 * @param {() => void} action
 * @returns {HTMLElement}
 */
function button(className, words, action) {
  const node = Object.assign(element("button", className, words), { type: "button" });
  node.addEventListener("click", action);
  return node;
}

/**
 * @param {Record<string, string>} facts Those without a value are left out.
 * @returns {HTMLElement[]} The content of a description list.
 */
function describeFacts(facts) {
  return Object.entries(facts).filter(([, value]) => value).map(([name, value]) =>
    element("div", name === "Command" ? "wide" : "", element("dt", "", name), element("dd", "", value)));
}

/**
 * Runs the action for a key when it is pressed without Ctrl, Alt or Meta.
 * @param {HTMLElement} node
 * @param {Record<string, (event: KeyboardEvent) => unknown>} actions
 */
function onKeys(node, actions) {
  node.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.altKey || event.metaKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

/**
 * Lets a key go to a search from anywhere but a search.
 * @param {string} key
 * @param {HTMLInputElement} search
 */
function searchOnKey(key, search) {
  document.addEventListener("keydown", (event) => {
    const isTyping = /** @type {HTMLElement} */ (event.target).matches("[type=search]");
    if (event.key !== key || isTyping || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    search.focus();
    search.select();
  });
}

/** @type {(query: string) => string[]} */
const termsOf = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);
