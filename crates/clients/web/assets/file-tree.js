// The tree of the files panel. Only the rows on the screen are elements, so a folder may hold any number.

import { find } from "./page.js";
import { folderOf, hasCode, isWithin, join, nameOf, visible } from "./sandbox-files.js";

/**
 * @typedef {{ path: string, isFolder: boolean }} Item
 * @typedef {Item & { depth: number, position: number, siblings: number }} Row
 * @typedef {object} Owner
 * @property {(path: string) => void} open
 * @property {(item: Item, place: { x: number, y: number }) => void} offerMenu
 * @property {(path: string) => boolean} isUnsaved
 * @property {(error: unknown) => void} report
 */

const SPARE_ROWS = 8;

export class FileTree {
  /** @type {Map<string, import("./sandbox-files.js").Names>} What each open folder holds. */
  #open = new Map();
  /** @type {string[] | undefined} The files that a search has found, which stand in for the tree. */
  #found;
  /** @type {Row[]} */
  #rows = [];
  #selected = "";

  /**
   * @param {HTMLElement} root
   * @param {import("./sandbox-files.js").SandboxFiles} files
   * @param {Owner} owner
   */
  constructor(root, files, owner) {
    this.files = files;
    this.owner = owner;
    this.element = find(root, "[role=tree]", HTMLElement);
    this.list = find(this.element, "div", HTMLElement);
    this.template = find(find(root, "#tree-row", HTMLTemplateElement).content, "div", HTMLElement);
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("click", (event) => this.#point(event));
    this.element.addEventListener("contextmenu", (event) => this.#point(event));
    this.element.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** @returns {Item | undefined} */
  get selected() {
    return this.#rows.find((row) => row.path === this.#selected);
  }

  /** @param {Item} [item] The folder that a new file would go in, beside or within it. */
  folderFor(item) {
    return !item ? "" : item.isFolder ? item.path : folderOf(item.path);
  }

  /** @param {MouseEvent} event */
  itemAt({ target }) {
    const row = target instanceof Element && target.closest("[data-index]");
    return row ? this.#rows[Number(row.getAttribute("data-index"))] : undefined;
  }

  /** Looks again at each open folder. */
  async refresh() {
    const look = async (/** @type {string} */ folder) => {
      try {
        const names = await this.files.names(folder);
        if (!folder || this.#open.has(folder)) this.#open.set(folder, names);
      } catch (error) {
        if (!folder || !(hasCode(error, "not_found") || hasCode(error, "invalid_input"))) throw error;
        this.#open.delete(folder);
      }
    };
    await Promise.all([...new Set(["", ...this.#open.keys()])].map(look));
    this.#layOut();
  }

  /**
   * Opens the folders above it, and selects it.
   * @param {string} path
   * @param {string} [gone] What has been moved or deleted.
   */
  async reveal(path, gone) {
    for (const folder of this.#open.keys()) if (gone && isWithin(folder, gone)) this.#open.delete(folder);
    for (let folder = folderOf(path); folder; folder = folderOf(folder)) {
      if (!this.#open.has(folder)) this.#open.set(folder, { folders: [], files: [] });
    }
    this.#found = undefined;
    await this.refresh();
    this.#select(path);
  }

  /** @param {string[]} [paths] Without them, the tree comes back. */
  showFound(paths) {
    this.#found = paths;
    this.#layOut();
    this.#select(paths?.[0] ?? this.#selected);
  }

  draw() {
    const [{ scrollTop, clientHeight }, height] = [this.element, this.#rowHeight()];
    const first = Math.max(Math.floor(scrollTop / height) - SPARE_ROWS, 0);
    const shown = this.#rows.slice(first, first + Math.ceil(clientHeight / height) + 2 * SPARE_ROWS);
    this.list.style.height = `${this.#rows.length * height}px`;
    this.list.style.paddingTop = `${first * height}px`;
    // Rows are reused, since a click or a touch is lost if its element is replaced.
    while (this.list.children.length > shown.length) this.list.lastElementChild?.remove();
    while (this.list.children.length < shown.length) this.list.append(this.template.cloneNode(true));
    this.element.removeAttribute("aria-activedescendant");
    shown.forEach((row, index) => this.#fill(/** @type {HTMLElement} */ (this.list.children[index]), row, first + index));
  }

  /** @type {(element: HTMLElement, row: Row, index: number) => void} */
  #fill = (element, { path, isFolder, depth, position, siblings }, index) => {
    element.id = `tree-row-${index}`;
    element.dataset.index = String(index);
    element.title = visible(path);
    [element.ariaLevel, element.ariaPosInSet, element.ariaSetSize] = [`${depth + 1}`, `${position}`, `${siblings}`];
    element.ariaExpanded = isFolder ? String(this.#open.has(path)) : null;
    element.ariaSelected = String(path === this.#selected);
    element.style.setProperty("--depth", String(depth));
    element.toggleAttribute("data-unsaved", this.owner.isUnsaved(path));
    find(element, ".name", HTMLElement).textContent = visible(nameOf(path));
    find(element, ".folder", HTMLElement).textContent = this.#found ? visible(folderOf(path)) : "";
    if (path === this.#selected) this.element.setAttribute("aria-activedescendant", element.id);
  };

  #rowHeight() {
    return parseFloat(getComputedStyle(this.element).lineHeight);
  }

  #layOut() {
    /** @type {Row[]} */
    const rows = [];
    /** @type {(folder: string, names: import("./sandbox-files.js").Names | undefined, depth: number) => void} */
    const add = (folder, names, depth) => {
      const folders = names?.folders.filter((name) => name !== ".git") ?? [];
      folders.concat(names?.files ?? []).forEach((name, index, all) => {
        const [path, isFolder] = [join(folder, name), index < folders.length];
        rows.push({ path, isFolder, depth, position: index + 1, siblings: all.length });
        if (isFolder) add(path, this.#open.get(path), depth + 1);
      });
    };
    add("", this.#found ? { folders: [], files: this.#found } : this.#open.get(""), 0);
    this.#rows = rows;
    this.element.hidden = rows.length === 0;
    this.element.toggleAttribute("data-found", !!this.#found);
    this.draw();
  }

  /** @param {string} path */
  #select(path) {
    this.#selected = path;
    const [index, height] = [this.#rows.findIndex((row) => row.path === path), this.#rowHeight()];
    const { scrollTop, clientHeight } = this.element;
    if (index >= 0) this.element.scrollTop = Math.min(Math.max(scrollTop, (index + 1.5) * height - clientHeight), index * height);
    this.draw();
  }

  /** @param {Item} item */
  async #activate({ path, isFolder }) {
    if (!isFolder) return this.owner.open(path);
    if (!this.#open.delete(path)) await this.files.names(path).then((names) => this.#open.set(path, names), this.owner.report);
    this.#layOut();
  }

  /** @param {MouseEvent} event */
  #point(event) {
    // The menu key sends its event to the tree, and not to a row.
    const current = this.list.querySelector("[aria-selected=true]");
    const pointed = this.itemAt(event);
    const item = pointed ?? (event.type === "contextmenu" && event.button < 1 ? this.selected : undefined);
    this.#select(item?.path ?? "");
    if (!item) return;
    const isOnDots = event.target instanceof Element && event.target.closest(".dots");
    if (event.type === "click" && !isOnDots) return void this.#activate(item);
    event.preventDefault();
    const { left = 0, bottom = 0 } = current?.getBoundingClientRect() ?? {};
    this.owner.offerMenu(item, pointed ? event : { x: left, y: bottom });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const index = this.#rows.findIndex((row) => row.path === this.#selected);
    const [row, page] = [this.#rows[index], Math.floor(this.element.clientHeight / this.#rowHeight())];
    const isOpen = row && this.#open.has(row.path);
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity }[event.key];
    if (step || (event.key === "ArrowRight" && isOpen)) {
      this.#select(this.#rows[Math.min(Math.max(index + (step ?? 1), 0), this.#rows.length - 1)]?.path ?? "");
    } else if (row && event.key === "ArrowLeft" && !isOpen) {
      if (row.depth > 0) this.#select(folderOf(row.path));
    } else if (row && (["Enter", " "].includes(event.key) || (row.isFolder && event.key.startsWith("Arrow")))) {
      this.#activate(row);
    } else {
      return;
    }
    event.preventDefault();
  }
}
