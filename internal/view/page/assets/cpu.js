// The charts of the CPUs that the job used, and of those that it waited for. Each has its own scale, since a browser
// can have dozens of threads waiting for one CPU.

function showCPU() {
  const { at, used, waiting, available } = data.cpu;
  /** @type {(i: number) => number} How long a sample holds within the view. */
  const timeInView = (i) => Math.max(Math.min(at[i + 1] ?? viewEnd, view.to) - Math.max(at[i], view.from), 0);
  const mostUsed = used.reduce((most, n) => Math.max(most, n), 1);
  // A far limit would flatten the curve, so it is only named.
  const limit = available !== null && available <= 3 * mostUsed ? available : 0;
  const scale = { steps: [0.5, ...Array.from({ length: 40 }, (_, i) => 2 ** i)], format: cpus };

  timePlot(byId("cpu-plot"), {
    height: 72, at, scale, ceiling: () => Math.max(mostUsed, 1.25 * limit),
    bands: [{ fill: () => colour("busy"), values: used }],
    draw: (u) => limit && penFor(u).limit("ink", limit, `${cpus(limit)} available`),
  });
  if (byId("wait")) {
    const waits = waiting.map((n) => n ?? 0);
    timePlot(byId("wait-plot"), {
      height: 60, at, scale, draw: () => {},
      // A slight wait stays low. Above that the scale follows the view, since one burst can dwarf all the rest.
      ceiling: () => waits.reduce((most, n, i) => (timeInView(i) ? Math.max(most, n) : most), mostUsed),
      bands: [{ fill: (u) => hatching(u.ctx), values: waits }],
    });
  }

  /**
   * @param {(number | null)[]} values
   * @returns {number | null} The one at the cursor, or else their average in the view.
   */
  function reading(values) {
    if (view.showsCursor) return values[sampleAtCursor(at)] ?? null;
    let [sum, time] = [0, 0];
    for (const [i, value] of values.entries()) {
      if (value === null && timeInView(i)) return null;
      sum += (value ?? 0) * timeInView(i);
      time += timeInView(i);
    }
    return time ? sum / time : null;
  }

  function describe() {
    const when = view.showsCursor ? `At ${momentInView(view.cursor)}` : "On average";
    const of = available === null ? "" : ` of ${cpus(available)} available`;
    byId("cpu-legend").replaceChildren(`${when}: ${cpus(reading(used))}${of}`);
    byId("wait-legend")?.replaceChildren(`${when}: ${cpus(reading(waiting))}`);
  }
  view.addEventListener("cursor", describe);
  view.addEventListener("zoom", describe);
  describe();
}
