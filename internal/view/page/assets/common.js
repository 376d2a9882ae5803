// What the chart and the tree share. Names reach the page only as text nodes.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// processes is in tree order: each one's descendants follow it directly.
const processes = [];
const byPosition = [];
for (const row of data.rows) {
  const [position, above, pid, title, role, command, mark, peakMark, state, fate, start, end, cpu, peak, peakRSS, last, lastRSS] = row;
  const { words } = data;
  const parent = byPosition[above];
  byPosition[position] = {
    order: processes.length, parent, depth: parent ? parent.depth + 1 : 0, hasChildren: false, closed: false,
    pid, title: words[title], role: words[role], command: words[command], mark: words[mark], peakMark: words[peakMark],
    state: words[state], fate: words[fate],
    start, end, cpu, peak, peakRSS, last, lastRSS,
  };
  processes.push(byPosition[position]);
  if (parent) parent.hasChildren = true;
}

// jobEnd is 0 for a report without times.
const jobEnd = processes.reduce((end, p) => Math.max(end, p.end ?? p.start), Math.max(data.duration, data.chart.at.at(-1) ?? 0));

// view is the stretch of time on show. Zooming the chart changes it.
const view = Object.assign(new EventTarget(), { from: 0, to: jobEnd });

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function bytes(n) {
  if (n === null) return "unknown";
  if (n < 1024) return `${Math.round(n)} B`;
  const units = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  for (n /= 1024; n >= 1023.5; n /= 1024) units.shift();
  return `${n.toFixed(n < 9.995 ? 2 : n < 99.95 ? 1 : 0)} ${units[0]}`;
}

function time(ms) {
  if (ms === null) return "unknown";
  if (ms < 0) return `-${time(-ms)}`;
  if (ms < 1000) return `${+ms.toFixed(ms < 10 ? 2 : 0)} ms`;
  if (ms < 60e3) return `${+(ms / 1000).toFixed(2)} s`;
  const [unit, big, small] = ms < 3600e3 ? [1000, "m", "s"] : [60e3, "h", "m"];
  const n = Math.floor(ms / unit);
  return `${Math.floor(n / 60)}${big}${String(n % 60).padStart(2, "0")}${small}`;
}

const roleColour = (role) => `var(--${/^[a-z]+$/.test(role) ? role : "other"}, var(--other))`;

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
systemIsDark.addEventListener("change", () => view.dispatchEvent(new Event("theme")));
byId("theme").hidden = false;
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : systemIsDark.matches;
  dataset.theme = isDark ? "light" : "dark";
  view.dispatchEvent(new Event("theme"));
});

// onKeys runs the action that is named by a key without Ctrl, Alt or Meta.
function onKeys(node, actions) {
  node.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.altKey || event.metaKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}
