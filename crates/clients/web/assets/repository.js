// Conveniences of the repository's pages: colours, ranges of lines, menus that close, and an edit that is not lost.

import { highlightBlock, highlightFences, highlightLines } from "./highlight.js";
import { find } from "./page.js";

/** @param {HTMLElement} source Marks the lines that the address names, as `#L3` or `#L3-L8`. Shift extends them. */
function chooseLines(source) {
  const named = () => location.hash.match(/^#L(\d+)(?:-L?(\d+))?$/)?.slice(1).filter(Boolean).map(Number) ?? [];
  const mark = () => {
    const [first, last] = [Math.min(...named()), Math.max(...named())];
    source.querySelectorAll("code").forEach((line, index) => line.classList.toggle("chosen", index + 1 >= first && index < last));
    const permalink = document.querySelector("#permalink");
    if (permalink instanceof HTMLAnchorElement) permalink.hash = location.hash;
  };
  const reveal = () => (mark(), source.querySelector(".chosen")?.scrollIntoView());

  source.addEventListener("click", (event) => {
    if (!(event.target instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const ends = new Set([...named().slice(0, event.shiftKey ? 1 : 0), Number(event.target.dataset.line)]);
    history.replaceState(null, "", `#L${[...ends].sort((one, other) => one - other).join("-L")}`);
    mark();
  });
  addEventListener("hashchange", reveal);
  if (location.hash) reveal();
}

/** @param {HTMLDetailsElement} menu */
function closeLikeAMenu(menu) {
  addEventListener("click", ({ target }) => (menu.open &&= target instanceof Node && menu.contains(target)));
  menu.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    menu.open = false;
    find(menu, "summary", HTMLElement).focus();
  });
  const filter = menu.querySelector("input");
  menu.addEventListener("toggle", () => {
    // So that a click beside the menu only closes it, and hits no half-covered link.
    const isAnyOpen = document.querySelector(".dropdown[open]") !== null;
    for (const below of document.querySelectorAll(".path-bar ~ *")) below.toggleAttribute("inert", isAnyOpen);
    if (menu.open) filter?.focus();
  });
  filter?.addEventListener("input", () => {
    for (const pick of menu.querySelectorAll(".picks > a")) {
      const name = find(pick, "span", HTMLElement).textContent.toLowerCase();
      pick.toggleAttribute("hidden", !name.includes(filter.value.trim().toLowerCase()));
    }
  });
  // With no match among those listed, the form goes on to search them all.
  filter?.form?.addEventListener("submit", (event) => {
    const first = menu.querySelector(".picks > a:not([hidden])");
    if (!(first instanceof HTMLElement)) return;
    event.preventDefault();
    first.click();
  });
}

/** @param {HTMLFormElement} form */
function guardEdit(form) {
  form.addEventListener("input", () => form.toggleAttribute("data-unsaved", true));
  addEventListener("submit", () => form.removeAttribute("data-unsaved"));
  addEventListener("beforeunload", (event) => form.hasAttribute("data-unsaved") && event.preventDefault());
}

highlightFences(document);
for (const source of document.querySelectorAll(".source")) {
  if (!(source instanceof HTMLElement)) continue;
  const [path, lines] = [source.dataset.path ?? "", source.querySelectorAll("code")];
  if (source.matches(".hits")) {
    lines.forEach((line) => highlightBlock(path, line));
  } else {
    highlightLines(path, lines);
    chooseLines(source);
  }
}
for (const menu of document.querySelectorAll("details")) {
  if (menu.matches(".dropdown")) closeLikeAMenu(menu);
}
const edit = document.querySelector("#edit");
if (edit instanceof HTMLFormElement) guardEdit(edit);
