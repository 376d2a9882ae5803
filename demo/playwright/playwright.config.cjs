// `make demo-starved` copies this project, and adds the adapter and the browser's options.
require("./brood-playwright.cjs");

module.exports = {
  fullyParallel: true,
  outputDir: "results",
  reporter: "dot",
  retries: 2,
  use: { launchOptions: require("./launch-options.json") },
};
