// A question in a dialog.

import { find } from "./page.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} [text]
 * @property {string[]} choices The last is the main one. Cancel is there too.
 * @property {string} [path] Asks for one, starting from this.
 * @property {boolean} [isDangerous]
 * @typedef {(question: Question) => Promise<{ choice: string, path: string }>} Ask The choice is empty if cancelled.
 */

/** @type {(dialog: HTMLDialogElement) => Ask} */
export const asker = (dialog) => async ({ title, text = "", choices, path, isDangerous }) => {
  const input = find(dialog, "input", HTMLInputElement);
  const cancel = find(dialog, "[type=button]", HTMLButtonElement);
  find(dialog, "h2", HTMLElement).textContent = title;
  find(dialog, "p", HTMLElement).textContent = text;
  find(dialog, ".field", HTMLElement).hidden = input.disabled = path === undefined;
  const buttons = choices.map((value) => Object.assign(document.createElement("button"), { className: "button", value, textContent: value }));
  buttons.at(-1)?.classList.add("primary", ...(isDangerous ? ["danger"] : []));
  cancel.parentElement?.replaceChildren(cancel, ...buttons);
  cancel.onclick = () => dialog.close();
  // The page holds back a form that is sent twice, and this one serves question after question.
  dialog.onsubmit = (event) => event.stopPropagation();

  input.value = path ?? "";
  dialog.returnValue = "";
  dialog.showModal();
  // The name is what is most often changed, and not its folder or its ending.
  const [start, dot] = [input.value.lastIndexOf("/") + 1, input.value.lastIndexOf(".")];
  input.setSelectionRange(start, dot > start ? dot : input.value.length);
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  const parts = input.value.trim().replace(/^\/workspace\//, "").split("/");
  return { choice: dialog.returnValue, path: parts.filter((part) => part && part !== ".").join("/") };
};
