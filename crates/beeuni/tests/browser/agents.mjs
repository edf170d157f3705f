// A manager adds and edits an agent, adds a skill and pastes a .env file. A member proposes, and a viewer only reads.

import assert from "node:assert/strict";
import { HOSTILE, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

async function editAgents(page) {
  await page.goto(`/projects/${given.managed}/agents`);
  await signIn(page);
  await follow(page, "Add agent");
  await fill(page, { Name: "reviewer", Prompt: "Review the diff, and change nothing.", Network: "not/a/host" });
  await press(page, "Add agent");
  await sees(page.getByRole("alert"), "network");
  await fill(page, { Network: "registry.npmjs.org, *.example.com" });
  await press(page, "Add agent");
  await sees(row(page, "reviewer"), "Network: registry.npmjs.org, *.example.com");
  await inspect(page, "agents");

  await follow(page, "reviewer");
  await inspect(page, "agent");
  await fill(page, { Prompt: `Review the diff.\n</textarea>${HOSTILE}` });
  const headers = { authorization: `Bearer ${given.token}`, "content-type": "application/json" };
  const body = JSON.stringify({ prompt: "Someone else's" });
  assert((await fetch(`${given.url}/v1/projects/${given.managed}/agents/reviewer`, { method: "PATCH", headers, body })).ok);
  await press(page, "Save agent");
  await sees(page.getByRole("alert"), "changed meanwhile");
  await sees(page.getByRole("region", { name: "The newer version" }), "Someone else's");
  await inspect(page, "agent-overtaken");
  await press(page, "Save agent");
  await follow(page, "reviewer");
  await press(page, "Make default");
  await sees(row(page, "reviewer"), "Default");
  await follow(page, "builder");
  await confirm(page, "Remove agent");
  await sees(page, "No tools of its own yet");
}

async function addSkill(page) {
  await follow(page, "Skills");
  await sees(page, "No skills yet");
  await inspect(page, "skills-empty");
  await follow(page, "Add skill");
  await fill(page, { Name: "new", Description: HOSTILE, Instructions: "Tag **the commit**." });
  await inspect(page, "skill-new");
  await press(page, "Add skill");
  await follow(page, "new");
  await sees(page.locator("article strong"), "the commit");
}

async function pasteSecrets(page) {
  await follow(page, "Secrets");
  await fill(page, { "Lines of NAME=value": 'NPM_TOKEN=abc\nKEY="one' });
  await press(page, "Set secrets");
  await sees(page.getByRole("alert"), "line 2, column 5");
  await fill(page, { "Lines of NAME=value": 'export NPM_TOKEN=abc\nKEY="one\ntwo"\nHOME=/root' });
  await press(page, "Set secrets");
  for (const text of ["Set KEY, NPM_TOKEN.", "Not set: HOME"]) await sees(page.getByRole("alert"), text);
  await inspect(page, "secrets-pasted");
}

async function propose(page) {
  await page.goto(`/projects/${given.joined}/skills`);
  await sees(row(page, "draft"), "no front matter");
  await inspect(page, "skills");
  await follow(page, "migrate é");
  await inspect(page, "skill");
  await follow(page, "references/template.sql");
  await sees(page, "ALTER TABLE");
  await follow(page, "Agents");
  await inspect(page, "agents-tools");
  await follow(page, "builder");
  await fill(page, { Secrets: "all" });
  await press(page, "Save agent");
  await page.waitForURL(/changes\/1/);
}

async function read(page) {
  await page.goto(`/projects/${given.viewed}/agents/builder`);
  await sees(page, "You build and maintain");
  assert.equal(await page.locator("main form").count(), 0);
  await inspect(page, "agent-viewer");
}

await walk(async (page) => {
  for (const step of [editAgents, addSkill, pasteSecrets, propose, read]) await step(page);
});
