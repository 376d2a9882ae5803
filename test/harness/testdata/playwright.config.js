require("./brood-playwright.cjs");

module.exports = {
  workers: 2,
  reporter: "line",
  timeout: 120_000,
  use: {
    launchOptions: { executablePath: process.env.BROWSER_PATH, args: JSON.parse(process.env.BROWSER_FLAGS) },
  },
};
