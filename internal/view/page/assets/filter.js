// Which processes the tree lists: those that a search finds, that ran in the view, or that stand out.

const hasProblem = (/** @type {Process} */ p) => /leaked|crashed|died/.test(p.state);

/** A process whose end was never seen may have lasted as long as the job. */
const lifeEnd = (/** @type {Process} */ p) => p.until ?? jobEnd;

/**
 * @param {Process[]} among
 * @returns {Process[]} Those that leaked or died, then the heaviest, and then the busiest.
 */
function notableAmong(among) {
  const [most, minShare] = [20, 0.05];
  const rankedBy = (/** @type {"peak" | "cpu"} */ key) => among.toSorted((a, b) => (b[key] ?? 0) - (a[key] ?? 0));
  const [byPeak, byCPU] = [rankedBy("peak"), rankedBy("cpu")];
  const heavy = byPeak.slice(0, most).filter((p) => (p.peak ?? 0) >= minShare * (byPeak[0].peak ?? 0));
  const busy = byCPU.slice(0, most).filter((p) => p.cpu && p.cpu >= minShare * (byCPU[0].cpu ?? 0));
  return [...byPeak.filter(hasProblem), ...heavy, ...busy];
}

/**
 * @param {string} query
 * @returns {Process[]} Those that have every word. One whose PID is the query comes first.
 */
function searchFor(query) {
  const terms = termsOf(query);
  const found = processes.filter((p) => {
    p.searchText ??= [p.title, p.pid, p.role, p.mark, p.peakMark, p.state, p.fate, p.pace, p.command]
      .join("\n").toLowerCase();
    return terms.every((term) => p.searchText?.includes(term));
  });
  return [...found.filter((p) => terms.includes(String(p.pid))), ...found];
}

/**
 * A search covers the whole job, whatever the zoom and the checkbox would hide.
 * @param {string} query
 * @param {boolean} onlyNotable
 * @returns {Set<Process> | null} The best match comes first. Null means every process.
 */
function chooseProcesses(query, onlyNotable) {
  if (query) return new Set(searchFor(query));
  if (!onlyNotable && !isZoomed()) return null;
  const inView = isZoomed() ? processes.filter((p) => p.start <= view.to && lifeEnd(p) >= view.from) : processes;
  return new Set(onlyNotable ? notableAmong(inView) : inView);
}

/**
 * @param {Set<Process>} chosen
 * @returns {Process[]}
 */
function withAncestors(chosen) {
  const wanted = new Set();
  for (const start of chosen) {
    for (let /** @type {Process | undefined} */ p = start; p && !wanted.has(p); p = p.parent) wanted.add(p);
  }
  return processes.filter((p) => wanted.has(p));
}

/**
 * @param {Process[]} listed
 * @returns {Process[]}
 */
function unfolded(listed) {
  let foldedAt = Infinity;
  return listed.filter((p) => {
    if (p.depth > foldedAt) return false;
    foldedAt = p.closed ? p.depth : Infinity;
    return true;
  });
}
