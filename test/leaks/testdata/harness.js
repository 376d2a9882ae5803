// Drives a browser with a real tool, prints "ready", and stays attached.
//
//   harness.js puppeteer|playwright BROWSER FLAGS...
const [tool, executablePath, ...args] = process.argv.slice(2);

const launchers = {
  puppeteer: () => require('puppeteer-core').launch({ executablePath, args, timeout: 0 }),
  playwright: () => require('playwright-core').chromium.launch({ executablePath, args, timeout: 0 }),
};

launchers[tool]().then(async (browser) => {
  await browser.newPage();
  console.log('ready');
  setInterval(() => {}, 60_000);
});
