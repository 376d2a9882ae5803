import { createRequire } from "node:module";
import { relative } from "node:path";
import { isMainThread } from "node:worker_threads";
import { afterAll, beforeEach, expect } from "vitest";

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

const marks = new Marks();

if (isMainThread) {
  const file = attempt(() => relative(process.cwd(), expect.getState().testPath ?? "")) || undefined;
  marks.set(file, "file");
  // Vitest reads the names of fixtures from the first parameter, so that must be a destructuring pattern.
  beforeEach(({ task, onTestFinished }) => {
    if (task.concurrent) {
      marks.warn("Vitest runs concurrent tests in one process, so they cannot be told apart, and count for their file");
      marks.set(file, "file");
      return;
    }
    const project = () => (task.file.projectName ? `[${task.file.projectName}] ` : "");
    marks.set(attempt(() => project() + [file, ...titles(task)].join(" > ")));
    onTestFinished(() => marks.set(attempt(() => endsItsGroup(task)) ? file : undefined, "file"));
  });
  afterAll(() => marks.set());
} else {
  marks.warn('Vitest runs tests in threads of one process, so they cannot be told apart; use pool: "forks"');
}
