// What the Action asks of GitHub's runner, and tells it.
"use strict";
const fs = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");

/** The status of brood's own failures. */
const FAILURE = 125;

/**
 * Writes to the step's log. The runner could take a line of an input for a workflow command, so no message quotes one.
 * @param {string | Buffer} text
 */
function print(text) {
  if (text.length > 0) process.stdout.write(text);
}

/**
 * @param {"warning" | "error"} level
 * @param {string} message
 */
function annotate(level, message) {
  print(`::${level} title=brood::${message.replace(/[%\r\n]/g, encodeURIComponent)}\n`);
}

/** @param {string} message */
function warn(message) {
  annotate("warning", message);
}

/** @param {string} name */
function variable(name) {
  const value = process.env[name];
  if (!value) throw new Error(`The runner has not set ${name}.`);
  return value;
}

/**
 * Appends a line to one of the files that the runner reads when the step has ended.
 * @param {"GITHUB_OUTPUT" | "GITHUB_STATE" | "GITHUB_PATH"} file
 * @param {string} line
 */
function tell(file, line) {
  fs.appendFileSync(variable(file), `${line}\n`);
}

/**
 * Returns a file's text, or "" if there is no such file.
 * @param {string} file
 */
function readIfThere(file) {
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
}

/**
 * Waits until a condition holds, or the time is up.
 * @param {() => boolean} condition
 */
async function until(condition, milliseconds = Infinity) {
  for (const deadline = performance.now() + milliseconds; !condition() && performance.now() < deadline; ) {
    await sleep(10);
  }
}

/**
 * Runs a step, which returns its status.
 * @param {() => Promise<number>} step
 */
async function runStep(step) {
  try {
    process.exitCode = await step();
  } catch (error) {
    annotate("error", error instanceof Error ? error.message : String(error));
    process.exitCode = FAILURE;
  }
}

module.exports = { print, readIfThere, runStep, tell, until, variable, warn };
