// Draws the lanes. The work of a drawing depends on the width of the view, but for one quick pass over the spans.

// Many lanes share the height of this many.
const fullLanes = 20;
const laneHeight = 24 * Math.min(1, fullLanes / spans.labels.length);
// Lanes that are lower have no words in them, and only some have a label.
const textHeight = 14;
const signWidth = 14;

/** @type {number[]} Each lane's first span, and at the end the number of spans. */
const laneStarts = [];
spans.lane.forEach((lane, span) => (laneStarts[lane] ??= span));
laneStarts.push(spans.lane.length);

/**
 * @typedef {{ span: number, x: number, y: number, width: number }} Box In CSS pixels, from the lanes' top left corner.
 */

/** @param {Plot} u */
function drawLanes(u) {
  const { ctx, bbox } = u;
  const px = uPlot.pxRatio;
  const width = bbox.width / px;
  const height = laneHeight - Math.min(3, laneHeight / 5);
  const xOf = (/** @type {number} */ ms) => clamp(percentInView(ms) / 100, 0, 1) * width;
  /** @type {(span: number) => Box} */
  const boxOf = (span) => {
    const x = xOf(spans.from[span]);
    return { span, x, y: spans.lane[span] * laneHeight + 1, width: xOf(spans.to[span]) - x };
  };
  const inView = (/** @type {number} */ span) => spans.to[span] >= view.from && spans.from[span] <= view.to;

  const hatch = hatching(ctx);
  hatch.setTransform(new DOMMatrix().scale(1 / px));
  // The fills are in the order of the paces, with an unknown one and a mark that a search did not find before them.
  const [notFound, unknown] = [0, 1];
  const fills = [colour("page"), colour("wash"), colour("waiting"), colour("busy"), hatch];
  const fillOf = (/** @type {number} */ span) => {
    if (selection.found && !selection.found[spans.mark[span]]) return notFound;
    return unknown + 1 + (figureOf("pace", spans.row[span]) ?? -1);
  };

  ctx.save();
  ctx.translate(bbox.left, bbox.top);
  ctx.scale(px, px);
  Object.assign(ctx, { font: "11.5px system-ui, sans-serif", textBaseline: "middle", lineWidth: 1 });
  /** @type {Box[]} */
  const wide = [];
  /** @type {Box[]} */
  const signed = [];
  spans.labels.forEach((_, lane) => drawLane(lane));
  drawLaneLabels();
  if (laneHeight >= textHeight) drawNames(wide);
  // Failures come last, so that nothing hides them.
  for (const sign of ["retried", "failed"]) signed.filter((box) => signOf(box) === sign).forEach(drawSign);
  if (selection.mark >= 0) spansOf(selection.mark).filter(inView).map(boxOf).forEach(drawOutline);
  ctx.restore();

  /** @param {number} lane */
  function drawLane(lane) {
    const leastBox = 4;
    // The time of each fill in each column of pixels, for the spans that are too narrow for a box.
    const shares = new Float32Array((Math.ceil(width) + 1) * fills.length);
    const lastSigns = { failed: -Infinity, retried: -Infinity };
    for (let span = laneStarts[lane]; span < laneStarts[lane + 1]; span++) {
      if (!inView(span)) continue;
      const [box, fill] = [boxOf(span), fillOf(span)];
      const end = box.x + box.width;
      if (box.width >= leastBox) drawBox(box, fill);
      else for (let x = Math.floor(box.x); x <= end; x++) shares[x * fills.length + fill] += box.width + 1e-6;
      const sign = fill === notFound ? "" : signOf(box);
      if (sign && end - lastSigns[sign] >= signWidth) {
        signed.push(box);
        lastSigns[sign] = end;
      }
    }
    drawShares(shares, lane * laneHeight + 1);
  }

  /** @type {(box: Box, fill: number) => void} */
  function drawBox(box, fill) {
    // A file, its loading or a fixture is only a low bar, so that the tests stand out.
    const barHeight = kindOf(spans.mark[box.span]).isTestOrStep ? height : height / 5;
    ctx.fillStyle = fills[fill];
    ctx.beginPath();
    ctx.roundRect(box.x, box.y + height - barHeight, box.width - 1, barHeight, 2);
    ctx.fill();
    if (fill === unknown) {
      ctx.strokeStyle = colour("faint");
      ctx.setLineDash([1, 2]);
      ctx.stroke();
      ctx.setLineDash([]);
    }
    if (box.width > signWidth) wide.push(box);
  }

  /**
   * Divides each column by the time of each pace in it. A small part still gets two pixels.
   * @type {(shares: Float32Array, top: number) => void}
   */
  function drawShares(shares, top) {
    for (let x = 0; x < width; x++) {
      const column = shares.subarray(x * fills.length, (x + 1) * fills.length);
      const total = column.reduce((sum, share) => sum + share, 0);
      let rest = total;
      for (let fill = 0; total > 0 && fill < fills.length; fill++) {
        if (!column[fill]) continue;
        // What a search has found fills the height, or it would be lost among the rest.
        const part = selection.found ? height : clamp((height * rest) / total, Math.min(2, height), height);
        ctx.fillStyle = fills[fill] === hatch ? colour("hatch") : fills[fill];
        ctx.fillRect(x, top + height - part, 1, part);
        rest -= column[fill];
      }
    }
  }

  /** @type {(box: Box) => "failed" | "retried" | ""} */
  function signOf({ span, width: boxWidth }) {
    if (wordOf("outcome", spans.row[span]) !== "failed") return isRetry(span) ? "retried" : "";
    // Where the tries have no room for a badge each, a test that passed in the end must not look as if it had failed.
    const mark = spans.mark[span];
    return boxWidth < signWidth && wordOf("outcome", mark) === "passed" && firstFailures.has(mark) ? "" : "failed";
  }

  /** @param {Box} box It gets its badge, however narrow it is. */
  function drawSign(box) {
    const sign = signOf(box);
    const radius = clamp(height / 2, 4, box.width < signWidth && sign !== "failed" ? 5 : 7);
    const x = clamp(box.x + Math.max(box.width - radius - 4, box.width / 2), radius, width - radius);
    const y = box.y + height / 2;
    const [fill, rim, ink] = (sign === "failed" ? ["bad", "card", "card"] : ["card", "faint", "ink"]).map(colour);
    Object.assign(ctx, { fillStyle: fill, strokeStyle: rim });
    ctx.beginPath();
    ctx.arc(x, y, radius, 0, 2 * Math.PI);
    ctx.fill();
    ctx.stroke();
    Object.assign(ctx, { fillStyle: ink, textAlign: "center", font: `bold ${1.5 * radius}px system-ui, sans-serif` });
    ctx.fillText(signs[sign], x, y + 0.5);
  }

  /** @param {Box[]} boxes */
  function drawNames(boxes) {
    const [padding, signRoom] = [5, 17];
    const outcomes = boxes.map(({ span }) => wordOf("outcome", spans.row[span]));
    const labels = labelsFor(
      boxes.map((box, i) => ({
        name: marks.names[spans.mark[box.span]], room: box.width - padding - (outcomes[i] ? signRoom + 2 : padding),
      })),
      (words) => ctx.measureText(words).width);
    boxes.forEach(({ span, x, y, width: boxWidth }, i) => {
      const isBar = !kindOf(spans.mark[span]).isTestOrStep;
      const middle = y + (isBar ? 0.4 : 0.5) * height + 0.5;
      ctx.fillStyle = colour(isBar || fillOf(span) === notFound ? "faint" : "ink");
      ctx.textAlign = "left";
      if (labels[i]) ctx.fillText(labels[i], x + padding, middle);
      ctx.textAlign = "right";
      if (outcomes[i] && !signOf(boxes[i])) ctx.fillText(signs[outcomes[i]], x + boxWidth - padding, middle);
    });
  }

  function drawLaneLabels() {
    Object.assign(ctx, { fillStyle: colour("faint"), textAlign: "right" });
    let lastLabel = -Infinity;
    spans.labels.forEach((label, lane) => {
      const middle = Math.max((lane + 0.5) * laneHeight, textHeight / 2);
      if (!label || middle - lastLabel < textHeight - 1) return;
      ctx.fillText(label, -5, middle, gutter - 5);
      lastLabel = middle;
    });
  }

  /** @param {Box} box */
  function drawOutline({ span, x, y, width: boxWidth }) {
    Object.assign(ctx, { strokeStyle: colour("ink"), lineWidth: span === selection.span ? 2 : 1 });
    ctx.beginPath();
    ctx.roundRect(x, y, Math.max(boxWidth - 1, 3), height, 2);
    ctx.stroke();
  }
}
