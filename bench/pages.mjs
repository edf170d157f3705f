// Prints the median milliseconds from asking for a page until a frame with its content has been drawn.
// Usage: node pages.mjs TOOLS_FOLDER COOKIE URL SELECTOR

import { execSync } from "node:child_process";
import { createRequire } from "node:module";

const ROUNDS = 11;
const [tools, cookie, url, selector] = process.argv.slice(2);
const { chromium } = createRequire(`${tools}/browser/package.json`)("playwright-core");

const executablePath = execSync("command -v chromium").toString().trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-gpu", "--no-proxy-server"] });
const page = await browser.newPage({ viewport: { width: 1400, height: 860 } });
await page.context().addCookies([{ name: "beeuni_session", value: cookie, url: new URL(url).origin }]);
await page.addInitScript((/** @type {string} */ selector) => {
  const look = () => {
    const isThere = document.readyState !== "loading" && document.querySelector(selector);
    // A task that is queued in a frame runs once that frame is drawn.
    if (isThere) setTimeout(() => Object.assign(window, { openedAt: performance.now() }));
    else requestAnimationFrame(look);
  };
  requestAnimationFrame(look);
}, selector);

const times = [];
for (let round = 0; round < ROUNDS; round++) {
  await page.goto(new URL("/projects", url).href);
  await page.waitForTimeout(300);
  await page.goto(url);
  await page.waitForTimeout(700);
  times.push(await (await page.waitForFunction("window.openedAt")).jsonValue());
}
await browser.close();
console.log(times.sort((a, b) => a - b)[ROUNDS >> 1]);
