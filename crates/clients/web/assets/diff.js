// The diff view: what a person has viewed, finding one's way, and the keys.

import { commentOn, offerComments, rowOf } from "./diff-comments.js";
import { all, expand, fileOf, focusRow, load, pathOf, prepareLines } from "./diff-lines.js";
import { announce, find } from "./page.js";

const SPLIT = "diff-split";

/** @type {(root: ParentNode, name: string) => HTMLInputElement} */
const box = (root, name) => find(root, `input[name=${name}]`, HTMLInputElement);

/** @type {WeakSet<HTMLElement>} */
const prepared = new WeakSet();

/** @param {HTMLElement} diff Its files may come from an earlier one, and keep their state. */
export function mountDiff(diff) {
  const storageKey = `diff-viewed:${diff.dataset.scope}`;
  /** @type {() => Record<string, string | undefined>} The version of each file that was viewed. */
  const stored = () => JSON.parse(localStorage.getItem(storageKey) ?? "{}");
  const versions = stored();
  for (const file of all(diff, ".diff-file").filter((file) => !prepared.has(file))) {
    prepared.add(file);
    box(file, "fold").checked = box(file, "viewed").checked = versions[file.id] === file.dataset.version;
    prepareLines(file);
  }
  box(diff, "split").checked = localStorage.getItem(SPLIT) === "true";
  showProgress(diff);
  offerComments(diff);
  followReading(diff);

  diff.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLInputElement)) return;
    if (target.name === "split") localStorage.setItem(SPLIT, String(target.checked));
    if (target.name === "viewed") {
      const file = fileOf(target);
      const version = target.checked ? file.dataset.version : undefined;
      localStorage.setItem(storageKey, JSON.stringify({ ...stored(), [file.id]: version }));
      box(file, "fold").checked = target.checked;
      showProgress(diff);
    }
    if (target.checked && target.closest(".diff-file")) fileOf(target).scrollIntoView({ block: "nearest" });
  });
  diff.querySelector(".diff-tree input")?.addEventListener("input", ({ target }) => {
    const wanted = /** @type {HTMLInputElement} */ (target).value.trim().toLowerCase();
    for (const file of all(diff, ".diff-file")) {
      file.hidden = !pathOf(file).toLowerCase().includes(wanted);
      linkTo(file)?.toggleAttribute("hidden", file.hidden);
    }
  });
  diff.addEventListener("pointerdown", ({ target }) => {
    const row = target instanceof Element && target.closest(".run > p");
    if (row) fileOf(row).dataset.selecting = row.matches(".was, .del") ? "old" : "new";
  });
  diff.addEventListener("click", onClick);
}

/** @param {HTMLElement} file */
const linkTo = (file) => file.closest(".diff")?.querySelector(`.diff-tree [href="#${file.id}"]`);

/** @param {HTMLElement} diff */
function showProgress(diff) {
  const files = all(diff, ".diff-file");
  const viewed = files.filter((file) => box(file, "viewed").checked);
  for (const file of files) linkTo(file)?.classList.toggle("seen", viewed.includes(file));
  find(diff, ".progress", HTMLElement).textContent = viewed.length ? `${viewed.length} of ${files.length} viewed` : "";
}

/** @type {IntersectionObserver | undefined} */
let reading;

/** @param {HTMLElement} diff Marks in the tree the file that is a quarter of the way down the screen. */
function followReading(diff) {
  reading?.disconnect();
  reading = new IntersectionObserver(
    (entries) => {
      const file = entries.find((entry) => entry.isIntersecting)?.target;
      if (!(file instanceof HTMLElement)) return;
      diff.querySelector(".diff-tree [aria-current]")?.removeAttribute("aria-current");
      linkTo(file)?.setAttribute("aria-current", "true");
    },
    { rootMargin: "-25% 0px -75%" },
  );
  for (const file of all(diff, ".diff-file")) reading.observe(file);
}

/** @param {MouseEvent} event */
function onClick(event) {
  const { target } = event;
  if (!(target instanceof Element) || event.ctrlKey || event.metaKey) return;
  const link = target.closest("a");
  if (link?.matches(".gap a, .load")) {
    event.preventDefault();
    (link.matches(".load") ? load : expand)(link).catch(announce);
  } else if (link?.matches(".diff-tree a")) {
    link.closest(":popover-open")?.closest("nav")?.hidePopover();
    box(find(document, link.hash, HTMLElement), "fold").checked = false;
  } else if (target.matches(".run > p")) {
    // A row's own area is that of its numbers.
    const row = rowOf(target) ?? undefined;
    history.replaceState(null, "", `#${row?.id}`);
    focusRow(row);
  }
}

/** @param {HTMLElement} file */
function isOnScreen(file) {
  const { top, bottom } = file.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** @param {HTMLElement} diff Gives the file whose start the reader has scrolled past. */
function scrolledInto(diff) {
  const edge = diff.closest(".changes")?.getBoundingClientRect().top ?? 0;
  return all(diff, ".diff-file").reverse().find((file) => !file.hidden && file.getBoundingClientRect().top <= edge);
}

/** @type {(diff: HTMLElement, event: KeyboardEvent) => void} */
function onKey(diff, event) {
  const { target, key } = event;
  if (!(target instanceof HTMLElement) || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.closest("textarea, select, input:not([type=checkbox]), dialog, #chat")) return;
  const focused = target.closest(".diff-file");
  const file = focused instanceof HTMLElement && isOnScreen(focused) ? focused : scrolledInto(diff);
  const row = rowOf(target);
  /** @type {(selector: string, isForward: boolean) => HTMLElement | undefined} */
  const next = (selector, isForward) => {
    const side = isForward ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    const from = !file ? find(diff, ".diff-bar", HTMLElement) : file === focused ? target : box(file, "fold");
    const candidates = isForward ? all(diff, selector) : all(diff, selector).reverse();
    return candidates.find((other) => from.compareDocumentPosition(other) & side && other.checkVisibility());
  };
  /** @param {boolean} isForward */
  const toFile = (isForward) => {
    const fold = next("[name=fold]", isForward);
    fold?.focus({ preventScroll: true });
    if (fold) fileOf(fold).scrollIntoView();
  };

  if (key === "j" || key === "k") focusRow(next(".run > :is(.add, .del):first-child", key === "j"));
  else if (row && (key === "ArrowDown" || key === "ArrowUp")) focusRow(next(".run > p[id]", key === "ArrowDown"));
  else if (key === "n" || key === "p") toFile(key === "n");
  else if (row && key === "c") commentOn(row);
  else if (key === "s") box(diff, "split").click();
  else if (file && key === "v") {
    box(file, "fold").focus({ preventScroll: true });
    box(file, "viewed").click();
  } else return;
  event.preventDefault();
}

document.addEventListener("keydown", (event) => {
  const shown = document.querySelector(".diff");
  if (shown instanceof HTMLElement && shown.checkVisibility()) onKey(shown, event);
});

const diff = document.querySelector(".diff:not(.changes > *)");
if (diff instanceof HTMLElement) {
  mountDiff(diff);
  // The heights above it are better known by now.
  const linked = diff.querySelector(":target");
  if (linked) box(fileOf(linked) ?? diff, "fold").checked = false;
  linked?.scrollIntoView();
}
