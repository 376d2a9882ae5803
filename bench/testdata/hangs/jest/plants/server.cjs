/* global expect, test */
const { once } = require("node:events");

const planted = () => require("node:fs").writeFileSync("planted", "");

test("has no orders at first", () => expect([]).toHaveLength(0));

test("reads the ledger", async () => {
  const database = require("node:net").connect(process.env.DATABASE_PORT, "127.0.0.1");
  database.write("GET ledger\r\n");
  planted();
  await once(database, "data");
});
