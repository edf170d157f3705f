// A project with sessions and secrets, whose names and texts try to become markup.

import { HOSTILE, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

async function readSession(page) {
  await page.goto(given.session_url);
  await signIn(page);
  await sees(page, given.hostile_answer);
  await page.locator("summary", { hasText: "bash" }).click();
  await sees(page, "total=42");
  await inspect(page, "session");
  await follow(page, "Sessions");
  await sees(row(page, "No model"), "Failed");
  await inspect(page, "project");
  await follow(page, "No model");
  await sees(page, "beeuni providers add");
  await inspect(page, "session-failed");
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
  await inspect(page, "secrets");
}

async function renameDeleteAndRestore(page) {
  const name = HOSTILE.padEnd(100, "W");
  await follow(page, "Project settings");
  await inspect(page, "project-settings");
  await fill(page, { Name: name });
  await press(page, "Rename project");
  await sees(page.getByRole("banner"), name);
  await press(page, "Delete project");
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

await walk(async (page) => {
  for (const step of [readSession, keepSecrets, renameDeleteAndRestore]) await step(page);
});
