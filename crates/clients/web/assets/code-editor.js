// An editor that is a textarea, so that selection, undo, IME and screen readers are the browser's own. Its text is
// transparent, and the lines that are on the screen are drawn behind it in colour.

import { paint, tokenize } from "./highlight.js";
import { languageOf } from "./languages.js";
import { sharedEnds } from "./line-endings.js";
import { find } from "./page.js";

/** To colour the end of a text takes reading all of it. */
const MAX_COLOURED_LENGTH = 1 << 20;

/**
 * Commands are the one way to change a textarea that its undo knows of. Chromium lays out the whole text again for each
 * line that it is given as text, and only once for escaped HTML, which Firefox does not take.
 * @param {string} text
 */
function insertUndoably(text) {
  const escaped = () => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  if (text.split("\n", 4).length > 3 && document.execCommand("insertHTML", false, escaped())) return;
  document.execCommand("insertText", false, text);
}

export class CodeEditor {
  #lines = [""];
  /** @type {import("./highlight.js").State[]} What each line starts in, as far as that has been needed. */
  #states = [];
  #indent = "  ";
  #letsTabLeave = false;
  #frame = 0;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.input = find(root, "textarea", HTMLTextAreaElement);
    this.numbers = find(root, ".editor-numbers > *", HTMLElement);
    this.layer = find(root, ".editor-lines", HTMLElement);
    this.input.addEventListener("input", () => this.#changed());
    this.input.addEventListener("scroll", () => this.#draw());
    this.input.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.#draw()).observe(this.input);
  }

  /**
   * @param {string} path
   * @param {string} text
   */
  load(path, text) {
    const mode = text.length <= MAX_COLOURED_LENGTH && languageOf(path);
    this.#states = mode ? [{ mode }] : [];
    this.#indent = /^(?:\t|(?: {4}| {2})(?=\S))/m.exec(text)?.[0] ?? (/(?:makefile|\.go)$/i.test(path) ? "\t" : "  ");
    this.input.value = text;
    this.input.setSelectionRange(0, 0);
    this.input.scrollTo(0, 0);
    this.#changed();
  }

  /**
   * Changes no more than differs, so the caret and the view stay. If the editor has the focus, it can be undone.
   * @param {string} text
   */
  become(text) {
    const { value, selectionStart, selectionEnd, scrollLeft, scrollTop } = this.input;
    if (text === value) return;
    let [head, tail] = sharedEnds(value, text);
    // Never half of a character.
    if (/[\ud800-\udbff]/.test(text.charAt(head - 1))) head--;
    if (/[\udc00-\udfff]/.test(text.charAt(text.length - tail))) tail--;
    this.#replace(head, value.length - tail, text.slice(head, text.length - tail));
    const moved = (/** @type {number} */ place) => (place <= head ? place : Math.max(place + text.length - value.length, head));
    this.input.setSelectionRange(moved(selectionStart), moved(selectionEnd));
    this.input.scrollTo(scrollLeft, scrollTop);
  }

  /** @param {number} place Puts the caret there, and brings it into view. */
  goTo(place) {
    const line = this.input.value.slice(0, place).split("\n").length;
    this.input.setSelectionRange(place, place);
    this.input.scrollTo(0, line * this.#lineHeight() - this.input.clientHeight / 3);
  }

  /** @type {(start: number, end: number, text: string) => void} */
  #replace = (start, end, text) => {
    const { value } = this.input;
    const wanted = value.slice(0, start) + text + value.slice(end);
    this.input.setSelectionRange(start, end);
    if (document.activeElement === this.input) insertUndoably(text);
    if (this.input.value === wanted) return;
    this.input.value = wanted;
    this.input.setSelectionRange(start + text.length, start + text.length);
    this.input.dispatchEvent(new Event("input"));
  };

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { key, shiftKey, isComposing } = event;
    const letsTabLeave = this.#letsTabLeave;
    if (key !== "Shift") this.#letsTabLeave = key === "Escape";
    if (isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key !== "Enter" && (key !== "Tab" || letsTabLeave)) return;
    event.preventDefault();

    const { value, selectionStart: start, selectionEnd: end } = this.input;
    const lineStart = value.slice(0, start).lastIndexOf("\n") + 1;
    const before = value.slice(lineStart, start);
    if (key === "Enter") {
      const deeper = /[{[(:]$/.test(before) ? this.#indent : "";
      this.#replace(start, end, `\n${/^[ \t]*/.exec(before)?.[0]}${deeper}`);
      this.#showCaretLine();
    } else if (shiftKey || value.slice(start, end).includes("\n")) {
      this.#shiftLines(lineStart, shiftKey);
    } else {
      this.#replace(start, end, this.#indent);
    }
  }

  /** @type {(from: number, isOutwards: boolean) => void} */
  #shiftLines = (from, isOutwards) => {
    const { value, selectionStart: start, selectionEnd: end } = this.input;
    const lineEnd = `${value}\n`.indexOf("\n", Math.max(end - 1, start));
    const old = value.slice(from, lineEnd);
    const oneLevel = RegExp(`^(?:\t| {1,${this.#indent.length}})`, "gm");
    const shifted = isOutwards ? old.replace(oneLevel, "") : old.replace(/^(?=.)/gm, this.#indent);
    if (shifted === old) return;
    this.#replace(from, lineEnd, shifted);
    const newEnd = Math.max(end + shifted.length - old.length, from);
    this.input.setSelectionRange(start === end ? newEnd : from, newEnd);
  };

  /** A browser does not follow a caret that a script has moved. */
  #showCaretLine() {
    const { value, selectionEnd, clientHeight, scrollTop } = this.input;
    const bottom = (value.slice(0, selectionEnd).split("\n").length + 1) * this.#lineHeight();
    this.input.scrollTo(0, Math.max(scrollTop, bottom - clientHeight));
  }

  #lineHeight() {
    return parseFloat(getComputedStyle(this.input).lineHeight);
  }

  #changed() {
    const lines = this.input.value.split("\n");
    this.#states.splice(sharedEnds(this.#lines, lines)[0] + 1);
    this.#lines = lines;
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  /** @param {number} index */
  #tokensOf(index) {
    for (let known = Math.min(this.#states.length - 1, index); ; known++) {
      const before = this.#states[known];
      if (!before) return [];
      const { tokens, state } = tokenize(this.#lines[known] ?? "", before);
      this.#states[known + 1] = state;
      if (known === index) return tokens;
    }
  }

  #draw() {
    const [{ scrollLeft, scrollTop, clientHeight }, height] = [this.input, this.#lineHeight()];
    if (!clientHeight) return;
    const first = Math.max(Math.floor(scrollTop / height) - 1, 0);
    const shown = this.#lines.slice(first, first + Math.ceil(clientHeight / height) + 2);
    const drawn = shown.map((text, index) => {
      const line = Object.assign(document.createElement("div"), { textContent: text });
      paint(line, this.#tokensOf(first + index));
      return line;
    });
    this.layer.replaceChildren(...drawn);
    this.layer.style.translate = `${-scrollLeft}px ${first * height - scrollTop}px`;
    this.numbers.textContent = shown.map((_, index) => first + index + 1).join("\n");
    this.numbers.style.translate = `0 ${first * height - scrollTop}px`;
    this.numbers.style.width = `${Math.max(String(this.#lines.length).length, 3)}ch`;
  }
}
