// The lines of a diff's files: their colours, and more of them on request.

import { highlightFences, highlightLines } from "./highlight.js";
import { announce, find, fragment } from "./page.js";

const STEP_LINES = 20;
const ROW_REM = 1.25;
const GAP_REM = 1.625;

/** @type {(root: ParentNode, selector: string) => HTMLElement[]} */
export const all = (root, selector) => Array.from(root.querySelectorAll(selector));

/** @param {Element} element */
export const fileOf = (element) => /** @type {HTMLElement} */ (element.closest(".diff-file"));

/** @param {HTMLElement} file */
export const pathOf = (file) => decodeURIComponent(file.dataset.path ?? "");

/** @param {Element} hunk Gives unchanged lines their copies for the split view's left side, and colours both sides. */
function finish(hunk) {
  for (const row of all(hunk, "[data-o][data-n]")) {
    const copy = Object.assign(document.createElement("p"), { className: "was" });
    copy.dataset.o = row.dataset.o;
    copy.append(find(row, "code", HTMLElement).cloneNode(true));
    row.before(copy);
  }
  const path = pathOf(fileOf(hunk));
  highlightLines(path, all(hunk, ".run > :is(.was, .del) > code"));
  highlightLines(path, all(hunk, ".run > [data-n] > code"));
}

/** @type {IntersectionObserverInit & { scrollMargin: string }} */
const nearby = { rootMargin: "800px", scrollMargin: "800px" };
const nearing = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting && entry.target.isConnected)) {
    nearing.unobserve(target);
    if (target.matches(".hunk")) finish(target);
    else all(target, ".block:first-child").forEach((block) => nearing.observe(block.parentElement ?? block));
  }
}, nearby);

/** @param {HTMLElement} file Tells the browser the height of what it has not laid out, so that scrolling is steady. */
export function prepareLines(file) {
  const lines = find(file, ".lines", HTMLElement);
  let height = all(lines, ".gap").length * GAP_REM;
  for (const block of all(lines, ".block")) {
    const rem = Array.from(block.children).reduce((rows, run) => rows + run.childElementCount, 0) * ROW_REM;
    block.style.containIntrinsicBlockSize = `auto ${rem}rem`;
    height += rem;
  }
  lines.style.containIntrinsicBlockSize = `auto ${height || 2 * GAP_REM}rem`;
  nearing.observe(lines);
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
 * The file's section from the page that has it alone.
 * @param {HTMLElement} file
 * @param {string} more For that page's query.
 */
async function fetchFile(file, more = "") {
  const fetched = (await fragment(file.dataset.link + more)).querySelector(`#${file.id}`);
  const isSame = fetched instanceof HTMLElement && (fetched.dataset.version === file.dataset.version || file.querySelector(".load"));
  if (!isSame) throw new Error("This file has changed meanwhile. Load the page again.");
  return fetched;
}

/** @param {HTMLAnchorElement} link Shows a file that was held back. */
export async function load(link) {
  const file = fileOf(link);
  find(file, ".lines", HTMLElement).replaceWith(find(await fetchFile(file), ".lines", HTMLElement));
  prepareLines(file);
}

/** @type {WeakMap<HTMLElement, HTMLElement>} */
const wholeFiles = new WeakMap();

/** @param {HTMLAnchorElement} link One of a gap's arrows. */
export async function expand(link) {
  const [file, gap] = [fileOf(link), /** @type {HTMLElement} */ (link.closest(".gap"))];
  const whole = wholeFiles.get(file) ?? (await fetchFile(file, "&whole=1"));
  wholeFiles.set(file, whole);
  const rows = all(whole, ".run > [data-n]");
  if (rows.length === 0) return announce("This file is too large to show whole.");
  if (!gap.isConnected) return;

  const [first, last] = [Number(gap.dataset.first), Number(gap.dataset.last ?? rows.length)];
  const isUp = link.matches(".up");
  const [from, to] = isUp ? [Math.max(first, last + 1 - STEP_LINES), last] : [first, Math.min(last, first + STEP_LINES - 1)];
  const run = Object.assign(document.createElement("div"), { className: "run" });
  run.append(...rows.slice(from - 1, to).map((row) => row.cloneNode(true)));
  const hunk = Object.assign(document.createElement("div"), { className: "hunk" });
  hunk.append(run);
  gap[isUp ? "after" : "before"](hunk);
  gap.dataset[isUp ? "last" : "first"] = String(isUp ? from - 1 : to + 1);
  if (from === first && to >= last) {
    gap.remove();
    focusRow(all(run, "[id]").at(isUp ? -1 : 0));
  }
  finish(hunk);
  placeThreads(file);
}

/** @param {HTMLElement | undefined} row Rows are too many to be stops for the tab key. */
export function focusRow(row) {
  if (!row) return;
  row.tabIndex = -1;
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}
