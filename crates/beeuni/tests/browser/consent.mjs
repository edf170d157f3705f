// Apps ask for access, and a person denies, narrows, approves and revokes it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { HOSTILE, confirm, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

const app = createServer((_, response) => response.end("Back in the app")).listen(0, "127.0.0.1").unref();
await once(app, "listening");
const callback = new URL(`http://127.0.0.1:${app.address().port}/callback`);

function post(path, json, headers) {
  const request = { method: "POST", headers: { "content-type": "application/json", ...headers } };
  return fetch(given.url + path, { ...request, body: JSON.stringify(json) });
}

function callTool(token, name, args) {
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } };
  return post("/v1/mcp", call, { authorization: `Bearer ${token}` });
}

async function projectsSeenBy(token) {
  const { result } = await (await callTool(token, "list_projects")).json();
  return JSON.parse(result.content[0].text).projects.map(({ name, role }) => `${name}: ${role}`).sort();
}

/** Registers an app, and sends the browser to ask for it. */
async function ask(page, client_name) {
  const { client_id } = await (await post("/v1/oauth/register", { client_name, redirect_uris: [callback] })).json();
  const query = new URLSearchParams(given.authorization_query);
  query.set("client_id", client_id);
  query.set("redirect_uri", callback);
  await page.goto(`/oauth/authorize?${query}`);
  return client_id;
}

async function answer(page, button) {
  await press(page, button);
  await sees(page, "Back in the app");
  const { origin, searchParams } = new URL(page.url());
  assert.deepEqual([origin, searchParams.get("state"), searchParams.get("iss")], [callback.origin, "a b&c", given.url]);
  return searchParams;
}

async function approve(page, client_id) {
  const code = (await answer(page, "Approve")).get("code");
  const body = new URLSearchParams({ grant_type: "authorization_code", client_id, code, code_verifier: given.verifier });
  return (await (await fetch(`${given.url}/v1/oauth/token`, { method: "POST", body })).json()).access_token;
}

await walk(
  async (page) => {
    const editor = await ask(page, "Claude Code");
    await signIn(page);
    await press(page, "Not you?");
    await signIn(page);
    await sees(page, "Unverified app");
    await sees(page, "You will be sent back to 127.0.0.1");
    await inspect(page, "consent");
    const full = await approve(page, editor);
    assert.deepEqual(await projectsSeenBy(full), ["Billing: manager", "Storefront: manager"]);

    await ask(page, "Unwanted");
    assert.equal((await answer(page, "Deny")).get("error"), "access_denied");

    const reader = await ask(page, HOSTILE);
    await sees(page, `Connect ${HOSTILE}?`);
    await page.getByLabel("Read only").check();
    await page.getByLabel("Only chosen projects").check();
    await press(page, "Approve");
    await page.getByRole("alert").waitFor();
    await page.getByLabel("Storefront").check();
    await inspect(page, "consent-narrowed");
    const narrow = await approve(page, reader);
    assert.deepEqual(await projectsSeenBy(narrow), ["Storefront: viewer"]);

    await page.goto("/oauth/authorize?client_id=unknown");
    await inspect(page, "consent-unknown-app");

    await page.goto("/settings/keys");
    for (const fact of ["Unverified app", "Read only", "Signs in at 127.0.0.1", "Only Storefront"]) {
      await sees(row(page, HOSTILE), fact);
    }
    await inspect(page, "connected-apps");
    await confirm(row(page, "Claude Code"), "Revoke access");
    await row(page, "Claude Code").waitFor({ state: "detached" });
    assert.equal((await callTool(full, "list_projects")).status, 401);
    assert.equal((await callTool(narrow, "list_projects")).status, 200);
  },
  { origins: [callback.origin] },
);
