// A person follows an approval's link on a phone, signs in, reads the request and answers.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { HOSTILE, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

await walk(async (page) => {
  await page.goto(given.hostile_url);
  await signIn(page);
  await sees(page, "the caller’s own words");
  await sees(page, HOSTILE);
  await sees(page, String.raw`\u{202e}`);
  await inspect(page, "approval-hostile");

  await follow(page, "Review");
  await sees(row(page, "the app Editor"), "title: ");
  await inspect(page, "review");
  await row(page, "the app Editor").getByRole("link").click();
  await inspect(page, "approval");
  const [download] = await Promise.all([page.waitForEvent("download"), follow(page, "Download")]);
  assert.deepEqual([download.suggestedFilename(), await readFile(await download.path(), "utf8")], ["crash.log", "hello"]);
  await press(page, "Approve");
  await sees(page, "Approved by ada@example.com.");
  await inspect(page, "approval-approved");
});

await walk(
  async (page) => {
    await page.setViewportSize({ width: 360, height: 740 });
    await page.goto(given.hostile_url);
    await signIn(page);
    // A phone's "go" key must not approve.
    await fill(page, { "Note for the caller (optional)": "Not this one" });
    await page.keyboard.press("Enter");
    await press(page, "Deny");
    await sees(page, "Denied by ada@example.com.");
    await sees(page, "Not this one");

    await page.goto(given.routine_url);
    await press(page, "Always allow");
    await sees(page, "Approved by ada@example.com.");
    await page.goto("/review");
    await sees(page, "Nothing waits for you");
    await follow(page, "Settled");
    await row(page, "Denied").waitFor();
  },
  { scripts: false },
);
