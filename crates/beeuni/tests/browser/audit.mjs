// An admin filters, pages and exports the audit log, and sets up a webhook and retention.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { HOSTILE, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

const events = (page) => page.getByRole("list", { name: "Events" }).getByRole("listitem");
const loads = (page, action) => Promise.all([page.waitForEvent("load"), action]);

async function read(page) {
  await page.goto("/settings/audit");
  await signIn(page);
  await row(page, "Denied").waitFor();
  await row(page, "Storefront").locator("summary").click();
  await inspect(page, "audit");

  await fill(page, { Action: "token.*", From: "2020-01-01T00:00" });
  await loads(page, press(page, "Filter"));
  assert.equal(await events(page).count(), 50);
  await loads(page, follow(page, "Older events"));
  assert.equal(await events(page).count(), 5);
  const [download] = await Promise.all([page.waitForEvent("download"), follow(page, "CSV")]);
  assert.match(download.suggestedFilename(), /^audit-[\d-]+\.csv$/);
  assert.equal((await readFile(await download.path(), "utf8")).trim().split("\r\n").length, 56);

  await loads(page, follow(page, "Clear"));
  await page.getByLabel("Outcome").selectOption("denied");
  await loads(page, press(page, "Filter"));
  assert.equal(await events(page).count(), 1);
  await fill(page, { Actor: HOSTILE });
  await press(page, "Filter");
  await sees(page, "No events match");
  await inspect(page, "audit-empty");
}

async function keep(page) {
  await follow(page, "Webhooks and retention");
  await fill(page, { URL: given.receiver });
  await press(page, "Add webhook");
  await sees(page.getByRole("alert"), "whsec_");
  while (!(await page.getByText("Failing").count())) await page.goto(page.url());
  await inspect(page, "audit-keeping");
  await loads(page, press(page, "Retry now"));
  await confirm(row(page, given.receiver), "Remove webhook");
  await row(page, given.receiver).waitFor({ state: "detached" });

  await fill(page, { "Days to keep events": "3" });
  await press(page, "Save");
  await sees(page.getByRole("alert"), "7 to");
  await fill(page, { "Days to keep events": "90" });
  await loads(page, press(page, "Save"));
}

await walk(async (page) => {
  for (const step of [read, keep]) await step(page);
});
