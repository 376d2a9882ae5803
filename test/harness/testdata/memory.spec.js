const { test, expect } = require("@playwright/test");

test("is light", async ({ page }) => {
  await page.goto(process.env.LIGHT_PAGE);
});

test("holds 200 MiB", async ({ page }) => {
  await page.goto(process.env.HEAVY_PAGE);
  expect(await page.evaluate("heldMiB()")).toBe(200);
});

test("comes after", async ({ page }) => {
  await page.goto(process.env.LIGHT_PAGE);
});
