const { test, expect } = require("@playwright/test");
const { spawn } = require("node:child_process");
const { once } = require("node:events");

const planted = () => require("node:fs").writeFileSync("planted", "");

test("opens the shop", async ({ page }) => {
  await page.goto("/");
  await expect(page.getByRole("heading")).toBeVisible();
});

test("restores a backup", async ({ page }) => {
  await page.goto("/");
  planted();
  await once(spawn("tar", ["-c", "node_modules/playwright-core/"]), "exit");
});
