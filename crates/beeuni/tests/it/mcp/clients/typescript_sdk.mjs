// Relays lines of JSON to the official TypeScript SDK. Arguments: the folder that it is installed in, URL, TOKEN.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [folder, url, token] = process.argv.slice(2);
const require = createRequire(`${folder}/package.json`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

const client = new Client({ name: "relay", version: "1" });
// Trouble beside a call, such as a wrong answer to the GET for a stream, comes only here.
client.onerror = (error) => {
  console.error(error);
  process.exit(1);
};
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));

for await (const line of createInterface({ input: process.stdin })) {
  const call = JSON.parse(line);
  console.log(JSON.stringify(await (call ? client.callTool(call) : client.listTools())));
}
