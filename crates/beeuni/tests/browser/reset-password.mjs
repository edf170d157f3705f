// Asks for a link, or when given one, chooses a new password with it.

import { fill, follow, given, inspect, press, sees, signIn, walk } from "./browser.mjs";

async function ask(page) {
  await page.goto("/sign-in");
  await follow(page, "Forgot your password?");
  await inspect(page, "reset-request");
  await fill(page, { Email: given.email });
  await press(page, "Send link");
  await sees(page, "Check your mail");
}

async function choose(page) {
  await page.goto(given.link);
  await inspect(page, "reset-choose");
  await fill(page, { "New password": "a new long password" });
  await press(page, "Save password");
  await follow(page, "Sign in");
  await signIn(page, "a new long password");
  await sees(page, "First steps");
}

await walk(given.link ? choose : ask);
