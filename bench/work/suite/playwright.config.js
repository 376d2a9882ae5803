// A small suite for Playwright's test runner. It reads the same $PLAN as ../pages.js.
'use strict';

const os = require('node:os');
const path = require('node:path');

const { executablePath, args } = JSON.parse(process.env.PLAN);

module.exports = {
  workers: 3,
  fullyParallel: true,
  timeout: 120_000,
  reporter: 'dot',
  outputDir: path.join(os.tmpdir(), 'results'),
  use: { launchOptions: { executablePath, args } },
};
