const { Marks, attempt } = require("./marks.cjs");

/** @typedef {{ stepId: string, title: string, category: string, location?: { file: string, line: number } }} Step */

/** @type {Map<string, string[]>} */
const sources = new Map();

/**
 * A hook with a title of its own shows its kind only in the source.
 * @param {Step} step
 * @returns {boolean}
 */
function servesFile({ title, category, location }) {
  if (category !== "hook" || !location) return false;
  if (/^(before|after)(All|Each) hook$/.test(title)) return title.includes("All");
  if (!sources.has(location.file)) sources.set(location.file, require("node:fs").readFileSync(location.file, "utf8").split("\n"));
  return /\b(before|after)All\b/.test(sources.get(location.file)?.[location.line - 1] ?? "");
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
 * Follows the tests of one worker by the steps that it announces. The browser serves them all, so
 * no mark has its start, its end, or its first page, for which it starts most of its processes.
 */
class Worker {
  marks = new Marks();
  file = "";
  test = "";
  /** The step "Before Hooks", while that is open. */
  hooks = "";
  awaitsFirstPage = false;
  /** @type {{ id: string, mark?: string }[]} The open steps that are not the test's own. */
  shared = [];

  /** @param {import("@playwright/test").TestInfo} info */
  begin({ titlePath, project, config }) {
    const prefix = config.projects.length > 1 && project.name ? `[${project.name}] ` : "";
    [this.file, this.test, this.shared] = [prefix + titlePath[0], prefix + titlePath.join(" > "), []];
  }

  /** @param {Step} step */
  beginStep(step) {
    const isHook = (/** @type {string} */ title) => step.category === "hook" && step.title === title;
    if (isHook("Before Hooks")) {
      this.hooks = step.stepId;
    } else if (isFixture(step, "browser") || (this.awaitsFirstPage && (isFixture(step, "context") || isFixture(step, "page")))) {
      this.awaitsFirstPage = !isFixture(step, "page");
      // A beforeEach has only just begun, and its span would look like a try of its own.
      if (this.hooks && this.shared.length === 0) this.marks.discard(this.test);
      this.share(step.stepId);
    } else if (isHook("Worker Cleanup")) {
      this.share(step.stepId);
    } else if (servesFile(step)) {
      this.share(step.stepId, this.file);
    } else if (this.hooks && this.shared.length === 0) {
      this.marks.set(this.test);
    }
  }

  /**
   * @param {string} id
   * @param {string} [mark]
   */
  share(id, mark) {
    this.shared.push({ id, mark });
    this.marks.set(mark, "file");
  }

  /** @param {string} id */
  endStep(id) {
    if (id === this.hooks) {
      this.hooks = "";
      this.marks.set(this.test);
    } else if (id === this.shared.at(-1)?.id) {
      const wasFile = this.shared.pop()?.mark !== undefined;
      // A file's hooks that follow each other are one span.
      if (this.shared.length > 0) this.marks.set(this.shared.at(-1)?.mark, "file");
      else if (this.hooks && !wasFile) this.marks.set(this.test);
    }
  }
}

/**
 * Playwright has no hook that a configuration can run in a worker, and a reporter hears of a
 * test too late. So this listens to what the worker sends to the reporters, and changes none of it.
 * @param {(...args: any[]) => boolean} send
 */
function listen(send) {
  const worker = new Worker();
  const paths = [__dirname, ...(require.main?.paths ?? [])];
  const { test } = require(attempt(() => require.resolve("@playwright/test", { paths })) ?? "playwright/test");
  /** @param {{ method?: string, params?: Step }} event */
  const hear = ({ method, params }) => {
    if (method === "testBegin") worker.begin(test.info());
    else if (worker.test === "" && test.info()) worker.marks.warn("this version of Playwright is not understood, so its tests have no marks; run brood init again with a newer brood");
    else if (method === "stepBegin" && params) worker.beginStep(params);
    else if (method === "stepEnd" && params) worker.endStep(params.stepId);
    else if (method === "testEnd") worker.marks.set();
  };
  const tap = (/** @type {any} */ message, /** @type {unknown[]} */ ...rest) => {
    attempt(() => hear(message.params ?? {}));
    return Reflect.apply(send, process, [message, ...rest]);
  };
  Object.assign(process, { send: tap });
}

const { send } = process;
if (send && process.env.TEST_WORKER_INDEX !== undefined) attempt(() => listen(send));
