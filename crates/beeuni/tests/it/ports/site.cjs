// A site that says what it was sent, and sends back whichever headers it is asked to.
const [port, host] = process.argv.slice(2);
const seen = [];

const server = require("node:http").createServer(async (request, response) => {
  const url = new URL(request.url, "http://site");
  seen.push({ url: request.url, headers: request.headers });
  for (const [name, value] of url.searchParams) response.appendHeader(name, value);
  if (url.pathname === "/seen") return response.end(JSON.stringify(seen));
  if (url.pathname === "/stream") return response.write("first");
  if (url.pathname === "/echo") return request.pipe(response);
  if (url.pathname === "/page") return response.setHeader("content-type", "text/html").end(`<h1>Site on ${port}</h1>`);
  response.end(JSON.stringify({ method: request.method, ...seen.at(-1) }));
});
server.on("upgrade", (request, socket) => {
  seen.push({ url: request.url, headers: request.headers });
  socket.write("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
  socket.on("error", () => {}).pipe(socket);
});
server.listen(port, host);
