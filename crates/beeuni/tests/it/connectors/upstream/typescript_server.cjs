// Notes, on the official TypeScript SDK: version 1 for the legacy era, and version 2 for the modern era alone.
// Its arguments are the era and the transport. Over HTTP it prints its URL.
const { randomUUID } = require("node:crypto");
const { createServer } = require("node:http");
const { Readable } = require("node:stream");
const { z } = require("zod");

const [era, transport] = process.argv.slice(-2);
const legacy = (name) => require(`@modelcontextprotocol/sdk/${name}.js`);
const sdk = era === "legacy" ? legacy("server/mcp") : require("@modelcontextprotocol/server");
const text = (text) => ({ content: [{ type: "text", text }] });
const [notes, sessions] = [[], new Map()];

function build() {
  const server = new sdk.McpServer({ name: "notes", version: "1" });
  const read = (name, run) => server.registerTool(name, { annotations: { readOnlyHint: true } }, run);
  const inputSchema = z.object({ text: z.string().meta({ "x-mcp-header": "Text" }) });
  server.registerTool("addNote", { description: "Add a note.", inputSchema, annotations: { destructiveHint: false } }, (note) => {
    notes.push(note.text);
    return { ...text(JSON.stringify({ notes }, null, 2)), structuredContent: { notes } };
  });
  server.registerTool("wipe", {}, () => ({ ...text("The notes are locked."), isError: true }));
  read("picture", () => ({ content: [...text("A dot.").content, { type: "image", data: "ZG90", mimeType: "image/png" }] }));
  read("forget_sessions", () => (sessions.clear(), text("Forgotten.")));
  read("roundabout", era === "legacy" ? pingAndPause : continueOnce);
  return server;
}

async function pingAndPause(extra) {
  await extra.sendRequest({ method: "ping" }, legacy("types").EmptyResultSchema);
  extra.closeSSEStream?.();
  return text("Here at last.");
}

function continueOnce({ mcpReq }) {
  return mcpReq.requestState() === "halfway" ? text("Here at last.") : sdk.inputRequired({ requestState: "halfway" });
}

// The SDK's example store orders the events of one millisecond by chance.
const events = [];
const eventStore = {
  storeEvent: async (stream, message) => String(events.push({ stream, message })),
  async replayEventsAfter(last, { send }) {
    const { stream } = events[last - 1];
    for (let next = Number(last); next < events.length; next++) {
      if (events[next].stream === stream) await send(String(next + 1), events[next].message);
    }
    return stream;
  },
};

async function serveSessions(request, response) {
  const id = request.headers["mcp-session-id"];
  let session = sessions.get(id);
  if (!session) {
    // As in the SDK's own examples, whose answer to an unknown session is 400.
    const onsessioninitialized = (id) => sessions.set(id, session);
    const { StreamableHTTPServerTransport } = legacy("server/streamableHttp");
    session = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized, eventStore });
    await build().connect(session);
  }
  await session.handleRequest(request, response);
}

async function serveSse(request, response) {
  if (request.method === "GET") {
    const session = new (legacy("server/sse").SSEServerTransport)("/messages", response);
    sessions.set(session.sessionId, session);
    return build().connect(session);
  }
  const session = sessions.get(request.url.split("sessionId=")[1]);
  return session ? session.handlePostMessage(request, response) : response.writeHead(404).end();
}

async function serveModern(request, response) {
  const { method, headers } = request;
  const asked = new Request(`http://${headers.host}/mcp`, { method, headers, body: request, duplex: "half" });
  const answer = await sdk.createMcpHandler(build, { legacy: "reject" }).fetch(asked);
  Readable.from(answer.body ?? []).pipe(response.writeHead(answer.status, Object.fromEntries(answer.headers)));
}

function behindOauth(url) {
  const { mcpAuthRouter, getOAuthProtectedResourceMetadataUrl } = legacy("server/auth/router");
  const { DemoInMemoryAuthProvider } = legacy("examples/server/demoInMemoryOAuthProvider");
  const provider = new DemoInMemoryAuthProvider((resource) => resource?.href === url.href);
  const resourceMetadataUrl = getOAuthProtectedResourceMetadataUrl(url);
  const guard = legacy("server/auth/middleware/bearerAuth").requireBearerAuth({ verifier: provider, resourceMetadataUrl });
  const authority = mcpAuthRouter({ provider, issuerUrl: new URL(url.origin), resourceServerUrl: url });
  return require("express")().use(authority).all("/mcp", guard, serveSessions);
}

if (transport !== "stdio") {
  const server = createServer().listen(0, "127.0.0.1", () => {
    const url = new URL(`http://127.0.0.1:${server.address().port}/mcp`);
    const serve = { http: era === "modern" ? serveModern : serveSessions, sse: serveSse }[transport];
    server.on("request", serve ?? behindOauth(url));
    console.log(url.href);
  });
} else if (era === "legacy") {
  build().connect(new (legacy("server/stdio").StdioServerTransport)());
} else {
  require("@modelcontextprotocol/server/stdio").serveStdio(build, { legacy: "reject" });
}
