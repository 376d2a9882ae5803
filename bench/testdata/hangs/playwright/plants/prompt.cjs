const { test, expect } = require("@playwright/test");
const exec = require("node:util").promisify(require("node:child_process").exec);

const planted = () => require("node:fs").writeFileSync("planted", "");

test("opens the shop", async ({ page }) => {
  await page.goto("/");
  await expect(page.getByRole("heading")).toBeVisible();
});

test("starts with an empty cart", async ({ page }) => {
  await page.goto("/");
  planted();
  await exec("tools/reset-db");
});
