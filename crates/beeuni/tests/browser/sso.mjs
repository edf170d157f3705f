// Single sign-on: setting it up, joining by it, linking an existing user, and requiring it.

import assert from "node:assert/strict";
import { HOSTILE, confirm, fill, follow, given, inspect, press, sees, signIn, walk } from "./browser.mjs";

const settings = `/settings/sso?account_id=${given.account_id}`;
const project = `/projects/${given.project_id}`;
const person = (name) => ({ sub: name, email: `${name}@example.com`, email_verified: true });

async function atProvider(page, claims) {
  await page.waitForURL(`${given.issuer}/**`);
  await fill(page, { Claims: JSON.stringify(claims) });
  await press(page, "Sign in there");
  await page.waitForURL(`${given.url}/**`);
  await page.context().clearCookies({ domain: "localhost" });
}

async function withPassword(page, name, path) {
  await page.context().clearCookies();
  await page.goto(path);
  await fill(page, { Email: `${name}@example.com`, Password: given.password });
  await press(page, "Sign in");
}

await walk(async (page) => {
  await page.goto(settings);
  await signIn(page);
  await sees(page, `${given.url}/sso/callback/${given.account_id}`);
  await inspect(page, "sso-new");
  await fill(page, {
    "Sign-in name": "acme",
    Issuer: `${given.issuer}/wrong`,
    "Client ID": "beeuni",
    "Domains (optional)": "example.com, example.org",
    "Group mappings (optional)": `web = Developers\n\n${HOSTILE}=Developers\n`,
  });
  await press(page, "Save");
  await sees(page, "404");
  await fill(page, { Issuer: given.issuer, "Client secret": given.secret });
  await press(page, "Save");
  await sees(page, `${given.url}/sso/acme`);

  // A newcomer, who knows only the name.
  await page.context().clearCookies();
  await page.goto("/settings/security");
  await inspect(page, "sso-sign-in");
  await follow(page, "Use single sign-on");
  await fill(page, { "Sign-in name": "acne" });
  await press(page, "Continue");
  await sees(page, "No single sign-on is named acne");
  await inspect(page, "sso-find");
  await fill(page, { "Sign-in name": "Acme" });
  await press(page, "Continue");
  await sees(page, "You will sign in at localhost");
  await press(page, "Continue");
  await atProvider(page, { ...person("noor"), groups: ["web"] });
  await sees(page, "How noor@example.com signs in");
  await sees(page, "By single sign-on");
  await inspect(page, "sso-security");

  await withPassword(page, "mira", settings);
  await page.getByLabel("Require it").check();
  await page.getByLabel("Offer it on the sign-in page").check();
  await press(page, "Save");
  await sees(page, "1 person has signed in through it");
  assert(await page.getByLabel("Require it").isChecked());
  await inspect(page, "sso-settings");

  // Omar had a user before. A refusal at the provider comes first.
  await page.context().clearCookies();
  await page.goto("/sign-in");
  await inspect(page, "sso-listed");
  await press(page, "Continue with acme");
  await atProvider(page, { error: "access_denied", error_description: HOSTILE });
  await sees(page, "The provider did not sign you in");
  await inspect(page, "sso-refused");
  await follow(page, "Start again");
  await press(page, "Continue");
  await atProvider(page, person("omar"));
  await sees(page, "One more step");
  await press(page, "Sign in with your password");
  await fill(page, { Email: "omar@example.com", Password: given.password });
  await press(page, "Sign in");
  await sees(page, "That links it to omar@example.com");
  await inspect(page, "sso-link");
  await press(page, "Continue");
  await atProvider(page, person("omar"));
  await sees(page.getByRole("main"), "Storefront");

  await withPassword(page, "omar", "/projects");
  await sees(page, "acme requires single sign-on");
  await inspect(page, "sso-needed");
  await page.goto(project);
  await sees(page, "This account requires single sign-on");
  await follow(page, "Use single sign-on");
  await press(page, "Continue");
  await atProvider(page, person("omar"));
  assert.equal(new URL(page.url()).pathname, project);

  await withPassword(page, "mira", settings);
  await fill(page, { Email: "noor@example.com" });
  await press(page, "Unlink");
  await sees(page, "1 person has signed in through it");
  await confirm(page, "Turn off");
  await sees(page, "Register Beeuni with your provider");
}, { origins: [given.issuer] });
