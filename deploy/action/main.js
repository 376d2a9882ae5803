// The main step of the GitHub Action in action.yml.
"use strict";
const { spawnSync } = require("node:child_process");
const path = require("node:path");
const { runCommand } = require("./command.js");
const { identityFlags } = require("./identity.js");
const inputs = require("./inputs.js");
const { install } = require("./install.js");
const { startJob, stopJob, trackedJob } = require("./job.js");
const { makeDirectory, outputFlags, setOutputs } = require("./report.js");
const { runStep, tell, warn } = require("./runner.js");

/**
 * Tests sudo with a real run, because a sudoers rule may allow brood's private agent and nothing else.
 * @param {string} brood
 */
function sudoFlags(brood) {
  if (inputs.input("sudo") === "false") return [];
  const trial = ["run", "--sudo", "--quiet", "--", brood, "--version"];
  if (spawnSync(brood, trial, { stdio: ["ignore", "ignore", "inherit"] }).status === 0) return ["--sudo"];
  warn("Could not collect through sudo; the cause is above. brood takes its next source. " +
    "To skip sudo, set the input 'sudo' to false.");
  return [];
}

/** Returns the path of brood, and puts it on the PATH of the command and of the later steps. */
function provideBrood() {
  const brood = install();
  tell("GITHUB_PATH", path.dirname(brood));
  process.env.PATH = `${path.dirname(brood)}:${process.env.PATH}`;
  return brood;
}

runStep(async () => {
  if (process.platform !== "linux") throw new Error("brood needs a Linux runner.");
  const mode = inputs.mode();
  const tracked = trackedJob();
  if (mode === "off") {
    provideBrood();
    return 0;
  }
  if (mode === "stop") {
    if (!tracked) throw inputs.badInput("track", "is stop, but no earlier step has started to track this job");
    setOutputs(tracked);
    return stopJob(tracked);
  }
  if (mode === "start" && tracked) {
    throw inputs.badInput("track", "must be stop or off here, since an earlier step has started to track this job");
  }

  const given = [...identityFlags(), ...inputs.flags()];
  const brood = provideBrood();
  const sudo = sudoFlags(brood);
  const directory = makeDirectory(brood);
  const flags = [...outputFlags(directory), ...sudo, ...given];
  setOutputs(directory);
  if (mode === "run") return runCommand(directory, flags);
  tell("GITHUB_STATE", "reported=true"); // The post step reports only if the job is still tracked.
  await startJob(directory, flags);
  return 0;
});
