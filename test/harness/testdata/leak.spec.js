const { spawn } = require("node:child_process");
const { existsSync } = require("node:fs");
const { test, expect } = require("@playwright/test");

test("is light", async ({ page }) => {
  await page.goto(process.env.LIGHT_PAGE);
});

// Playwright closes the browsers that it launched itself.
test("leaks a browser", async ({}, info) => {
  const profile = info.outputPath("profile");
  const flags = ["--headless", "--remote-debugging-port=0", `--user-data-dir=${profile}`];
  spawn(process.env.SHELL_PATH, [...flags, ...JSON.parse(process.env.BROWSER_FLAGS), "about:blank"], {
    detached: true,
    stdio: "ignore",
  }).unref();
  await expect.poll(() => existsSync(`${profile}/DevToolsActivePort`), { timeout: 60_000 }).toBe(true);
});
