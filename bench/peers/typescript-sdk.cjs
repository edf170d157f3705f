// The TypeScript SDK's stateless server with one tool that does nothing: node typescript-sdk.cjs PORT
// Stateless mode takes a new server and transport for each request.
const { createServer } = require("node:http");
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StreamableHTTPServerTransport } = require("@modelcontextprotocol/sdk/server/streamableHttp.js");

createServer(async (request, response) => {
  const server = new McpServer({ name: "peer", version: "1" });
  server.registerTool("list_projects", {}, () => ({ content: [{ type: "text", text: '{"projects":[]}' }] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
  response.on("close", () => server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
}).listen(Number(process.argv[2]), "127.0.0.1");
