// Nothing is wrong with these tests: each passes well within its timeout if it has a CPU to itself.
const { test, expect } = require("@playwright/test");

// Has the page sort some prices, which is the same work however busy the machine is.
async function sortPrices(page, rounds) {
  await page.setContent("<h1>Shop</h1>");
  await page.evaluate((rounds) => {
    for (let round = 0; round < rounds; round++) {
      Array.from({ length: 100_000 }, (_, i) => Math.sin(i + round)).sort((a, b) => a - b);
    }
  }, rounds);
  await expect(page.getByRole("heading")).toHaveText("Shop");
}

// Only this test has a tight timeout. The others have ended by its retry, which therefore has the CPU to itself.
test.describe(() => {
  test.describe.configure({ timeout: 4000 });
  test("exports a report", ({ page }) => sortPrices(page, 16));
});

for (const name of ["signs in", "searches", "pays by card"]) {
  test(name, ({ page }) => sortPrices(page, 8));
}
