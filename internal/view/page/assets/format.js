// Figures as words. Null is unknown.

const count = (/** @type {number} */ n) => n.toLocaleString("en");
const capitalise = (/** @type {string} */ words) => words[0].toUpperCase() + words.slice(1);

/**
 * @param {number | null} n
 * @returns {string}
 */
function bytes(n) {
  if (n === null) return "unknown";
  if (n < 0) return `-${bytes(-n)}`;
  if (n < 1024) return `${Math.round(n)} B`;
  const units = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  for (n /= 1024; n >= 1023.5; n /= 1024) units.shift();
  return `${n.toFixed(n < 9.995 ? 2 : n < 99.95 ? 1 : 0)} ${units[0]}`;
}

/**
 * @param {number | null} ms
 * @returns {string}
 */
function duration(ms) {
  if (ms === null) return "unknown";
  // These are cut and rounded as in the parts of the page that need no scripts.
  if (ms < 1000) return `${ms < 10 ? +ms.toFixed(1) : Math.floor(ms)} ms`;
  if (ms < 60e3) return `${(ms / 1000).toFixed(1)} s`;
  return moment(ms - (ms % 1000), ms < 3600e3 ? 1000 : 60e3);
}

/**
 * Returns a moment with enough digits to tell it from one that is a step away.
 * @param {number} ms
 * @param {number} step
 * @returns {string}
 */
function moment(ms, step) {
  if (ms < 0) return `-${moment(-ms, step)}`;
  const power = clamp(Math.floor(Math.log10(step) + 1e-9), -3, 3);
  const rounded = Math.round(ms / 10 ** power) * 10 ** power;
  if (rounded < 1000) return `${+rounded.toFixed(3)} ms`;
  if (rounded < 60e3) return `${+(rounded / 1000).toFixed(6)} s`;
  const minutes = Math.floor(rounded / 60e3);
  const seconds = `${((rounded % 60e3) / 1000).toFixed(3 - power).replace(/^\d\b/, "0$&")}s`;
  if (minutes < 60) return `${minutes}m${seconds}`;
  return `${Math.floor(minutes / 60)}h${String(minutes % 60).padStart(2, "0")}m${step < 60e3 ? seconds : ""}`;
}

/**
 * @param {number | null} n A number of CPUs.
 * @returns {string}
 */
function cpus(n) {
  return n === null ? "unknown" : String(+n.toFixed(n < 10 ? 2 : 1));
}
