// The chart of memory over time. Private memory is stacked by role and label, with shared memory on top.

function showMemory() {
  const { at, total, series, peak, limits } = data.memory;
  const highestSample = total.reduce((best, size, i) => (size > total[best] ? i : best), 0);
  const highest = Math.max(total[highestSample], peak ?? 0);
  // A far limit would flatten the curve, so it is only named.
  const near = limits.filter((limit) => limit.bytes <= 3 * highest);
  const far = limits.filter((limit) => !near.includes(limit));
  const ceiling = 1.12 * Math.max(highest, 1024, ...near.map((limit) => limit.bytes));

  timePlot(byId("memory-plot"), {
    height: 190, at, ceiling: () => ceiling, draw: memoryAnnotator(near),
    bands: series.map((s) => ({ fill: () => colour(s.colour), values: s.bytes })),
    scale: { steps: Array.from({ length: 54 }, (_, i) => 2 ** i), format: bytes },
  });

  // The legend leaves out a band that is never a pixel high.
  const visible = series.filter((s) => s.bytes.some((size) => size >= highest / 200)).reverse();

  function describe() {
    const i = view.showsCursor ? sampleAtCursor(at) : highestSample;
    const isPeak = !view.showsCursor && total[i] === peak;
    const when = isPeak ? "At the peak" : `At ${momentInView(view.showsCursor ? view.cursor : at[i])}`;
    // Under the cursor the keys keep their places, even at zero.
    const listed = visible.filter((s) => view.showsCursor || s.bytes[i] !== 0);
    byId("memory-legend").replaceChildren(
      element("b", "", `${when}: ${bytes(total[i] ?? null)}`),
      ...listed.map((s) => legendKey(s.colour, s.name, bytes(s.bytes[i] ?? null))),
      ...far.map((limit) => element("span", "hint", `The ${limit.name} of ${bytes(limit.bytes)} is above the chart.`)));
  }
  view.addEventListener("cursor", describe);
  describe();
}
