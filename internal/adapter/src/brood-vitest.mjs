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
 * @param {import("vitest").RunnerTestCase} test
 * @returns {"passed" | "failed" | "skipped"}
 */
function outcomeOf({ result, fails }) {
  if (result?.state === "skip" || /** @type {{ pending?: boolean }} */ (result)?.pending) return "skipped";
  return (result?.state === "pass") === Boolean(fails) ? "failed" : "passed";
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
    marks.set(attempt(() => nameOf(task)));
    onTestFinished(() => {
      attempt(() => marks.conclude(nameOf(task), outcomeOf(task)));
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
