// Checks the inputs that action.yml describes, and turns them into brood's flags.
"use strict";
const fs = require("node:fs");

const size = "[0-9.]+ ?[A-Za-z]+";
const duration = "([0-9.]+[a-z]+)+";
const level = `${size}|[0-9.]+%`;

// These inputs are flags of the same name. The patterns catch common mistakes, and brood checks the values fully.
const flagInputs = [
  { name: "max-memory", pattern: size, expected: "a size with a unit, such as 2G" },
  { name: "warn-at", pattern: `${level}|off`, expected: "a size such as 2G, a percentage such as 80%, or off" },
  { name: "stop-at", pattern: level, expected: "a size such as 2G, or a percentage such as 95%" },
  { name: "timeout", pattern: duration, expected: "a time with a unit, such as 20m" },
  { name: "warn-stall", pattern: `${duration}|off`, expected: "a time with a unit, such as 5m, or off" },
  { name: "checkpoint", pattern: `${duration}|off`, expected: "a time with a unit, such as 5s, or off" },
];

const onlyWithRun = ["warn-at", "stop-at", "timeout", "warn-stall", "working-directory"];
const onlyForTracking = ["max-memory", "checkpoint", "flags", "name", "shard"];

/** @param {string} name */
function input(name) {
  return process.env[`INPUT_${name.toUpperCase()}`] ?? "";
}

/** @param {string} name */
function isGiven(name) {
  return input(name) !== "" && !(name === "working-directory" && input(name) === ".");
}

/**
 * @param {string} name
 * @param {string} problem
 */
function badInput(name, problem) {
  return new Error(`The input '${name}' ${problem}.`);
}

/**
 * Returns what the step is to do, and refuses the inputs that would have no effect on that.
 * @returns {"run" | "start" | "stop" | "off"}
 */
function mode() {
  if (!["true", "false"].includes(input("sudo"))) throw badInput("sudo", "must be true or false");
  if (isGiven("run")) {
    if (input("run").trim() === "") throw badInput("run", "is blank. Give a command, or leave it out for a whole job");
    if (isGiven("track")) throw badInput("track", "is for a whole job, and does not go with 'run'");
    if (!fs.statSync(input("working-directory") || ".", { throwIfNoEntry: false })?.isDirectory()) {
      throw badInput("working-directory", "names no directory");
    }
    return "run";
  }
  const track = input("track") || "start";
  if (track !== "start" && track !== "stop" && track !== "off") throw badInput("track", "must be start, stop or off");
  const needsRun = onlyWithRun.find(isGiven);
  if (needsRun) throw badInput(needsRun, "works only with 'run', and not for a whole job");
  const needsStart = track !== "start" && onlyForTracking.find(isGiven);
  if (needsStart) throw badInput(needsStart, "belongs to the step that starts the tracking");
  return track;
}

/** Returns the flags of the inputs that are flags, followed by those of the input 'flags'. */
function flags() {
  const given = flagInputs.filter(({ name }) => isGiven(name));
  for (const { name, pattern, expected } of given) {
    if (!new RegExp(`^(${pattern})$`).test(input(name))) throw badInput(name, `must be ${expected}`);
  }
  // As a flag, a name would lack the matrix entry.
  const naming = /(?:^|\s)--(name|shard|matrix)\b/.exec(input("flags"));
  if (naming) throw badInput("flags", `may not have --${naming[1]}. Use the input '${naming[1]}'`);
  return [...given.map(({ name }) => `--${name}=${input(name)}`), ...input("flags").split(/\s+/).filter(Boolean)];
}

/** Returns the environment that a run step would have. The runner gives an action more, such as a token. */
function stepEnvironment() {
  const isForActions = /^ACTIONS_(RUNTIME_(TOKEN|URL)|CACHE_(URL|SERVICE_V2)|RESULTS_URL)$/;
  const metadata = fs.readFileSync(`${__dirname}/../../action.yml`, "utf8");
  const isOwnInput = (/** @type {string} */ name) =>
    name.startsWith("INPUT_") && metadata.includes(`\n  ${name.slice("INPUT_".length).toLowerCase()}:\n`);
  const variables = Object.entries(process.env);
  return Object.fromEntries(variables.filter(([name]) => !isOwnInput(name) && !isForActions.test(name)));
}

module.exports = { badInput, flags, input, mode, stepEnvironment };
