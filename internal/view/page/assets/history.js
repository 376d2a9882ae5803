// The charts of a history: a dot for each run, a line for each level, and a rule at each step.

const trends = /** @type {HistoryData} */ (/** @type {unknown} */ (data));

/**
 * Draws the levels, the steps, and the runs that were left out.
 * @param {Plot} u
 * @param {HistoryChart} chart
 */
function drawFindings(u, chart) {
  const { ctx, bbox } = u;
  const ratio = uPlot.pxRatio;
  const runs = trends.jobs[chart.job];
  const x = (/** @type {number} */ run) => u.valToPos(run, "x", true);
  const y = (/** @type {number} */ value) => u.valToPos(value, "y", true);
  /** @type {(name: string, width: number, path: string) => void} */
  const stroke = (name, width, path) => {
    Object.assign(ctx, { strokeStyle: colour(name), lineWidth: width * ratio });
    ctx.stroke(new Path2D(path));
  };
  ctx.save();
  ctx.clip(new Path2D(`M${bbox.left} 0h${bbox.width}v${bbox.top + bbox.height}h${-bbox.width}z`));
  for (const [from, to, first, last] of chart.levels) stroke("ink", 1.5, `M${x(from)} ${y(first)}L${x(to)} ${y(last)}`);
  runs.forEach((run, i) => run.leftOut && stroke("warning", 2, `M${x(i)} ${bbox.top + bbox.height}v${-6 * ratio}`));
  Object.assign(ctx, { fillStyle: colour("bad"), font: `${12 * ratio}px system-ui, sans-serif` });
  Object.assign(ctx, { textAlign: "right", textBaseline: "top" });
  let free = bbox.left;
  for (const run of chart.steps) {
    const at = x(run - 0.5);
    stroke("bad", 2, `M${at} 0V${bbox.top + bbox.height}`);
    if (at - ctx.measureText(runs[run].name).width - 4 * ratio < free) continue;
    ctx.fillText(runs[run].name, at - 4 * ratio, 0);
    free = at;
  }
  ctx.restore();
}

/** @typedef {(u: Plot, least: number, most: number) => number[]} ScaleRange */
/** @type {ScaleRange} */
const aroundRuns = (_, least, most) => [least - 0.5, most + 0.5];
/** @type {ScaleRange} */
const fromZero = (_, __, most) => [0, 1.08 * most || 1];

/**
 * @param {HTMLElement} host
 * @param {HTMLElement} readout
 * @param {HistoryChart} chart
 */
function plotTrend(host, readout, chart) {
  const height = 170;
  const runs = trends.jobs[chart.job];
  const format = chart.isMemory ? bytes : duration;
  /** @type {(number | null)[]} */
  const values = runs.map(() => null);
  chart.runs.forEach((run, i) => (values[run] = chart.values[i]));
  const describe = (/** @type {number | null} */ i) => {
    if (i === null || !runs[i]) return "";
    const absence = runs[i].leftOut ? `left out, as it ${runs[i].leftOut}` : "no figure";
    const figure = values[i] === null ? absence : format(values[i]);
    return `${runs[i].name} · ${figure} · ${runs[i].started}`;
  };
  const style = {
    stroke: () => colour("faint"), font: "12px system-ui, sans-serif",
    grid: { stroke: () => colour("line"), width: 1 }, ticks: { show: false },
  };
  const decades = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((n) => [1, 2, 5].map((digit) => digit * 10 ** n));
  const width = () => Math.max(host.clientWidth, 160);
  const plot = new uPlot({
    width: width(), height, padding: [16, 28, 0, 0], legend: { show: false }, cursor: { y: false },
    scales: { x: { time: false, range: aroundRuns }, y: { range: fromZero } },
    axes: [
      {
        ...style, grid: { show: false }, size: 24, space: 90, incrs: decades,
        values: (/** @type {Plot} */ _, /** @type {number[]} */ ticks) => ticks.map((run) => runs[run]?.tick ?? ""),
      },
      {
        ...style, size: 68, space: 28, incrs: chart.isMemory ? Array.from({ length: 54 }, (_, n) => 2 ** n) : decades,
        values: (/** @type {Plot} */ _, /** @type {number[]} */ ticks) => ticks.map((n) => (n ? format(n) : "0")),
      },
    ],
    series: [{}, {
      stroke: () => colour("renderer"), paths: () => null,
      points: { show: true, size: runs.length > 200 ? 3 : 5, width: 0, fill: () => colour("renderer") },
    }],
    hooks: {
      draw: [(/** @type {Plot} */ u) => drawFindings(u, chart)],
      setCursor: [(/** @type {Plot} */ u) => (readout.textContent = describe(u.cursor.idx))],
    },
  }, [runs.map((_, i) => i), values], host);
  theme.addEventListener("change", () => plot.redraw(false, true));
  new ResizeObserver(() => plot.setSize({ width: width(), height })).observe(host);
}

for (const node of document.querySelectorAll(".with-script")) node.removeAttribute("hidden");
followTheme();
// A fleet has hundreds of charts, so each is drawn when it comes near the screen.
trends.charts?.forEach((chart, i) => {
  const [host, readout] = [element("div", "plot"), element("small", "readout")];
  byId(`chart-${i}`).append(host, readout);
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    plotTrend(host, readout, chart);
  }, { rootMargin: "200%" });
  observer.observe(host);
});
