// What is drawn over the chart: marks, limits, crashes and the peak.

const laneHeight = 19;

/**
 * @param {Chart} chart
 * @param {Span[]} spans
 * @param {number} lanes
 * @param {Limit[]} limits
 * @param {(name: string) => string} colour
 * @returns {(u: Plot) => void} A hook for uPlot's "draw".
 */
function annotator(chart, spans, lanes, limits, colour) {
  const crashes = processes
    .flatMap((p) => (p.state.includes("crashed") && p.end !== null ? [p.end] : []))
    .sort((a, b) => a - b);

  /** @param {Plot} u */
  function annotate(u) {
    const { ctx, bbox } = u;
    const px = uPlot.pxRatio;
    const left = bbox.left;
    const right = bbox.left + bbox.width;
    const bottom = bbox.top + bbox.height;
    const x = (/** @type {number} */ ms) => u.valToPos(ms, "x", true);
    const y = (/** @type {number} */ n) => u.valToPos(n, "y", true);
    const inView = (/** @type {number} */ ms) => x(ms) >= left - 1 && x(ms) <= right + 1;
    /** @type {(ink: string, x0: number, y0: number, x1: number, y1: number) => void} */
    const rule = (ink, x0, y0, x1, y1) => {
      ctx.strokeStyle = colour(ink);
      ctx.lineWidth = px;
      ctx.setLineDash([4 * px, 3 * px]);
      ctx.stroke(new Path2D(`M${x0} ${y0}L${x1} ${y1}`));
      ctx.setLineDash([]);
    };
    /** @type {(ink: string, words: string, atX: number, atY: number, align: string) => void} */
    const label = (ink, words, atX, atY, align) => {
      Object.assign(ctx, { textAlign: align, fillStyle: colour(ink) });
      Object.assign(ctx, { strokeStyle: colour("card"), lineWidth: 3 * px, lineJoin: "round" });
      ctx.strokeText(words, atX, atY);
      ctx.fillText(words, atX, atY);
    };
    ctx.save();
    ctx.textBaseline = "middle";
    ctx.font = `${11.5 * px}px system-ui, sans-serif`;
    packSpans(spans.filter((span) => x(span.to) >= left && x(span.from) <= right), lanes).forEach((marks, lane) => {
      for (const mark of marks) {
        const [from, to] = [Math.max(x(mark.from), left), Math.min(x(mark.to), right)];
        drawMark(ctx, mark.name, from, (4 + lane * laneHeight) * px, Math.max(to - from - px, px), px);
      }
    });
    ctx.font = `600 ${12 * px}px system-ui, sans-serif`;
    for (const limit of limits) {
      rule("bad", left, y(limit.bytes), right, y(limit.bytes));
      label("bad", `${limit.name} ${bytes(limit.bytes)}`, left + 6 * px, y(limit.bytes) - 9 * px, "left");
    }
    let lastDrawn = -Infinity;
    for (const crash of crashes.filter(inView)) {
      if (x(crash) - lastDrawn < 8 * px) continue;
      rule("bad", x(crash), bbox.top, x(crash), bottom);
      label("bad", crashes.length > 3 ? "×" : "× crash", x(crash) - 4 * px, bbox.top + 8 * px, "left");
      lastDrawn = x(crash);
    }
    if (chart.peak !== null && chart.peakAt !== null && inView(chart.peakAt)) {
      const [atX, atY] = [x(chart.peakAt), y(chart.peak)];
      const side = atX > (left + right) / 2 ? -1 : 1;
      rule("ink", atX, atY, atX, bottom);
      label("ink", `peak ${bytes(chart.peak)}`, atX + side * 8 * px, atY - 10 * px, side < 0 ? "right" : "left");
      ctx.beginPath();
      ctx.arc(atX, atY, 3.5 * px, 0, 2 * Math.PI);
      ctx.fill();
    }
    ctx.restore();
  }

  /** @type {(ctx: CanvasRenderingContext2D, name: string, x: number, y: number, width: number, px: number) => void} */
  function drawMark(ctx, name, x, y, width, px) {
    ctx.save();
    ctx.beginPath();
    ctx.roundRect(x, y, width, (laneHeight - 2) * px, 3 * px);
    ctx.fillStyle = colour("wash");
    ctx.fill();
    ctx.clip();
    Object.assign(ctx, { fillStyle: colour("ink"), textAlign: "left" });
    const room = width - 10 * px;
    if (width > 56 * px || ctx.measureText(name).width < room) {
      const shown = fittingEnd(name, room, ctx);
      // An end that another name has too would mislead. The legend always has the whole name.
      const isAmbiguous = shown !== name && chart.marks.some((m) => m.name !== name && m.name.endsWith(shown));
      if (!isAmbiguous) ctx.fillText(shown === name ? name : `…${shown}`, x + 5 * px, y + (laneHeight / 2 - 0.5) * px);
    }
    ctx.restore();
  }

  return annotate;
}

/**
 * Returns the name if it fits, and otherwise as much of its end as fits after an ellipsis.
 * The names of tests tend to differ at the end.
 * @param {string} name
 * @param {number} width
 * @param {CanvasRenderingContext2D} ctx
 * @returns {string}
 */
function fittingEnd(name, width, ctx) {
  if (ctx.measureText(name).width <= width) return name;
  const characters = [...name];
  let [fits, tooMany] = [0, characters.length];
  const tail = (/** @type {number} */ n) => characters.slice(characters.length - n).join("");
  while (tooMany - fits > 1) {
    const middle = (fits + tooMany) >> 1;
    if (ctx.measureText(`…${tail(middle)}`).width <= width) fits = middle;
    else tooMany = middle;
  }
  return tail(fits);
}

/**
 * Lays spans out in a few lanes. Where they do not all fit, the earlier ones in the list win.
 * @param {Span[]} spans
 * @param {number} maxLanes
 * @returns {Span[][]}
 */
function packSpans(spans, maxLanes) {
  /** @type {Span[][]} */
  const lanes = [];
  for (const span of spans.slice(0, 1000)) {
    const lane = lanes.find((others) => others.every((other) => other.to <= span.from || span.to <= other.from));
    if (lane) lane.push(span);
    else if (lanes.length < maxLanes) lanes.push([span]);
  }
  return lanes;
}
