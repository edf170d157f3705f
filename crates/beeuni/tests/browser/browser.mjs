// What every walk shares. The tests in it/web/browser.rs start the server, and pass what a walk is `given`.
// With BEEUNI_TEST_SCREENSHOTS set to a folder, each page that is inspected is also saved there.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";

const [tools, givenJson] = process.argv.slice(2);
const require = createRequire(join(tools, "package.json"));
const axe = require("axe-core");

export const given = JSON.parse(givenJson);
export const HOSTILE = given.hostile;

const SCREENS = { wide: { width: 1400, height: 860 }, phone: { width: 360, height: 740 } };

/**
 * Runs `steps` on a new page, and fails on any console error, policy violation or request to another origin.
 * With `relayPort` the browser reaches the server through that port, where a connection may break.
 * `refused` matches the addresses of calls that the walk expects to be refused.
 */
export async function walk(steps, { scripts = true, origins = [], relayPort, refused } = {}) {
  const executablePath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
  assert(executablePath, "chromium is not on PATH");
  const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  const server = `MAP 127.0.0.1 127.0.0.1${relayPort ? `:${relayPort}` : ""}`;
  const previews = "MAP *.localhost 127.0.0.1, MAP *.test 127.0.0.1";
  const onlyLoopback = ["--no-proxy-server", `--host-resolver-rules=${server}, ${previews}, MAP * ~NOTFOUND, EXCLUDE localhost`];
  const args = [...quiet, ...onlyLoopback, "--disable-gpu"];
  const browser = await require("playwright-core").chromium.launch({ executablePath, args });
  try {
    const page = await browser.newPage({
      baseURL: given.url,
      viewport: SCREENS.wide,
      // A proxy in a test has a certificate of its own making.
      ignoreHTTPSErrors: true,
      javaScriptEnabled: scripts,
      permissions: ["clipboard-read", "clipboard-write"],
    });
    page.setDefaultTimeout(120_000);
    const faults = watch(page, [given.url, ...origins], refused);
    await steps(page).catch(async (error) => {
      console.error(`At ${page.url()}, which says:\n${await page.innerText("body")}`);
      throw error;
    });
    assert.deepEqual(faults.filter((fault) => !(relayPort && fault.includes("net::ERR_"))), []);
  } finally {
    await browser.close();
  }
}

const isPreview = (hostname) => /^\d+-ses-\w+\./.test(hostname);

function watch(page, origins, refused) {
  const faults = [];
  const documents = new Set();
  page.on("request", (request) => {
    if (request.isNavigationRequest()) documents.add(request.url());
    const { origin, hostname } = new URL(request.url());
    if (!origins.includes(origin) && !isPreview(hostname)) faults.push(`asked for ${request.url()}`);
  });
  page.on("console", (message) => {
    // Chromium logs the status of a page that shows a refusal.
    const { url } = message.location();
    const isPageStatus = message.text().includes("status of") && (documents.has(url) || refused?.test(url));
    if (["error", "warning"].includes(message.type()) && !isPageStatus) faults.push(message.text());
  });
  page.on("pageerror", (error) => faults.push(error.message));
  return faults;
}

/** Holds the page to WCAG and axe's best practices, light and dark, wide and on a phone. */
export async function inspect(page, name) {
  await page.waitForLoadState();
  await page.mouse.move(0, 0);
  assert.equal(await page.locator(".injected, [onerror]").count(), 0, `${name}: text became markup`);
  await page.evaluate(axe.source);
  for (const [screen, colorScheme] of [["phone", "dark"], ["phone", "light"], ["wide", "dark"], ["wide", "light"]]) {
    const view = `${name}-${screen}-${colorScheme}`;
    await page.setViewportSize(SCREENS[screen]);
    await page.emulateMedia({ colorScheme });
    const folder = process.env.BEEUNI_TEST_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${view}.png`), fullPage: true, caret: "initial" });

    const options = { preload: false, resultTypes: ["violations"], rules: { "target-size": { enabled: true } } };
    const { violations } = await page.evaluate((options) => axe.run(options), options);
    const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
    assert.deepEqual(found, [], view);
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    assert(width <= SCREENS[screen].width, `${view} scrolls sideways`);
  }
}

export const sees = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();
export const follow = (scope, name) => scope.getByRole("link", { name, exact: true }).first().click();
export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
export const row = (page, text) => page.getByRole("listitem").filter({ hasText: text }).first();

export async function fill(page, fields) {
  for (const [label, value] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(value);
}

/** Presses a button that asks first, and says yes. */
export async function confirm(scope, name) {
  await press(scope, name);
  await press(scope.getByRole("dialog"), name);
}

export async function signIn(page, password = given.password) {
  await fill(page, { Email: given.email, Password: password });
  await page.keyboard.press("Enter");
}

export const api = (path, token) => fetch(given.url + path, { headers: { authorization: `Bearer ${token}` } });
