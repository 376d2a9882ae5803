// What is drawn over the charts: limits, crashes and the peak.

/**
 * Returns the tools for drawing over a chart. Their positions are in the pixels of its canvas.
 * @param {Plot} u
 */
function penFor(u) {
  const { ctx, bbox } = u;
  const px = uPlot.pxRatio;
  const y = (/** @type {number} */ n) => u.valToPos(n, "y", true);
  /** @type {(ink: string, path: string) => void} */
  const rule = (ink, path) => {
    ctx.save();
    Object.assign(ctx, { strokeStyle: colour(ink), lineWidth: px });
    ctx.setLineDash([4 * px, 3 * px]);
    ctx.stroke(new Path2D(path));
    ctx.restore();
  };
  /** @type {(ink: string, words: string, atX: number, atY: number, align: string) => void} */
  const label = (ink, words, atX, atY, align) => {
    ctx.save();
    Object.assign(ctx, {
      font: `600 ${12 * px}px system-ui, sans-serif`, textBaseline: "middle", textAlign: align, fillStyle: colour(ink),
      strokeStyle: colour("card"), lineWidth: 3 * px, lineJoin: "round",
    });
    ctx.strokeText(words, atX, atY);
    ctx.fillText(words, atX, atY);
    ctx.restore();
  };
  return {
    px, y, label,
    x: (/** @type {number} */ ms) => u.valToPos(ms, "x", true),
    /** @type {(ink: string, atX: number, fromY: number) => void} */
    drop: (ink, atX, fromY) => rule(ink, `M${atX} ${fromY}V${bbox.top + bbox.height}`),
    /** @type {(ink: string, level: number, words: string) => void} */
    limit: (ink, level, words) => {
      rule(ink, `M${bbox.left} ${y(level)}h${bbox.width}`);
      label(ink, words, bbox.left + 6 * px, y(level) - 9 * px, "left");
    },
  };
}

/**
 * @param {Limit[]} limits
 * @returns {(u: Plot) => void} What draws over the chart of memory.
 */
function memoryAnnotator(limits) {
  const { peak, peakAt } = data.memory;
  const crashes = processes
    .flatMap((p) => (p.state.includes("crashed") && p.end !== null ? [p.end] : []))
    .sort((a, b) => a - b);
  const inView = (/** @type {number} */ ms) => ms >= view.from && ms <= view.to;

  return (u) => {
    const { ctx, bbox } = u;
    const { px, x, y, label, drop, limit } = penFor(u);
    for (const { name, bytes: level } of limits) limit("bad", level, `${name} ${bytes(level)}`);
    let lastDrawn = -Infinity;
    for (const crash of crashes.filter(inView)) {
      if (x(crash) - lastDrawn < 8 * px) continue;
      drop("bad", x(crash), bbox.top);
      label("bad", crashes.length > 3 ? "×" : "× crash", x(crash) - 4 * px, bbox.top + 8 * px, "left");
      lastDrawn = x(crash);
    }
    if (peak === null || peakAt === null || !inView(peakAt)) return;
    const side = percentInView(peakAt) > 50 ? -1 : 1;
    drop("ink", x(peakAt), y(peak));
    label("ink", `peak ${bytes(peak)}`, x(peakAt) + side * 8 * px, y(peak) - 10 * px, side < 0 ? "right" : "left");
    ctx.save();
    ctx.fillStyle = colour("ink");
    ctx.beginPath();
    ctx.arc(x(peakAt), y(peak), 3.5 * px, 0, 2 * Math.PI);
    ctx.fill();
    ctx.restore();
  };
}
