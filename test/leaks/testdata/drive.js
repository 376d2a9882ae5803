// Opens a page, writes the port that clients use to the file "port", and prints
// "ready". It closes the browser once the file $DONE exists, or else never.
//
//   drive.js chromium|firefox BROWSER CHROMIUM_FLAGS...     with Puppeteer
//   drive.js geckodriver|WebKitWebDriver BROWSER            over WebDriver
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const net = require('node:net');
const { setTimeout: sleep } = require('node:timers/promises');

const [tool, executablePath, ...flags] = process.argv.slice(2);
const page = 'data:text/html,page';

async function puppeteer() {
  const args = tool === 'chromium' ? flags : [];
  const browser = await require('puppeteer-core').launch({
    browser: tool === 'chromium' ? 'chrome' : tool, executablePath, args, timeout: 0,
  });
  await (await browser.newPage()).goto(page);
  return { port: new URL(browser.wsEndpoint()).port, close: () => browser.close() };
}

// The connection ends in a reset, because brood would take one in TIME_WAIT for a recent client.
async function ask(port, method, path, body) {
  const socket = net.connect(port, '127.0.0.1');
  await once(socket, 'connect');
  const request = http.request({
    method, path, createConnection: () => socket,
    headers: { Host: `127.0.0.1:${port}`, Connection: 'keep-alive', 'Content-Type': 'application/json' },
  });
  request.shouldKeepAlive = true;
  const [response] = await once(request.end(body && JSON.stringify(body)), 'response');
  return new Promise((resolve) => {
    let text = '';
    response.on('error', () => {}).on('data', (chunk) => {
      text += chunk;
      if (Buffer.byteLength(text) < Number(response.headers['content-length'])) return;
      socket.resetAndDestroy();
      resolve(JSON.parse(text).value);
    });
  });
}

async function webdriver() {
  const port = 10_000 + 2 * process.pid;
  const args = tool === 'geckodriver' ? [`--websocket-port=${port + 1}`] : [];
  const driver = spawn(tool, [`--port=${port}`, ...args], { stdio: 'ignore' });
  while (!(await ask(port, 'GET', '/status').catch(() => false))) await sleep(20);
  const firefox = { 'moz:firefoxOptions': { binary: executablePath, args: ['-headless'] } };
  const alwaysMatch = tool === 'geckodriver' ? firefox : {};
  const session = await ask(port, 'POST', '/session', { capabilities: { alwaysMatch } });
  if (session.error) throw new Error(session.message);
  await ask(port, 'POST', `/session/${session.sessionId}/url`, { url: page });
  const close = async () => {
    await ask(port, 'DELETE', `/session/${session.sessionId}`);
    driver.kill();
  };
  return { port, close };
}

(/driver$/i.test(tool) ? webdriver() : puppeteer()).then(async ({ port, close }) => {
  fs.writeFileSync('port', `${port}`);
  console.log('ready');
  while (!fs.existsSync(process.env.DONE ?? '')) await sleep(50);
  await close();
});
