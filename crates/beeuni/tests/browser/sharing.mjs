// A manager shares her session, reads a colleague's, narrows an agent, and goes on without a writer who has no grant.

import assert from "node:assert/strict";
import { HOSTILE, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

async function share(page) {
  await page.goto(given.own);
  await signIn(page);
  await sees(page.getByRole("log"), "noor@example.com");
  await inspect(page, "session-shared");
  await press(page, "Shared");
  const dialog = page.getByRole("dialog");
  await fill(page, { "Person or group": "group:desing" });
  await press(dialog, "Add");
  await sees(dialog.getByRole("alert"), "desing");
  await fill(page, { "Person or group": "group:design" });
  await dialog.getByLabel("May", { exact: true }).selectOption("write");
  await press(dialog, "Add");
  await sees(row(dialog, "group:Design"), "May write");
  await press(dialog, "Read");
  await dialog.getByRole("button", { name: "Read", pressed: true }).waitFor();
  await inspect(page, "share");
  await press(dialog, "None");
  await dialog.getByRole("button", { name: "None", pressed: true }).waitFor();
  await Promise.all([page.waitForEvent("load"), press(dialog, "Remove noor@example.com")]);
  await press(dialog, "Done");
}

async function read(page) {
  await follow(page, "Sessions");
  await sees(row(page, "Check the invoices"), "Shared by omar@example.com");
  await follow(page, "Check the invoices");
  await sees(page, "The invoices add up");
  assert.equal(await page.locator("#composer, [role=tab], #session-menu").count(), 0);
  await inspect(page, "session-reader");
}

async function narrow(page) {
  await follow(page, "Grants");
  await sees(page, "Nothing is narrowed");
  await inspect(page, "grants-empty");
  const wanted = [["skill:payroll", ""], [`account:tracker/${HOSTILE}`, "group:design"], ["agent:builder", given.email]];
  for (const [resource, principal] of wanted) {
    await page.getByLabel("What").selectOption(resource);
    await fill(page, { "To whom": principal });
    await press(page, "Narrow");
    await row(page, resource.slice(resource.indexOf(":") + 1)).waitFor();
  }
  await sees(row(page, "payroll"), "Nobody may use it");
  await press(row(page, "builder"), "Add someone");
  await page.getByRole("dialog").getByLabel("Person or group").fill("omar@example.com");
  await press(page.getByRole("dialog"), "Add");
  await sees(row(page, "builder"), "omar@example.com");
  await inspect(page, "grants");
  await press(page, "Remove group:Design");
  await sees(row(page, "tracker/"), "Nobody may use it");
  await confirm(row(page, "payroll"), "Reopen");
  await row(page, "payroll").waitFor({ state: "detached" });
}

async function dismiss(page) {
  await page.goto(given.own);
  await sees(page, "has no grant on the agent builder");
  await inspect(page, "session-barred");
  await confirm(page, "Go on without them");
  await sees(page.getByRole("log"), "goes on without");
}

await walk(async (page) => {
  for (const step of [share, read, narrow, dismiss]) await step(page);
}, { refused: /\/changes/ });
