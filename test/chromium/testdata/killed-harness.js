// Usage: killed-harness.js BROWSER FLAG...
// Starts a browser with Puppeteer and is killed, as by a CI job's timeout.
const [executablePath, ...args] = process.argv.slice(2);

require("puppeteer-core")
  .launch({ executablePath, args, timeout: 120_000 })
  .then((browser) => browser.newPage())
  .then(() => process.kill(process.pid, "SIGKILL"));
