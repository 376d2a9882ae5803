// Copy this file beside your tests, and import `test` and `expect` from it.
import { execFileSync } from "node:child_process";
import { test as base } from "@playwright/test";

export { expect } from "@playwright/test";

export const test = base.extend<{ broodMark: void }>({
  broodMark: [
    async ({}, use, { titlePath }) => {
      try {
        // No shell: a mark belongs to the process that starts brood, this worker.
        execFileSync("brood", ["mark", "--", titlePath.join(" > ")]);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error; // brood is optional
      }
      await use();
    },
    { auto: true },
  ],
});
