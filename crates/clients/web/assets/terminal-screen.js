// Draws a terminal from the server's frames. All of it is set as text.

import { find } from "./page.js";

/**
 * @typedef {{ columns: number, rows: number }} Size
 * @typedef {{ text: string, classes?: string, ink?: string, paper?: string, cells?: number }} Run
 * @typedef {{ runs: Run[], wraps?: boolean }} Row
 * @typedef {object} Frame
 * @property {"frame"} type
 * @property {Size} size
 * @property {{ column: number, row: number, shape: string }} cursor
 * @property {string[]} modes
 * @property {boolean} keeps_scrollback
 * @property {Row[]} scrolled What comes after the scrollback. The screen's rows move up by as many.
 * @property {[number, Row][]} changed
 */

const SCROLLBACK_ROWS = 2000;
const RULER_CELLS = 100;
const MOST = { columns: 500, rows: 200 };

export class Screen {
  /** @type {Size} */
  size = { columns: 0, rows: 0 };
  /** What the program has switched on. @type {string[]} */
  modes = [];
  /** The scrollback, and then the screen. @type {{ element: HTMLElement, key: string }[]} */
  #rows = [];
  #scrollback = 0;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    this.view = find(root, ".terminal-view", HTMLElement);
    this.list = find(root, ".terminal-rows", HTMLElement);
    this.cursor = find(root, ".terminal-cursor", HTMLElement);
    this.input = find(root, "textarea", HTMLTextAreaElement);
    this.ruler = find(root, ".terminal-ruler", HTMLElement);
  }

  /** The size that there is room for, or nothing while it is hidden. */
  room() {
    const cell = this.#cell();
    const height = this.root.clientHeight - 2 * this.view.offsetTop;
    const fit = (/** @type {number} */ cells, /** @type {number} */ most) => Math.min(Math.max(Math.floor(cells), 2), most);
    return cell.width ? { columns: fit(this.view.clientWidth / cell.width, MOST.columns), rows: fit(height / cell.height, MOST.rows) } : null;
  }

  /** The cell under the pointer, counted from 1. @param {MouseEvent} event */
  cellAt({ clientX, clientY }) {
    const [cell, { left, bottom }, { columns, rows }] = [this.#cell(), this.list.getBoundingClientRect(), this.size];
    const within = (/** @type {number} */ at, /** @type {number} */ most) => Math.min(Math.max(Math.ceil(at), 1), most);
    return { column: within((clientX - left) / cell.width, columns), row: within(rows - (bottom - clientY) / cell.height, rows) };
  }

  #cell() {
    const { width, height } = this.ruler.getBoundingClientRect();
    return { width: width / RULER_CELLS, height };
  }

  /** @param {Frame} frame */
  draw({ size, cursor, modes, keeps_scrollback, scrolled, changed }) {
    const { view } = this;
    const wasAtEnd = view.scrollHeight - view.scrollTop - view.clientHeight < 4;
    if (!keeps_scrollback) this.#forget(this.#scrollback);
    const length = this.#scrollback + scrolled.length + size.rows;
    for (const { element } of this.#rows.splice(length)) element.remove();
    while (this.#rows.length < length) this.#rows.push({ element: this.list.appendChild(document.createElement("div")), key: "" });
    for (const row of scrolled) this.#set(this.#scrollback++, row);
    for (const [line, row] of changed) this.#set(this.#scrollback + line, row);
    this.#forget(Math.max(this.#scrollback - SCROLLBACK_ROWS, 0));

    [this.size, this.modes] = [size, modes];
    view.style.setProperty("--rows", String(size.rows));
    for (const mode of ["alternate", "mouse"]) view.classList.toggle(mode, modes.includes(mode));
    // Set on their parent, these would restyle every row.
    for (const { style } of [this.cursor, this.input]) {
      style.setProperty("--cursor-column", String(cursor.column));
      style.setProperty("--cursor-row", String(cursor.row));
    }
    this.cursor.dataset.shape = cursor.shape;
    if (wasAtEnd || modes.includes("alternate")) this.toEnd();
  }

  toEnd() {
    this.view.scrollTop = this.view.scrollHeight;
  }

  clear() {
    this.list.replaceChildren();
    [this.#rows, this.#scrollback, this.modes] = [[], 0, []];
    delete this.cursor.dataset.shape;
  }

  /** What is selected, with no break where a line only wrapped. */
  selectedText() {
    const selection = getSelection();
    if (!selection?.rangeCount || selection.isCollapsed || !this.list.contains(selection.anchorNode)) return "";
    const content = selection.getRangeAt(0).cloneContents();
    const rows = [...content.querySelectorAll("div:not([class])")];
    const lines = rows.map((row) => (row.hasAttribute("data-wraps") ? row.textContent : `${row.textContent?.trimEnd()}\n`));
    return rows.length ? lines.join("").replace(/\n+$/, "") : (content.textContent ?? "");
  }

  /** @param {number} count */
  #forget(count) {
    for (const { element } of this.#rows.splice(0, count)) element.remove();
    this.#scrollback -= count;
  }

  /**
   * A row that stays the same is left alone, and so is a selection in it.
   * @param {number} index
   * @param {Row} row
   */
  #set(index, row) {
    const [shown, key] = [this.#rows[index], JSON.stringify(row)];
    if (!shown || shown.key === key) return;
    shown.key = key;
    shown.element.replaceChildren(...row.runs.map(drawRun));
    shown.element.toggleAttribute("data-wraps", row.wraps === true);
  }
}

/** @param {Run} run */
function drawRun({ text, classes = "", ink, paper, cells }) {
  if (!classes && !ink && !cells) return text;
  const span = Object.assign(document.createElement("span"), { textContent: text, className: classes });
  if (ink) span.classList.add(paper ? "painted" : "inked");
  if (cells) span.classList.add("sized");
  for (const [name, value] of Object.entries({ ink, paper, cells })) {
    if (value) span.style.setProperty(`--${name}`, String(value));
  }
  return span;
}
