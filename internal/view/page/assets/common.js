// What the chart and the tree share. Names reach the page only as text nodes.

/**
 * @typedef {object} Process
 * @property {number} order Its index in `processes`.
 * @property {Process} [parent]
 * @property {number} depth
 * @property {boolean} hasChildren
 * @property {boolean} closed
 * @property {number} pid
 * @property {string} title
 * @property {string} role
 * @property {string} command
 * @property {string} mark
 * @property {string} peakMark
 * @property {string} state
 * @property {string} fate
 * @property {number} start
 * @property {number | null} end When it ended, if that was seen.
 * @property {number | null} until How far its life is known to reach.
 * @property {number | null} cpu
 * @property {number | null} peak
 * @property {number | null} peakRSS
 * @property {number | null} last
 * @property {number | null} lastRSS
 * @property {string} [searchText] What a search looks through. It is made on first use.
 *
 * @typedef {{ name: string, bytes: number }} Limit
 * @typedef {{ name: string, noun: string, from: number, to: number }} Span
 * @typedef {{ name: string, colour: string, bytes: number[] }} Series
 * @typedef {object} Chart chart.go explains the fields.
 * @property {number[]} at
 * @property {number[]} total
 * @property {Series[]} series
 * @property {number | null} peak
 * @property {number | null} peakAt
 * @property {Limit[]} limits
 * @property {{ name: string, noun: string, spans: [number, number][] }[]} marks
 */

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {{ duration: number, chart: Chart, rows: any[][], words: string[] }} */
const data = JSON.parse(byId("data").textContent ?? "");

/** @type {Process[]} They are in tree order: each one's descendants follow it directly. */
const processes = [];
/** @type {Process[]} They are in the order of the report, by which the tables link to them. */
const byPosition = [];
for (const row of data.rows) {
  const [
    position, parentPosition, pid, title, role, command, mark, peakMark, state, fate,
    start, end, until, cpu, peak, peakRSS, last, lastRSS,
  ] = row;
  const { words } = data;
  const parent = byPosition[parentPosition];
  byPosition[position] = {
    order: processes.length, parent, depth: parent ? parent.depth + 1 : 0, hasChildren: false, closed: false,
    pid, title: words[title], role: words[role], command: words[command], mark: words[mark], peakMark: words[peakMark],
    state: words[state], fate: words[fate],
    start, end, until, cpu, peak, peakRSS, last, lastRSS,
  };
  processes.push(byPosition[position]);
  if (parent) parent.hasChildren = true;
}

// jobEnd is 0 for a report without times.
const jobEnd = processes.reduce(
  (end, p) => Math.max(end, p.end ?? p.start),
  Math.max(data.duration, data.chart.at.at(-1) ?? 0),
);

// view is the range of time that is shown. Zooming the chart changes it.
const view = Object.assign(new EventTarget(), { from: 0, to: jobEnd });
const isZoomed = () => view.from > 0 || view.to < jobEnd;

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
 * @param {number | null} n
 * @returns {string}
 */
function bytes(n) {
  if (n === null) return "unknown";
  if (n < 1024) return `${Math.round(n)} B`;
  const units = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  for (n /= 1024; n >= 1023.5; n /= 1024) units.shift();
  return `${n.toFixed(n < 9.995 ? 2 : n < 99.95 ? 1 : 0)} ${units[0]}`;
}

/**
 * @param {number | null} ms
 * @returns {string}
 */
function time(ms) {
  if (ms === null) return "unknown";
  if (ms < 0) return `-${time(-ms)}`;
  if (ms < 1000) return `${+ms.toFixed(ms < 10 ? 2 : 0)} ms`;
  if (ms < 60e3) return `${+(ms / 1000).toFixed(2)} s`;
  const [unit, big, small] = ms < 3600e3 ? [1000, "m", "s"] : [60e3, "h", "m"];
  const n = Math.floor(ms / unit);
  return `${Math.floor(n / 60)}${big}${String(n % 60).padStart(2, "0")}${small}`;
}

const cssColour = (/** @type {string} */ name) => `var(--${/^[a-z0-9]+$/.test(name) ? name : "other"}, var(--other))`;

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
systemIsDark.addEventListener("change", () => view.dispatchEvent(new Event("theme")));
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : systemIsDark.matches;
  dataset.theme = isDark ? "light" : "dark";
  view.dispatchEvent(new Event("theme"));
});

// The page starts as it must look where scripts are forbidden.
for (const node of document.querySelectorAll(".without-script")) node.remove();
for (const node of document.querySelectorAll(".with-script")) node.removeAttribute("hidden");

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
