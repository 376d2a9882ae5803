const { readFileSync } = require("node:fs");

const { Marks, attempt } = require("./marks.cjs");

/** @typedef {{ stepId: string, title: string, category: string, location?: { file: string, line: number } }} Step */
/** @typedef {{ status: string, expectedStatus: string }} TestEnd */

/** @type {Map<string, string[]>} The lines of the test files that have been read, by path. */
const sources = new Map();

/**
 * Reports whether a step is a beforeAll or afterAll hook. If the hook has a custom title, only its source shows that.
 * @param {Step} step
 * @returns {boolean}
 */
function isFileHook({ title, category, location }) {
  if (category !== "hook" || !location) return false;
  if (/^(before|after)(All|Each) hook$/.test(title)) return title.includes("All");
  const { file, line } = location;
  if (!sources.has(file)) sources.set(file, readFileSync(file, "utf8").split("\n"));
  return /\b(before|after)All\b/.test(sources.get(file)?.[line - 1] ?? "");
}

/**
 * @param {Step} step
 * @param {string} name
 * @returns {boolean}
 */
function isFixture({ title, category }, name) {
  return category === "fixture" && (title === `Fixture "${name}"` || title === `fixture: ${name}` || title === name);
}

/**
 * Sets the marks of one worker from the steps that it reports. All of its tests share one browser. So no mark
 * covers the browser's launch, its shutdown, or its first page, for which it starts most of its processes.
 */
class Worker {
  marks = new Marks();
  file = "";
  test = "";
  /** The ID of the step "Before Hooks", while that is running. */
  beforeHooks = "";
  awaitsFirstPage = false;
  /** @type {{ id: string, mark?: string }[]} The running steps that serve several tests, innermost last. */
  shared = [];

  /** @param {import("@playwright/test").TestInfo} info */
  begin({ titlePath, project, config, retry }) {
    const prefix = config.projects.length > 1 && project.name ? `[${project.name}] ` : "";
    this.file = prefix + titlePath[0];
    this.test = prefix + titlePath.join(" > ");
    this.shared = [];
    if (retry > 0) this.marks.retry(this.test);
  }

  /** @param {TestEnd} result */
  end({ status, expectedStatus }) {
    const verdict = status === expectedStatus ? "passed" : "failed";
    // Playwright interrupts the tests that are running when it has seen enough failures.
    if (status !== "interrupted") this.marks.conclude(this.test, status === "skipped" ? status : verdict);
    this.marks.set();
  }

  /** @param {Step} step */
  beginStep(step) {
    const isHook = (/** @type {string} */ title) => step.category === "hook" && step.title === title;
    const opensFirstPage = this.awaitsFirstPage && (isFixture(step, "context") || isFixture(step, "page"));
    const inTestSetup = this.beforeHooks && this.shared.length === 0;
    if (isHook("Before Hooks")) {
      this.beforeHooks = step.stepId;
    } else if (isFixture(step, "browser") || opensFirstPage) {
      this.awaitsFirstPage = !isFixture(step, "page");
      // A beforeEach hook may have just set the test's mark. That short span would look like an extra attempt.
      if (inTestSetup) this.marks.discard(this.test);
      this.beginShared(step.stepId);
    } else if (isHook("Worker Cleanup")) {
      this.beginShared(step.stepId);
    } else if (isFileHook(step)) {
      this.beginShared(step.stepId, this.file);
    } else if (inTestSetup) {
      this.marks.set(this.test);
    }
  }

  /**
   * @param {string} id
   * @param {string} [mark]
   */
  beginShared(id, mark) {
    this.shared.push({ id, mark });
    this.marks.set(mark, "file");
  }

  /** @param {string} id */
  endStep(id) {
    if (id === this.beforeHooks) {
      this.beforeHooks = "";
      this.marks.set(this.test);
    } else if (id === this.shared.at(-1)?.id) {
      const wasFile = this.shared.pop()?.mark !== undefined;
      // The file's mark stays set after its hook, so that consecutive hooks form one span.
      if (this.shared.length > 0) this.marks.set(this.shared.at(-1)?.mark, "file");
      else if (this.beforeHooks && !wasFile) this.marks.set(this.test);
    }
  }
}

/**
 * Playwright has no hook that a configuration can run in a worker, and a reporter learns of a test too late.
 * So this wraps process.send to read the worker's messages to the reporters, and passes them on unchanged.
 * @param {(...args: any[]) => boolean} send
 */
function listen(send) {
  const worker = new Worker();
  const paths = [__dirname, ...(require.main?.paths ?? [])];
  const { test } = require(attempt(() => require.resolve("@playwright/test", { paths })) ?? "playwright/test");
  const unsupported =
    "this version of Playwright is not understood, so its tests have no marks; run brood init again with a newer brood";
  /** @param {{ method?: string, params?: Step & TestEnd }} event */
  const handle = ({ method, params }) => {
    if (method === "testBegin") worker.begin(test.info());
    else if (worker.test === "" && test.info()) worker.marks.warn(unsupported);
    else if (method === "stepBegin" && params) worker.beginStep(params);
    else if (method === "stepEnd" && params) worker.endStep(params.stepId);
    else if (method === "testEnd" && params) worker.end(params);
  };
  const wrapper = new Proxy(send, {
    apply(target, receiver, args) {
      attempt(() => handle(args[0].params ?? {}));
      return Reflect.apply(target, receiver, args);
    },
  });
  Object.assign(process, { send: wrapper });
}

const { send } = process;
if (send && process.env.TEST_WORKER_INDEX !== undefined) attempt(() => listen(send));
