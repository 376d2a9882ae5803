// What the parts of the timeline have in common: the axis of time, the cursor, and zooming by a drag.

// timeline.css has the same gutter, for the labels of the time axis.
const gutter = 64;

/**
 * @typedef {object} PlotOptions
 * @property {number} height
 * @property {number[]} at The moments of the samples.
 * @property {{ fill: (u: Plot) => string | CanvasPattern, values: number[] }[]} bands From the bottom up. They stack.
 * @property {() => number} ceiling
 * @property {{ steps: number[], format: (n: number) => string }} [scale] The vertical axis.
 * @property {(u: Plot) => void} draw Draws over the bands.
 */

/**
 * @param {HTMLElement} host
 * @param {PlotOptions} options
 * @returns {Plot}
 */
function timePlot(host, { height, at, bands, ceiling, scale, draw }) {
  // uPlot draws each band down to the axis, so it gets running sums, with the top band first.
  // A sample holds until the next, and the last until the end.
  const stacks = [];
  let below = at.map(() => 0);
  for (const band of bands) {
    below = below.map((sum, i) => sum + band.values[i]);
    stacks.unshift([...below, below.at(-1)]);
  }
  const style = {
    stroke: () => colour("faint"), font: "12px system-ui, sans-serif",
    grid: { stroke: () => colour("line"), width: 1 }, ticks: { show: false },
  };
  // A page in a hidden frame has no width.
  const width = () => Math.max(host.clientWidth, 2 * gutter);
  const margin = scale ? 7 : 0;
  const plot = new uPlot({
    width: width(), height: height + 2 * margin, padding: [margin, 0, margin, 0],
    legend: { show: false }, cursor: { show: false }, select: { show: false },
    scales: { x: { time: false, min: 0, max: viewEnd }, y: { range: () => [0, ceiling()] } },
    axes: [
      { ...style, size: 0, values: () => [], splits: () => ticksFor(width() - gutter).map((tick) => tick.at) },
      {
        ...style, size: gutter, space: 28, incrs: scale?.steps, ...(scale ? {} : { splits: () => [] }),
        values: (/** @type {Plot} */ _, /** @type {number[]} */ ticks) => ticks.map((n) => scale?.format(n)),
      },
    ],
    series: [{}, ...bands.toReversed().map(({ fill }) => ({
      fill, width: 0, points: { show: false }, paths: uPlot.paths.stepped({ align: 1 }),
    }))],
    hooks: { draw: [draw] },
  }, [[...at, viewEnd], ...stacks], host);

  view.addEventListener("zoom", () => plot.batch(() => plot.setScale("x", { min: view.from, max: view.to })));
  theme.addEventListener("change", () => plot.redraw(false, true));
  new ResizeObserver(() => plot.setSize({ width: width(), height: plot.height })).observe(host);
  showCursor(plot.over);
  followPointer(plot.over);
  return plot;
}

/** @param {HTMLElement} area */
function showCursor(area) {
  const cursor = area.appendChild(element("i", "cursor"));
  const place = () => {
    const [from, to] = [view.anchor ?? view.cursor, view.cursor].map(percentInView).sort((a, b) => a - b);
    cursor.hidden = !view.showsCursor;
    Object.assign(cursor.style, { left: `${from}%`, width: `${to - from}%` });
  };
  view.addEventListener("cursor", place);
  view.addEventListener("zoom", place);
  place();
}

/**
 * A drag zooms. A press that does not move is a "pick" event of the area, and sets the centre for the zoom buttons.
 * @param {HTMLElement} area
 */
function followPointer(area) {
  const leastDrag = 6;
  const momentAt = (/** @type {PointerEvent} */ event) =>
    view.from + clamp(event.offsetX / area.clientWidth, 0, 1) * viewLength();
  area.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    area.setPointerCapture(event.pointerId);
    view.anchor = momentAt(event);
    moveCursor(view.anchor);
  });
  area.addEventListener("pointermove", (event) => moveCursor(momentAt(event)));
  area.addEventListener("pointerup", (event) => {
    const [from, to] = [view.anchor, momentAt(event)];
    if (from === null) return;
    view.anchor = null;
    moveCursor(from);
    if ((Math.abs(to - from) / viewLength()) * area.clientWidth < leastDrag) {
      area.dispatchEvent(new PointerEvent("pick", event));
    } else {
      zoomTo(Math.min(from, to), Math.max(from, to));
    }
  });
  area.addEventListener("pointercancel", () => {
    view.anchor = null;
    moveCursor(null);
  });
  // A finger leaves whenever it is lifted, and its moment is still to be read then.
  area.addEventListener("pointerleave", (event) => event.pointerType === "touch" || moveCursor(null));
  area.addEventListener("dblclick", zoomOut);
}

/**
 * Returns an entry of a legend. Its value has a fixed width, so that the chart below does not move with the cursor.
 * @param {string} swatch A class, or the name of a colour.
 * @param {string} name
 * @param {string} [value]
 * @returns {HTMLElement}
 */
function legendKey(swatch, name, value) {
  const node = element("i", `swatch ${swatch}`);
  node.style.backgroundColor = cssColour(swatch);
  return element("span", "", node, name, ...(value ? [" ", element("span", "value", value)] : []));
}

/** @type {(at: number[]) => number} The index of the sample that holds at the cursor, or -1. */
const sampleAtCursor = (at) => at.findLastIndex((ms) => ms <= view.cursor);
