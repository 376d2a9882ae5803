// Starts ChromeDriver and a session, prints "ready", and stays attached.
//
//   webdriver.js PORT BROWSER FLAGS...
const { spawn } = require('node:child_process');
const http = require('node:http');

const [port, binary, ...args] = process.argv.slice(2);
const driver = spawn('chromedriver', [`--port=${port}`], { stdio: ['ignore', 'pipe', 'ignore'] });

driver.stdout.on('data', (output) => {
  if (!output.includes('started successfully')) return;
  const agent = new http.Agent({ keepAlive: true });
  const request = http.request({ host: '127.0.0.1', port, path: '/session', method: 'POST', agent }, (response) => {
    console.log(response.statusCode === 200 ? 'ready' : `status ${response.statusCode}`);
    response.resume();
  });
  request.end(JSON.stringify({ capabilities: { alwaysMatch: { 'goog:chromeOptions': { binary, args } } } }));
});
