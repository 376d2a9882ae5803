// What the tests of plan.json do, for the three harnesses of Node.js.
const { existsSync, writeFileSync } = require("node:fs");
const { basename } = require("node:path");

const plan = require("./plan.json");
const kept = [];

const hold = (mib) => Buffer.alloc(mib << 20, 1);
const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

exports.plan = plan;
exports.fileOf = (path) => plan.Files.find((file) => basename(path).startsWith(`${file.Name}.`));
exports.keep = (mib) => void kept.push(hold(mib));

exports.take = async (mib, ms) => {
  const held = hold(mib);
  if (ms) await wait(ms);
  return held.length;
};

exports.failOnce = (test) => {
  if (test.Flaky && !existsSync("tried")) {
    writeFileSync("tried", "");
    throw new Error("the first try fails");
  }
};
