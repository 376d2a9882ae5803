// The chart of memory over time. Private memory is stacked by role and label, with shared memory on top.

/**
 * @param {HTMLElement} host
 * @param {Chart} chart
 */
function showChart(host, chart) {
  const { series } = chart;
  const highestSample = chart.total.reduce((best, total, i) => (total > chart.total[best] ? i : best), 0);
  const highest = Math.max(chart.total[highestSample], chart.peak ?? 0);
  // A far limit would flatten the curve, so it is only named.
  const isNear = (/** @type {Limit} */ limit) => limit.bytes <= 3 * highest;
  const ceiling = 1.14 * Math.max(highest, 1024, ...chart.limits.filter(isNear).map((limit) => limit.bytes));
  const end = Math.max(jobEnd, 1);
  const spans = chart.marks.flatMap(({ name, noun, spans }) => spans.map(([from, to]) => ({ name, noun, from, to })));
  const lanes = packSpans(spans, 4).length;
  let cursor = chart.peakAt ?? 0;

  // A sample holds until the next, and the last until the end.
  const extendToEnd = (/** @type {number[]} */ values) => [...values, values.at(-1)];
  // uPlot draws each band down to the axis, so it gets running sums, with the top band first.
  const stacks = [];
  let below = chart.at.map(() => 0);
  for (const s of series) {
    below = below.map((sum, i) => sum + s.bytes[i]);
    stacks.unshift(extendToEnd(below));
  }

  // A canvas cannot use CSS variables, so the page resolves them.
  const probe = host.appendChild(element("i"));
  const colours = new Map();
  const colour = (/** @type {string} */ name) => {
    if (!colours.has(name)) {
      probe.style.color = `var(--${name})`;
      colours.set(name, getComputedStyle(probe).color);
    }
    return colours.get(name);
  };

  const axis = (/** @type {object} */ extra, /** @type {(n: number) => string} */ format) => ({
    stroke: () => colour("faint"), font: "12px system-ui, sans-serif",
    grid: { stroke: () => colour("line"), width: 1 }, ticks: { show: false }, ...extra,
    values: (/** @type {Plot} */ _, /** @type {number[]} */ ticks) => ticks.map(format),
  });
  const plot = new uPlot({
    width: host.clientWidth, height: 270 + lanes * laneHeight,
    padding: [10 + lanes * laneHeight, 22, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, bind: { dblclick: () => () => zoom(0, end) } },
    scales: { x: { time: false, min: 0, max: end }, y: { range: () => [0, ceiling] } },
    axes: [
      axis({ size: 26, space: 80, incrs: timeSteps() }, time),
      axis({ size: 68, space: 36, incrs: Array.from({ length: 54 }, (_, i) => 2 ** i) }, bytes),
    ],
    series: [{}, ...series.toReversed().map((s) => ({
      fill: () => colour(s.colour), width: 0, points: { show: false }, paths: uPlot.paths.stepped({ align: 1 }),
    }))],
    hooks: {
      draw: [annotator(chart, spans, lanes, chart.limits.filter(isNear), colour)],
      setCursor: [(/** @type {Plot} */ u) => describe(u.cursor.left >= 0 ? u.posToVal(u.cursor.left, "x") : null)],
      setScale: [(/** @type {Plot} */ u, /** @type {string} */ key) => {
        if (key !== "x") return;
        Object.assign(view, { from: u.scales.x.min, to: u.scales.x.max }).dispatchEvent(new Event("zoom"));
        if (cursor < view.from || cursor > view.to) cursor = (view.from + view.to) / 2;
        for (const id of ["earlier", "later", "zoom-out", "zoom-reset"]) byId(id).ariaDisabled = String(!isZoomed());
      }],
    },
  }, [[...chart.at, end], ...stacks], host);

  /** @param {number | null} moment The one that the legend describes, or null for the peak. */
  function describe(moment) {
    const i = moment === null ? highestSample : chart.at.findLastIndex((ms) => ms <= moment);
    const at = moment ?? chart.at[i];
    const keys = series.toReversed().filter((s) => s.bytes[i] > 0).map((s) => {
      const swatch = element("i");
      swatch.style.background = cssColour(s.colour);
      return element("span", "", swatch, `${s.name} ${bytes(s.bytes[i])}`);
    });
    const open = spans.filter((span) => span.from <= at && at <= span.to).slice(0, 4);
    const notes = chart.limits
      .filter((limit) => !isNear(limit))
      .map((limit) => `The ${limit.name} of ${bytes(limit.bytes)} is above the chart.`);
    if (open.length) notes.unshift(`${open.map((span) => `${span.noun}: ${span.name}`).join(" · ")}.`);
    const when = moment === null && chart.total[i] === chart.peak ? "At the peak" : `At ${time(at)}`;
    const total = element("b", "", `${when}: ${bytes(chart.total[i] ?? null)}`);
    byId("legend").replaceChildren(total, ...keys, element("span", "hint", notes.join(" ")));
  }

  /** @type {(from: number, to: number) => void} */
  function zoom(from, to) {
    const span = Math.min(Math.max(to - from, 1), end);
    const min = Math.min(Math.max(from, 0), end - span);
    plot.batch(() => plot.setScale("x", { min, max: min + span }));
  }
  /** @type {(moment: number, scale?: number) => void} */
  function moveTo(moment, scale = 1) {
    cursor = Math.min(Math.max(moment, 0), end);
    const half = (scale * (view.to - view.from)) / 2;
    if (scale !== 1 || cursor < view.from || cursor > view.to) zoom(cursor - half, cursor + half);
    plot.setCursor({ left: plot.valToPos(cursor, "x"), top: 1 });
  }
  const step = (/** @type {number} */ sign) => (/** @type {KeyboardEvent} */ event) =>
    moveTo(cursor + (sign * (view.to - view.from)) / (event.shiftKey ? 10 : 100));
  onKeys(host, {
    ArrowLeft: step(-1), ArrowRight: step(1), Home: () => moveTo(0), End: () => moveTo(end),
    "+": () => moveTo(cursor, 0.5), "=": () => moveTo(cursor, 0.5), "-": () => moveTo(cursor, 2),
    0: () => zoom(0, end), Escape: () => zoom(0, end),
  });
  const pan = (/** @type {number} */ sign) => () => {
    const half = (sign * (view.to - view.from)) / 2;
    zoom(view.from + half, view.to + half);
  };
  const buttons = {
    earlier: pan(-1), later: pan(1),
    "zoom-in": () => moveTo(cursor, 0.5), "zoom-out": () => moveTo(cursor, 2), "zoom-reset": () => zoom(0, end),
  };
  for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);
  view.addEventListener("reset", () => zoom(0, end));
  // A tap sets the centre for the zoom buttons. The chart takes the focus, so that its keys work after a drag.
  plot.over.addEventListener("pointerdown", (event) => {
    cursor = plot.posToVal(event.offsetX, "x");
    host.focus({ preventScroll: true });
  });
  host.addEventListener("focus", () => byId("legend").setAttribute("aria-live", "polite"));
  host.addEventListener("blur", () => byId("legend").removeAttribute("aria-live"));
  addEventListener("resize", () => plot.setSize({ width: host.clientWidth, height: plot.height }));
  view.addEventListener("theme", () => {
    colours.clear();
    plot.redraw(false, true);
  });
  describe(null);
}

/** @returns {number[]} Round distances between ticks, in milliseconds. */
function timeSteps() {
  const times = (/** @type {number} */ unit, /** @type {number[]} */ ...steps) => steps.map((step) => step * unit);
  return [
    ...times(1, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500), ...times(1000, 1, 2, 5, 10, 15, 30),
    ...times(60e3, 1, 2, 5, 10, 15, 30), ...times(3600e3, 1, 2, 6, 12, 24, 168, 720, 8760, 876e3),
  ];
}

if (byId("chart")) showChart(byId("chart"), data.chart);
