// Memory over time, with private memory stacked by role and shared memory on top, and with the peak, marks, crashes and limits.

function showChart(host, chart) {
  const series = chart.series ?? [];
  const highestSample = chart.total.reduce((best, total, i) => (total > chart.total[best] ? i : best), 0);
  const highest = Math.max(chart.total[highestSample], chart.peak ?? 0);
  // A far limit would flatten the curve, so it is only named.
  const isNear = (limit) => limit.bytes <= 3 * highest;
  const ceiling = 1.14 * Math.max(highest, 1024, ...chart.limits.filter(isNear).map((limit) => limit.bytes));
  const end = Math.max(jobEnd, 1);
  const lanes = packMarks(chart.marks);

  // A sample holds until the next, and the last until the end.
  const held = (values) => [...values, values.at(-1)];
  let below = chart.at.map(() => 0);
  const stacks = series.map((s) => (below = below.map((sum, i) => sum + s.bytes[i]))).map(held).reverse();

  // A canvas cannot use CSS variables, so the page resolves them.
  const probe = host.appendChild(element("i"));
  const colours = new Map();
  const colour = (name) => {
    if (!colours.has(name)) {
      probe.style.color = `var(--${name})`;
      colours.set(name, getComputedStyle(probe).color);
    }
    return colours.get(name);
  };

  const axis = (extra) => ({
    stroke: () => colour("faint"), font: "12px system-ui, sans-serif",
    grid: { stroke: () => colour("line"), width: 1 }, ticks: { show: false }, ...extra,
  });
  const plot = new uPlot({
    width: host.clientWidth, height: 270 + lanes.length * laneHeight,
    padding: [10 + lanes.length * laneHeight, 22, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, bind: { dblclick: () => () => zoom(0, end) } },
    scales: { x: { time: false, min: 0, max: end }, y: { range: () => [0, ceiling] } },
    axes: [
      axis({ size: 26, space: 80, incrs: timeSteps(), values: (_, ticks) => ticks.map(time) }),
      axis({ size: 68, space: 36, incrs: Array.from({ length: 54 }, (_, i) => 2 ** i), values: (_, ticks) => ticks.map(bytes) }),
    ],
    series: [{}, ...series.toReversed().map(({ role }) => ({
      fill: () => colour(role), width: 0, points: { show: false }, paths: uPlot.paths.stepped({ align: 1 }),
    }))],
    hooks: {
      draw: [annotator(chart, lanes, chart.limits.filter(isNear), colour)],
      setCursor: [(u) => describe(u.cursor.left >= 0 ? u.posToVal(u.cursor.left, "x") : null)],
      setScale: [(u, key) => {
        if (key !== "x") return;
        Object.assign(view, { from: u.scales.x.min, to: u.scales.x.max }).dispatchEvent(new Event("zoom"));
      }],
    },
  }, [[...chart.at, end], ...stacks], host);

  // describe fills the legend for a moment, or for the peak.
  function describe(moment) {
    const i = moment === null ? highestSample : chart.at.findLastIndex((ms) => ms <= moment);
    const at = moment ?? chart.at[i];
    const keys = series.toReversed().filter((s) => s.bytes[i] > 0).map((s) => {
      const swatch = element("i");
      swatch.style.background = roleColour(s.role);
      return element("span", "", swatch, `${s.role} ${bytes(s.bytes[i])}`);
    });
    const marks = chart.marks.filter((mark) => mark.from <= at && at <= mark.to).slice(0, 4).map((mark) => mark.name);
    const notes = chart.limits.filter((limit) => !isNear(limit)).map((limit) => `The ${limit.name} of ${bytes(limit.bytes)} is above the chart.`);
    if (marks.length) notes.unshift(`Marks: ${marks.join(" · ")}.`);
    const when = `${moment === null && chart.total[i] === chart.peak ? "At the peak" : `At ${time(at)}`}: ${bytes(chart.total[i] ?? null)}`;
    byId("legend").replaceChildren(element("b", "", when), ...keys, element("span", "hint", notes.join(" ")));
  }

  let cursor = chart.peakAt ?? 0;
  function zoom(from, to) {
    const span = Math.min(Math.max(to - from, 1), end);
    const min = Math.min(Math.max(from, 0), end - span);
    plot.batch(() => plot.setScale("x", { min, max: min + span }));
  }
  function moveTo(moment, scale = 1) {
    cursor = Math.min(Math.max(moment, 0), end);
    const half = (scale * (view.to - view.from)) / 2;
    if (scale !== 1 || cursor < view.from || cursor > view.to) zoom(cursor - half, cursor + half);
    plot.setCursor({ left: plot.valToPos(cursor, "x"), top: 1 });
  }
  const step = (sign) => (event) => moveTo(cursor + (sign * (view.to - view.from)) / (event.shiftKey ? 10 : 100));
  onKeys(host, {
    ArrowLeft: step(-1), ArrowRight: step(1), Home: () => moveTo(0), End: () => moveTo(end),
    "+": () => moveTo(cursor, 0.5), "=": () => moveTo(cursor, 0.5), "-": () => moveTo(cursor, 2),
    0: () => zoom(0, end), Escape: () => zoom(0, end),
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

// timeSteps are round distances between ticks, in milliseconds.
function timeSteps() {
  const times = (unit, ...steps) => steps.map((step) => step * unit);
  return [
    ...times(1, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500), ...times(1000, 1, 2, 5, 10, 15, 30),
    ...times(60e3, 1, 2, 5, 10, 15, 30), ...times(3600e3, 1, 2, 6, 12, 24, 168, 720, 8760, 876e3),
  ];
}

if (byId("chart")) showChart(byId("chart"), data.chart);
