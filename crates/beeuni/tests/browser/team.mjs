// An owner adds a member, a group, a role and a service account, and gives them access. In another account she only reads.

import assert from "node:assert/strict";
import { HOSTILE, api, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

const NOOR = "noor@example.com";

async function members(page) {
  await page.goto(`/projects/${given.project}`);
  await signIn(page);
  await follow(page, "Members");
  await fill(page, { Email: "nobody@example.com" });
  await press(page, "Add member");
  await sees(page.getByRole("alert"), "has no user here");
  await fill(page, { Email: NOOR });
  await page.getByRole("combobox", { name: "Role" }).selectOption("Admin");
  await press(page, "Add member");
  await press(row(page, NOOR), "Change role");
  await page.getByRole("dialog").getByRole("radio", { name: /^Member/ }).check();
  await inspect(page, "members-role");
  await Promise.all([page.waitForEvent("load"), press(page, "Save role")]);
  assert.equal(await row(page, NOOR).locator(".facts").innerText(), "Member");
  await inspect(page, "members");
}

async function groups(page) {
  await follow(page, "Groups");
  await sees(page, "No groups yet");
  await fill(page, { Name: HOSTILE });
  await press(page, "Create group");
  await fill(page, { "Email addresses": `Noor@example.com,\n\n${given.email} ` });
  await press(page, "Add to group");
  await sees(page, "2 members");
  await inspect(page, "group");
  await press(row(page, given.email), "Remove");
  await row(page, given.email).waitFor({ state: "detached" });
  await fill(page, { Name: "Release" });
  await press(page, "Rename");
  await sees(page, "group:Release");
}

async function roles(page) {
  await follow(page, "Roles");
  await follow(page, "New role");
  await fill(page, { Name: "admin", "Description (optional)": HOSTILE });
  await page.getByLabel("main.move").check();
  await press(page, "Save role");
  await sees(page.getByRole("alert"), "already a role");
  await fill(page, { Name: "releaser" });
  await press(page, "Save role");
  await page.getByRole("heading", { name: "Releaser" }).waitFor();
  assert(await page.getByLabel("branches.push").isChecked());
  await inspect(page, "role");
  await follow(page, "Roles");
  await inspect(page, "roles");
  await follow(page, "Viewer");
  await inspect(page, "role-built-in");
}

async function give(page, who, role, expires = "Never") {
  await fill(page, { Who: who });
  await page.getByRole("combobox", { name: "Role" }).selectOption(role);
  await page.getByLabel("Expires").selectOption(expires);
  await press(page, "Give role");
}

async function serviceAccounts(page) {
  await follow(page, "Service accounts");
  await fill(page, { Name: "deploy" });
  await press(page, "Create service account");
  await follow(page, "on the whole account");
  await give(page, "service:deploy", "Releaser");
  await sees(row(page, "service:deploy"), "Releaser");
  await inspect(page, "account-access");
  await follow(page, "Service accounts");
  await inspect(page, "service-accounts");
  await follow(page, "deploy");
  await fill(page, { Name: HOSTILE });
  await press(page, "Create token");
  const token = await page.locator(".snippet code").innerText();
  assert.equal((await api(`/v1/projects/${given.project}`, token)).status, 200);
  await inspect(page, "service-account");
  await confirm(page, "Revoke token");
  await page.getByRole("list", { name: "Tokens" }).waitFor({ state: "detached" });
  assert.equal((await api(`/v1/projects/${given.project}`, token)).status, 401);
}

async function access(page) {
  await page.goto(`/projects/${given.project}`);
  await follow(page, "Access");
  await give(page, HOSTILE, "Viewer");
  await sees(page.getByRole("alert"), "names nobody");
  await give(page, "group:release", "Releaser", "In a day");
  await sees(row(page, "group:Release"), "Expires in");
  await fill(page, { "Person, group or service account": NOOR });
  await press(page, "Explain");
  await sees(row(page, "main.move"), "through the group Release");
  await sees(row(page, "secrets.manage"), "Not allowed");
  await page.evaluate(() => scrollTo(0, 0));
  await inspect(page, "access");
  await confirm(row(page, "group:Release"), "Revoke role");
  await sees(row(page, "main.move"), "Not allowed");
  await follow(page, "Members");
  await follow(row(page, NOOR), "Access");
  await sees(row(page, "projects.create"), "As member on the account");
  await follow(page, "Members");
  await confirm(row(page, NOOR), "Remove");
  await row(page, NOOR).waitFor({ state: "detached" });
}

async function read(page) {
  await page.goto(`/projects/${given.joined}/access`);
  await sees(row(page, "omar@example.com"), "By a role on the account");
  assert.equal(await page.getByRole("button", { name: /role/ }).count(), 0);
  await follow(page, "Members");
  await follow(page, "Groups");
  assert.equal(await page.getByRole("link", { name: "Service accounts" }).count(), 0);
  await follow(page, "Next page");
  await sees(page, "Team 50");
  await fill(page, { "Find a group": "m 0" });
  await page.keyboard.press("Enter");
  await sees(page, "Team 09");
  assert.equal(await page.getByRole("listitem").count(), 10);
  await inspect(page, "groups");
}

await walk(async (page) => {
  for (const step of [members, groups, roles, serviceAccounts, access, read]) await step(page);
});
