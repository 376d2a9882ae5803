const { test, expect } = require("@playwright/test");

const planted = () => require("node:fs").writeFileSync("planted", "");

test("opens the shop", async ({ page }) => {
  await page.goto("/");
  await expect(page.getByRole("heading")).toBeVisible();
});

test("splits the bill", async ({ page }) => {
  await page.goto("/");
  planted();
  await page.getByText("Split").click();
});
