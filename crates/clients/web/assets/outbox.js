// Sends each message once. It is kept with its key until the server has it, through a lost connection or a reload.

import { sendOnEnter } from "./composer.js";
import { Problem, announce, call, find } from "./page.js";

/** @typedef {{ text: string, key: string, isTyped: boolean }} Letter */

const RETRY_MILLISECONDS = 1000;

/**
 * @param {HTMLFormElement} form
 * @param {string} sessionId
 */
export function openOutbox(form, sessionId) {
  const box = find(form, "textarea", HTMLTextAreaElement);
  const [DRAFT, UNSENT] = [`draft:${sessionId}`, `unsent:${sessionId}`];
  const keepDraft = () => sessionStorage.setItem(DRAFT, box.value);

  /** @param {Letter} letter */
  async function deliver(letter) {
    sessionStorage.setItem(UNSENT, JSON.stringify(letter));
    box.readOnly = true;
    try {
      await call("POST", `/v1/sessions/${sessionId}/messages`, { text: letter.text }, { "idempotency-key": letter.key });
      if (letter.isTyped) box.value = "";
      keepDraft();
    } catch (error) {
      const mayHaveArrived = error instanceof Problem && (error.status === 0 || error.status >= 500);
      if (mayHaveArrived) return void setTimeout(deliver, RETRY_MILLISECONDS, letter);
      announce(error);
    }
    sessionStorage.removeItem(UNSENT);
    box.readOnly = false;
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const button = event.submitter instanceof HTMLButtonElement ? event.submitter : null;
    if (button?.value === "interrupt" && button.name === "action") {
      call("POST", `/v1/sessions/${sessionId}/interrupt`, {}).catch(announce);
    } else if (!box.readOnly) {
      const isTyped = button?.name !== "choice";
      deliver({ text: isTyped ? box.value : (button?.value ?? ""), key: freshKey(), isTyped });
    }
    box.focus();
  });
  // The second half of a double click would answer again, or answer the next question.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target instanceof Element && event.target.closest(".choices")) event.preventDefault();
  });
  box.addEventListener("input", keepDraft);
  box.addEventListener("keydown", ({ key, isComposing }) => {
    const interrupt = find(form, "#interrupt", HTMLButtonElement);
    if (key === "Escape" && !isComposing && interrupt.checkVisibility()) interrupt.click();
  });
  sendOnEnter(form);

  box.value ||= sessionStorage.getItem(DRAFT) ?? "";
  const unsent = sessionStorage.getItem(UNSENT);
  if (unsent) deliver(JSON.parse(unsent));
}

/** `randomUUID` is missing on plain HTTP. */
const freshKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
