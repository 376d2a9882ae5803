// Asks before it does anything.
const terminal = require("node:readline").createInterface({ input: process.stdin, output: process.stdout });
terminal.question("Name of the shop? ", () => terminal.close());
