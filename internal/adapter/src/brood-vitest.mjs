import { createRequire } from "node:module";
import { relative } from "node:path";
import { isMainThread } from "node:worker_threads";
import { afterAll, beforeAll, beforeEach, expect } from "vitest";

const require = createRequire(import.meta.url);
const { Marks, attempt } = require("./marks.cjs");

/**
 * @param {import("vitest").RunnerTask} task
 * @returns {string[]}
 */
function titles(task) {
  return task.suite ? [...titles(task.suite), task.name] : [task.name];
}

/**
 * Reports whether an afterAll or a beforeAll hook can run between a test and the next. Those count for the file.
 * @param {import("vitest").RunnerTask} test
 * @returns {boolean}
 */
function endsItsGroup(test) {
  const { tasks } = test.suite ?? test.file;
  let next = tasks.indexOf(test) + 1;
  while (tasks[next]?.mode === "skip" || tasks[next]?.mode === "todo") next++;
  return tasks[next]?.type !== "test";
}

/**
 * The state of a test does not tell how one of its tries has ended: after a repeat, it may be that of an earlier one.
 * @param {import("vitest").RunnerTestCase} test
 * @param {number} earlierErrors How many errors the test had when the try began.
 * @returns {"passed" | "failed" | "skipped"}
 */
function outcomeOf({ result, fails }, earlierErrors) {
  if (result?.state === "skip" || /** @type {{ pending?: boolean }} */ (result)?.pending) return "skipped";
  const hasThrown = result?.state === "fail" && (result.errors?.length ?? 0) > earlierErrors;
  return hasThrown === Boolean(fails) ? "passed" : "failed";
}

/**
 * Returns the tests that were skipped before they began. No hook runs for those.
 * @param {import("vitest").RunnerTask} task
 * @returns {import("vitest").RunnerTask[]}
 */
function neverBegun(task) {
  if (task.type === "suite") return task.tasks.flatMap(neverBegun);
  return task.result?.duration === undefined && (task.mode === "skip" || task.mode === "todo") ? [task] : [];
}

const marks = new Marks();

if (isMainThread) {
  const file = attempt(() => relative(process.cwd(), expect.getState().testPath ?? "")) || undefined;
  /** @param {import("vitest").RunnerTask} task */
  const nameOf = (task) =>
    (task.file.projectName ? `[${task.file.projectName}] ` : "") + [file, ...titles(task)].join(" > ");
  /** @type {import("vitest").RunnerTask | undefined} */
  let fileTask;
  /** @type {import("vitest").RunnerTask | undefined} The latest test, if that has failed. */
  let failedTask;
  let retriesAtFailure = 0;

  marks.set(file && `${file} (loading)`, "load");
  beforeAll(() => marks.set(file, "file"));
  // Vitest reads the names of fixtures from the first parameter, so that must be a destructuring pattern.
  beforeEach(({ task, onTestFinished }) => {
    fileTask = task.file;
    if (task.concurrent) {
      marks.warn("Vitest runs concurrent tests in one process, so they cannot be told apart, and count for their file");
      marks.set(file, "file");
      return;
    }
    // A repeat can follow a failure too, but does not raise this count.
    const retries = task.result?.retryCount ?? 0;
    if (task === failedTask && retries > retriesAtFailure) attempt(() => marks.retry(nameOf(task)));
    marks.set(attempt(() => nameOf(task)));
    const earlierErrors = task.result?.errors?.length ?? 0;
    onTestFinished(() => {
      const outcome = outcomeOf(task, earlierErrors);
      failedTask = outcome === "failed" ? task : undefined;
      retriesAtFailure = retries;
      attempt(() => marks.conclude(nameOf(task), outcome));
      marks.set(attempt(() => endsItsGroup(task)) ? file : undefined, "file");
    });
  });
  afterAll(() => {
    attempt(() => fileTask && neverBegun(fileTask).forEach((test) => marks.conclude(nameOf(test), "skipped")));
    marks.close();
  });
} else {
  marks.warn('Vitest runs tests in threads of one process, so they cannot be told apart; use pool: "forks"');
}
