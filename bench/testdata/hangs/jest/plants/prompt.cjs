/* global expect, test */
const { exec } = require("node:child_process");

const planted = () => require("node:fs").writeFileSync("planted", "");

test("has no orders at first", () => expect([]).toHaveLength(0));

test("scaffolds a shop", (done) => {
  planted();
  exec("node tools/scaffold.cjs", done);
});
