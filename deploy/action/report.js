// Each use of the Action that tracks something has a directory, for its report and a link to its brood.
"use strict";
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { tell, variable } = require("./runner.js");

/**
 * Makes such a directory, and tells the post step of it.
 * @param {string} brood
 */
function makeDirectory(brood) {
  const directory = fs.mkdtempSync(path.join(variable("RUNNER_TEMP"), "brood."));
  fs.symlinkSync(brood, path.join(directory, "brood"));
  tell("GITHUB_STATE", `directory=${directory}`);
  return directory;
}

/** @param {string} directory */
function outputFlags(directory) {
  return [
    `--json=${directory}/report.json`, `--html=${directory}/report.html`, `--annotations=${directory}/annotations`,
  ];
}

/** @param {string} directory */
function setOutputs(directory) {
  tell("GITHUB_OUTPUT", `json=${directory}/report.json`);
  tell("GITHUB_OUTPUT", `html=${directory}/report.html`);
}

/**
 * Adds the last report that brood has saved to the job summary, if there is one.
 * @param {string} directory
 */
function publishSaved(directory) {
  const saved = path.join(directory, "report.json");
  if (fs.existsSync(saved)) {
    const args = ["report", saved, "--markdown", variable("GITHUB_STEP_SUMMARY")];
    spawnSync(path.join(directory, "brood"), args, { stdio: "inherit" });
  }
}

module.exports = { makeDirectory, outputFlags, publishSaved, setOutputs };
