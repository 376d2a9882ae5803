// The marks and their spans, and which of them is selected. Both are indexes into columns, since there can be 300,000.

const { marks, lanes: spans } = data;
const columnByKey = Object.fromEntries(marks.columns.map((column) => [column.key, column]));
const signs = /** @type {Record<string, string>} */ ({ passed: "✓", failed: "✕", skipped: "⊘", retried: "↻" });

const kindOf = (/** @type {number} */ mark) => marks.kinds[marks.kind[mark]];

/** @type {(key: string, row: number) => number | null} */
const figureOf = (key, row) => columnByKey[key].values[row] ?? null;

/** @type {(key: "outcome" | "pace", row: number) => string} It is empty if it is unknown. */
const wordOf = (key, row) => columnByKey[key].words[figureOf(key, row) ?? -1] ?? "";

const filterBits = new Map(marks.filters.map((filter, i) => [filter.name, 1 << i]));
/** @type {(mark: number, filter: string) => boolean} */
const isFlagged = (mark, filter) => Boolean(marks.flags[mark] & (filterBits.get(filter) ?? 0));

/**
 * @param {Column} column
 * @param {number} row
 * @param {number} mark The one that the row belongs to.
 * @returns {string}
 */
function cellText(column, row, mark) {
  const value = column.values[row] ?? null;
  if (value === null) return column.onlyTests && !kindOf(mark).isTest ? "" : "unknown";
  return column.unit === "words" ? column.words[value] : { ms: duration, bytes, count }[column.unit](value);
}

/**
 * @param {number} mark
 * @returns {number[]} Its spans, in the order of their starts.
 */
function spansOf(mark) {
  const found = [];
  for (let span = spans.mark.indexOf(mark); span >= 0; span = spans.mark.indexOf(mark, span + 1)) found.push(span);
  return found.sort((a, b) => spans.row[a] - spans.row[b]);
}

/** @type {Map<number, number>} The row of the first failed span of each mark that was retried. */
const firstFailures = new Map();
spans.mark.forEach((mark, span) => {
  const row = spans.row[span];
  if (figureOf("retries", mark) && wordOf("outcome", row) === "failed") {
    firstFailures.set(mark, Math.min(row, firstFailures.get(mark) ?? row));
  }
});
const isRetry = (/** @type {number} */ span) => spans.row[span] > (firstFailures.get(spans.mark[span]) ?? Infinity);

/** A lane without a label continues the one above. */
const laneName = (/** @type {number} */ span) => spans.labels.findLast((label, i) => label && i <= spans.lane[span]);

/**
 * What the lanes and the table agree on. Both listen for "change". "reveal" asks the table for the selected mark's row.
 * @type {EventTarget & { span: number, mark: number, found: Uint8Array | null }}
 */
const selection = Object.assign(new EventTarget(), {
  span: -1, mark: -1,
  // It has 1 for each mark that the table's search and filter have found, or is null if neither is in use.
  found: null,
});

/** @param {number} span It is -1 for none. */
function selectSpan(span) {
  Object.assign(selection, { span, mark: spans.mark[span] ?? -1 }).dispatchEvent(new Event("change"));
}
