// Tests of several kinds for Jest. Each does a fixed amount of work, in units of about a millisecond.
/* global jest, test */
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const { setTimeout: sleep } = require("node:timers/promises");
const { Worker } = require("node:worker_threads");

jest.setTimeout(120_000);

function compute(units) {
  let state = 1;
  for (let i = 0; i < units * 160_000; i++) state = (state * 31 + (state >>> 7) + i) | 0;
  return state;
}

const script = (units) => `(${compute})(${units})`;

async function alternate(times, units, pause) {
  for (let i = 0; i < times; i++) {
    compute(units);
    await sleep(pause);
  }
}

test("computes", () => void compute(350));

test("sleeps", () => sleep(400));

test("mostly sleeps", () => alternate(10, 8, 35));

test("mostly computes", () => alternate(6, 45, 10));

test("child processes", () => {
  for (let i = 0; i < 3; i++) execFileSync(process.execPath, ["-e", script(50)]);
});

test("threads", () => Promise.all([1, 2].map(() => once(new Worker(script(200), { eval: true }), "exit"))));
