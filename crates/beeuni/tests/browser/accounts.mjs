// Connects accounts by key and by OAuth, under labels that try to become markup.

import assert from "node:assert/strict";

import { HOSTILE, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

const connector = (slug, project = given.project_id) => `/projects/${project}/connectors/${slug}`;

async function giveAKey(page) {
  await page.goto(`${connector("wiki")}/connect?owner=project&label=${encodeURIComponent(HOSTILE)}`);
  await signIn(page);
  await sees(page, given.wiki_url);
  assert(await page.getByLabel("The whole project").isChecked());
  await inspect(page, "connect-key");
  await fill(page, { "API key or token": "cut-off-key…" });
  await press(page, "Connect");
  await sees(page.getByRole("alert"), "Copy the whole key again");
  assert(!(await page.content()).includes("cut-off-key"), "a refused key must not come back");
  await fill(page, { "API key or token": given.key });
  await press(page, "Connect");
  await sees(page, "wiki is connected");
  await inspect(page, "connected");
  await follow(page, "Open the connector");
  await sees(row(page, HOSTILE), "Shared with the project");
}

async function manageAccounts(page) {
  await follow(page, "Connect an account");
  await fill(page, { "API key or token": "an-unwanted-key" });
  await page.keyboard.press("Enter");
  await follow(page, "Open the connector");
  await press(row(page, "personal"), "Edit");
  const dialog = page.getByRole("dialog");
  await fill(dialog, { Label: "unwanted" });
  await dialog.getByLabel("Default").check();
  await inspect(page, "account-edit");
  await press(dialog, "Save");
  await sees(row(page, "unwanted").locator(".badge"), "Default");
  await inspect(page, "accounts");
  await confirm(row(page, "unwanted"), "Remove");
  await row(page, "unwanted").waitFor({ state: "detached" });
}

async function signInWithOauth(page) {
  await page.goto(connector("tracker"));
  await sees(page, "No accounts yet");
  await follow(page, "Connect an account");
  await follow(page, "Set up the OAuth client");
  await sees(page, `${given.url}/connectors/callback/`);
  await inspect(page, "oauth-client");
  await fill(page, { "Client ID": given.client_id, "Client secret": given.client_secret });
  await press(page, "Save client");
  await sees(page, given.sign_in_at);
  await inspect(page, "connect-oauth");
  await press(page, "Sign in and approve");
  await sees(page, "Its 4 actions are ready");
}

async function reuseInAnotherProject(page) {
  await page.goto(`${connector("tracker", given.other_project_id)}/connect`);
  await sees(row(page, "personal"), "Site");
  await inspect(page, "connect-reuse");
  await press(page, "Use here");
  await sees(page, "tracker is connected");

  await page.goto(`${connector("tracker")}/oauth-client`);
  await sees(page, given.client_id);
  await confirm(page, "Remove client");
  await page.getByText("For this project").waitFor({ state: "detached" });
}

const origins = [given.sign_in_at];
await walk(async (page) => {
  for (const step of [giveAKey, manageAccounts, signInWithOauth, reuseInAnotherProject]) await step(page);
}, { origins });
