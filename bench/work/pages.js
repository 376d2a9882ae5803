// The browser work of the benchmarks. Usage: node pages.js PLAN
//
// PLAN is JSON. Each of its `urls` gets a tab. With `holdMs` all tabs stay open,
// and then for that long; without it each is closed before the next is opened.
'use strict';

const { chromium } = require('playwright-core');

async function main({ executablePath, args, urls, mib, holdMs }) {
  const browser = await chromium.launch({ executablePath, args });
  try {
    const context = await browser.newContext();
    for (const url of urls) {
      const page = await context.newPage();
      await page.goto(url);
      const held = await page.evaluate('heldMiB()');
      if (held !== mib) throw new Error(`${url} holds ${held} MiB, not ${mib}`);
      if (!holdMs) await page.close();
    }
    await new Promise((resolve) => setTimeout(resolve, holdMs));
  } finally {
    await browser.close();
  }
}

main(JSON.parse(process.argv[2])).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
