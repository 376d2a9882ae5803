// The browser work of the benchmarks. Usage: PLAN=JSON node pages.js
//
// Each of the plan's `urls` gets a tab. With `holdMs` all tabs stay open,
// and then for that long; without it each is closed before the next is opened.
// Each tab draws as many large canvases as `canvases` says.
'use strict';

const { chromium } = require('playwright-core');

// This runs in the page. A canvas gets its shared memory only once it is shown.
async function draw(count) {
  for (let i = 0; i < count; i++) {
    const canvas = Object.assign(document.createElement('canvas'), { width: 2048, height: 2048 });
    canvas.style.width = '200px';
    const context = document.body.appendChild(canvas).getContext('2d');
    context.fillStyle = `hsl(${i * 40} 80% 50%)`;
    context.fillRect(0, 0, canvas.width, canvas.height);
  }
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
}

async function main({ executablePath, args, urls, mib, holdMs, canvases }) {
  const browser = await chromium.launch({ executablePath, args });
  try {
    const context = await browser.newContext();
    for (const url of urls) {
      const page = await context.newPage();
      await page.goto(url);
      const held = await page.evaluate('heldMiB()');
      if (held !== mib) throw new Error(`${url} holds ${held} MiB, not ${mib}`);
      if (canvases) await page.evaluate(draw, canvases);
      if (!holdMs) await page.close();
    }
    await new Promise((resolve) => setTimeout(resolve, holdMs));
  } finally {
    await browser.close();
  }
}

main(JSON.parse(process.env.PLAN)).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
