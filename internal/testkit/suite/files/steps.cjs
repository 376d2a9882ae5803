// What the tests of plan.json do, for the three harnesses of Node.js.
const fs = require("node:fs");
const { basename } = require("node:path");

const plan = require("./plan.json");
// Jest drops a file's modules when the file has run, but not those of Node.js.
const kept = (fs.keptByTests ??= []);

const smallArrays = (mib) => Array.from({ length: mib * 128 }, () => new Array(1016).fill(0.5));
const hold = (mib) => (plan.Objects ? smallArrays(mib) : Buffer.alloc(mib << 20, 1));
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
  if (test.Flaky && !fs.existsSync("tried")) {
    fs.writeFileSync("tried", "");
    throw new Error("the first try fails");
  }
};
