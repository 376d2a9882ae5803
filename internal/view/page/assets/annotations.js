// What is drawn over the chart: marks, limits, crashes and the peak.

const laneHeight = 19;

// annotator returns a hook for uPlot's "draw".
function annotator(chart, lanes, limits, colour) {
  const crashes = processes.filter((p) => p.state.includes("crashed") && p.end !== null).sort((a, b) => a.end - b.end);

  function annotate(u) {
    const { ctx, bbox } = u;
    const px = uPlot.pxRatio;
    const [left, right, bottom] = [bbox.left, bbox.left + bbox.width, bbox.top + bbox.height];
    const x = (ms) => u.valToPos(ms, "x", true);
    const y = (n) => u.valToPos(n, "y", true);
    const inView = (ms) => x(ms) >= left - 1 && x(ms) <= right + 1;
    const rule = (ink, x0, y0, x1, y1) => {
      ctx.strokeStyle = colour(ink);
      ctx.lineWidth = px;
      ctx.setLineDash([4 * px, 3 * px]);
      ctx.stroke(new Path2D(`M${x0} ${y0}L${x1} ${y1}`));
      ctx.setLineDash([]);
    };
    const label = (ink, words, atX, atY, align) => {
      Object.assign(ctx, { textAlign: align, fillStyle: colour(ink), strokeStyle: colour("card"), lineWidth: 3 * px, lineJoin: "round" });
      ctx.strokeText(words, atX, atY);
      ctx.fillText(words, atX, atY);
    };
    ctx.save();
    ctx.textBaseline = "middle";
    ctx.font = `${11.5 * px}px system-ui, sans-serif`;
    lanes.forEach((marks, lane) => {
      for (const mark of marks) {
        const [from, to] = [Math.max(x(mark.from), left), Math.min(x(mark.to), right)];
        if (to >= from) drawMark(ctx, mark.name, from, (4 + lane * laneHeight) * px, Math.max(to - from - px, px), px);
      }
    });
    ctx.font = `600 ${12 * px}px system-ui, sans-serif`;
    for (const limit of limits) {
      rule("bad", left, y(limit.bytes), right, y(limit.bytes));
      label("bad", `${limit.name} ${bytes(limit.bytes)}`, left + 6 * px, y(limit.bytes) - 9 * px, "left");
    }
    let named = -Infinity;
    for (const crash of crashes.filter((p) => inView(p.end))) {
      if (x(crash.end) - named < 8 * px) continue;
      rule("bad", x(crash.end), bbox.top, x(crash.end), bottom);
      label("bad", crashes.length > 3 ? "×" : "× crash", x(crash.end) - 4 * px, bbox.top + 8 * px, "left");
      named = x(crash.end);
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

  function drawMark(ctx, name, x, y, width, px) {
    ctx.save();
    ctx.beginPath();
    ctx.roundRect(x, y, width, (laneHeight - 2) * px, 3 * px);
    ctx.fillStyle = colour("wash");
    ctx.fill();
    ctx.clip();
    Object.assign(ctx, { fillStyle: colour("ink"), textAlign: "left" });
    if (width > 24 * px) ctx.fillText(name, x + 5 * px, y + (laneHeight / 2 - 0.5) * px);
    ctx.restore();
  }

  return annotate;
}

// packMarks lays marks out in a few lanes. The heaviest get a place first.
function packMarks(marks) {
  const mostLanes = 4;
  const lanes = [];
  for (const mark of marks.slice(0, 1000)) {
    const lane = lanes.find((others) => others.every((other) => other.to <= mark.from || mark.to <= other.from));
    if (lane) lane.push(mark);
    else if (lanes.length < mostLanes) lanes.push([mark]);
  }
  return lanes;
}
