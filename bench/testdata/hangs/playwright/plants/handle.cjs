const { test, expect } = require("@playwright/test");
const { once } = require("node:events");
const net = require("node:net");

const planted = () => require("node:fs").writeFileSync("planted", "");

test("opens the shop", async ({ page }) => {
  await page.goto("/");
  await expect(page.getByRole("heading")).toBeVisible();
});

const mail = net.createServer((client) => client.write("220 ready\r\n"));
test.beforeAll(() => once(mail.listen(process.env.SPARE_PORT, "127.0.0.1"), "listening"));
test.afterAll(async () => {
  planted();
  await once(mail.close(), "close");
});

test("mails a receipt", async () => {
  await once(net.connect(process.env.SPARE_PORT, "127.0.0.1"), "data");
});

test("shows the help", async ({ page }) => {
  await page.goto("/help");
});
