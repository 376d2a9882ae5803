// The range of time that every part of the page shows, and the cursor in it.

// jobEnd is 0 for a report without times.
const jobEnd = Math.max(
  data.duration, data.memory.at.at(-1) ?? 0, data.cpu.at.at(-1) ?? 0,
  processes.reduce((end, p) => Math.max(end, p.end ?? p.start), 0),
  spans.to.reduce((end, to) => Math.max(end, to), 0),
);
// The narrowest view is a millisecond.
const viewEnd = Math.max(jobEnd, 1);

// Its events are "zoom" and "cursor". The cursor is also the centre for zooming, so it has a place while it is hidden.
const view = Object.assign(new EventTarget(), {
  from: 0, to: viewEnd, cursor: data.memory.peakAt ?? 0, showsCursor: false,
  // Where a drag began, or null.
  anchor: /** @type {number | null} */ (null),
});

const viewLength = () => view.to - view.from;
const isZoomed = () => view.from > 0 || view.to < viewEnd;
const momentInView = (/** @type {number} */ ms) => moment(ms, viewLength() / 100);
const viewInWords = () => `from ${momentInView(view.from)} to ${momentInView(view.to)}`;

/** @type {(from: number, to: number) => void} */
function zoomTo(from, to) {
  const length = clamp(to - from, 1, viewEnd);
  view.from = clamp((from + to - length) / 2, 0, viewEnd - length);
  view.to = view.from + length;
  if (view.cursor < view.from || view.cursor > view.to) view.cursor = view.from + length / 2;
  view.dispatchEvent(new Event("zoom"));
}

const zoomOut = () => zoomTo(0, viewEnd);

/** @param {number} scale */
function zoomAtCursor(scale) {
  const half = (scale * viewLength()) / 2;
  zoomTo(view.cursor - half, view.cursor + half);
}

/** @param {number | null} at Null hides the cursor. The view follows it. */
function moveCursor(at) {
  view.showsCursor = at !== null;
  view.cursor = clamp(at ?? view.cursor, 0, viewEnd);
  if (view.cursor < view.from || view.cursor > view.to) zoomAtCursor(1);
  view.dispatchEvent(new Event("cursor"));
}

/**
 * Returns round moments in the view, far enough apart for their labels.
 * @param {number} width In pixels.
 * @returns {{ at: number, label: string }[]}
 */
function ticksFor(width) {
  const times = (/** @type {number} */ unit, /** @type {number[]} */ ...steps) => steps.map((step) => step * unit);
  const steps = [
    ...times(1, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500), ...times(1000, 1, 2, 5, 10, 15, 30),
    ...times(60e3, 1, 2, 5, 10, 15, 30), ...times(3600e3, 1, 2, 6, 12, 24, 168, 720, 8760, 876e3),
  ];
  // A label at either end moves inwards by half of its width.
  const characterRoom = 1.5 * 7.5;
  const room = (/** @type {number} */ step) => characterRoom * Math.max(moment(view.to + step, step).length, 6);
  const step = steps.find((s) => (s / viewLength()) * width >= room(s)) ?? viewLength();
  const first = Math.ceil(view.from / step);
  return Array.from({ length: Math.floor(view.to / step) - first + 1 }, (_, i) => {
    const at = (first + i) * step;
    return { at, label: moment(at, step) };
  });
}

/** @param {number} ms */
const percentInView = (ms) => (100 * (ms - view.from)) / viewLength();

/** @param {HTMLElement} axis It gets a label for each tick. */
function labelAxis(axis) {
  axis.replaceChildren(...ticksFor(axis.clientWidth).map(({ at, label }) => {
    const node = element("span", "", label);
    const percent = percentInView(at);
    node.style.left = `${percent}%`;
    // A label at either end moves inwards, so that it is not cut.
    const toEdge = (/** @type {number} */ part) => `${(part * axis.clientWidth) / 100}px`;
    node.style.translate = `clamp(-1 * ${toEdge(percent)}, -50%, ${toEdge(100 - percent)} - 100%)`;
    return node;
  }));
}
