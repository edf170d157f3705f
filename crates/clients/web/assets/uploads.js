// Uploads into a sandbox: files and whole folders, chosen or dropped.

import { Problem, announce, find } from "./page.js";
import { freeName, join, visible } from "./sandbox-files.js";

/**
 * @typedef {{ path: string, file?: File }} Upload Without a file, it is an empty folder.
 * @typedef {Upload & { replaces: boolean }} Queued
 */

/** A browser has six connections to a server, and the page needs the rest. */
const AT_ONCE = 3;

/** @param {FileList | null} files */
export const chosen = (files) => Array.from(files ?? [], (file) => ({ path: file.webkitRelativePath || file.name, file }));

/**
 * @param {DataTransfer} transfer Readable only while its event is handled.
 * @returns {Promise<Upload[]>}
 */
export async function dropped(transfer) {
  const entries = Array.from(transfer.items).flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.length ? (await Promise.all(entries.map(under))).flat() : chosen(transfer.files);
}

/** @type {(entry: FileSystemEntry) => Promise<Upload[]>} */
async function under(entry) {
  const path = entry.fullPath.slice(1);
  if (entry.isFile) return [{ path, file: await new Promise((...settle) => /** @type {FileSystemFileEntry} */ (entry).file(...settle)) }];
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {() => Promise<FileSystemEntry[]>} */
  const next = () => new Promise((...settle) => reader.readEntries(...settle));
  const found = [];
  for (let batch; (batch = await next()).length; ) found.push(...(await Promise.all(batch.map(under))));
  return found.length ? found.flat() : [{ path }];
}

export class Uploader {
  /** @type {Queued[]} */
  #queue = [];
  /** @type {Map<XMLHttpRequest, number>} How much each has sent. */
  #sending = new Map();
  #workers = 0;
  #tally = { files: 0, doneFiles: 0, bytes: 0, doneBytes: 0, failures: /** @type {unknown[]} */ ([]) };

  /**
   * @param {HTMLElement} root
   * @param {import("./sandbox-files.js").SandboxFiles} files
   * @param {import("./ask.js").Ask} ask
   */
  constructor(root, files, ask) {
    this.files = files;
    this.ask = ask;
    this.status = find(root, ".uploads", HTMLElement);
    addEventListener("beforeunload", (event) => this.#workers && event.preventDefault());
  }

  /**
   * Asks before it replaces anything. Returns the path of the first, once all are there.
   * @param {Upload[]} uploads
   * @param {string} folder
   */
  async add(uploads, folder) {
    const topOf = (/** @type {string} */ path) => path.split("/", 1)[0] ?? "";
    const taken = await this.files.taken(folder);
    const tops = new Set(uploads.map(({ path }) => topOf(path)));
    const clashing = [...tops].filter((top) => taken.has(top));
    const { choice } = clashing.length === 0 ? { choice: "none" } : await this.#askAbout(clashing);
    if (!choice) return;

    /** @type {Map<string, string>} */
    const names = new Map();
    for (const top of choice === "Keep both" ? clashing : []) names.set(top, freeName(top, new Set([...taken, ...tops])));
    /** @type {Queued[]} */
    const queued = uploads.map(({ path, file }) => {
      const top = topOf(path);
      const replaces = choice === "Replace" && taken.has(top);
      return { path: join(folder, (names.get(top) ?? top) + path.slice(top.length)), file, replaces };
    });
    this.#queue = [...queued].reverse().concat(this.#queue);
    this.#tally.files += queued.length;
    this.#tally.bytes += queued.reduce((sum, { file }) => sum + (file?.size ?? 0), 0);
    await Promise.all(Array.from({ length: Math.max(AT_ONCE - this.#workers, 1) }, () => this.#work()));
    return queued[0]?.path;
  }

  cancel() {
    this.#queue = [];
    for (const request of this.#sending.keys()) request.abort();
  }

  /** @param {string[]} names */
  #askAbout(names) {
    const more = names.length > 3 ? ` and ${names.length - 3} more` : "";
    return this.ask({
      title: "Replace what is there?",
      text: `The folder already has ${names.slice(0, 3).map(visible).join(", ")}${more}. Replacing overwrites each file of the same name.`,
      choices: ["Keep both", "Replace"],
      isDangerous: true,
    });
  }

  async #work() {
    this.#workers++;
    for (let upload; (upload = this.#queue.pop()); ) {
      const { path, file } = upload;
      const sent = file ? this.#send(upload, file) : this.files.makeFolder(path);
      await sent.then(() => this.#tally.doneFiles++, (error) => this.#tally.failures.push(error));
      this.#tally.doneBytes += file?.size ?? 0;
      this.#showProgress();
    }
    if (--this.#workers > 0) return;
    const { files, doneFiles, failures: [failure] } = this.#tally;
    const count = doneFiles < files ? `${doneFiles} of ${files}` : files;
    announce(`Uploaded ${count} file${files === 1 ? "" : "s"}. ${failure instanceof Error ? failure.message : ""}`);
    this.#tally = { files: 0, doneFiles: 0, bytes: 0, doneBytes: 0, failures: [] };
    this.status.hidden = true;
  }

  /**
   * `fetch` cannot tell how much it has sent.
   * @param {Queued} upload
   * @param {File} file
   */
  async #send({ path, replaces }, file) {
    const request = new XMLHttpRequest();
    request.open("PUT", this.files.url("/upload", path, { replace: String(replaces) }));
    request.responseType = "json";
    request.upload.addEventListener("progress", ({ loaded }) => (this.#sending.set(request, loaded), this.#showProgress()));
    this.#sending.set(request, 0);
    this.#showProgress();
    await new Promise((resolve) => (request.addEventListener("loadend", resolve), request.send(file)));
    this.#sending.delete(request);
    const detail = request.status === 413 ? "A proxy refused a file as too large." : `${visible(path)} was cut off.`;
    if (request.status !== 200) throw new Problem(request.response ?? { status: 0, code: "unreachable", detail });
  }

  #showProgress() {
    const { files, doneFiles, bytes, doneBytes } = this.#tally;
    const sent = [...this.#sending.values()].reduce((sum, part) => sum + part, doneBytes);
    this.status.hidden = false;
    find(this.status, "span", HTMLElement).textContent = `Uploading ${Math.min(doneFiles + 1, files)} of ${files}`;
    find(this.status, "progress", HTMLProgressElement).value = sent / Math.max(bytes, 1);
  }
}
