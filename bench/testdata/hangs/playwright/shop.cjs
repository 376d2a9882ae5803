const page = `<h1>Shop</h1><ul></ul>
<button onclick="fetch('/api/orders').then(() => document.querySelector('ul').innerHTML = '<li>socks')">Orders</button>
<button onclick="for (let left = 0.3; left !== 0; left -= 0.1);">Split</button>`;

require("node:http")
  .createServer((request, response) => {
    // This route forgets to end its response.
    if (request.url === "/api/orders") return;
    response.setHeader("Content-Type", "text/html").end(page);
  })
  .listen(process.env.PORT, "127.0.0.1");
