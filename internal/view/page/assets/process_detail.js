// All that the page knows of one process.

/**
 * @param {Process} p
 * @returns {HTMLElement[]} The content of a description list.
 */
function describeProcess(p) {
  const known = (/** @type {number | null} */ ms) => (ms === null ? "" : duration(ms));
  const at = (/** @type {number} */ ms) => moment(ms, ms < 1000 ? 1 : 10);
  const why = "Its own sizes count in full the pages that it shares after a fork. The job's peak and the leaks count " +
    "each page once.";
  return describeFacts({
    Process: titleWithPID(p), Role: p.role, State: p.state, "Started in": p.mark, "Peaked in": p.peakMark,
    Parent: p.parent ? titleWithPID(p.parent) : "", Started: jobEnd > 0 ? at(p.start) : "",
    End: p.end === null ? p.fate : `${p.fate} at ${at(p.end)}`,
    CPU: duration(p.cpu), "Waited for a CPU": duration(p.wait), "Starved for": known(p.starved), Pace: p.pace,
    "Own peak": `${bytes(p.peak)} private, ${bytes(p.peakRSS)} RSS`,
    [p.end === null ? "Last seen" : "At exit"]: `${bytes(p.last)} private, ${bytes(p.lastRSS)} RSS`,
    ...data.sizes[p.position], "Why the sizes differ": p.state.includes("leaked") ? why : "", Command: p.command,
  });
}
