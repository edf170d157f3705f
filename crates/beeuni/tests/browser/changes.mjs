// An agent's question is answered, its work is followed, reviewed and merged, and a rival branch then conflicts.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { HOSTILE, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

const file = (page, path) => page.locator(".diff-file").filter({ has: page.getByRole("heading", { name: path }) });
const line = (scope, text) => scope.locator(".run > p[id]").filter({ hasText: text }).first();
const tab = (page, name) => page.getByRole("navigation", { name: "Parts of" }).getByRole("link", { name }).click();

async function comment(page, text) {
  await page.getByLabel("Comment on the line").fill(text);
  await page.keyboard.press("Control+Enter");
  await sees(page.locator(".comment"), text);
}

async function answerAndWatch(page) {
  await page.goto(`${given.session_url}?tab=changes`);
  await signIn(page);
  await sees(page, "No changes yet");
  await inspect(page, "changes-panel-empty");

  const inbox = await page.context().browser().newPage({ storageState: await page.context().storageState() });
  await inbox.goto(`${given.url}/review`);
  await sees(row(inbox, "Storefront #1"), "Needs review");
  await inspect(inbox, "review-kinds");
  await press(row(inbox, "sale items"), "Yes");
  await row(inbox, "sale items").waitFor({ state: "detached" });
  await inbox.close();

  await sees(page, "6 files");
  await line(page, "applyDiscount").locator(".syntax-keyword").first().waitFor();
  await inspect(page, "changes-panel");
  await confirm(page, "Open change request");
  await sees(page, "Change request #2 is open.");
  await page.getByRole("link", { name: "#2" }).click();
}

async function read(page) {
  await tab(page, "Files");
  const cart = file(page, "cart.ts");
  assert.deepEqual(await line(cart, "item.quantity").locator("mark").allTextContents(), [" * item.quantity"]);
  await sees(file(page, "tests/" + HOSTILE), String.raw`\u{202e}`);
  await sees(file(page, "NOTES.md"), "Renamed, with the same content.");
  await sees(file(page, "logo.png"), "binary");
  await follow(file(page, "yarn.lock"), "Show the diff");
  await line(file(page, "yarn.lock"), "3000").waitFor({ state: "attached" });
  await file(page, "yarn.lock").getByLabel("Viewed").check();

  await line(page, "const PERCENT_OFF").hover();
  await press(page, "Comment on this line");
  await comment(page, "Spring is 20% this year.");
  await line(cart, "return sum;").click({ position: { x: 10, y: 10 } });
  assert.match(page.url(), /#f\w+L22$/);
  for (const key of ["ArrowDown", "ArrowUp", "c"]) await page.keyboard.press(key);
  await comment(page, "Why did this go?");
  await press(cart, "Reply");
  await comment(page, "Never mind, it moved.");

  await page.reload();
  await sees(page, "1 of 6 viewed");
  assert(await line(file(page, "cart.ts"), "return sum;").evaluate((row) => row.matches(":target:has(+ .thread)")));
  await page.evaluate(() => scrollTo(0, 0));
  await inspect(page, "change-files");

  await page.getByText("Split", { exact: true }).click();
  const [before, after] = await Promise.all(["total(): number", "total(code?"].map((text) => line(cart, text).boundingBox()));
  assert(before.y === after.y && before.x < after.x, "a changed line stands beside what it was");
  await inspect(page, "change-files-split");
  await follow(cart, "Show the lines before");
  await cart.locator(".gap[data-last]").waitFor({ state: "detached" });
  await follow(cart, "Show the lines that follow");
  await cart.locator(".gap").waitFor({ state: "detached" });
  const numbers = await cart.locator("[data-n]").evaluateAll((rows) => rows.map((row) => Number(row.dataset.n)));
  assert.deepEqual(numbers, Array.from({ length: 34 }, (_, index) => index + 1));

  await page.getByLabel("Filter files").fill("DISC");
  assert.equal(await page.locator(".diff-file:visible").count(), 1);
  await press(page, "Diff options");
  const [download] = await Promise.all([page.waitForEvent("download"), follow(page, "Download as a patch")]);
  assert.match(await readFile(await download.path(), "utf8"), /^diff --git a\/src\/checkout\/cart.ts/);
  await page.keyboard.press("Escape");
}

async function sendBackAndMerge(page) {
  await press(page, "Request changes");
  await fill(page, { "What should change?": "One number is off. See my comments." });
  await press(page.getByRole("dialog"), "Request changes");
  await sees(page, "Changes were requested");
  await follow(page, "Watch the session");
  await sees(page.locator(".diff"), "SPRING: 20");
  await press(page, "Push changes");
  await sees(page, "is up to date");
  await page.getByRole("link", { name: "#2" }).click();
  await sees(row(page, "Spring is 20%"), "Outdated");
  await inspect(page, "change");
  await tab(page, "Commits");
  await inspect(page, "change-commits");
}

await walk(async (page) => {
  await answerAndWatch(page);
  await read(page);
  await sendBackAndMerge(page);
  await follow(page, "Change requests");
  await inspect(page, "changes");
  await page.getByRole("link", { name: "Merged" }).click();
  await inspect(page, "changes-empty");
});

await walk(
  async (page) => {
    await page.goto(`${given.project_url}/changes/2/files`);
    await signIn(page);
    const cart = file(page, "cart.ts");
    await follow(cart, "Show the lines before");
    await fill(cart, { Line: "10", Comment: "Fine as it is." });
    await press(cart, "Add comment");
    await sees(cart.locator(".comment"), "Fine as it is.");
    await confirm(page, "Merge");
    await sees(page, "Merged into main");
  },
  { scripts: false },
);

await walk(async (page) => {
  await page.goto(`${given.project_url}/changes/1`);
  await signIn(page);
  await sees(page.getByRole("list", { name: "Conflicts" }), "src/checkout/cart.ts");
  await inspect(page, "change-conflicts");
  await press(page, "Add comment");
  await page.getByRole("alert").waitFor();
  await fill(page, { Comment: "Overtaken by #2." });
  await press(page, "Close");
  await press(page, "Reopen");
  await press(page, "Edit");
  await fill(page, { Title: "Round totals" });
  await press(page, "Save");
  await page.getByRole("heading", { name: "Round totals #1" }).waitFor();
  await sees(row(page, "closed this"), "Overtaken by #2.");
});
