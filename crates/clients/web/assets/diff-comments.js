// Comments on the lines of a diff.

import { fileOf, focusRow, pathOf, placeThreads } from "./diff-lines.js";
import { announce, find, fragment } from "./page.js";

/** @param {Element} element Gives the row that stands for its line: the left copy of an unchanged one has no id. */
export function rowOf(element) {
  const row = element.closest(".run > p");
  return /** @type {HTMLElement | null} */ (row?.matches(".was") ? row.nextElementSibling : row);
}

/** @param {Element} element Gives what the diff has for commenting, if it takes comments. */
const partsAt = (element) => element.closest(".diff")?.querySelector("template")?.content;

/** @param {HTMLElement} diff Shows one button, on the line that is pointed at or focused. */
export function offerComments(diff) {
  const button = partsAt(diff)?.firstElementChild?.cloneNode(true);
  if (!(button instanceof HTMLElement)) return;
  for (const type of ["mouseover", "focusin"]) {
    diff.addEventListener(type, ({ target }) => {
      const row = target instanceof Element ? target.closest(".run > p") : null;
      if (!row) button.remove();
      else if (button.parentElement !== row) row.append(button);
    });
  }
  diff.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element)) return;
    const thread = target.closest(".reply")?.parentElement;
    if (thread) openForm(thread);
    else if (button.contains(target)) commentOn(rowOf(button));
  });
}

/** @param {HTMLElement | null} row */
export function commentOn(row) {
  if (!row || !partsAt(row)) return;
  if (!row.nextElementSibling?.matches(".thread")) {
    const thread = Object.assign(document.createElement("section"), { className: "thread" });
    thread.dataset.for = row.id;
    row.after(thread);
    placeThreads(fileOf(row));
  }
  openForm(/** @type {HTMLElement} */ (row.nextElementSibling));
}

/** @param {HTMLElement} thread */
function openForm(thread) {
  const blank = partsAt(thread)?.querySelector("form")?.cloneNode(true);
  if (blank instanceof HTMLFormElement && !thread.querySelector("form")) {
    thread.append(blank);
    blank.addEventListener("reset", () => close(thread, blank));
    blank.addEventListener("submit", (event) => {
      event.preventDefault();
      if (blank.ariaBusy) return;
      blank.ariaBusy = "true";
      send(thread, blank).catch(announce).finally(() => (blank.ariaBusy = null));
    });
    blank.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey)) blank.requestSubmit();
      if (key === "Escape" && !find(blank, "textarea", HTMLTextAreaElement).value) blank.reset();
    });
  }
  thread.querySelector("textarea")?.focus();
  thread.querySelector("form")?.scrollIntoView({ block: "nearest" });
}

/** @type {(thread: HTMLElement, form: HTMLFormElement) => void} */
function close(thread, form) {
  const file = fileOf(thread);
  form.remove();
  if (!thread.querySelector(".comment")) thread.remove();
  placeThreads(file);
  focusRow(document.getElementById(thread.dataset.for ?? "") ?? undefined);
}

/** @type {(thread: HTMLElement, form: HTMLFormElement) => Promise<void>} */
async function send(thread, form) {
  const file = fileOf(thread);
  const place = (thread.dataset.for ?? "").slice(file.id.length);
  const fields = new URLSearchParams({
    action: "comment",
    path: pathOf(file),
    side: place.startsWith("L") ? "old" : "new",
    line: place.slice(1),
    commit: find(form, "[name=commit]", HTMLInputElement).value,
    text: find(form, "textarea", HTMLTextAreaElement).value,
  });
  const page = await fragment(file.dataset.link ?? "", fields);
  const fresh = page.querySelector(`.thread[data-for="${thread.dataset.for}"]`);
  if (fresh) thread.replaceChildren(...Array.from(fresh.children));
  else announce("Your comment is in the conversation. The branch has moved, so load the page again.");
  close(thread, form);
}
