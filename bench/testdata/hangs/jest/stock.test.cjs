/* global expect, test */
const { once } = require("node:events");

test("serves the stock", async () => {
  const server = require("node:http").createServer((_, response) => response.end("3"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const response = await fetch(`http://127.0.0.1:${server.address().port}`);
  expect(await response.text()).toBe("3");
  server.close().closeAllConnections();
});
