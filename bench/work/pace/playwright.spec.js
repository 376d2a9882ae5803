// Tests of several kinds for Playwright. Each does a fixed amount of work, in units of about a millisecond.
const { expect, test } = require("@playwright/test");

function compute(units) {
  let state = 1;
  for (let i = 0; i < units * 160_000; i++) state = (state * 31 + (state >>> 7) + i) | 0;
  return state;
}

test("computes", ({ page }) => page.evaluate(compute, 300));

test("sleeps", ({ page }) => page.waitForTimeout(700));

test("clicks", async ({ page }) => {
  await page.setContent('<button onclick="setTimeout(() => this.textContent++, 20)">0</button>');
  for (let clicks = 1; clicks <= 4; clicks++) {
    await page.getByRole("button").click();
    await expect(page.getByRole("button")).toHaveText(String(clicks), { timeout: 60_000 });
  }
});

test("child processes", async ({ context }) => {
  for (let i = 0; i < 2; i++) {
    const page = await context.newPage();
    await page.setContent(`<table>${"<tr><td>a cell<td>another".repeat(500)}</table>`);
    await page.close();
  }
});

test("threads", ({ page }) =>
  page.evaluate((script) => {
    const url = URL.createObjectURL(new Blob([script]));
    return Promise.all([1, 2].map(() => new Promise((resolve) => (new Worker(url).onmessage = () => resolve()))));
  }, `postMessage((${compute})(150))`));
