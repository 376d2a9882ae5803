const { dirname, relative } = require("node:path");
const { isMainThread } = require("node:worker_threads");

const { Marks, attempt } = require("./marks.cjs");

/** @typedef {import("@jest/types").Circus.Event} Event */
/** @typedef {import("@jest/types").Circus.TestEntry} Test */
/** @typedef {import("@jest/types").Circus.DescribeBlock} Block */
/** @typedef {(event: Event, state: unknown) => void} Handler */

// Each of these packages depends on the next. Resolving them in turn finds Jest's own runner under pnpm too.
// A Jest that is installed elsewhere, as by npx, is found from the script that it runs.
let resolved = __filename;
const running = dirname(require.main?.filename ?? __filename);
for (const name of ["jest", "jest-cli", "jest-config", "jest-circus/runner"]) {
  resolved = attempt(() => require.resolve(name, { paths: [dirname(resolved), running] })) ?? resolved;
}
const circus = require(resolved);
const runFile = circus.default ?? circus;
const marks = new Marks();

/**
 * @param {Test | Block} entry
 * @returns {string[]}
 */
function titles(entry) {
  return entry.parent ? [...titles(entry.parent), entry.name] : [];
}

/**
 * Returns a listener that sets the marks for one file. beforeAll and afterAll hooks count for the file.
 * @param {string} file
 * @returns {(event: Event) => void}
 */
function newListener(file) {
  /** @type {string | undefined} */
  let test;
  /** @param {string | undefined} name */
  const mark = (name) => marks.set(name, name === file ? "file" : "test");
  /** @param {Test} entry */
  const nameOf = (entry) => [file, ...titles(entry)].join(" > ");
  return (event) => {
    if (event.name === "run_start") {
      marks.set();
    } else if (event.name === "test_start") {
      test = event.test.concurrent ? file : nameOf(event.test);
      if (event.test.concurrent) {
        marks.warn("Jest runs concurrent tests in one process, so they cannot be told apart, and count for their file");
      } else if (event.test.invocations > 1) {
        marks.retry(test);
      }
    } else if (event.name === "hook_start") {
      mark(event.hook.type.endsWith("All") ? file : test);
    } else if (event.name === "test_fn_start") {
      mark(event.test.concurrent ? file : test);
    } else if (event.name === "test_done" && !event.test.concurrent) {
      marks.conclude(nameOf(event.test), event.test.errors.length > 0 ? "failed" : "passed");
      marks.set();
    } else if ((event.name === "test_skip" || event.name === "test_todo") && !event.test.concurrent) {
      marks.conclude(nameOf(event.test), "skipped");
      marks.set();
    }
  };
}

/**
 * Runs one file with Jest's own runner, and listens to the events that its environment gets.
 * @param {import("@jest/types").Config.GlobalConfig} globalConfig
 * @param {import("@jest/types").Config.ProjectConfig} config
 * @param {import("@jest/environment").JestEnvironment} environment
 * @param {unknown} runtime
 * @param {string} path
 * @param {unknown[]} rest
 * @returns {Promise<unknown>}
 */
module.exports = async function run(globalConfig, config, environment, runtime, path, ...rest) {
  if (isMainThread) {
    const file = (config.displayName ? `[${config.displayName.name}] ` : "") + relative(globalConfig.rootDir, path);
    const listener = newListener(file);
    const original = /** @type {Handler | undefined} */ (environment.handleTestEvent?.bind(environment));
    environment.handleTestEvent = (/** @type {Event} */ event, /** @type {unknown} */ state) => {
      attempt(() => listener(event));
      return original?.(event, state);
    };
    marks.set(`${file} (loading)`, "load");
  } else {
    marks.warn("Jest runs tests in threads of one process, so they cannot be told apart; turn workerThreads off");
  }
  try {
    return await runFile(globalConfig, config, environment, runtime, path, ...rest);
  } finally {
    marks.set();
  }
};
