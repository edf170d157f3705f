// Approving `beeuni login`: by the link that it opened, and by typing its code.

import assert from "node:assert/strict";
import { HOSTILE, fill, given, inspect, press, sees, signIn, walk } from "./browser.mjs";

async function type(page, code) {
  await fill(page, { Code: code });
  await press(page, "Continue");
}

await walk(async (page) => {
  await page.goto(given.link);
  await signIn(page);
  await sees(page, "If someone sent you this link");
  await inspect(page, "login-approve");
  await press(page, "Approve");
  await sees(page, "Your terminal is signed in");
  await inspect(page, "login-done");

  // A link cannot stand in for typing the code.
  await page.goto(`/device?code=${given.code}`);
  assert.equal(await page.getByLabel("Code").inputValue(), "");
  await type(page, "BBBB-BBBB");
  await sees(page, "wrong, used or expired");
  await inspect(page, "login-code");
  await type(page, ` ${given.code.toLowerCase().replace("-", " ")} `);
  await sees(page, given.code);
  assert.equal(await page.getByText(given.code).evaluate((code) => getComputedStyle(code).whiteSpace), "nowrap");
  await press(page, "Approve");
  await sees(page, "Your terminal is signed in");

  await page.goto("/device");
  await type(page, given.posing);
  await sees(page, HOSTILE);
  await inspect(page, "login-hostile");

  await page.goto("/device");
  await type(page, given.denied);
  await press(page, "Deny");
  await sees(page, "The sign-in is denied");
}, { origins: [`http://127.0.0.1:${given.port}`] });
