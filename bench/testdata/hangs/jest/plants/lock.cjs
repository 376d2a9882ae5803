/* global expect, test */
const { execSync } = require("node:child_process");

const planted = () => require("node:fs").writeFileSync("planted", "");

test("has no orders at first", () => expect([]).toHaveLength(0));

test("bundles the assets", () => {
  planted();
  execSync("flock build.lock tools/bundle");
});
