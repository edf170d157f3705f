// An admin sets up directory sync, and ends it.

import assert from "node:assert/strict";
import { HOSTILE, api, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

await walk(async (page) => {
  await page.goto("/settings/members");
  await signIn(page);
  await follow(page, "Directory sync");
  await sees(page, `${given.url}/scim/v2`);
  await fill(page, { Name: HOSTILE });
  await page.getByLabel("Expires").selectOption("In a year");
  await press(page, "Create token");
  const token = await page.getByRole("alert").locator("code").innerText();
  await inspect(page, "directory");
  assert.equal((await api("/scim/v2/Users", token)).status, 200);

  await follow(page, "Directory sync");
  for (const fact of ["Made by mira@example.com", "Last active", "Expires in"]) await sees(row(page, HOSTILE), fact);
  assert(!(await page.content()).includes(token));
  await confirm(row(page, HOSTILE), "Revoke token");
  await row(page, HOSTILE).waitFor({ state: "detached" });
  assert.equal((await api("/scim/v2/Users", token)).status, 401);
});
