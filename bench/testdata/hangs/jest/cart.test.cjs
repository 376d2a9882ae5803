/* global expect, test */
const { execSync } = require("node:child_process");

test("adds up", () => expect(1 + 2).toBe(3));
test("runs a tool", () => expect(execSync("echo socks").toString()).toBe("socks\n"));
test("waits a little", () => new Promise((resolve) => setTimeout(resolve, 200)));
