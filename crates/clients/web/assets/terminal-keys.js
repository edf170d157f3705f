// What xterm sends for a key, a paste or the mouse.

/** @typedef {{ key: string, code?: string, ctrlKey?: boolean, altKey?: boolean, shiftKey?: boolean }} Key */

const ESC = "\x1b";
/** @type {Record<string, string>} */
const CURSOR_KEYS = { ArrowUp: "A", ArrowDown: "B", ArrowRight: "C", ArrowLeft: "D", Home: "H", End: "F" };
/** @type {Record<string, string>} */
const FIRST_FUNCTION_KEYS = { F1: "P", F2: "Q", F3: "R", F4: "S" };
/** @type {Record<string, number>} */
const NUMBERED_KEYS = { Insert: 2, Delete: 3, PageUp: 5, PageDown: 6, F5: 15, F6: 17, F7: 18, F8: 19, F9: 20, F10: 21 };
/** @type {Record<string, string>} */
const PLAIN_KEYS = { Enter: "\r", Escape: ESC, Tab: "\t", Backspace: "\x7f" };
/** With Ctrl, where that is not just the letter's number. @type {Record<string, string>} */
const CONTROLS = { " ": "\0", 2: "\0", 6: "\x1e", "-": "\x1f", "/": "\x1f", "?": "\x7f", Backspace: "\b" };

/**
 * Nothing for a key that only types text, or that a terminal does not know.
 * @param {Key} key
 * @param {string[]} modes
 */
export function spellKey({ key, code = "", ctrlKey, altKey, shiftKey }, modes) {
  const modifiers = 1 + (shiftKey ? 1 : 0) + (altKey ? 2 : 0) + (ctrlKey ? 4 : 0);
  const [letter, number] = [CURSOR_KEYS[key] ?? FIRST_FUNCTION_KEYS[key], NUMBERED_KEYS[key]];
  if (letter && modifiers > 1) return `${ESC}[1;${modifiers}${letter}`;
  if (letter) return `${ESC}${key in CURSOR_KEYS && !modes.includes("cursor_keys") ? "[" : "O"}${letter}`;
  if (number) return `${ESC}[${number}${modifiers > 1 ? `;${modifiers}` : ""}~`;
  if (key === "Tab" && shiftKey) return `${ESC}[Z`;

  const typed = ctrlKey ? (withControl(key, code) ?? PLAIN_KEYS[key]) : (PLAIN_KEYS[key] ?? (altKey && key.length === 1 ? key : undefined));
  return typed !== undefined && altKey ? ESC + typed : typed;
}

/**
 * @param {string} key
 * @param {string} code The key's place, which stands in for a letter of another alphabet.
 */
function withControl(key, code) {
  const latin = /^[@-_a-z]$/.test(key) ? key : code.match(/^Key(.)$/)?.[1];
  return CONTROLS[key] ?? (latin && String.fromCharCode(latin.charCodeAt(0) & 0x1f));
}

/**
 * It holds no control character but tabs and line ends, so it cannot end the paste early or press a key.
 * @param {string} text
 * @param {string[]} modes
 */
export function spellPaste(text, modes) {
  const plain = text.replace(/\r?\n/g, "\r").replace(/[^\P{Cc}\t\r]/gu, "");
  return modes.includes("bracketed_paste") ? `${ESC}[200~${plain}${ESC}[201~` : plain;
}

/**
 * @param {number} button 0 to 2, 3 for none, 64 and 65 for the wheel, and 32 more for a move.
 * @param {MouseEvent} event
 * @param {{ column: number, row: number }} cell
 * @param {string[]} modes
 */
export function spellMouse(button, { type, altKey, ctrlKey }, { column, row }, modes) {
  const [modifiers, isRelease] = [(altKey ? 8 : 0) + (ctrlKey ? 16 : 0), type === "mouseup"];
  if (modes.includes("mouse_sgr")) return `${ESC}[<${button + modifiers};${column};${row}${isRelease ? "m" : "M"}`;
  const numbers = [(isRelease ? 3 : button) + modifiers, column, row];
  return Uint8Array.of(0x1b, 0x5b, 0x4d, ...numbers.map((number) => Math.min(32 + number, 255)));
}
