// Keeps the conversation up to date. The server renders every part, and resumes after the last one that arrived.

import { highlightFences } from "./highlight.js";
import { Problem, announce, find, fragment, parse } from "./page.js";

/**
 * @typedef {{ type: "state", title: string, html: string, badge: string, isRunning: boolean, isWorking: boolean }} State
 * @typedef {{ type: "message" | "draft", html: string } | { type: "result", call: string, html: string } | State} Update
 * @typedef {{ onActivity(): void, onState(state: State): void }} Listener
 */

const RETRY_MILLISECONDS = 1000;
const NEAR_END_PIXELS = 48;

const part = (/** @type {string} */ id) => find(document, `#${id}`, HTMLElement);
const scroller = part("scroller");
const messages = part("messages");
const draft = part("draft");
const trouble = part("trouble");

let isAtEnd = true;
let footerHtml = "";

/** @param {Listener} listener */
export function follow(listener) {
  keepToEnd();
  highlightFences(messages);
  loadEarlierWhenNear();
  if (!messages.dataset.after) return;

  /** @type {EventSource | undefined} */
  let source;
  let retry = 0;
  /** Whether the page knows the present state. */
  let isCurrent = false;
  let hasBeenAway = false;
  const close = () => {
    source?.close();
    clearTimeout(retry);
    hasBeenAway ||= isCurrent;
    isCurrent = false;
  };
  const open = () => {
    close();
    // A browser has six connections for each host, which tabs in the background would use up.
    if (document.hidden) return;
    source = new EventSource(`${location.pathname}/live?after=${messages.dataset.after}`);
    source.onopen = () => draft.replaceChildren();
    source.onmessage = (event) => {
      trouble.hidden = true;
      /** @type {Update} */
      const update = JSON.parse(event.data);
      apply(update, listener);
      if (update.type === "state") {
        if (hasBeenAway) listener.onActivity();
        [isCurrent, hasBeenAway] = [true, false];
      }
      messages.dataset.after = event.lastEventId || messages.dataset.after;
    };
    source.onerror = () => {
      halt("The connection is lost. Trying again…");
      retry = setTimeout(open, RETRY_MILLISECONDS);
    };
    source.addEventListener("problem", (event) => {
      const { status, message } = new Problem(JSON.parse(event.data));
      if (status < 500) halt(message);
    });
  };
  const halt = (/** @type {string} */ reason) => {
    close();
    if (trouble.textContent !== reason) trouble.textContent = reason;
    trouble.hidden = false;
  };
  document.addEventListener("visibilitychange", open);
  addEventListener("online", open);
  // The person may come back from working in the sandbox elsewhere.
  addEventListener("focus", () => isCurrent && listener.onActivity());
  open();
}

/**
 * @param {Update} update
 * @param {Listener} listener
 */
function apply(update, listener) {
  const content = parse(update.html);
  switch (update.type) {
    case "draft":
      return redraw(draft, content);
    case "message":
      draft.replaceChildren();
      highlightFences(content);
      return messages.append(content);
    case "result": {
      // Some models give calls of different turns one id.
      const waiting = messages.querySelectorAll(`[data-call="${CSS.escape(update.call)}"]:not(:has(.tool-output))`);
      waiting[0]?.append(content);
      return listener.onActivity();
    }
    case "state":
      if (update.html !== footerHtml) part("footer").replaceChildren(content);
      footerHtml = update.html;
      part("badge").replaceChildren(parse(update.badge));
      return listener.onState(update);
  }
}

/**
 * Leaves the blocks that are finished alone, so that a selection in them lasts.
 * @param {HTMLElement} shown
 * @param {DocumentFragment} wanted
 */
function redraw(shown, wanted) {
  const blocks = [...wanted.children];
  let same = 0;
  while (blocks[same]?.isEqualNode(shown.children[same] ?? null)) same += 1;
  for (const outdated of [...shown.children].slice(same)) outdated.remove();
  shown.append(...blocks.slice(same));
}

/** Follows the end, until the person scrolls away from it or opens something. */
function keepToEnd() {
  const button = part("to-end");
  const distance = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
  const jump = () => (scroller.scrollTop = scroller.scrollHeight);
  const settle = () => {
    if (isAtEnd) jump();
    isAtEnd = distance() < NEAR_END_PIXELS;
    button.hidden = isAtEnd;
  };
  let lastTop = 0;
  scroller.addEventListener("scroll", () => {
    // The event for our own jump may come after more has been added.
    isAtEnd = distance() < NEAR_END_PIXELS || (isAtEnd && scroller.scrollTop >= lastTop);
    button.hidden = isAtEnd;
    lastTop = scroller.scrollTop;
  });
  scroller.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("summary")) isAtEnd = false;
  });
  const resume = () => ((isAtEnd = true), settle());
  button.addEventListener("click", resume);
  document.addEventListener("submit", resume);
  const sizes = new ResizeObserver(settle);
  for (const element of [scroller, ...scroller.children]) sizes.observe(element);
  jump();
}

function loadEarlierWhenNear() {
  const link = document.querySelector("#earlier");
  if (!(link instanceof HTMLAnchorElement)) return;
  const load = async () => {
    nearness.unobserve(link);
    const address = link.href;
    const page = await fragment(address);
    if (link.href !== address || !link.isConnected) return;
    const fromEnd = scroller.scrollHeight - scroller.scrollTop;
    highlightFences(page);
    messages.prepend(...find(page, "#messages", HTMLElement).children);
    const next = page.querySelector("#earlier")?.getAttribute("href");
    if (next) link.href = next;
    else link.remove();
    scroller.scrollTop = scroller.scrollHeight - fromEnd;
    nearness.observe(link);
  };
  const nearness = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && load().catch(announce), {
    root: scroller,
    rootMargin: "400px",
  });
  nearness.observe(link);
  link.addEventListener("click", (event) => (event.preventDefault(), load().catch(announce)));
}
