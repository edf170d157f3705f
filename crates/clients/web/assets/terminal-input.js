// Turns what a person does in a terminal into its input.

import { announce, find } from "./page.js";
import { spellKey, spellMouse, spellPaste } from "./terminal-keys.js";

/**
 * @typedef {import("./terminal-screen.js").Screen} Screen
 * @typedef {(input: string | Uint8Array<ArrayBuffer>) => void} Send
 */

const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent);
const MODIFIERS = ["Alt", "AltGraph", "Control", "Meta", "Shift"];
const WHEEL_PIXELS = 40;
const [NO_BUTTON, MOVE, WHEEL_UP, WHEEL_DOWN] = [3, 32, 64, 65];

/**
 * @param {HTMLElement} panel
 * @param {Screen} screen
 * @param {Send} send
 */
export function listen(panel, screen, send) {
  const { input, view } = screen;
  const heldControl = find(panel, "[data-key=Control]", HTMLButtonElement);
  const type = (/** @type {string} */ text) => (screen.toEnd(), send(text));
  const paste = (/** @type {string} */ text) => type(spellPaste(text, screen.modes));

  /** Is false for a key that sends nothing by itself. @param {import("./terminal-keys.js").Key} key */
  function press({ key, code, ctrlKey, altKey, shiftKey }) {
    const spelled = spellKey({ key, code, ctrlKey: ctrlKey || heldControl.ariaPressed === "true", altKey, shiftKey }, screen.modes);
    if (spelled === undefined) return false;
    heldControl.ariaPressed = "false";
    type(spelled);
    return true;
  }

  function takeText() {
    const text = input.value;
    input.value = "";
    if (text && !(text.length === 1 && press({ key: text }))) type(text.replaceAll("\n", "\r"));
  }

  view.addEventListener("keydown", (event) => {
    const { key, ctrlKey, shiftKey, altKey, metaKey } = event;
    const isShortcut = (/** @type {string} */ code) => ctrlKey && !altKey && !IS_APPLE && event.code === code;
    if (event.isComposing || event.keyCode === 229 || MODIFIERS.includes(key)) return;
    if (key === "Escape" && shiftKey) {
      find(panel, "[data-close]", HTMLButtonElement).focus();
    } else if (isShortcut("KeyC") && (shiftKey || screen.selectedText())) {
      document.execCommand("copy");
      // So that the next one interrupts.
      if (screen.selectedText()) getSelection()?.removeAllRanges();
    } else if (shiftKey && key.startsWith("Page") && !screen.modes.includes("alternate")) {
      view.scrollBy(0, (key === "PageUp" ? -1 : 1) * view.clientHeight);
    } else {
      if (event.target === view && (key === "Tab" || (metaKey && key !== "v"))) return;
      input.focus({ preventScroll: true });
      // AltGr, and Option on a Mac, are how many keyboards type @, [ and |.
      const typesText = key.length === 1 && (event.getModifierState("AltGraph") || (IS_APPLE && altKey));
      const isBrowsers = metaKey || isShortcut("KeyV") || (shiftKey && key === "Insert");
      if (typesText || isBrowsers || !press(event)) return void event.stopPropagation();
    }
    event.preventDefault();
    event.stopPropagation();
  });

  // A phone's keyboard may name no key.
  input.addEventListener("beforeinput", (event) => {
    if (event.inputType === "deleteContentBackward" && !input.value) press({ key: "Backspace" });
  });
  input.addEventListener("input", () => input.classList.contains("composing") || takeText());
  input.addEventListener("compositionstart", () => input.classList.add("composing"));
  input.addEventListener("compositionend", () => (input.classList.remove("composing"), takeText()));
  input.addEventListener("paste", (event) => (event.preventDefault(), paste(event.clipboardData?.getData("text/plain") ?? "")));
  input.addEventListener("focus", () => screen.modes.includes("focus") && send("\x1b[I"));
  input.addEventListener("blur", () => screen.modes.includes("focus") && send("\x1b[O"));
  document.addEventListener("copy", (event) => {
    const text = screen.selectedText();
    if (text) event.clipboardData?.setData("text/plain", text), event.preventDefault();
  });

  for (const button of panel.querySelectorAll(".terminal-keys > button")) {
    const key = button.getAttribute("data-key") ?? "";
    // Taking the focus would put a phone's keyboard away.
    button.addEventListener("mousedown", (event) => event.preventDefault());
    button.addEventListener("click", async () => {
      input.focus({ preventScroll: true });
      if (button === heldControl) button.ariaPressed = String(button.ariaPressed !== "true");
      else if (key !== "Paste") press({ key });
      else await navigator.clipboard.readText().then(paste, announce);
    });
  }
  listenToMouse(screen, send);
}

/**
 * A program that asks for the mouse gets it, but with Shift it still selects.
 * @param {Screen} screen
 * @param {Send} send
 */
function listenToMouse(screen, send) {
  const { root, input } = screen;
  const isOn = (/** @type {string} */ mode) => screen.modes.includes(mode);
  const report = (/** @type {number} */ button, /** @type {MouseEvent} */ event) => {
    send(spellMouse(button, event, screen.cellAt(event), screen.modes));
  };
  let [held, lastCell, wheel] = [NO_BUTTON, "", 0];

  root.addEventListener("click", () => screen.selectedText() || input.focus({ preventScroll: true }));
  root.addEventListener("contextmenu", (event) => isOn("mouse") && !event.shiftKey && event.preventDefault());
  root.addEventListener("mousedown", (event) => {
    if (!isOn("mouse") || event.shiftKey || event.button >= NO_BUTTON) return;
    event.preventDefault();
    input.focus({ preventScroll: true });
    report((held = event.button), event);
  });
  document.addEventListener("mouseup", (event) => {
    if (held !== NO_BUTTON && isOn("mouse")) report(held, event);
    held = NO_BUTTON;
  });
  root.addEventListener("mousemove", (event) => {
    if (!isOn("mouse_motion") && !(isOn("mouse_drag") && held !== NO_BUTTON)) return;
    const cell = JSON.stringify(screen.cellAt(event));
    if (cell !== lastCell) report(held + MOVE, event);
    lastCell = cell;
  });
  root.addEventListener("wheel", (event) => {
    if (!isOn("mouse") && !isOn("alternate")) return;
    event.preventDefault();
    for (wheel += event.deltaY; Math.abs(wheel) >= WHEEL_PIXELS; wheel -= Math.sign(wheel) * WHEEL_PIXELS) {
      if (isOn("mouse")) report(wheel < 0 ? WHEEL_UP : WHEEL_DOWN, event);
      else send(spellKey({ key: wheel < 0 ? "ArrowUp" : "ArrowDown" }, screen.modes) ?? "");
    }
  }, { passive: false });
}
