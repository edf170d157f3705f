// Browses the catalogue, and adds a registry's server, one of Composio's toolkits and a service of one's own.

import assert from "node:assert/strict";

import { HOSTILE, fill, follow, given, inspect, press, sees, signIn, walk } from "./browser.mjs";

async function search(page, query) {
  await page.goto(given.catalogue_url);
  await fill(page, { "Search apps": query });
  await press(page, "Search");
  await page.waitForURL(/query=/);
}

async function browse(page) {
  await page.goto(given.catalogue_url.replace("catalogue", "connectors"));
  await signIn(page);
  await follow(page, "Add connector");
  await sees(page.getByRole("list", { name: "Payments" }), "Stripe");
  await follow(page, "Mail");
  await page.waitForURL(/category=mail/);
  await sees(page, "Gmail");
  assert.equal(await page.getByText("Stripe").count(), 0);
  await inspect(page, "catalogue-category");
}

async function addFromTheRegistry(page) {
  await search(page, "sentry");
  await sees(page.getByRole("list", { name: "From the MCP registry" }), HOSTILE);
  await inspect(page, "catalogue-search");
  await press(page, "Add sentrybox");
  await sees(page, "Connect sentrybox");
  await search(page, "sentry");
  await follow(page, "Open sentrybox");
  await page.waitForURL(/connectors\/sentrybox$/);
}

async function addThroughComposio(page) {
  await search(page, "crm");
  await press(page, "Add CRM");
  await sees(page, "sees every call");
  await inspect(page, "connect-composio");
  await press(page, "Continue to Composio");
  await page.waitForURL(/crm\/connected$/);
}

async function addOnesOwn(page) {
  await page.goto(`${given.catalogue_url}?${new URLSearchParams({ category: "mail", query: "zebra<b class=injected>" })}`);
  await sees(page, "No app matches");
  await inspect(page, "catalogue-empty");
  await follow(page, "Add your own");
  await fill(page, { Slug: HOSTILE, Description: "left/behind.yaml" });
  await page.getByLabel("An HTTP API with no description").check();
  await page.getByLabel("An API key").check();
  await fill(page, { Address: given.service_url, "Header or variable": "X-Api-Key" });
  await press(page, "Add connector");
  await sees(page.getByRole("alert"), "slug");
  await inspect(page, "own-connector-refused");
  await fill(page, { Slug: "billing" });
  await press(page, "Add connector");
  await sees(page, "Connect billing");
  await sees(page, given.service_url);
}

await walk(
  async (page) => {
    for (const step of [browse, addFromTheRegistry, addThroughComposio, addOnesOwn]) await step(page);
  },
  { origins: [given.composio_url] },
);
