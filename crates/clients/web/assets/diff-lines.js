// The lines of a diff's files: their colours, and more of them on request.

import { highlightFences, highlightLines } from "./highlight.js";
import { announce, find, fragment } from "./page.js";

const STEP_LINES = 20;
const ROW_REM = 1.25;

/** @type {(root: ParentNode, selector: string) => HTMLElement[]} */
export const all = (root, selector) => Array.from(root.querySelectorAll(selector));

/** @param {Element} element */
export const fileOf = (element) => /** @type {HTMLElement} */ (element.closest(".diff-file"));

/** @param {HTMLElement} file */
export const pathOf = (file) => decodeURIComponent(file.dataset.path ?? "");

const nearing = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearing.unobserve(target);
      if (!target.isConnected) continue;
      const path = pathOf(fileOf(target));
      highlightLines(path, all(target, ".run > :is(.was, .del) > code"));
      highlightLines(path, all(target, ".run > [data-n] > code"));
    }
  },
  { rootMargin: "800px" },
);

/** @param {HTMLElement} hunk */
function prepareHunk(hunk) {
  for (const block of all(hunk, ".block")) {
    const rows = block.getElementsByTagName("code").length - block.getElementsByClassName("was").length;
    block.style.containIntrinsicBlockSize = `auto ${rows * ROW_REM}rem`;
  }
  nearing.observe(hunk);
}

/** @param {HTMLElement} file */
export function prepareLines(file) {
  all(file, ".hunk").forEach(prepareHunk);
  placeThreads(file);
}

/** @param {HTMLElement} file Puts each thread under its line, if that is shown. */
export function placeThreads(file) {
  const threads = all(file, ".thread");
  for (const thread of threads) {
    const row = file.querySelector(`#${thread.dataset.for}`);
    if (row && row.nextElementSibling !== thread) row.after(thread);
    highlightFences(thread);
  }
  // In the split view a thread has a row of the grid to itself, under the pair that its line belongs to.
  for (const run of new Set(threads.map((thread) => thread.closest(".run")))) {
    const pairs = { old: 0, new: 0 };
    let pair = 0;
    const placed = all(run ?? new DocumentFragment(), ":scope > *").flatMap((child) => {
      if (child.matches(".thread")) return [{ child, pair }];
      pair = ++pairs[child.matches(".was, .del") ? "old" : "new"];
      return [];
    });
    placed.sort((one, other) => one.pair - other.pair);
    placed.forEach(({ child, pair }, above) => (child.style.gridRow = String(pair + above + 1)));
  }
}

/**
 * The file's section as the page at `link` has it.
 * @param {HTMLElement} file
 * @param {string} link
 */
async function fetchFile(file, link) {
  const fetched = (await fragment(link)).querySelector(`#${file.id}`);
  const isSame = fetched instanceof HTMLElement && (fetched.dataset.version === file.dataset.version || file.querySelector(".load"));
  if (!isSame) throw new Error("This file has changed meanwhile. Load the page again.");
  return fetched;
}

/** @param {HTMLAnchorElement} link Shows a file that was held back. */
export async function load(link) {
  const file = fileOf(link);
  find(file, ".lines", HTMLElement).replaceWith(find(await fetchFile(file, link.href), ".lines", HTMLElement));
  prepareLines(file);
}

/** @type {WeakMap<HTMLElement, HTMLElement>} */
const wholeFiles = new WeakMap();

/** @param {HTMLAnchorElement} link One of a gap's arrows. */
export async function expand(link) {
  const [file, gap] = [fileOf(link), /** @type {HTMLElement} */ (link.closest(".gap"))];
  const whole = wholeFiles.get(file) ?? (await fetchFile(file, link.href));
  wholeFiles.set(file, whole);
  const rows = all(whole, ".run > [data-n]");
  if (rows.length === 0) return announce("This file is too large to show whole.");
  if (!gap.isConnected) return;

  const [first, last] = [Number(gap.dataset.first), Number(gap.dataset.last ?? rows.length)];
  const isUp = link.matches(".up");
  const [from, to] = isUp ? [Math.max(first, last + 1 - STEP_LINES), last] : [first, Math.min(last, first + STEP_LINES - 1)];
  const run = Object.assign(document.createElement("div"), { className: "run" });
  for (const row of rows.slice(from - 1, to)) run.append(row.previousElementSibling?.cloneNode(true) ?? "", row.cloneNode(true));
  const hunk = Object.assign(document.createElement("div"), { className: "hunk" });
  hunk.append(run);
  gap[isUp ? "after" : "before"](hunk);
  gap.dataset[isUp ? "last" : "first"] = String(isUp ? from - 1 : to + 1);
  if (from === first && to >= last) {
    gap.remove();
    focusRow(all(run, "[id]").at(isUp ? -1 : 0));
  }
  prepareHunk(hunk);
  placeThreads(file);
}

/** @param {HTMLElement | undefined} row Rows are too many to be stops for the tab key. */
export function focusRow(row) {
  if (!row) return;
  row.tabIndex = -1;
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}
