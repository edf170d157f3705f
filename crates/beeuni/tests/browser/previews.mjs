// Previews: from a printed link, in the session's panel with Vite's hot reload, and as a hostile page.

import assert from "node:assert/strict";
import { follow, given, inspect, press, sees, signIn, walk } from "./browser.mjs";

const { site, neighbour, empty_session: session } = given;
const isDefault = given.url === given.listener;

async function api(method, path, input) {
  const headers = { authorization: `Bearer ${given.token}` };
  const response = await fetch(`${given.listener}/v1${path}`, { method, headers, body: JSON.stringify(input) });
  assert(response.ok, path);
  return response.json();
}
const write = (path, content) => api("PUT", `/sessions/${session.session_id}/files/content`, { path, content });
const run = (command, id = session.session_id) => api("POST", `/sessions/${id}/jobs`, { command });

const shop = (title) => `
  document.body.style = "margin: 0; padding: 2.5rem; font: 16px system-ui; background: #fbf8f3; color: #2b2118";
  document.body.innerHTML = "<main><h1>${title}</h1><p>Raw, unfiltered, and from hives within ten miles of the shop.</p></main>";
  import.meta.hot.accept();`;

async function viteInThePanel(page) {
  await api("PATCH", `/sessions/${session.session_id}`, { name: "Shop" });
  await page.goto(`${session.url}?tab=preview`);
  await sees(page, "No server is running");
  if (isDefault) await inspect(page, "preview-empty");

  await write("~/app/index.html", '<!doctype html><html lang="en"><title>Shop</title><script type="module" src="/main.js"></script>');
  await write("~/app/main.js", shop("Honey, by the jar"));
  await run(`(${given.start_vite}) > /tmp/vite.log 2>&1 &`);
  const frame = page.frameLocator("#preview-panel iframe");
  await sees(frame, "Honey, by the jar");
  await frame.locator("html").evaluate((html) => (html.dataset.kept = "yes"));
  await write("~/app/main.js", shop("Honey, by the comb"));
  await sees(frame, "Honey, by the comb");
  assert.equal(await frame.locator("html").getAttribute("data-kept"), "yes", "the page was reloaded, not patched");
  if (isDefault) await inspect(page, "preview");

  await press(page, "Session menu");
  await press(page, "Fork");
  await page.getByRole("heading", { name: "Shop (fork)" }).waitFor();
  await page.goBack();
  await sees(frame, "Honey, by the comb");

  const [tab] = await Promise.all([page.context().waitForEvent("page"), follow(page, "Open in a new tab")]);
  await sees(tab, "Honey, by the comb");
  assert.equal(await tab.evaluate(() => opener), null);
  return tab;
}

/** Runs in a preview, and tries all that a script can to act as its viewer. */
async function attack({ url, neighbour, session_id }) {
  const parent = location.hostname.replace(/^[^.]*/, "");
  for (const name of ["beeuni_session", "__Host-beeuni_session"]) document.cookie = `${name}=planted; Domain=${parent}; Path=/; Secure`;
  const loads = (tag, src) =>
    new Promise((done) => document.body.append(Object.assign(document.createElement(tag), { src, onload: done, onerror: done })));
  const opens = (address) =>
    new Promise((done) => Object.assign(new WebSocket(address), { onopen: () => done(true), onerror: () => done(false) }));
  const reads = (address) => fetch(address, { credentials: "include" }).then(() => true, () => false);
  const blindly = (address, method) => fetch(address, { method, mode: "no-cors", credentials: "include" }).catch(() => {});

  await blindly(`${url}/v1/sessions/${session_id}/stop`, "POST");
  await blindly(`${url}/v1/sessions/${session_id}/files`, "GET");
  await blindly(`${neighbour}/reached`, "POST");
  await loads("script", `${neighbour}/reached`);
  await loads("iframe", `${url}/settings/keys`);
  await loads("iframe", `${neighbour}/reached`);
  await loads("iframe", `${neighbour}/.beeuni/enter?path=/reached`);
  return {
    api: await reads(`${url}/v1/me`),
    socket: await opens(`${url}/v1/sessions/${session_id}/ports/3001/socket`),
    neighbour: (await reads(`${neighbour}/reached`)) || (await opens(`${neighbour}/reached`)),
    worker: await navigator.serviceWorker.register("/?content-type=text/javascript").then(() => true, () => false),
    pass: /beeuni_(pass|web)/.test(document.cookie),
  };
}

async function attackFrom(frame) {
  const achieved = await frame.evaluate(attack, { url: given.url, neighbour, session_id: given.session_id });
  assert.deepEqual(achieved, { api: false, socket: false, neighbour: false, worker: false, pass: false });
  assert.equal(frame.childFrames().length, 3);
  for (const child of frame.childFrames()) assert.match(child.url(), /^(chrome-error:|$)/);
}

async function hostilePreview(page) {
  await page.goto(`${session.url.replace(session.session_id, given.session_id)}?tab=preview`);
  const inPanel = page.frameLocator("#preview-panel iframe");
  for (const port of ["3001", "3000"]) {
    await page.getByLabel("Port", { exact: true }).selectOption(port);
    await page.getByLabel("Path").fill("http://localhost:3000/page?set-cookie=cart%3D1");
    await press(page, "Reload the preview");
    await sees(inPanel, `Site on ${port}`);
  }
  const frame = page.frames().find((frame) => frame.url().startsWith(site));
  assert.equal(await frame.evaluate(() => document.cookie), "cart=1");
  await attackFrom(frame);
  // Even after a click, which would let an ordinary frame.
  await inPanel.locator("h1").click();
  await assert.rejects(frame.evaluate(() => (top.location = location.href)), /SecurityError/);

  for (const origin of [neighbour, site]) {
    await page.goto(`${origin}/page`);
    await sees(page, "Site on");
  }
  await attackFrom(page.mainFrame());

  await page.goto(`${given.url}/v1/me`);
  await sees(page, given.email);
  const seen = async (port) => (await run(`curl -s localhost:${port}/seen`, given.session_id)).stdout;
  assert.doesNotMatch(await seen(3000), /beeuni_(pass|web)|ticket/);
  assert.doesNotMatch(await seen(3001), /reached/);
  const { account_id } = await api("GET", "/me");
  const { events } = await api("GET", `/accounts/${account_id}/audit?limit=1000`);
  const done = events.filter((event) => event.outcome === "ok").map((event) => event.action);
  for (const action of ["session.stop", "sandbox.list", "port.connect"]) assert(!done.includes(action), action);
}

await walk(async (page) => {
  await page.goto(`${site}/page?a=1#part`);
  await signIn(page);
  await sees(page, "Site on 3000");
  assert.equal(page.url().split("#")[0], `${site}/page?a=1`);

  // What follows the panel is refused again and again, which the console of this page would report.
  const tab = await viteInThePanel(page);
  await page.goto("about:blank");
  await hostilePreview(tab);

  await tab.goto(site.replace("//3000-", "//3002-") + "/page");
  await sees(tab, "Nothing listens on port 3002");
  if (isDefault) await inspect(tab, "preview-waiting");
  await run("node ~/site.cjs 3002 127.0.0.1 > /dev/null 2>&1 &", given.session_id);
  await sees(tab, "Site on 3002");
});
