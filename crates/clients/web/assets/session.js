// The session page: joins the conversation, the outbox and the pane.

import { follow } from "./conversation.js";
import { openOutbox } from "./outbox.js";
import { find } from "./page.js";
import { Pane } from "./pane.js";

const bench = find(document, "#bench", HTMLElement);
const { projectId = "", sessionId = "" } = bench.dataset;

const sharing = document.querySelector("#share[data-open]");
if (sharing instanceof HTMLElement) {
  sharing.showPopover();
  history.replaceState(null, "", location.pathname);
}

// A reader has neither.
const composer = document.querySelector("#composer");
const pane = bench.querySelector(".pane") ? new Pane(bench, projectId, sessionId) : null;
if (composer instanceof HTMLFormElement) openOutbox(composer, sessionId);

follow({
  onActivity: () => pane?.noteActivity(),
  onState({ title, isRunning, isWorking }) {
    find(document, "h1", HTMLElement).textContent = title;
    document.title = `${title} · Beeuni`;
    if (!isWorking && "working" in bench.dataset) pane?.noteActivity();
    bench.toggleAttribute("data-running", isRunning);
    bench.toggleAttribute("data-working", isWorking);
    if (isRunning) pane?.wake();
  },
});
