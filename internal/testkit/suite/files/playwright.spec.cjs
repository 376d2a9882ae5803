const { test } = require("@playwright/test");
const { failOnce, fileOf, keep, plan } = require("./steps.cjs");

const file = fileOf(__filename);

test.describe("group", () => {
  test.beforeAll("a hook with a title", () => keep(file.SetUp));
  for (const step of file.Tests) {
    if (!plan.Browser) {
      test(step.Name, () => keep(step.Keeps));
      continue;
    }
    test(step.Name, async ({ page }) => {
      keep(step.Keeps);
      await page.evaluate((mib) => void (globalThis.held = new Uint8Array(mib << 20).fill(1)), step.Takes);
      await page.waitForTimeout(step.Millis);
      failOnce(step);
    });
  }
});
