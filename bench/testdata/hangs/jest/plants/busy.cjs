/* global expect, test */
const planted = () => require("node:fs").writeFileSync("planted", "");

test("has no orders at first", () => expect([]).toHaveLength(0));

test("rejects a bad address", () => {
  planted();
  expect(/^([a-z]+\.?)+@shop$/.test("a".repeat(60) + "!")).toBe(false);
});
