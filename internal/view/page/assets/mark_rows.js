// The rows of the table of marks.

const shownColumns = marks.columns.filter((column) => column.isKnown && !column.inDetail);

/**
 * @param {Column} column
 * @param {number} row
 * @param {number} mark The one that the row belongs to.
 * @returns {HTMLElement}
 */
function figureCell(column, row, mark) {
  const words = column.key === "retries" && row !== mark ? "" : cellText(column, row, mark);
  const value = column.values[row];
  const cell = element("td", `${column.unit} ${column.key}`, words);
  cell.dataset.title = column.title;
  if (value === null || (value === 0 && column.unit !== "words")) cell.classList.add("nothing");
  else if (column.key === "outcome") cell.prepend(element("i", `sign ${words}`, signs[words]));
  else if (column.key === "pace") cell.replaceChildren(legendKey(words, words));
  else if (column.key === "kept" && figureOf("garbage", row) !== null) cell.append(element("small", "", "or garbage"));
  if (column.key === "pace" && row === mark && words !== "starved" && isFlagged(mark, "starved")) {
    cell.append(element("small", "", kindOf(mark).isTest ? "a try starved" : "partly starved"));
  }
  return cell;
}

/**
 * @param {number} mark
 * @returns {HTMLElement[]} Its row, and its details if it is selected.
 */
function markRows(mark) {
  const isSelected = mark === selection.mark;
  const name = element("button", "name", marks.names[mark]);
  Object.assign(name, { type: "button", id: `mark-${mark}`, tabIndex: -1, ariaExpanded: String(isSelected) });
  const { tag } = kindOf(mark);
  const leaked = figureOf("leaked", mark);
  const first = element("td", "", name,
    tag && element("small", "tag", tag), leaked ? element("small", "tag bad", `${count(leaked)} leaked`) : "");
  const cells = shownColumns.map((column) => figureCell(column, mark, mark));
  const row = element("tr", isSelected ? "mark open" : "mark", first, ...cells);
  row.dataset.mark = String(mark);
  return isSelected ? [row, ...detailRows(mark)] : [row];
}

/**
 * @param {number} mark
 * @returns {HTMLElement[]} A row for each span, and one with the figures that have no column.
 */
function detailRows(mark) {
  const most = 10;
  const all = spansOf(mark);
  const listed = all.filter((span, i) => i < most || span === selection.span);
  const wideRow = (/** @type {(Node | string)[]} */ ...content) =>
    element("tr", "open", Object.assign(element("td", "", ...content), { colSpan: shownColumns.length + 1 }));
  const rows = listed.map((span) => {
    const row = spans.row[span];
    if (row === mark) return wideRow(...whereAndWhen(span));
    const cells = shownColumns.map((column) => figureCell(column, row, mark));
    return element("tr", "open span", element("td", "", ...whereAndWhen(span)), ...cells);
  });
  const [took, lost] = [figureOf("duration", mark), figureOf("starved", mark)];
  const wasStarved = isFlagged(mark, "starved") || wordOf("pace", mark) === "starved";
  const others = marks.columns.filter((column) => column.inDetail && figureOf(column.key, mark) !== null);
  const facts = describeFacts({
    "Spans not listed": all.length > listed.length ? count(all.length - listed.length) : "",
    "The same work without the wait": took && lost && wasStarved ? `about ${duration(Math.max(took - lost, 0))}` : "",
    ...Object.fromEntries(others.map((column) => [column.title, cellText(column, mark, mark)])),
  });
  return [...rows, wideRow(element("dl", "facts", ...facts))];
}

/**
 * @param {number} span
 * @returns {(Node | string)[]}
 */
function whereAndWhen(span) {
  const worker = byPosition[spans.process[span]];
  const toLanes = button("link", "Show on the timeline", () => jumpToLanes(span));
  toLanes.id = `span-${span}`;
  const when = `${isRetry(span) ? "Retry at" : "At"} ${moment(spans.from[span], spans.from[span] < 1000 ? 1 : 100)}`;
  return worker ? [`${when} in ${laneName(span)}, `, linkToProcess(worker), ". ", toLanes] : [`${when}. `, toLanes];
}
