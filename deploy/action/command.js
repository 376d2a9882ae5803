// The Action with the input 'run'.
"use strict";
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { input, stepEnvironment } = require("./inputs.js");
const { publishSaved } = require("./report.js");
const { readIfThere, until } = require("./runner.js");

/** brood saves a report as soon as it is signalled, and the final one if the job ends within this time. */
const cancelMilliseconds = 5000;
/** On a starved machine even the first can take longer. */
const saveMilliseconds = 30000;

/**
 * Runs the command through run.sh, and returns its status.
 * @param {string} directory
 * @param {string[]} flags
 * @returns {Promise<number>}
 */
async function runCommand(directory, flags) {
  // The runner signals only this process. No handler runs before the shell has been started.
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])) {
    process.on(signal, () => shell.kill(signal));
  }
  const args = ["--noprofile", "--norc", path.join(__dirname, "run.sh"), directory, input("run"), ...flags];
  const cwd = input("working-directory") || ".";
  const shell = spawn("bash", args, { cwd, env: stepEnvironment(), stdio: "inherit" });
  const [code, signal] = await once(shell, "exit");
  return code ?? 128 + os.constants.signals[/** @type {NodeJS.Signals} */ (signal)];
}

/**
 * Cancels a command that the runner has left without a signal, as it does in a container job. The report goes into
 * this step's summary, since that of the command's step is closed.
 * @param {string} directory
 */
async function endAbandoned(directory) {
  const pid = Number(readIfThere(path.join(directory, "pid")));
  const brood = fs.realpathSync(path.join(directory, "brood"));
  // A brood that has exited has no executable, and its PID may be another process's by now.
  const isRunning = (/** @type {NodeJS.Signals | 0} */ signal = 0) => {
    try {
      return fs.readlinkSync(`/proc/${pid}/exe`) === brood && process.kill(pid, signal);
    } catch {
      return false;
    }
  };
  const hasSavedStop = () => /"stopped":\s*\{/.test(readIfThere(path.join(directory, "report.json")));
  if (isRunning("SIGTERM")) {
    await until(() => !isRunning(), cancelMilliseconds);
    await until(() => !isRunning() || hasSavedStop(), saveMilliseconds);
  }
  publishSaved(directory);
}

module.exports = { endAbandoned, runCommand };
