const { test, expect } = require("@playwright/test");

const planted = () => require("node:fs").writeFileSync("planted", "");

test("opens the shop", async ({ page }) => {
  await page.goto("/");
  await expect(page.getByRole("heading")).toBeVisible();
});

test("lists past orders", async ({ page }) => {
  await page.goto("/");
  await page.getByText("Orders").click();
  planted();
  await page.getByRole("listitem").waitFor();
});
