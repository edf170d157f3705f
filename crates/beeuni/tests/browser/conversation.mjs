// A live conversation, over a connection that breaks.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { HOSTILE, confirm, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

/** Stands between the browser and the server. */
const wire = { sockets: new Set(), isCut: false, losesAnswers: false, lostAnswers: 0 };
const relay = createServer((browser) => {
  if (wire.isCut) return browser.destroy();
  const server = connect(new URL(given.url).port, "127.0.0.1");
  let isSending = false;
  browser.on("data", (bytes) => ((isSending ||= wire.losesAnswers && bytes.includes("/messages HTTP")), server.write(bytes)));
  server.on("data", (bytes) => (isSending ? (wire.lostAnswers++, browser.destroy()) : browser.write(bytes)));
  for (const [one, other] of [[browser, server], [server, browser]]) {
    wire.sockets.add(one);
    one.on("error", () => {}).on("close", () => other.destroy());
  }
}).unref();
await once(relay.listen(0, "127.0.0.1"), "listening");

async function whileCut(page, steps) {
  wire.isCut = true;
  for (const socket of wire.sockets) socket.destroy();
  await sees(page, "The connection is lost");
  await steps();
  wire.isCut = false;
  await page.getByText("The connection is lost").waitFor({ state: "hidden" });
}

const session = (path, method = "GET", input) =>
  fetch(`${given.url}/v1/sessions/${given.session_id}${path}`, {
    method,
    headers: { authorization: `Bearer ${given.token}` },
    body: input && JSON.stringify(input),
  }).then((response) => response.json());

const chat = (page) => page.getByRole("region", { name: "Conversation" });
const count = async (page, text) => (await chat(page).innerText()).split(text).length - 1;

async function say(page, text) {
  await fill(page, { Message: text });
  await page.keyboard.press("Enter");
}

async function watchAnAnswerThroughACutAndAReload(page) {
  await page.goto(given.session_url);
  await signIn(page);
  await sees(page, "No messages yet");
  await inspect(page, "session-empty");
  await say(page, "Add up the cart");
  await sees(page, "I am halfway through");
  await sees(page.getByRole("heading", { level: 1 }), "Add up the cart");
  await say(page, "And then the tax");
  await sees(page.locator(".queued"), "And then the tax");
  await page.locator("summary", { hasText: "sh total.sh" }).click();
  await sees(page, "total=42");
  await inspect(page, "session-working");

  await fill(page, { Message: "Not sent yet" });
  for (const mishap of [() => whileCut(page, () => {}), () => page.reload()]) {
    await mishap();
    await sees(page, "I am halfway through");
    for (const text of ["I am halfway through", "Add up the cart", "And then the tax"]) assert.equal(await count(page, text), 1);
    assert.equal(await page.getByLabel("Message", { exact: true }).inputValue(), "Not sent yet");
  }
}

async function interruptAndAnswer(page) {
  await press(page, "Interrupt");
  for (const text of ["The turn was interrupted", "Which currency?", "Needs you"]) await sees(page, text);
  await inspect(page, "session-question");
  await press(page, "Euro");
  await sees(chat(page).getByRole("cell"), "8.40");
  assert.equal(await chat(page).getByRole("link", { name: "chart (image)" }).count(), 1);
  await sees(chat(page).locator(".from-assistant").last(), HOSTILE.replace("&amp;", "&").slice(3));
  await inspect(page, "session");
}

async function missNothingAndRepeatNothing(page) {
  await whileCut(page, async () => {
    await session("/messages", "POST", { text: "Sent from elsewhere" });
    await session("/messages?wait_seconds=45");
    await say(page, "Sent while cut off");
  });
  await sees(page, "Second answer");

  wire.losesAnswers = true;
  await say(page, "Sent and never confirmed");
  await sees(page, "Third answer");
  await page.reload();
  wire.losesAnswers = false;
  await page.waitForFunction(() => document.querySelector("#composer textarea").value === "" && !document.querySelector("textarea[readonly]"));
  assert(wire.lostAnswers > 0);

  const texts = ["Sent from elsewhere", "First answer", "Sent while cut off", "Second answer", "Sent and never confirmed", "Third answer"];
  const { messages } = await session("/messages?limit=100&wait_seconds=45");
  assert.deepEqual(messages.slice(-6).map(({ text }) => text), texts);
  assert.equal(await page.getByRole("log").getByRole("article").count(), messages.length);
}

async function readBack(page) {
  await page.goto(given.long_url);
  await sees(page, "Answer 59.");
  assert.equal(await count(page, "Answer 0."), 0);
  while (await page.getByRole("link", { name: "Earlier messages" }).count()) {
    await page.getByRole("group", { name: "Messages" }).evaluate((scroller) => scroller.scrollTo(0, 0));
    await page.evaluate(() => new Promise(requestAnimationFrame));
  }
  const answers = await page.getByRole("log").getByText(/^Answer/).allInnerTexts();
  assert.deepEqual(answers, Array.from({ length: 60 }, (_, number) => `Answer ${number}.`));
  await press(page, "Newest");
  await page.getByRole("button", { name: "Newest" }).waitFor({ state: "hidden" });
}

async function manage(page) {
  await press(page, "Session menu");
  await inspect(page, "session-menu");
  await press(page, "Rename");
  await fill(page, { Title: HOSTILE });
  await press(page, "Rename session");
  await sees(page.getByRole("heading", { level: 1 }), HOSTILE);
  await press(page, "Session menu");
  await press(page, "Stop the sandbox");
  await sees(page, "The sandbox is stopped");
  await inspect(page, "session-stopped");

  await follow(page, "Sessions");
  await sees(row(page, HOSTILE), "Stopped");
  await sees(row(page, "No model"), "Turn failed");
  await inspect(page, "project");
  await page.keyboard.press("/");
  await page.keyboard.type("TAX cart");
  await row(page, HOSTILE).waitFor({ state: "detached" });
  await sees(page, "Add up the cart");
  await page.keyboard.type(" nowhere");
  await sees(page, "No session has these words");

  await follow(page, "Sessions");
  await follow(page, "No model");
  await sees(page, "beeuni providers add");
  await inspect(page, "session-failed");
  await press(page, "Session menu");
  await confirm(page, "Delete session");
  await follow(page, "Deleted sessions");
  await inspect(page, "sessions-deleted");
  await press(row(page, "No model"), "Restore");
  await sees(page, "beeuni providers add");
}

await walk(
  async (page) => {
    for (const step of [watchAnAnswerThroughACutAndAReload, interruptAndAnswer, missNothingAndRepeatNothing, readBack, manage]) {
      await step(page);
    }
  },
  { relayPort: relay.address().port },
);
