// A sandbox's files, through the API. Paths are relative to /workspace, which is the empty one.

import { Problem, call } from "./page.js";

/**
 * @typedef {{ text: string, version: string }} Opened
 * @typedef {{ current: Opened, changes: string, text: string, clashes: number }} Combined
 * @typedef {{ folders: string[], files: string[] }} Names
 */

/** @param {string} path */
export const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);
/** @param {string} path */
export const folderOf = (path) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
/** @type {(folder: string, name: string) => string} */
export const join = (folder, name) => (folder ? `${folder}/${name}` : name);
/** @type {(path: string, folder: string) => boolean} */
export const isWithin = (path, folder) => `${path}/`.startsWith(`${folder}/`);
/** @type {(error: unknown, code: string) => boolean} */
export const hasCode = (error, code) => error instanceof Problem && error.code === code;

/** @param {string} name Spells out the characters that would hide, or reorder their neighbours. */
export const visible = (name) =>
  name.replace(/(?!\u200d)[\p{Cc}\p{Cf}]/gu, (it) => ({ "\n": "\\n", "\r": "\\r", "\t": "\\t" })[it] ?? `\\u{${it.codePointAt(0)?.toString(16)}}`);

/**
 * Such as `notes 2.txt` for `notes.txt`.
 * @param {string} name
 * @param {Set<string>} taken
 */
export function freeName(name, taken) {
  let free = name;
  for (let number = 2; taken.has(free); number++) free = name.replace(/(?<=.)(\.[^.]*)?$/s, ` ${number}$1`);
  return free;
}

export class SandboxFiles {
  /** @param {string} sessionId */
  constructor(sessionId) {
    this.base = `/v1/sessions/${sessionId}/files`;
  }

  /** @type {(route: string, path: string, more?: Record<string, string>) => string} */
  url = (route, path, more) => `${this.base}${route}?${new URLSearchParams({ path: whole(path), ...more })}`;

  /** @param {string} folder */
  names = (folder) => /** @type {Promise<Names>} */ (call("GET", this.url("/names", folder)));

  /** @param {string} folder */
  taken = async (folder) => new Set(Object.values(await this.names(folder)).flat());

  /** @param {string} pattern */
  glob = (pattern) => /** @type {Promise<{ paths: string[] }>} */ (call("GET", this.url("/glob", "", { pattern, limit: "2000" })));

  /** @param {string} path */
  open = (path) => /** @type {Promise<Opened>} */ (call("GET", this.url("/text", path)));

  /**
   * @param {string} path
   * @param {string} text
   * @param {string} [version] Without it, the file must be new.
   */
  save = (path, text, version) =>
    /** @type {Promise<{ version: string }>} */ (call("PUT", `${this.base}/text`, { path: whole(path), text, version }));

  /**
   * @param {string} path
   * @param {string} base
   * @param {string} text
   */
  combine = (path, base, text) =>
    /** @type {Promise<Combined>} */ (call("POST", `${this.base}/text/combine`, { path: whole(path), base, text }));

  /** @param {string} path */
  makeFolder = (path) => call("POST", `${this.base}/folders`, { path: whole(path) });

  /** @type {(path: string, to: string) => Promise<unknown>} */
  move = (path, to) => call("POST", `${this.base}/move`, { path: whole(path), to: whole(to) });

  /** @param {string} path */
  remove = (path) => call("DELETE", this.url("", path, { recursive: "true" }));

  /** @type {(path: string, isFolder: boolean) => void} */
  download = (path, isFolder) => {
    const href = this.url(isFolder ? "/archive" : "/download", path);
    Object.assign(document.createElement("a"), { href, download: nameOf(path) + (isFolder ? ".tar" : "") }).click();
  };
}

/** @param {string} path In full, so that a folder named `~` is not taken for the home. */
const whole = (path) => `/workspace/${path}`;
