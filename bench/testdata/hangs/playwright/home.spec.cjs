const { test, expect } = require("@playwright/test");

for (const path of ["/", "/cart", "/help"]) {
  test(`shows ${path}`, async ({ page }) => {
    await page.goto(path);
    await expect(page.getByRole("heading")).toHaveText("Shop");
  });
}
