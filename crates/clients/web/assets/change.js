// Says when a change request is no longer as its page shows it. The page itself stays: a merge takes what was read.

import { Problem, call, find } from "./page.js";

/** @typedef {{ status: string, commit: string, comment_count: number, merge_preview?: { mergeable: boolean } }} Change */

const FIRST_PAUSE_MILLISECONDS = 2000;
/** Each look is audited, and works out a merge. */
const LONGEST_PAUSE_MILLISECONDS = 60_000;

const notice = find(document, "#news", HTMLElement);
const shown = notice.dataset;
let timer = 0;

/** @param {Change} now */
function newsOf({ status, commit, comment_count, merge_preview }) {
  if (status !== shown.status) return `This change request is now ${status}.`;
  if (commit !== shown.commit) return "Its branch has new commits.";
  if (merge_preview && String(merge_preview.mergeable) !== shown.mergeable) {
    return merge_preview.mergeable ? "It can now be merged." : "It can no longer be merged as it is.";
  }
  return shown.comments && String(comment_count) !== shown.comments ? "It has new comments." : "";
}

/** @param {number} pause Before the next look. */
async function look(pause) {
  clearTimeout(timer);
  if (document.hidden) return;
  timer = setTimeout(look, pause, Math.min(pause * 1.5, LONGEST_PAUSE_MILLISECONDS));
  try {
    const news = newsOf(/** @type {Change} */ (await call("GET", `${shown.source}?peek=true`)));
    const words = find(notice, "span", HTMLElement);
    if (words.textContent !== news) words.textContent = news;
    notice.hidden = !news;
  } catch (error) {
    if (error instanceof Problem && error.status >= 400 && error.status < 500) clearTimeout(timer);
  }
}

timer = setTimeout(look, FIRST_PAUSE_MILLISECONDS, FIRST_PAUSE_MILLISECONDS);
document.addEventListener("visibilitychange", () => look(FIRST_PAUSE_MILLISECONDS));
addEventListener("focus", () => look(FIRST_PAUSE_MILLISECONDS));
