// The session page's files: joins the tree, the open file and uploads to their buttons and keys.

import { asker } from "./ask.js";
import { Drafts } from "./drafts.js";
import { findFiles } from "./file-search.js";
import { FileTree } from "./file-tree.js";
import { FileView } from "./file-view.js";
import { announce, find } from "./page.js";
import { SandboxFiles, isWithin, join, nameOf, visible } from "./sandbox-files.js";
import { Uploader, chosen, dropped } from "./uploads.js";

/** @typedef {import("./file-tree.js").Item} Item */

const SEARCH_AFTER_MILLISECONDS = 80;

/** @param {import("./page.js").Panel} panel */
export function mount(panel) {
  return new FilesPanel(panel).start();
}

/** @param {Element} button */
function below(button) {
  const { left, bottom } = button.getBoundingClientRect();
  return { x: left, y: bottom + 4 };
}

/** @type {(menu: HTMLElement, place: { x: number, y: number }) => void} */
function showMenu(menu, { x, y }) {
  menu.showPopover();
  menu.style.left = `${Math.min(x, innerWidth - menu.offsetWidth - 12)}px`;
  menu.style.top = `${Math.min(y, innerHeight - menu.offsetHeight - 12)}px`;
}

class FilesPanel {
  /** @type {Item} What the menu is about. */
  #subject = { path: "", isFolder: true };
  #searchTimer = 0;

  /** @param {import("./page.js").Panel} panel */
  constructor(panel) {
    this.panel = panel;
    this.root = find(panel.root, ".files", HTMLElement);
    this.search = find(this.root, "[type=search]", HTMLInputElement);
    this.ask = asker(find(this.root, "dialog", HTMLDialogElement));
    this.files = new SandboxFiles(panel.sessionId);
    this.drafts = new Drafts(panel.sessionId);
    this.view = new FileView(panel, this.files, this.drafts);
    this.uploader = new Uploader(this.root, this.files, this.ask);
    this.tree = new FileTree(this.root, this.files, {
      open: (path) => void this.#openToEdit(path).catch(announce),
      offerMenu: (item, place) => this.#offerMenu(item, place),
      isUnsaved: (path) => this.drafts.within(path).length > 0,
      report: announce,
    });
  }

  async start() {
    const path = new URLSearchParams(location.search).get("file") ?? "";
    await Promise.all([this.tree.reveal(path), this.#open(path)]);

    const refresh = () => Promise.all([this.tree.refresh(), this.view.refresh()]).catch(announce);
    for (const name of ["show", "activity"]) this.panel.root.addEventListener(name, refresh);
    this.view.addEventListener("change", () => this.tree.draw());
    this.view.addEventListener("create", () => (this.#noteAddress(), this.tree.reveal(this.view.path).catch(announce)));
    this.root.addEventListener("click", (event) => this.#click(event));
    addEventListener("keydown", (event) => this.root.checkVisibility() && this.#press(event));
    this.search.addEventListener("input", () => {
      clearTimeout(this.#searchTimer);
      this.#searchTimer = setTimeout(() => this.#find().catch(announce), SEARCH_AFTER_MILLISECONDS);
    });
    this.#takeUploads();
  }

  /** @type {Record<string, (button: Element) => unknown>} What each button's `data-do` stands for. */
  #deeds = {
    "new-file": () => this.#create("New file", (path) => this.files.save(path, "").then(() => this.#openToEdit(path))),
    "new-folder": () => this.#create("New folder", this.files.makeFolder),
    "upload-files": () => find(this.root, "[type=file][multiple]", HTMLElement).click(),
    "upload-folder": () => find(this.root, "[webkitdirectory]", HTMLElement).click(),
    "cancel-uploads": () => this.uploader.cancel(),
    "refresh": () => this.panel.root.dispatchEvent(new Event("show")),
    "close": () => this.#close(),
    "more": (button) => showMenu(find(this.root, "#files-menu", HTMLElement), below(button)),
    "menu": (button) => this.#offerMenu({ path: this.view.path, isFolder: false }, below(button)),
    "rename": () => this.#rename(this.#subject),
    "delete": () => this.#delete(this.#subject),
    "download": () => this.files.download(this.#subject.path, this.#subject.isFolder),
    "download-open": () => this.files.download(this.view.path, false),
    "preview": () => this.view.togglePreview(),
    "save": () => this.view.save(),
    "combine": () => this.view.combine(),
    "save-copy": () => this.view.saveCopy(),
    "overwrite": () => this.view.overwrite(),
    "discard": () => this.view.discard(),
  };

  /** @param {MouseEvent} event */
  async #click({ target }) {
    const button = target instanceof Element && target.closest("[data-do]");
    if (!button) return;
    const menu = button.closest("[popover]");
    if (menu instanceof HTMLElement) menu.hidePopover();
    await Promise.resolve(this.#deeds[button.getAttribute("data-do") ?? ""]?.(button)).catch(announce);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const deed = this.#deedOf(event);
    if (!deed) return;
    event.preventDefault();
    Promise.resolve(deed()).catch(announce);
  }

  /** @param {KeyboardEvent} event */
  #deedOf({ key, target, ctrlKey, metaKey, altKey }) {
    const item = this.tree.selected;
    if ((ctrlKey || metaKey) && !altKey) {
      return { s: () => this.view.save(), p: () => this.#close().then(() => this.search.select()) }[key.toLowerCase()];
    }
    if (target === this.search) return { Enter: () => this.#openBest(), ArrowDown: () => this.tree.element.focus() }[key];
    if (target !== this.tree.element) return undefined;
    if (/^\S$/u.test(key)) this.search.focus();
    return item && { F2: () => this.#rename(item), Delete: () => this.#delete(item) }[key];
  }

  async #find() {
    clearTimeout(this.#searchTimer);
    const query = this.search.value.trim();
    const found = query ? await findFiles(this.files, query) : undefined;
    if (query === this.search.value.trim()) this.tree.showFound(found);
    return found;
  }

  async #openBest() {
    const [best] = (await this.#find()) ?? [];
    if (best) await this.#openToEdit(best);
  }

  /** @param {string} path */
  async #open(path) {
    const opening = this.view.open(path);
    this.root.toggleAttribute("data-has-file", !!path);
    this.#noteAddress();
    await opening;
  }

  /** @param {string} path */
  async #openToEdit(path) {
    const revealing = this.search.value && this.tree.reveal(path);
    this.search.value = "";
    await Promise.all([this.#open(path), revealing]);
    // On a phone, the focus would bring up the keyboard.
    if (matchMedia("(pointer: fine)").matches && this.view.path === path) this.view.focus();
  }

  async #close() {
    await this.#open("");
    this.tree.element.focus();
  }

  #noteAddress() {
    const address = new URL(location.href);
    if (this.view.path) address.searchParams.set("file", this.view.path);
    else address.searchParams.delete("file");
    history.replaceState(null, "", address);
  }

  /** @type {import("./file-tree.js").Owner["offerMenu"]} */
  #offerMenu = (item, place) => {
    this.#subject = item;
    showMenu(find(this.root, "#file-menu", HTMLElement), place);
  };

  /** @type {(title: string, make: (path: string) => Promise<unknown>) => Promise<void>} */
  #create = async (title, make) => {
    const { choice, path } = await this.ask({ title, choices: ["Create"], path: join(this.tree.folderFor(this.tree.selected), "") });
    if (!choice) return;
    await make(path);
    await this.tree.reveal(path);
  };

  /** @param {Item} item */
  async #rename({ path }) {
    const { choice, path: to } = await this.ask({ title: "Rename or move", choices: ["Rename"], path });
    if (!choice || to === path) return;
    await this.files.move(path, to);
    const moved = (/** @type {string} */ old) => to + old.slice(path.length);
    for (const draft of this.drafts.within(path)) {
      this.drafts.forget(draft.path);
      this.drafts.note({ ...draft, path: moved(draft.path) });
    }
    await Promise.all([isWithin(this.view.path, path) && this.#open(moved(this.view.path)), this.tree.reveal(to, path)]);
  }

  /** @param {Item} item */
  async #delete({ path, isFolder }) {
    const text = `${isFolder ? "The folder goes with all that is in it" : "The file goes"}. Only what is committed can be brought back.`;
    const { choice } = await this.ask({ title: `Delete ${visible(nameOf(path))}?`, text, choices: ["Delete"], isDangerous: true });
    if (!choice) return;
    await this.files.remove(path);
    for (const draft of this.drafts.within(path)) this.drafts.forget(draft.path);
    await Promise.all([isWithin(this.view.path, path) && this.#close(), this.tree.reveal("", path)]);
  }

  #takeUploads() {
    /** @type {(uploads: import("./uploads.js").Upload[], beside?: Item) => Promise<void>} */
    const upload = async (uploads, beside) => {
      const first = uploads.length > 0 && (await this.uploader.add(uploads, this.tree.folderFor(beside)));
      if (first) await Promise.all([this.tree.reveal(first), this.view.refresh()]);
    };
    this.root.addEventListener("change", ({ target }) => {
      if (!(target instanceof HTMLInputElement) || target.type !== "file") return;
      upload(chosen(target.files), this.tree.selected).catch(announce);
      target.value = "";
    });

    const hint = find(this.root, ".drop-hint", HTMLElement);
    this.root.addEventListener("dragover", (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      hint.hidden = false;
      find(hint, "span", HTMLElement).textContent = `Upload to ${visible(this.tree.folderFor(this.tree.itemAt(event))) || "/workspace"}`;
    });
    this.root.addEventListener("dragleave", () => (hint.hidden = true));
    this.root.addEventListener("drop", (event) => {
      hint.hidden = true;
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      const beside = this.tree.itemAt(event);
      dropped(event.dataTransfer).then((uploads) => upload(uploads, beside)).catch(announce);
    });
  }
}
