// A project's list of sessions, which narrows as one types.

import { sendOnEnter } from "./composer.js";
import { announce, find, fragment } from "./page.js";

const starter = document.querySelector("form:has(.composer)");
if (starter instanceof HTMLFormElement) sendOnEnter(starter);

const search = document.querySelector("[type=search]");
if (search instanceof HTMLInputElement) search.addEventListener("input", () => narrow(search).catch(announce));

/** @param {HTMLInputElement} search */
async function narrow(search) {
  const [words, address] = [search.value, new URL(location.href)];
  address.searchParams.set("query", words);
  address.searchParams.delete("cursor");
  const page = await fragment(address.href);
  if (search.value !== words) return;
  find(document, "#found", HTMLElement).replaceWith(find(page, "#found", HTMLElement));
  history.replaceState(null, "", address);
}
