// An admin registers an OAuth client, sees how it asks for consent, and makes a key for one project.

import assert from "node:assert/strict";
import { HOSTILE, api, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

const issued = async (page) => {
  await page.getByRole("alert").waitFor();
  return page.getByRole("alert").locator("code").allInnerTexts();
};

await walk(async (page) => {
  await page.goto("/settings/keys");
  await signIn(page);
  await fill(page, { Name: "CI" });
  await page.getByLabel("Reaches").selectOption("Only Storefront");
  await press(page, "Create key");
  const { projects } = await (await api("/v1/projects", (await issued(page))[0])).json();
  assert.deepEqual(projects.map(({ name }) => name), ["Storefront"]);
  await sees(row(page, "CI"), "Only Storefront");
  await inspect(page, "project-key");

  await follow(page, "OAuth clients");
  await sees(page, "No clients are registered");
  await fill(page, { Name: HOSTILE, "Redirect URIs": "http://portal.example/back" });
  await press(page, "Register client");
  await sees(page, "is plain http");
  await fill(page, { "Redirect URIs": `https://portal.example/${"long".repeat(20)}\n\nhttp://127.0.0.1/callback\n` });
  await press(page, "Register client");
  await sees(page, "Copy its secret now");
  const [clientId, secret] = await issued(page);
  await inspect(page, "oauth-clients");

  const query = new URLSearchParams(given.authorization_query);
  query.set("client_id", clientId);
  await page.goto(`/oauth/authorize?${query}`);
  await sees(page, "Registered by mira@example.com");
  assert.equal(await page.getByText("Unverified app").count(), 0);
  await inspect(page, "consent-registered");

  await page.goto("/settings/oauth-clients");
  await confirm(row(page, HOSTILE), "Replace secret");
  const [sameId, newSecret] = await issued(page);
  assert(sameId === clientId && newSecret.startsWith("beeuni_ocs_") && newSecret !== secret);
  await confirm(row(page, HOSTILE), "Delete client");
  await sees(page, "No clients are registered");
});
