// The tabs beside a conversation. Each is loaded when it is first opened, since that starts the sandbox.

import { find, fragment } from "./page.js";

const SIDE_BY_SIDE = matchMedia("(width >= 68rem)");
const FIRST_TAB = "changes";
/** The agent's calls come in bursts, and a tab looks again only after one. */
const ACTIVITY_MILLISECONDS = 300;
/** A command may go on after the terminal is left. The looks end, or the sandbox would never be idle. */
const SECONDS_AFTER_TERMINAL = [1, 3, 6, 10, 20, 40, 80];

export class Pane {
  /** @type {Set<string>} */
  #loaded = new Set();
  /** The tab that the pane shows, if any. */
  #open = "";
  #activityTimer = 0;
  /** @type {number[]} */
  #laterLooks = [];

  /**
   * @param {HTMLElement} bench
   * @param {string} projectId
   * @param {string} sessionId
   */
  constructor(bench, projectId, sessionId) {
    this.bench = bench;
    this.ids = { projectId, sessionId };
    this.tabs = [...bench.querySelectorAll("[role=tab]")].filter((tab) => tab instanceof HTMLElement);
    for (const tab of this.tabs) {
      tab.addEventListener("click", () => this.#choose(tab.dataset.tab ?? ""));
      tab.addEventListener("keydown", (event) => this.#step(tab, event));
    }
    SIDE_BY_SIDE.addEventListener("change", () => this.wake());
    offerResizing(bench);

    const asked = new URLSearchParams(location.search).get("tab");
    if (asked && this.tabs.some((tab) => tab.dataset.tab === asked)) this.#choose(asked);
    else this.wake();
  }

  /** Fills an empty pane, once that costs nothing. */
  wake() {
    if (!this.#open && SIDE_BY_SIDE.matches && "running" in this.bench.dataset) this.#show(FIRST_TAB);
    this.#markTabs();
  }

  noteActivity() {
    this.#activityTimer ||= setTimeout(() => {
      this.#activityTimer = 0;
      const panel = this.#open && this.#panel(this.#open);
      // A look would start a sandbox that the person has just stopped.
      const isRunning = "running" in this.bench.dataset && !document.hidden;
      if (panel && panel.checkVisibility() && isRunning) panel.dispatchEvent(new Event("activity"));
    }, ACTIVITY_MILLISECONDS);
  }

  /** @param {string} name */
  #choose(name) {
    const isPanel = name !== "chat";
    this.bench.toggleAttribute("data-shows-pane", isPanel);
    if (isPanel) this.#show(name);
    this.#markTabs();

    const address = new URL(location.href);
    if (isPanel) address.searchParams.set("tab", name);
    else address.searchParams.delete("tab");
    history.replaceState(null, "", address);
  }

  /** @param {string} name */
  #show(name) {
    const root = this.#panel(name);
    for (const other of root.parentElement?.children ?? []) other.toggleAttribute("hidden", other !== root);
    if (this.#open === "terminal") {
      this.#laterLooks.forEach(clearTimeout);
      this.#laterLooks = SECONDS_AFTER_TERMINAL.map((seconds) => setTimeout(() => this.noteActivity(), seconds * 1000));
    }
    this.#open = name;
    if (this.#loaded.has(name)) return void root.dispatchEvent(new Event("show"));

    this.#loaded.add(name);
    this.#load(name, root).catch((error) => {
      this.#loaded.delete(name);
      const notice = { className: "notice bad", role: "alert", textContent: error.message };
      root.replaceChildren(Object.assign(document.createElement("p"), notice));
    });
  }

  /**
   * @param {string} name
   * @param {HTMLElement} root
   */
  async #load(name, root) {
    const path = `${location.pathname}/${name}`;
    /** @type {[DocumentFragment, { mount(panel: import("./page.js").Panel): unknown }]} */
    const [content, script] = await Promise.all([fragment(path), import(`./${name}-panel.js`)]);
    root.replaceChildren(content);
    await script.mount({ root, path, ...this.ids });
  }

  /** @param {string} name */
  #panel(name) {
    return find(this.bench, `#${name}-panel`, HTMLElement);
  }

  #markTabs() {
    const current = SIDE_BY_SIDE.matches || "showsPane" in this.bench.dataset ? this.#open : "chat";
    for (const tab of this.tabs) {
      tab.ariaSelected = String(tab.dataset.tab === current);
      tab.tabIndex = tab.dataset.tab === (current || FIRST_TAB) ? 0 : -1;
    }
  }

  /**
   * @param {HTMLElement} from
   * @param {KeyboardEvent} event
   */
  #step(from, { key }) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const shown = this.tabs.filter((tab) => tab.checkVisibility());
    if (step) shown.at((shown.indexOf(from) + step) % shown.length)?.focus();
  }
}

/** @param {HTMLElement} bench */
function offerResizing(bench) {
  const divider = find(bench, "#divider", HTMLElement);
  const split = (/** @type {number} */ percent) => {
    divider.ariaValueNow = String(Math.round(Math.min(Math.max(percent, 20), 80) * 10) / 10);
    bench.style.setProperty("--split", `${divider.ariaValueNow}%`);
    localStorage.setItem("split", divider.ariaValueNow);
  };
  split(Number(localStorage.getItem("split") ?? divider.ariaValueNow));
  divider.addEventListener("pointerdown", (event) => (event.preventDefault(), divider.setPointerCapture(event.pointerId)));
  divider.addEventListener("pointermove", ({ pointerId, clientX }) => {
    const { left, width } = bench.getBoundingClientRect();
    if (divider.hasPointerCapture(pointerId)) split((100 * (clientX - left)) / width);
  });
  divider.addEventListener("keydown", ({ key }) => {
    split(Number(divider.ariaValueNow) + ({ ArrowLeft: -4, ArrowRight: 4 }[key] ?? 0));
  });

  const widen = find(bench, "#widen", HTMLElement);
  widen.addEventListener("click", () => (widen.ariaPressed = String(widen.ariaPressed !== "true")));
}
