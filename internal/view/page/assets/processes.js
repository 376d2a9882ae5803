// The job's processes.

/**
 * @typedef {object} Process
 * @property {number} order Its index in `processes`.
 * @property {number} position Its index in `byPosition`.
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
 * @property {number | null} wait
 * @property {number | null} starved
 * @property {string} pace
 * @property {number | null} peak
 * @property {number | null} peakRSS
 * @property {number | null} last
 * @property {number | null} lastRSS
 * @property {string} [searchText] What a search looks through. It is made on first use.
 */

/** @type {Process[]} They are in tree order: each one's descendants follow it directly. */
const processes = [];
/** @type {Process[]} They are in the order of the report, by which the tables link to them. */
const byPosition = [];
for (const row of data.rows) {
  const [
    position, parentPosition, pid, title, role, command, mark, peakMark, state, fate,
    start, end, until, cpu, wait, starved, pace, peak, peakRSS, last, lastRSS,
  ] = row;
  const { words } = data;
  const parent = byPosition[parentPosition];
  byPosition[position] = {
    order: processes.length, parent, depth: parent ? parent.depth + 1 : 0, hasChildren: false, closed: false,
    pid, title: words[title], role: words[role], command: words[command], mark: words[mark], peakMark: words[peakMark],
    state: words[state], fate: words[fate], pace: words[pace], position,
    start, end, until, cpu, wait, starved, peak, peakRSS, last, lastRSS,
  };
  processes.push(byPosition[position]);
  if (parent) parent.hasChildren = true;
}

const titleWithPID = (/** @type {Process} */ p) => `${p.title} (pid ${p.pid})`;

/**
 * @param {Process} p
 * @returns {HTMLElement} A link that the tree follows.
 */
function linkToProcess(p) {
  const link = Object.assign(element("a", "", `pid ${p.pid}`), { href: "#processes", title: p.title });
  link.dataset.process = String(p.position);
  return link;
}
