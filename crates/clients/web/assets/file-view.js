// The open file of the files panel: its editor or picture, saving, and what to do when it has changed meanwhile.

import { CodeEditor } from "./code-editor.js";
import { isEdited } from "./drafts.js";
import { highlightBlock, highlightFences } from "./highlight.js";
import { forEditing, forSaving } from "./line-endings.js";
import { announce, find, fragment } from "./page.js";
import { folderOf, freeName, hasCode, join, nameOf, visible } from "./sandbox-files.js";

/** @typedef {import("./drafts.js").Draft} Draft */

const IMAGE = /\.(?:png|jpe?g|gif|webp|avif|bmp|ico)$/i;
const MARKDOWN = /\.(?:md|markdown)$/i;
const REORDERS_TEXT = /[\u202a-\u202e\u2066-\u2069]/;

/** Sends the event `change` when a file gains or loses unsaved edits, and `create` when it has made one. */
export class FileView extends EventTarget {
  /** Empty while none is open. */
  path = "";
  /** @type {Draft | undefined} Absent for what is not text. */
  #draft;
  /** The version whose changes the person has been shown. */
  #theirs = "";
  /** Counts what makes an answer that is under way stale. */
  #era = 0;
  /** @type {Promise<unknown>} Saves go in turn, each with the version that the one before it gave. */
  #saving = Promise.resolve();

  /**
   * @param {import("./page.js").Panel} panel
   * @param {import("./sandbox-files.js").SandboxFiles} files
   * @param {import("./drafts.js").Drafts} drafts
   */
  constructor(panel, files, drafts) {
    super();
    this.panel = panel;
    this.files = files;
    this.drafts = drafts;
    this.root = find(panel.root, ".file-view", HTMLElement);
    this.editor = new CodeEditor(this.#part("editor"));
    this.editor.input.addEventListener("input", () => this.#edited());
    this.#image().addEventListener("error", () => this.#refuse("This browser cannot show it as an image."));
  }

  /** @param {string} path Or none, to close it. */
  async open(path) {
    [this.path, this.#draft] = [path, undefined];
    this.#era++;
    this.#part("name").textContent = visible(nameOf(path));
    this.#part("folder").textContent = visible(folderOf(path));
    this.#warn("");
    this.#show(path ? "loading" : "none");
    const draft = this.drafts.get(path);
    if (draft) this.#edit(draft);
    await this.refresh();
  }

  /** Follows the file while there are no edits, and otherwise says if it has changed. */
  async refresh() {
    await this.#saving;
    const [path, era] = [this.path, ++this.#era];
    if (!path) return;
    if (IMAGE.test(path) && !this.#draft) {
      // A browser fetches a picture again only from another address, and the API takes no spare parameter.
      const src = this.files.url("/download", "./".repeat(era % 100) + path);
      Object.assign(this.#image(), { src, alt: nameOf(path) });
      return this.#show("image");
    }
    try {
      const { text, version } = await this.files.open(path);
      if (era !== this.#era) return;
      const draft = this.#draft;
      if (!draft && text.includes("\0")) return this.#refuse("It is a binary file.");
      if (!draft) return this.#edit({ path, base: text, version, text: forEditing(text) });
      if (version === draft.version) return this.#warn("");
      if (!isEdited(draft) || draft.text === forEditing(text)) return await this.#adopt(draft, { text, version }, text);
      if (version === this.#theirs && this.root.dataset.warns === "changed") return;
      const { current, changes } = await this.#combined(draft);
      if (era === this.#era) this.#showChanges(current.version, changes);
    } catch (error) {
      if (era === this.#era) this.#lost(error);
    }
  }

  /** @param {string} [version] What to save over, if not what was opened. */
  async save(version) {
    const draft = this.#draft;
    if (!draft) return;
    const write = async () => {
      if (!isEdited(draft) && draft.version) return;
      this.#era += Number(draft === this.#draft);
      const base = forSaving(draft.text, draft.base);
      const isNew = !draft.version;
      Object.assign(draft, await this.files.save(draft.path, base, version ?? draft.version), { base });
      this.drafts.note(draft);
      if (draft === this.#draft) this.#warn("");
      this.dispatchEvent(new Event(isNew ? "create" : "change"));
    };
    const saving = this.#saving.then(write);
    this.#saving = saving.catch(() => {});
    await saving.catch((error) => {
      if (!hasCode(error, "file_changed") || draft !== this.#draft) throw error;
      if (this.root.dataset.warns) announce("Not saved. First choose what becomes of the sandbox’s changes.");
      return this.refresh();
    });
  }

  overwrite = () => this.save(this.#theirs);

  /** Takes in the sandbox's changes, and leaves the result to be looked at and saved. */
  async combine() {
    const draft = this.#draft;
    if (!draft) return;
    const [before, { current, text, clashes }] = [draft.text, await this.#combined(draft)];
    if (draft !== this.#draft || draft.text !== before) return;
    this.#focusEditor();
    await this.#adopt(draft, current, text);
    if (clashes) this.editor.goTo(draft.text.indexOf("<<<<<<< yours"));
    announce(clashes ? "Where the edits clash, both are between markers. Settle them, and save." : "Combined. Look it over, and save.");
  }

  /** Undo brings the edits back. */
  async discard() {
    const draft = this.#draft;
    const current = draft && (await this.files.open(draft.path));
    if (!current || draft !== this.#draft) return;
    this.#focusEditor();
    await this.#adopt(draft, current, current.text);
  }

  /** Opens the copy, and leaves the file itself as the sandbox has it. */
  async saveCopy() {
    const draft = this.#draft;
    if (!draft) return;
    const [folder, text] = [folderOf(draft.path), draft.text];
    const path = join(folder, freeName(nameOf(draft.path), await this.files.taken(folder)));
    await this.files.save(path, forSaving(text, draft.base));
    if (draft.text === text) this.drafts.forget(draft.path);
    await this.open(path);
    this.dispatchEvent(new Event("create"));
  }

  focus() {
    (this.#draft ? this.editor.input : find(this.root, "[data-do=menu]", HTMLElement)).focus();
  }

  async togglePreview() {
    if (this.root.dataset.shows === "preview") return this.#show("editor");
    await this.#renderPreview();
    this.#show("preview");
  }

  /** @param {string} name */
  #part(name) {
    return find(this.root, `[data-part=${name}]`, HTMLElement);
  }

  #image() {
    return find(this.root, "img", HTMLImageElement);
  }

  /** @param {Draft} draft */
  #combined(draft) {
    return this.files.combine(draft.path, draft.base, forSaving(draft.text, draft.base));
  }

  /** @param {"none" | "loading" | "editor" | "preview" | "image" | "refusal"} part */
  #show(part) {
    this.root.dataset.shows = part;
    this.#part("previewer").hidden = !this.#draft || !MARKDOWN.test(this.path);
    this.#part("previewer").ariaPressed = String(part === "preview");
  }

  /** @param {"" | "changed" | "deleted" | "replaced"} about */
  #warn(about) {
    this.root.dataset.warns = about;
    this.#markUnsaved();
  }

  #markUnsaved() {
    const draft = this.#draft;
    const isUnsaved = !!draft && (isEdited(draft) || !draft.version);
    this.root.toggleAttribute("data-unsaved", isUnsaved);
    this.#part("save").hidden = !draft;
    this.#part("save").classList.toggle("primary", isUnsaved);
    this.#part("save").textContent = isUnsaved ? "Save" : "Saved";
    this.#part("reordered").hidden = !draft || !REORDERS_TEXT.test(draft.text);
  }

  /** @param {Draft} draft */
  #edit(draft) {
    this.#draft = draft;
    this.#show("editor");
    this.editor.load(draft.path, draft.text);
    this.#warn("");
  }

  #focusEditor() {
    this.#show("editor");
    this.editor.input.focus();
  }

  #edited() {
    const draft = this.#draft;
    if (!draft) return;
    const wasKept = !!this.drafts.get(draft.path);
    draft.text = this.editor.input.value;
    this.drafts.note(draft);
    this.#markUnsaved();
    if (wasKept !== !!this.drafts.get(draft.path)) this.dispatchEvent(new Event("change"));
  }

  /**
   * Makes `current` what the draft is an edit of, and `text` what the editor holds.
   * @param {Draft} draft
   * @param {import("./sandbox-files.js").Opened} current
   * @param {string} text
   */
  async #adopt(draft, current, text) {
    Object.assign(draft, { base: current.text, version: current.version });
    this.editor.become(forEditing(text));
    this.#edited();
    this.#warn("");
    if (this.root.dataset.shows === "preview") await this.#renderPreview();
  }

  /** @type {(version: string, changes: string) => void} */
  #showChanges = (version, changes) => {
    this.#theirs = version;
    const code = Object.assign(document.createElement("code"), { textContent: changes.replaceAll("\r", "") });
    this.#part("changes").replaceChildren(code);
    highlightBlock("diff", code);
    this.#warn("changed");
  };

  /** @param {unknown} error Why the file could not be opened. */
  #lost(error) {
    if (!this.#draft) return this.#refuse(error instanceof Error ? error.message : String(error));
    if (hasCode(error, "not_found")) {
      this.#draft.version = undefined;
      this.#warn("deleted");
    } else if (["not_editable", "invalid_input", "too_large"].some((code) => hasCode(error, code))) {
      this.#warn("replaced");
    } else {
      announce(error);
    }
  }

  /** @param {string} why */
  #refuse(why) {
    this.#part("why").textContent = why;
    this.#show("refusal");
  }

  async #renderPreview() {
    const form = new URLSearchParams({ action: "preview", text: this.editor.input.value });
    this.#part("preview").replaceChildren(await fragment(this.panel.path, form));
    highlightFences(this.#part("preview"));
  }
}
