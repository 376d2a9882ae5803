const { test, expect } = require("@playwright/test");
const { execSync, spawn } = require("node:child_process");
const { once } = require("node:events");

const planted = () => require("node:fs").writeFileSync("planted", "");

test("opens the shop", async ({ page }) => {
  await page.goto("/");
  await expect(page.getByRole("heading")).toBeVisible();
});

test.beforeAll(() => once(spawn("/usr/bin/python3", ["tools/indexer.py"]).stdout, "data"));

test("finds a new product", async ({ page }) => {
  await page.goto("/");
  planted();
  execSync("flock index.lock touch products");
});
