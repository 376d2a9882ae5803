// The lanes: choosing a span in them, and the words below them.

function showLanes() {
  const host = byId("lanes-plot");
  const plot = timePlot(host, {
    height: Math.ceil(spans.labels.length * laneHeight), at: [0], ceiling: () => 1, draw: drawLanes,
    // uPlot gives no room to an axis that has no series.
    bands: [{ fill: () => "transparent", values: [0] }],
  });
  let hovered = -1;

  /** @param {PointerEvent} event */
  function spanUnder(event) {
    const reach = ((event.pointerType === "touch" ? 12 : 4) / plot.over.clientWidth) * viewLength();
    const lane = Math.floor((event.clientY - plot.over.getBoundingClientRect().top) / laneHeight);
    return nearestSpan(lane, view.cursor, reach);
  }
  plot.over.addEventListener("pointermove", (event) => {
    hovered = spanUnder(event);
    plot.over.style.cursor = hovered < 0 ? "" : "pointer";
    describe();
  });
  plot.over.addEventListener("pointerleave", () => {
    hovered = -1;
    describe();
  });
  plot.over.addEventListener("pick", (event) => choose(spanUnder(/** @type {PointerEvent} */ (event))));

  /** @param {number} span */
  function choose(span) {
    hovered = -1;
    moveCursor(null);
    selectSpan(span);
    if (span < 0) return;
    const middle = (spans.from[span] + spans.to[span]) / 2;
    if (spans.to[span] < view.from || spans.from[span] > view.to) {
      zoomTo(middle - viewLength() / 2, middle + viewLength() / 2);
    }
    view.cursor = clamp(middle, view.from, view.to);
    selection.dispatchEvent(new Event("reveal"));
  }

  /** @type {(next: (lane: number) => number) => () => void} The first key chooses the span nearest to the cursor. */
  const move = (next) => () => {
    const span = selection.span < 0 ? nearestSpan(0, view.cursor) : next(spans.lane[selection.span]);
    if (span >= 0) choose(span);
  };
  onKeys(host, {
    ArrowLeft: move((lane) => Math.max(selection.span - 1, laneStarts[lane])),
    ArrowRight: move((lane) => Math.min(selection.span + 1, laneStarts[lane + 1] - 1)),
    Home: move((lane) => laneStarts[lane]), End: move((lane) => laneStarts[lane + 1] - 1),
    ArrowUp: move((lane) => nearestSpan(lane - 1, view.cursor)),
    ArrowDown: move((lane) => nearestSpan(lane + 1, view.cursor)),
    Enter: () => selection.span >= 0 && jumpToTable(),
  });

  function describe() {
    const span = hovered >= 0 || view.showsCursor ? hovered : selection.span;
    const words = element("span", "", ...(span >= 0 ? describeSpan(span) : describeMoment()));
    // A button that is replaced while it is being pressed gets no click.
    if (!words.isEqualNode(byId("lanes-readout").firstChild)) byId("lanes-readout").replaceChildren(words);
  }
  view.addEventListener("cursor", () => {
    hovered = -1;
    describe();
  });
  selection.addEventListener("change", () => {
    plot.redraw(false, false);
    describe();
  });
  describe();
  byId("lanes-legend").replaceChildren(...lanesLegend());
}

/**
 * @param {number} lane
 * @param {number} at
 * @param {number} [reach] How far from that moment the span may be.
 * @returns {number} The span, or -1.
 */
function nearestSpan(lane, at, reach = Infinity) {
  let nearest = -1;
  for (let span = laneStarts[lane]; span < laneStarts[lane + 1]; span++) {
    const distance = Math.max(spans.from[span] - at, at - spans.to[span], 0);
    if (distance <= reach) [nearest, reach] = [span, distance];
  }
  return nearest;
}

/**
 * @param {number} span
 * @returns {(Node | string)[]}
 */
function describeSpan(span) {
  const [mark, row] = [spans.mark[span], spans.row[span]];
  const known = (/** @type {string} */ key, /** @type {string} */ words) =>
    (figureOf(key, row) === null ? "" : words.replace("%", cellText(columnByKey[key], row, mark)));
  const facts = [
    isRetry(span) ? "a retry" : "", wordOf("outcome", row), `took ${duration(spans.to[span] - spans.from[span])}`,
    known("cpu", "% of CPU"), known("starved", "starved for %"), known("pace", "pace: %"), known("grew", "grew %"),
  ];
  const toTable = Object.assign(button("link", "Show in the table", jumpToTable), { id: "to-table" });
  return [
    element("b", "", `${capitalise(kindOf(mark).noun)}: ${marks.names[mark]}`), element("br"),
    `${capitalise(facts.filter(Boolean).join(", "))}. `, span === selection.span ? toTable : "",
  ];
}

/** @returns {(Node | string)[]} The marks that were open at the cursor, or else at the peak of memory. */
function describeMoment() {
  const most = 4;
  const at = view.showsCursor ? view.cursor : data.memory.peakAt;
  const open = at === null ? [] : spans.labels.map((_, lane) => nearestSpan(lane, at, 0)).filter((span) => span >= 0);
  const names = open.slice(0, most).map((span) =>
    element("span", "open", element("small", "", `${laneName(span)} `), marks.names[spans.mark[span]]));
  if (open.length > most) names.push(element("small", "", `and ${count(open.length - most)} more`));
  const when = view.showsCursor ? `At ${momentInView(view.cursor)}` : "At the peak of memory";
  return names.length ? [element("b", "", when), element("br"), ...names] : [];
}

/** @returns {HTMLElement[]} The keys to what the lanes have. */
function lanesLegend() {
  const { pace, outcome } = columnByKey;
  const keys = pace.isKnown ? pace.words.toReversed().map((word) => legendKey(word, word)) : [];
  if (!pace.isKnown || pace.values.includes(null)) keys.push(legendKey("wash", "pace unknown"));
  const outcomes = outcome.words.filter((_, value) => outcome.values.includes(value)).reverse();
  for (const word of firstFailures.size ? [...outcomes, "retried"] : outcomes) {
    keys.push(element("span", "", element("i", `sign ${word}`, signs[word]), word === "retried" ? "retry" : word));
  }
  const others = marks.kinds.filter((kind, n) => !kind.isTestOrStep && marks.kind.includes(n));
  const nouns = [...new Set(others.map((kind) => kind.noun))];
  if (nouns.length) keys.push(element("span", "", element("i", "swatch bar"), nouns.join(" or ")));
  return keys;
}
