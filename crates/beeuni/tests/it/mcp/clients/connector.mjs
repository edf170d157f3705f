// Makes Beeuni the client under test: adds the suite's server as a connector, signs in to it, and calls a tool.

const { BEEUNI_URL, BEEUNI_COOKIE, BEEUNI_PROJECT_ID, MCP_CONFORMANCE_CONTEXT } = process.env;
const { client_id, client_secret } = JSON.parse(MCP_CONFORMANCE_CONTEXT ?? "{}");
const url = process.argv.at(-1);
const slug = `port${new URL(url).port}`;
const project = `/projects/${BEEUNI_PROJECT_ID}`;

async function api(path, body) {
  const headers = { cookie: BEEUNI_COOKIE, origin: BEEUNI_URL };
  const reply = await fetch(`${BEEUNI_URL}/v1${path}`, { headers, method: body ? "POST" : "GET", body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`${path}: ${await reply.text()}`);
  return reply.json();
}

await api(`${project}/connectors`, { provider: "mcp", slug, url });
if (client_secret) await api(`${project}/connectors/${slug}/oauth-client`, { client_id, client_secret });
const signIn = await api(`${project}/connectors/${slug}/oauth`, {});
const back = new URL((await fetch(signIn.url, { redirect: "manual" })).headers.get("location"));
await api(`/connector-sign-ins/${back.pathname.split("/").pop()}`, { query: back.search.slice(1) });

const { actions } = await api(`${project}/actions?connector=${slug}`);
const result = await api(`${project}/actions/${actions[0].tool}/call`, {});
if (result.status !== "ok") throw new Error(JSON.stringify(result));
