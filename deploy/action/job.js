// The Action without the input 'run'. It leaves `brood job watch` running, which a later step ends.
"use strict";
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const { input, stepEnvironment } = require("./inputs.js");
const { publishSaved } = require("./report.js");
const { print, readIfThere, until, variable, warn } = require("./runner.js");

const gateFlag = /^--(max-(memory|renderer)|fail-on-|require-complete)/;
const lost = "brood ended before the job did. The job summary has the last report that it saved, if there is one.";

/** Returns the file that names the directory of the job's tracking, as long as that goes on. */
function pointer() {
  return path.join(variable("RUNNER_TEMP"), "brood-job");
}

/** Returns the directory of the job's tracking, or "" if there is none. */
function trackedJob() {
  return readIfThere(pointer());
}

/**
 * Prints what brood has said since the last call.
 * @param {string} directory
 */
function printLog(directory) {
  print(fs.readFileSync(path.join(directory, "log")));
  fs.truncateSync(path.join(directory, "log"));
}

/**
 * Returns once brood tracks the runner, which is this process's parent.
 * @param {string} directory
 * @param {string[]} flags
 */
async function startJob(directory, flags) {
  const control = path.join(directory, "control");
  const own = [`--runner=${process.ppid}`, `--control=${control}`, `--markdown=${directory}/summary.md`];
  // It must neither hold this step's output, nor get a signal that is meant for a step.
  const log = fs.openSync(path.join(directory, "log"), "a");
  const brood = spawn(path.join(directory, "brood"), ["job", "watch", ...own, ...flags], {
    detached: true, env: stepEnvironment(), stdio: ["ignore", log, log],
  });
  await until(() => fs.existsSync(control) || brood.exitCode !== null || brood.signalCode !== null);
  brood.unref();
  printLog(directory);
  if (!fs.existsSync(control)) {
    throw new Error("brood cannot track this job; the cause is above. With the input 'run' it tracks one command.");
  }
  if (flags.some((flag) => gateFlag.test(flag))) fs.writeFileSync(path.join(directory, "gated"), "");
  fs.writeFileSync(pointer(), directory);
}

/**
 * Tells brood how the job has gone, and returns its status once it has exited. That is "" if it was killed.
 * @param {string} directory
 * @returns {Promise<string>}
 */
function askToStop(directory) {
  return new Promise((resolve) => {
    let answer = "";
    // A socket's own path may have only 107 bytes.
    const socket = net.connect(`/proc/self/fd/${fs.openSync(directory, "r")}/control`);
    socket.on("data", (data) => (answer += data));
    socket.on("error", () => socket.destroy());
    socket.on("close", () => resolve(answer.trim()));
    socket.write(`${input("job-status")}\n`);
  });
}

/**
 * Ends the tracking, publishes the report, and returns brood's status.
 * @param {string} directory
 */
async function stopJob(directory) {
  const status = await askToStop(directory);
  fs.rmSync(pointer());
  printLog(directory);
  const summary = readIfThere(path.join(directory, "summary.md"));
  fs.appendFileSync(variable("GITHUB_STEP_SUMMARY"), summary && `\n${summary}`);
  print(readIfThere(path.join(directory, "annotations")));
  if (status !== "") return Number(status);
  if (summary === "") publishSaved(directory);
  if (fs.existsSync(path.join(directory, "gated"))) throw new Error(`${lost} Its gates are unproven.`);
  warn(lost);
  return 0;
}

module.exports = { startJob, stopJob, trackedJob };
