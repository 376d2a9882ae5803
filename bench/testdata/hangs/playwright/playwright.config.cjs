require("./brood-playwright.cjs");

module.exports = {
  timeout: 0,
  workers: 2,
  webServer: { command: "node shop.cjs", port: Number(process.env.PORT) },
  use: { baseURL: `http://127.0.0.1:${process.env.PORT}`, launchOptions: JSON.parse(process.env.LAUNCH_OPTIONS) },
};
