// The box that a prompt or a message is written in.

import { find } from "./page.js";

/**
 * Enter sends, but not on a phone, whose keyboard has no other way to start a line.
 * @param {HTMLFormElement} form
 */
export function sendOnEnter(form) {
  find(form, "textarea", HTMLTextAreaElement).addEventListener("keydown", (event) => {
    const breaksLine = event.shiftKey || matchMedia("(pointer: coarse)").matches;
    if (event.key !== "Enter" || event.isComposing || breaksLine) return;
    event.preventDefault();
    form.requestSubmit(find(form, ".primary", HTMLButtonElement));
  });
}
