// From the printed link to a provider, a project, a key and Connect MCP, as a newcomer is led.

import assert from "node:assert/strict";
import { api, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

const misspelled = new URL(given.setup_link.replace("127.0.0.1", "localhost"));

/** Presses the first Copy button in `scope`, and returns what reaches the clipboard. */
async function copy(page, scope) {
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await scope.getByRole("button", { name: "Copy" }).first().click();
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; ) {
    const text = await page.evaluate(() => navigator.clipboard.readText());
    if (text) return text;
  }
  assert.fail("nothing was copied");
}

async function setUp(page) {
  await page.goto("/");
  await sees(page, "This server has no user yet");
  await inspect(page, "no-user");
  await page.goto(misspelled.href);
  assert.equal(page.url(), given.setup_link);
  await inspect(page, "setup");
  await signIn(page);
  await sees(page, "Welcome to Beeuni");
  await inspect(page, "first-steps");
  assert.equal(await page.evaluate(() => document.cookie), "");
}

async function addProvider(page) {
  await follow(page, "Add a provider");
  await sees(page, "No providers yet");
  await inspect(page, "providers-empty");
  await page.getByLabel("Kind").selectOption("OpenAI or compatible");
  await fill(page, { "API key": given.model_key, Models: "large, small", "Base URL (optional)": given.model_url });
  await fill(page, { "Name (optional)": "my model" });
  await press(page, "Add provider");
  await sees(page.getByRole("alert"), "cannot name a provider");
  await inspect(page, "providers-refused");

  await fill(page, { "Name (optional)": "local" });
  await press(page, "Add provider");
  await sees(row(page, "local/large"), /^Default$/);
  await press(page, "Test");
  await sees(page.getByRole("alert"), "local/large works");
  assert(!(await page.content()).includes(given.model_key));
  await inspect(page, "providers");
  await press(row(page, "local/small"), "Make default");
  await sees(row(page, "local/small"), /^Default$/);
}

async function createProject(page) {
  await follow(page, "Projects");
  await sees(page, "No projects yet");
  await inspect(page, "projects-empty");
  await follow(page, "Create a project");
  await fill(page, { Name: "Storefront" });
  await page.getByLabel("An existing repository").check();
  await fill(page, { "Git URL": "not a URL" });
  await press(page, "Create project");
  await page.getByRole("alert").waitFor();
  assert.equal(await page.getByLabel("Git URL").inputValue(), "not a URL");
  await inspect(page, "new-project-refused");

  await page.getByLabel("The template").check();
  await press(page, "Create project");
  await sees(page, "No sessions yet");
  await inspect(page, "project-empty");
}

async function connect(page) {
  await page.getByRole("button", { name: "Storefront" }).click();
  await inspect(page, "workspace-menu");
  await follow(page.getByRole("navigation", { name: "Workspace" }), "Connect MCP");
  await sees(page, `claude mcp add --transport http beeuni ${given.url}/v1/mcp`);
  await inspect(page, "connect");
  assert.equal(await copy(page, page), `${given.url}/v1/mcp`);

  const link = new URL(await page.getByRole("link", { name: "Add to Cursor" }).getAttribute("href"));
  assert(link.href.startsWith("cursor://anysphere.cursor-deeplink/mcp/install?name=beeuni&config="));
  assert.deepEqual(JSON.parse(atob(link.searchParams.get("config"))), { url: `${given.url}/v1/mcp` });

  await page.getByText("VS Code", { exact: true }).click();
  const file = JSON.parse(await copy(page, page.locator("details[open]")));
  assert.deepEqual(file.servers.beeuni, { type: "http", url: `${given.url}/v1/mcp` });
  await page.locator("details").evaluateAll((all) => all.forEach((one) => Object.assign(one, { name: "", open: true })));
  await inspect(page, "connect-every-client");
}

async function useKey(page) {
  await follow(page, "Personal access keys");
  await sees(page, "No apps are connected");
  await inspect(page, "keys-empty");
  await fill(page, { Name: "Laptop" });
  await page.getByLabel("Expires").selectOption("In 30 days");
  await press(page, "Create key");
  const token = await page.getByRole("alert").locator("pre").textContent();
  await sees(row(page, "Expires"), "in 30 days");
  await inspect(page, "keys-created");
  assert.deepEqual((await (await api("/v1/projects", token)).json()).projects.map(({ name }) => name), ["Storefront"]);

  await page.goto("/settings/keys");
  assert(!(await page.content()).includes(token));
  await press(page, "Delete key");
  await inspect(page, "keys-confirm");
  // The focus is on Cancel, so a hasty Enter deletes nothing.
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor({ state: "hidden" });
  assert.equal((await api("/v1/me", token)).status, 200);
  await confirm(page, "Delete key");
  await row(page, "Laptop").waitFor({ state: "detached" });
  assert.equal((await api("/v1/me", token)).status, 401);
}

async function signOutAndIn(page) {
  await page.getByRole("button", { name: "Workspace menu" }).click();
  await press(page, "Sign out");
  await page.waitForURL("/sign-in");
  await inspect(page, "sign-in");
  await signIn(page, "not the password");
  await sees(page.getByRole("alert"), "The email or the password is wrong");
  await inspect(page, "sign-in-refused");
  await signIn(page);
  await page.waitForURL("/projects");
  await page.goto("/no-such-page");
  await inspect(page, "not-found");
}

await walk(
  async (page) => {
    for (const step of [setUp, addProvider, createProject, connect, useKey, signOutAndIn]) await step(page);
  },
  { origins: [misspelled.origin] },
);
