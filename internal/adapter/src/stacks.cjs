// No signal handler runs while JavaScript is in a loop. So a thread waits for brood's request, and interrupts the main
// thread through an inspector session, which opens no port. The first two functions are passed as text, and so can use
// nothing else in this file.

/**
 * Runs on top of whatever the main thread is doing. Of sockets and children, it shows no data and no arguments.
 * @returns {string}
 */
function describeMainThread() {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 40;
  const stack = String(new Error().stack);
  Error.stackTraceLimit = limit;
  // The first two frames are this function and its call.
  const frames = stack.split("\n").filter((line) => line.startsWith("    at ")).slice(2);
  // The harness's frames below the project's own say nothing.
  const isOwn = frames.map((frame) => !/node_modules|node:|\(<anonymous>\)|\/brood-\w+\.[cm]js/.test(frame));
  if (isOwn.includes(true)) frames.length = isOwn.lastIndexOf(true) + 1;
  if (frames.length > 0) return `The main thread runs (most recent call first):\n${frames.join("\n")}\n`;

  const node = /** @type {any} */ (process);
  const lines = [];
  for (const handle of node._getActiveHandles()) {
    if (handle.listening) {
      const address = handle.address();
      lines.push(`a server on ${address?.port ? `port ${address.port}` : address}`);
    } else if (handle.remotePort) {
      lines.push(`a connection to ${handle.remoteAddress} port ${handle.remotePort}`);
    } else if (handle.spawnfile && handle.pid) {
      lines.push(`a child process (pid ${handle.pid})`);
    }
  }
  const counts = new Map();
  for (const type of node.getActiveResourcesInfo()) counts.set(type, (counts.get(type) ?? 0) + 1);
  lines.push(`in all: ${[...counts].map(([type, count]) => `${count} ${type}`).join(", ")}`);
  return `No JavaScript is running. The event loop is kept alive by:\n    ${lines.join("\n    ")}\n`;
}

/**
 * Runs in the thread. brood's file begins with the PID of the process that it asks, and the answer is appended.
 * @param {(name: string) => any} load
 */
function answerBrood(load) {
  const { readSync, writeSync } = load("node:fs");
  const { fd, pid, ready, expression } = load("node:worker_threads").workerData;
  const request = new Uint8Array(16);
  const isAsked = () => readSync(fd, request, 0, 16, 0) > 0 && parseInt(String.fromCharCode(...request)) === pid;
  Atomics.store(ready, 0, 1);
  Atomics.notify(ready, 0);
  while (!isAsked()) Atomics.wait(ready, 0, 1, 250);

  const session = new (load("node:inspector").Session)();
  const timer = setTimeout(() => answer("The main thread is blocked outside JavaScript, as in execSync.\n"), 1000);
  /** @param {string} text */
  function answer(text) {
    clearTimeout(timer);
    if (isAsked()) writeSync(fd, text);
    process.exit(); // This ends only the thread, and its session.
  }
  session.connectToMainThread();
  session.post("Runtime.evaluate", { expression }, (/** @type {unknown} */ _, /** @type {any} */ reply) =>
    answer(reply?.result?.value ?? "The stack could not be read.\n"));
}

/**
 * Lets a brood with a timeout ask what this process is doing. brood asks only a process that has its file open.
 * @param {string} path
 */
function offerStacks(path) {
  const fs = require("node:fs");
  const threads = require("node:worker_threads");
  if (!threads.isMainThread || !process.features.inspector) return;
  const ready = new Int32Array(new SharedArrayBuffer(4));
  const workerData = {
    fd: fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_APPEND),
    pid: Number(fs.readlinkSync("/proc/self")), ready, expression: `(${describeMainThread})()`,
  };
  // The thread must load none of the modules that the tests' options name, and leave their output alone.
  const options = { eval: true, workerData, execArgv: [], env: {}, stdout: true, stderr: true };
  new threads.Worker(`(${answerBrood})(require)`, options).on("error", () => {}).unref();
  // Otherwise the thread's memory would count for the first test.
  Atomics.wait(ready, 0, 0, 1000);
}

module.exports = { offerStacks };
