// Someone accepts an invitation, invites two others and withdraws one. The other joins as a newcomer.

import { confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

async function invite(page, email) {
  await fill(page, { Email: email });
  await page.getByLabel("Role").selectOption("admin");
  await press(page, "Invite");
}

await walk(async (page) => {
  await page.goto(given.link);
  await inspect(page, "invitation-signed-out");
  await follow(page, "Sign in to accept");
  await signIn(page);
  await press(page, "Accept");
  await page.waitForURL("/projects");

  await page.goto("/settings/invitations");
  await sees(page, "No invitations");
  await invite(page, given.email);
  await sees(page.getByRole("alert"), "already in the account");
  await invite(page, "lena@example.com");
  await sees(row(page, "lena@example.com"), "Admin");
  const withdrawn = await page.locator(".snippet code").innerText();
  await invite(page, "noor@example.com");
  await row(page, "noor@example.com").waitFor();
  const link = await page.locator(".snippet code").innerText();
  await inspect(page, "invitations");
  await confirm(row(page, "lena@example.com"), "Withdraw");
  await row(page, "lena@example.com").waitFor({ state: "detached" });

  await page.goto(withdrawn);
  await sees(page, "Ask for a new one");
  await page.goto(link);
  await inspect(page, "invitation-newcomer");
  await fill(page, { "Choose a password": "short" });
  await press(page, "Join");
  await sees(page.getByRole("alert"), "characters");
  await fill(page, { "Choose a password": given.password });
  await press(page, "Join");
  await page.waitForURL("/projects");
  await page.getByText("noor@example.com").first().waitFor({ state: "attached" });
});
