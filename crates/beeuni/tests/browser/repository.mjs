// A repository's pages, with names and texts that try to become markup, and the project's settings.

import assert from "node:assert/strict";
import { HOSTILE, api, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

const base = `/projects/${given.project_id}`;
const open = (page, name) => page.getByRole("list", { name: "Files" }).getByText(name, { exact: true }).click();
const stored = async (path) => (await api(`/v1${base}/files/download?path=${path}`, given.token)).text();

async function browse(page) {
  await page.goto(`${base}/files`);
  await signIn(page);
  await sees(page.getByRole("region", { name: "README" }), "A small shop");
  await page.waitForFunction(() => document.querySelector(".markdown img").naturalWidth > 0);
  await inspect(page, "repository");
  await follow(page, "the cart");
  await page.locator("#L3.chosen .syntax-keyword").first().waitFor();
  await page.locator('[data-line="6"]').click({ modifiers: ["Shift"] });
  assert.equal(await page.locator(".chosen").count(), 4);
  await inspect(page, "repository-file");
  await follow(page, "Permalink");
  await page.waitForURL(/ref=[0-9a-f]{40}#L3-L6$/);

  await follow(page, "Files");
  await page.getByText("Branch:").click({ force: true });
  await page.locator(".dropdown input:focus").fill("CHECK");
  await inspect(page, "repository-picker");
  await page.keyboard.press("Enter");
  await open(page, "odd");
  await open(page, `${HOSTILE} 100% #?\\u{202e}`);
  await sees(page.locator(".source"), `${HOSTILE}\\u{202e}`);
  await inspect(page, "repository-hostile");
  await page.goto(`${base}/files/odd`);
  await sees(page, "Nothing is at this path");
  await inspect(page, "repository-absent");

  const saved = page.waitForEvent("download");
  await page.goto(`${base}/files/logo.svg`);
  await follow(page, "Download");
  assert.equal((await saved).suggestedFilename(), "logo.svg");
}

async function search(page) {
  await page.keyboard.press("/");
  await page.keyboard.type("CART\n");
  await sees(page.locator(".hits mark"), "cart");
  await inspect(page, "repository-search");
  await page.getByLabel("Regular expression").check();
  await fill(page, { "Search the repository": `(${HOSTILE}` });
  await press(page, "Search");
  await sees(page.getByRole("alert"), "no regular expression");
}

async function edit(page) {
  await page.goto(`${base}/files/notes.txt`);
  await follow(page, "Edit");
  await fill(page, { Content: "\none\ntwo\nmine\n" });

  const other = await page.context().browser().newPage({ storageState: await page.context().storageState() });
  await other.goto(page.url());
  await fill(other, { Content: "\none\ntheirs\n" });
  await press(other, "Commit to main");
  await sees(other.locator(".source"), "theirs");

  for (const _ of ["once", "again"]) {
    await Promise.all([page.waitForEvent("load"), press(page, "Commit to main")]);
    await sees(page.getByRole("alert"), "has changed since you read it");
  }
  await sees(page.locator(".newer"), "theirs");
  await inspect(page, "repository-edit-overtaken");
  assert.equal(await stored("notes.txt"), "\r\none\r\ntheirs\r\n");
  await page.getByLabel("Replace the newer version").check();
  await press(page, "Commit to main");
  await sees(page.locator(".source"), "mine");
  assert.equal(await stored("notes.txt"), "\r\none\r\ntwo\r\nmine\r\n");
  await follow(page, "Edit");
  await confirm(page, "Delete file");

  await follow(page, "Add file");
  await fill(page, { "File name": "README.md", Content: "Lost?" });
  await press(page, "Commit to main");
  await sees(page.getByRole("alert"), "is there already");
  await fill(page, { "File name": "docs/plan.md" });
  await inspect(page, "repository-add");
  await press(page, "Open a change request");
  await sees(page.getByRole("heading", { level: 1 }), "Add docs/plan.md");
}

async function readHistory(page) {
  await page.goto(`${base}/history`);
  await sees(page, "Delete notes.txt");
  await inspect(page, "repository-history");
  await follow(page, "Add up the cart");
  await sees(page, "Prices are whole cents");
  await sees(page.locator(".diff"), "src/cart.js");
  await inspect(page, "repository-commit");
}

async function linkAndSync(page) {
  await follow(page, "Project settings");
  await fill(page, { "Git URL": given.upstream_url });
  await press(page, "Link repository");
  await sees(page.getByRole("alert"), "is private");
  await fill(page, { "Access token (optional)": given.upstream_token });
  await press(page, "Link repository");
  await confirm(page, "Lift protection");
  await press(page, "Protect");
  await press(page, "Sync now");
  await sees(page.getByRole("alert"), "Pushed");
  await inspect(page, "project-settings-linked");

  await follow(page, "Branches");
  await press(row(page, "checkout"), "Push upstream");
  await sees(page.getByRole("alert"), "Pushed 1 commit");
  await sees(row(page, "checkout"), "1 ahead, 3 behind");
  await inspect(page, "repository-branches");
  await press(row(page, "checkout"), "Open change request");
  await page.waitForURL(/changes\/2$/);
  await follow(page, "Project settings");
  await confirm(page, "Unlink");
  await sees(page, "Link repository");
}

await walk(async (page) => {
  for (const step of [browse, search, edit, readHistory, linkAndSync]) await step(page);
});
