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

const roundsByTest = {
  "signs in": 3,
  "exports a report": 20,
  "searches": 5,
  "fills the cart": 5,
  "pays by card": 8,
  "signs out": 3,
};

for (const [name, rounds] of Object.entries(roundsByTest)) {
  test(name, ({ page }) => sortPrices(page, rounds));
}
