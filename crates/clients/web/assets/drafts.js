// Edits that are not saved yet. The browser keeps them, so they outlast a reload and a closed tab.

import { forEditing } from "./line-endings.js";
import { isWithin } from "./sandbox-files.js";

/**
 * A text file in the editor.
 * @typedef {object} Draft
 * @property {string} path
 * @property {string} base The file as it was opened or last saved.
 * @property {string} [version] Of that. Absent once the file is gone.
 * @property {string} text What the editor holds.
 */

const PREFIX = "draft:";
const STORE_AFTER_MILLISECONDS = 400;
const KEPT_MILLISECONDS = 30 * 24 * 3600 * 1000;

/** @param {Draft} draft */
export const isEdited = (draft) => draft.text !== forEditing(draft.base);

export class Drafts {
  /** @type {Map<string, Draft>} */
  #byPath = new Map();
  /** @type {Set<string>} The paths for which storage is behind. */
  #unstored = new Set();
  #timer = 0;

  /** @param {string} sessionId */
  constructor(sessionId) {
    this.prefix = `${PREFIX}${sessionId}:`;
    for (const key of Object.keys(localStorage).filter((key) => key.startsWith(PREFIX))) {
      /** @type {{ draft: Draft, storedAt: number }} */
      const { draft, storedAt } = JSON.parse(localStorage[key]);
      if (Date.now() - storedAt > KEPT_MILLISECONDS) localStorage.removeItem(key);
      else if (key.startsWith(this.prefix)) this.#byPath.set(draft.path, draft);
    }
    addEventListener("pagehide", () => this.#store());
    addEventListener("beforeunload", (event) => this.#store() || event.preventDefault());
  }

  /** @param {string} path */
  get = (path) => this.#byPath.get(path);

  /** @param {string} path Of a file, or of a folder. */
  within = (path) => [...this.#byPath.values()].filter((draft) => isWithin(draft.path, path));

  /** @param {Draft} draft Keeps it for as long as it differs from its base. */
  note(draft) {
    if (!isEdited(draft)) return this.forget(draft.path);
    this.#byPath.set(draft.path, draft);
    this.#storeSoon(draft.path);
  }

  /** @param {string} path */
  forget(path) {
    if (this.#byPath.delete(path)) this.#storeSoon(path);
  }

  /** @param {string} path */
  #storeSoon(path) {
    this.#unstored.add(path);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#store(), STORE_AFTER_MILLISECONDS);
  }

  /** Says whether the browser had room for all. */
  #store() {
    for (const path of this.#unstored) {
      const draft = this.#byPath.get(path);
      try {
        if (draft) localStorage.setItem(this.prefix + path, JSON.stringify({ draft, storedAt: Date.now() }));
        else localStorage.removeItem(this.prefix + path);
        this.#unstored.delete(path);
      } catch {
        // It stays unstored, and leaving the page asks first.
      }
    }
    return this.#unstored.size === 0;
  }
}
