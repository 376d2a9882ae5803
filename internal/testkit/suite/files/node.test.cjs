// Jest and Vitest give these globals the same meaning.
/* global describe, beforeAll, jest, test */
const { failOnce, fileOf, keep, plan, take } = require("./steps.cjs");

const file = fileOf(__filename);
if (typeof jest !== "undefined") jest.retryTimes(1);

describe("group", () => {
  beforeAll(() => keep(file.SetUp));
  for (const step of file.Tests) {
    (plan.Concurrent ? test.concurrent : test)(step.Name, async () => {
      keep(step.Keeps);
      await take(step.Takes, step.Millis);
      failOnce(step);
    }, 60_000);
  }
});
