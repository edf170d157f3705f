// What the scripts of pages share.

/**
 * A tab of the session page, as its script's `mount` is given it. Its `root` gets the event `show` whenever the tab is
 * opened again, and `activity` when the sandbox may have changed while the tab is open.
 * @typedef {object} Panel
 * @property {HTMLElement} root
 * @property {string} projectId
 * @property {string} sessionId
 * @property {string} path Where its HTML came from.
 */

const TOAST_MILLISECONDS = 5000;

/** A refusal by the server, or the lack of an answer, whose `status` is 0. */
export class Problem extends Error {
  /** @param {{ status: number, code: string, detail: string }} problem */
  constructor({ status, code, detail }) {
    const isSignedOut = code === "unauthenticated" || code === "invalid_token";
    super(isSignedOut ? "You are signed out. Load the page again to sign in." : detail);
    this.status = status;
    this.code = code;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} [request]
 */
export async function send(path, request) {
  const unreachable = { status: 0, code: "unreachable", detail: "Beeuni cannot be reached. Check your connection." };
  const response = await fetch(path, request).catch(() => Promise.reject(new Problem(unreachable)));
  if (response.ok) return response;
  throw new Problem(await response.json().catch(() => unreachable));
}

/**
 * Calls the API as the person who is signed in.
 * @param {string} method
 * @param {string} path
 * @param {object} [input]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<unknown>}
 */
export async function call(method, path, input, headers) {
  const body = input && JSON.stringify(input);
  return (await send(path, { method, body, headers: { "content-type": "application/json", ...headers } })).json();
}

/**
 * Fetches a part of a page, or with `form` sends a form to it. A refusal is thrown, and never comes as a page.
 * @param {string} path
 * @param {URLSearchParams} [form]
 */
export async function fragment(path, form) {
  const response = await send(path, { method: form ? "POST" : "GET", body: form, headers: { "beeuni-fragment": "1" } });
  return parse(await response.text());
}

/** @param {string} html Only ever what the server's templates wrote. */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/**
 * An element that the page is known to have.
 * @template {Element} T
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} type
 */
export function find(root, selector, type) {
  const element = root.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`The page has no ${selector}`);
  return element;
}

let toastTimer = 0;

/**
 * Shows a remark, or what went wrong, for a moment.
 * @param {unknown} news
 */
export function announce(news) {
  const toast = find(document, "#toast", HTMLElement);
  toast.textContent = news instanceof Error ? news.message : String(news);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), TOAST_MILLISECONDS);
}
