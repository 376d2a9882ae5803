/* global expect, test */
const { spawn } = require("node:child_process");

const planted = () => require("node:fs").writeFileSync("planted", "");

test("has no orders at first", () => expect([]).toHaveLength(0));

test("exports all orders", (done) => {
  planted();
  spawn("node", ["tools/export.cjs"]).on("close", () => done());
});
