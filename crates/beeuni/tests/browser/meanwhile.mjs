// Things move on while a page is open: in another tab, in the sandbox, on the branch.

import assert from "node:assert/strict";
import { confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

const anotherTab = async (page) =>
  page.context().browser().newPage({ baseURL: given.url, storageState: await page.context().storageState() });
const tab = (page, name) => page.getByRole("tab", { name }).click();
const valueOf = (page, label) => page.getByLabel(label, { exact: true }).inputValue();
const focusedFile = (page) => page.evaluate(() => document.activeElement.ariaLabel.replace("Collapse ", ""));

async function type(page, keys) {
  for (const key of keys) await page.keyboard.press(key);
}

async function answerFromAnOldInbox(page) {
  await page.goto("/review");
  await signIn(page);
  await sees(page, "Run the tests?");
  const session = await anotherTab(page);
  await session.goto(given.session_url);
  await session.getByRole("button", { name: "No", exact: true }).dblclick({ delay: 150 });
  await sees(session, "Delete the database?");
  await session.close();

  await press(page, "Yes");
  await sees(page.getByRole("alert"), '"Yes" was not sent');
  await press(row(page, "Delete the database?"), "No");
  await sees(page, "Nothing waits for you");
  await inspect(page, "review-empty");
}

async function readAMixedAnswer(page) {
  await page.goto(given.session_url);
  const answer = page.getByRole("log").locator(".markdown", { hasText: "See the second" });
  const startsAtTheLeft = (block) => {
    const first = new Range();
    first.setStart(block.querySelector("code")?.firstChild ?? block.firstChild, 0);
    first.setEnd(first.startContainer, 1);
    return first.getBoundingClientRect().left - block.getBoundingClientRect().left < 30;
  };
  await answer.waitFor();
  const blocks = await answer.locator("> *").all();
  assert.deepEqual(await Promise.all(blocks.map((block) => block.evaluate(startsAtTheLeft))), [false, true, true]);
  await inspect(page, "session-right-to-left");
  await follow(page, "the second");
  await sees(page.locator(".file-view"), "b.txt");
}

async function workBesideTheAgent(page) {
  await tab(page, "Terminal");
  await sees(page.locator(".terminal-rows"), "/workspace");
  await page.keyboard.type("until [ -e /tmp/go ]; do sleep 0.1; done; echo late > d.txt\n");
  await tab(page, "Changes");
  await sees(page.locator(".diff-bar"), "3 files");
  const [headers, body] = [{ authorization: `Bearer ${given.token}` }, JSON.stringify({ command: "touch /tmp/go" })];
  assert((await fetch(`${given.url}/v1/sessions/${given.session_id}/jobs`, { method: "POST", headers, body })).ok);
  await sees(page.locator(".diff-bar"), "4 files");

  await type(page, "nn");
  assert.equal(await focusedFile(page), "b.txt");
  await confirm(page, "Open change request");
  await page.getByRole("link", { name: "#1" }).click();
}

async function keepWhatWasTyped(page) {
  const change = page.url();
  await fill(page, { Comment: "Half a thought" });
  await follow(page, "Sessions");
  await fill(page, { Prompt: "Half a prompt" });
  await page.reload();
  assert.equal(await valueOf(page, "Prompt"), "Half a prompt");

  await follow(page, "Agents");
  await follow(page, "builder");
  await page.getByLabel("Prompt").pressSequentially("Unsaved");
  const asked = page.waitForEvent("dialog").then(async (dialog) => (await dialog.accept(), dialog.type()));
  await page.goto(change);
  assert.equal(await asked, "beforeunload");
}

async function haveTheAgentFixIt(page) {
  await sees(page.getByRole("list", { name: "Conflicts" }), "a.txt");
  const other = await anotherTab(page);
  await other.goto(page.url());
  await press(other, "Ask the agent to fix it");
  await sees(page, "Its branch has new commits.");
  await other.close();
  await inspect(page, "change-behind");
  await follow(page, "Show the latest");
  await sees(page, "No conflicts");
  assert.equal(await valueOf(page, "Comment"), "Half a thought");
  await press(page, "Add comment");
  await sees(page.locator(".said"), "Half a thought");
  assert.equal(await valueOf(page, "Comment"), "");
}

async function reviewByKeyboard(page) {
  await page.goto(`${page.url().split("#")[0]}/files`);
  await page.locator(".diff-file").nth(1).evaluate((file) => (file.scrollIntoView(), scrollBy(0, 200)));
  await type(page, "n");
  assert.equal(await focusedFile(page), "c.txt");
  await type(page, "pvs");
  assert.equal(await focusedFile(page), "b.txt");
  await sees(page, "1 of 4 viewed");
  assert(await page.getByLabel("Split").isChecked());
}

async function beSignedOut(page) {
  await page.goto(given.session_url);
  await page.context().clearCookies();
  await fill(page, { Message: "Still there?" });
  await page.keyboard.press("Enter");
  await sees(page.locator("#toast"), "You are signed out");
  const [toast, box] = await Promise.all(["#toast", "#composer"].map((part) => page.locator(part).boundingBox()));
  assert(toast.y + toast.height < box.y, "the toast covers the message box");
  await page.reload();
  await signIn(page);
  await page.waitForFunction(() => document.querySelector("#composer textarea")?.value === "Still there?");
}

const steps = [answerFromAnOldInbox, readAMixedAnswer, workBesideTheAgent, keepWhatWasTyped, haveTheAgentFixIt, reviewByKeyboard, beSignedOut];
await walk(
  async (page) => {
    for (const step of steps) await step(page);
  },
  { refused: /\/sessions\/\w+\/(messages|changes)$/ },
);
