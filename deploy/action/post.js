// The post step of the GitHub Action in action.yml. It runs however the job ends, and reports what no step has yet.
"use strict";
const { endAbandoned } = require("./command.js");
const { stopJob, trackedJob } = require("./job.js");
const { runStep } = require("./runner.js");

runStep(async () => {
  const directory = process.env.STATE_directory;
  if (!directory) return 0;
  if (directory === trackedJob()) return stopJob(directory);
  if (!process.env.STATE_reported) await endAbandoned(directory);
  return 0;
});
