// The session page's tab for what the session has changed. It follows the agent, and keeps a reader's place.

import { all } from "./diff-lines.js";
import { mountDiff } from "./diff.js";
import { announce, find, fragment } from "./page.js";

/** @param {import("./page.js").Panel} panel */
export function mount({ root, path }) {
  const scroller = find(root, ".changes", HTMLElement);
  let link = path;
  /** One request at a time, so that an older answer never follows a newer one. */
  let queue = Promise.resolve();
  let isRefreshQueued = false;

  /** @param {ParentNode} parent */
  const versions = (parent) => all(parent, ".diff-file").map((file) => file.id + file.dataset.version).join();

  /** @type {(page: DocumentFragment, isAsked: boolean) => void} */
  function show(page, isAsked) {
    const toolbar = find(root, ".toolbar", HTMLElement);
    const freshToolbar = find(page, ".toolbar", HTMLElement);
    const isInUse = toolbar.querySelector(":popover-open") || toolbar.isEqualNode(freshToolbar);
    if (isAsked || !isInUse) toolbar.replaceWith(freshToolbar);

    const fresh = find(page, ".changes", HTMLElement);
    if (!isAsked && versions(fresh) === versions(scroller)) return;
    const [{ scrollTop }, focused] = [scroller, document.activeElement];
    for (const file of isAsked ? [] : all(fresh, ".diff-file")) {
      const kept = scroller.querySelector(`#${file.id}[data-version="${file.dataset.version}"]`);
      if (kept) file.replaceWith(Object.assign(kept, { hidden: false }));
    }
    scroller.replaceChildren(...Array.from(fresh.children));
    all(scroller, ".diff").forEach(mountDiff);
    scroller.scrollTop = isAsked ? 0 : scrollTop;
    if (focused instanceof HTMLElement && scroller.contains(focused)) focused.focus({ preventScroll: true });
  }

  /** @type {(isAsked: boolean, form?: URLSearchParams) => Promise<void>} */
  const request = (isAsked, form) => (queue = queue.then(async () => {
    isRefreshQueued &&= isAsked;
    show(await fragment(link, form), isAsked);
  }).catch(announce));

  function refresh() {
    if (!isRefreshQueued) request(false);
    isRefreshQueued = true;
  }

  all(scroller, ".diff").forEach(mountDiff);
  root.addEventListener("show", refresh);
  root.addEventListener("activity", refresh);
  root.addEventListener("click", (event) => {
    if (!(event.target instanceof Element) || event.defaultPrevented) return;
    if (event.target.closest(".refresh")) return refresh();
    const anchor = event.target.closest("a");
    if (anchor?.pathname !== path) return;
    event.preventDefault();
    link = anchor.href;
    request(true);
  });
  root.addEventListener("submit", (event) => {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.target);
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    const fields = new URLSearchParams();
    new FormData(form, event.submitter).forEach((value, name) => fields.append(name, String(value)));
    request(true, fields).then(() => (form.ariaBusy = null));
  });
}
