// A manager puts a connector under rules, tries calls against them, and removes it. A viewer only reads.

import assert from "node:assert/strict";
import { HOSTILE, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

async function addRule(page, actions, effect, conditions = "") {
  await fill(page, { Actions: actions, "Conditions (optional)": conditions });
  await page.getByLabel("What happens").selectOption(effect);
  await press(page, "Add rule");
}

async function writeRules(page) {
  await page.goto(`/projects/${given.managed}`);
  await signIn(page);
  await follow(page, "Policy");
  await sees(page, "No rules yet");
  await inspect(page, "policy-empty");
  await addRule(page, HOSTILE, "Block", "id=1");
  await sees(page.getByRole("alert"), "matches no action");
  assert.equal(await page.getByLabel("Conditions (optional)").inputValue(), "id=1");

  await addRule(page, "tracker.delete_*", "Ask a second person");
  await sees(row(page, "tracker.delete_*"), "Ask a second person");
  await addRule(page, "tracker.create_issue", "Allow", "body.team=sandbox-*\n\nbody.title = Fix*\n");
  await sees(row(page, "tracker.create_issue"), 'When body.team is "sandbox-*" and body.title is "Fix*"');
  await addRule(page, "tracker.close_issue", "Block", `id=a${HOSTILE}`);
  await sees(row(page, "tracker.close_issue"), "It matches no action now");
  await page.getByLabel("Ask every time").check();
  await Promise.all([page.waitForEvent("load"), press(page, "Save default")]);
  assert(await page.getByLabel("Ask every time").isChecked());
}

async function tryCalls(page) {
  await fill(page, { Action: "tracker.create_issue", "Arguments (optional)": "{" });
  await press(page, "Explain");
  await sees(page.getByRole("alert"), "not a JSON object");
  await fill(page, { "Arguments (optional)": JSON.stringify({ body: { team: "sandbox-1" } }) });
  await press(page, "Explain");
  for (const text of ["would wait for approval", "cannot be decided"]) await sees(page.getByRole("alert"), text);
  // Or a radio button may lie half under the sticky bar, which axe takes for too small a target.
  await page.evaluate(() => scrollTo(0, 0));
  await inspect(page, "policy");
}

async function remove(page) {
  await confirm(row(page, "tracker.close_issue"), "Remove rule");
  await row(page, "tracker.close_issue").waitFor({ state: "detached" });
  await page.goto(`/projects/${given.managed}/connectors/tracker`);
  await confirm(page, "Remove connector");
  await sees(page, "No connectors yet");
}

async function read(page) {
  await page.goto(`/projects/${given.viewed}/policy`);
  await sees(page, "A viewer of this project");
  await inspect(page, "policy-viewer");
}

await walk(async (page) => {
  for (const step of [writeRules, tryCalls, remove, read]) await step(page);
});
