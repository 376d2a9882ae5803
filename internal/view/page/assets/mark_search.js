// Which marks the table lists, and in what order.

/** @type {string[] | undefined} What a search looks through. It is made on first use. */
let markTexts;

/**
 * @param {string} query
 * @param {string} filter The name of one, or "".
 * @returns {Uint8Array | null} It has 1 for each mark with every word of the query. Null means every mark.
 */
function findMarks(query, filter) {
  const terms = termsOf(query);
  if (!terms.length && !filter) return null;
  const texts = terms.length ? (markTexts ??= marks.names.map((name) => name.toLowerCase())) : [];
  const found = new Uint8Array(marks.names.length).fill(1);
  const keep = (/** @type {(mark: number) => boolean} */ matches) => {
    for (let mark = 0; mark < found.length; mark++) if (found[mark] && !matches(mark)) found[mark] = 0;
  };
  if (filter) keep((mark) => isFlagged(mark, filter));
  for (const term of terms) {
    const hasState = stateTest(term);
    keep((mark) => texts[mark].includes(term) || hasState(mark));
  }
  return found;
}

/**
 * @param {string} word A filter's name, an outcome or a pace. No mark matches another word.
 * @returns {(mark: number) => boolean}
 */
function stateTest(word) {
  const column = [columnByKey.outcome, columnByKey.pace].find(({ words }) => words.includes(word));
  const value = column?.words.indexOf(word);
  if (!column && !filterBits.has(word)) return () => false;
  return (mark) => isFlagged(mark, word) || (column !== undefined && column.values[mark] === value);
}

/** @returns {Uint8Array | null} It has 1 for each mark with a span in the view. Null means every mark. */
function marksInView() {
  if (!isZoomed()) return null;
  const found = new Uint8Array(marks.names.length);
  spans.mark.forEach((mark, span) => {
    if (spans.from[span] <= view.to && spans.to[span] >= view.from) found[mark] = 1;
  });
  return found;
}

/** @type {string[] | undefined} The names with their numbers padded, so that "case 9" comes before "case 10". */
let nameKeys;

/**
 * @param {string} key A column's, "name", or "" for the report's order.
 * @param {boolean} descending
 * @returns {number[]} All marks. Those whose figure is unknown come last either way.
 */
function sortMarks(key, descending) {
  const all = marks.names.map((_, mark) => mark);
  const sign = descending ? -1 : 1;
  if (key === "name") {
    const padded = (/** @type {string} */ name) => name.toLowerCase().replace(/\d+/g, (n) => n.padStart(8, "0"));
    const keys = (nameKeys ??= marks.names.map(padded));
    return all.sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : 0));
  }
  if (!key) return all;
  const { values } = columnByKey[key];
  const ranks = new Float64Array(all.length).map((_, mark) => {
    const value = values[mark];
    return value === null ? Number.MAX_VALUE : sign * value;
  });
  return all.sort((a, b) => ranks[a] - ranks[b]);
}
