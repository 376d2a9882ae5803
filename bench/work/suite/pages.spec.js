'use strict';

const { test, expect } = require('@playwright/test');

const { urls, mib, holdMs } = JSON.parse(process.env.PLAN);

for (const [index, url] of urls.entries()) {
  test(`page ${index}`, async ({ page }) => {
    await page.goto(url);
    expect(await page.evaluate('heldMiB()')).toBe(mib);
    await page.screenshot();
    await page.waitForTimeout(holdMs);
  });
}
