// The session's preview panel: a frame on one of the sandbox's ports.

import { announce, call, find, fragment } from "./page.js";

const FIRST_PAUSE_MILLISECONDS = 1000;
const LONGEST_PAUSE_MILLISECONDS = 10_000;
/** Without `allow-top-navigation`, so that a preview cannot lead the page away. */
const RIGHTS = "allow-downloads allow-forms allow-modals allow-pointer-lock allow-popups allow-same-origin allow-scripts";
/** Debuggers and databases, which serve no page. */
const UNLIKELY_PORTS = ["3306", "5432", "6379", "9229", "27017"];

/** @param {import("./page.js").Panel} panel */
export function mount({ root, sessionId, path: source }) {
  const bar = find(root, "form", HTMLFormElement);
  const ports = find(bar, "select", HTMLSelectElement);
  const path = find(bar, "input", HTMLInputElement);
  const link = find(bar, "a", HTMLAnchorElement);
  const stage = find(root, ".preview-stage", HTMLElement);
  const remembered = `preview ${sessionId}`;
  let timer = 0;

  /** Each load has a new frame, which adds nothing to the page's own history. */
  async function load() {
    const port = ports.value;
    // People paste whole addresses, as their dev server printed them.
    path.value = `/${path.value.trim().replace(/^(https?:\/\/[^/]*)?\/?/, "")}`;
    link.href = ports.selectedOptions[0]?.dataset.url + path.value.slice(1);
    sessionStorage.setItem(remembered, port + path.value);

    const asked = `/v1/sessions/${sessionId}/ports/${port}/ticket?${new URLSearchParams({ path: path.value })}`;
    const { url } = /** @type {{ url: string }} */ (await call("GET", asked));
    if (port !== ports.value) return;
    const frame = Object.assign(document.createElement("iframe"), { title: `Preview of port ${port}`, src: url });
    frame.setAttribute("sandbox", RIGHTS);
    frame.allow = "clipboard-write; fullscreen";
    stage.replaceChildren(frame);
  }

  /** Shows the port that was shown before, or else the likeliest. */
  async function begin() {
    const [, port, lastPath = "/"] = sessionStorage.getItem(remembered)?.match(/^(\d+)(.*)/) ?? [];
    const all = [...ports.options].map((option) => option.value);
    const chosen = all.find((it) => it === port) ?? all.find((it) => !UNLIKELY_PORTS.includes(it)) ?? all[0];
    if (!chosen) return;
    ports.value = chosen;
    path.value = chosen === port ? lastPath : "/";
    bar.hidden = false;
    await load();
  }

  /** @returns {Promise<boolean>} Whether the port that is shown listens. */
  async function refresh() {
    const fresh = await fragment(source);
    find(root, ".preview-note", HTMLElement).replaceWith(find(fresh, ".preview-note", HTMLElement));
    const options = [...find(fresh, "select", HTMLSelectElement).options];
    const shown = bar.hidden ? undefined : ports.selectedOptions[0];
    const isListening = options.some((option) => option.value === shown?.value);
    // A server that restarts keeps its place.
    if (shown && !isListening) options.push(shown);
    if (options.map((it) => it.text).join() !== [...ports.options].map((it) => it.text).join()) {
      ports.replaceChildren(...options);
      if (shown) ports.value = shown.value;
    }
    if (bar.hidden) await begin();
    return isListening;
  }

  /** Goes on looking for as long as there is nothing to show, less and less often. */
  async function look(pause = FIRST_PAUSE_MILLISECONDS) {
    const isSeen = root.checkVisibility() && !document.hidden;
    const isSettled = !isSeen || (await refresh().catch(() => false));
    clearTimeout(timer);
    if (!isSettled) timer = setTimeout(() => look(Math.min(pause * 1.05, LONGEST_PAUSE_MILLISECONDS)), pause);
  }

  bar.addEventListener("submit", (event) => {
    event.preventDefault();
    load().then(() => look(), announce);
  });
  ports.addEventListener("change", () => {
    path.value = "/";
    load().catch(announce);
  });
  for (const event of ["show", "activity"]) root.addEventListener(event, () => look());
  document.addEventListener("visibilitychange", () => look());
  begin().then(() => look(), announce);
}
