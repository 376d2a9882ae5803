const { test, expect } = require("./brood");

test("runs where brood is not installed", () => {
  expect(process.env.PATH).toBe("/nowhere");
});
