// A project with secrets, whose names and texts try to become markup.

import { HOSTILE, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

async function open(page) {
  await page.goto(given.session_url);
  await signIn(page);
}

async function keepSecrets(page) {
  await follow(page, "Secrets");
  await sees(page, "No secrets yet");
  await inspect(page, "secrets-empty");
  await fill(page, { Name: HOSTILE, Value: `first line\n</textarea>${HOSTILE}` });
  await press(page, "Save secret");
  await sees(page.getByRole("alert"), "cannot name a secret");
  await inspect(page, "secrets-refused");
  await fill(page, { Name: "DEPLOY_KEY" });
  await press(page, "Save secret");
  await sees(row(page, "DEPLOY_KEY"), given.email);
  await fill(page, { Name: "UNWANTED", Value: "a value" });
  await press(page, "Save secret");
  await sees(page, "UNWANTED");
  await inspect(page, "secrets");
  await confirm(row(page, "UNWANTED"), "Delete secret");
  await row(page, "UNWANTED").waitFor({ state: "detached" });
}

async function renameDeleteAndRestore(page) {
  const name = HOSTILE.padEnd(100, "W");
  await follow(page, "Project settings");
  await inspect(page, "project-settings");
  await fill(page, { Name: name });
  await press(page, "Rename project");
  await sees(page.getByRole("banner"), name);
  await press(page, "Delete project");
  // Or a phone's sticky header would cover part of whatever lies at the wide page's scroll position.
  await page.evaluate(() => scrollTo(0, 0));
  await inspect(page, "project-delete");
  await page.keyboard.press("Escape");
  await confirm(page, "Delete project");
  await sees(page.getByRole("list", { name: "Recently deleted" }), name);
  await inspect(page, "projects");
  await press(page, "Restore");
  await follow(page, name);
  await sees(page, "No model");
  await inspect(page, "project-long-name");
}

async function visitAnotherAccount(page) {
  await page.getByRole("button", { name: "Workspace menu" }).click();
  await follow(page, "Billing");
  await follow(page, "Project settings");
  await sees(page, "Only a manager");
  await inspect(page, "project-settings-viewer");
  await follow(page, "Model providers");
  await follow(page, "omar@example.com");
  await sees(page, "Only an admin");
  await inspect(page, "providers-member");
}

await walk(async (page) => {
  for (const step of [open, keepSecrets, renameDeleteAndRestore, visitAnotherAccount]) await step(page);
});
