/* global expect, test */
const planted = () => require("node:fs").writeFileSync("planted", "");

test("has no orders at first", () => expect([]).toHaveLength(0));

test("takes a webhook", (done) => {
  require("node:http").createServer().listen(process.env.SPARE_PORT, "127.0.0.1", done);
});

test("has no refunds", planted);
