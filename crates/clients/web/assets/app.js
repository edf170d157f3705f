// Conveniences only: every page works without this script.

import "./typed-text.js";

const FEEDBACK_MILLISECONDS = 2000;

/** @param {Element} snippet */
async function copy(snippet) {
  const text = snippet.querySelector("pre");
  const label = snippet.querySelector("[data-copy] [aria-live]");
  if (!text || !label) return;
  try {
    await navigator.clipboard.writeText(text.textContent);
    label.textContent = "Copied";
  } catch {
    // Browsers offer no clipboard on plain HTTP, except on loopback.
    getSelection()?.selectAllChildren(text);
    label.textContent = "Selected";
  }
  setTimeout(() => (label.textContent = "Copy"), FEEDBACK_MILLISECONDS);
}

for (const snippet of document.querySelectorAll(".snippet")) {
  snippet.querySelector("[data-copy]")?.addEventListener("click", () => copy(snippet));
}

// A double click must not make two tokens. The pause ends, since a person may stop the load and try again.
addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || !(form instanceof HTMLFormElement)) return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), FEEDBACK_MILLISECONDS);
});

addEventListener("keydown", (event) => {
  const search = document.querySelector("[aria-keyshortcuts='/']");
  if (event.key !== "/" || !(search instanceof HTMLInputElement)) return;
  if (document.activeElement?.matches("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
  search.select();
});
