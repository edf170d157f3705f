// The session page's terminals: which there are, and the connection to the one that is shown.

import { Problem, announce, call, find } from "./page.js";
import { listen } from "./terminal-input.js";
import { Screen } from "./terminal-screen.js";

/**
 * @typedef {{ terminal_id: string }} Terminal
 * @typedef {import("./terminal-screen.js").Frame | { type: "exited", exit_code: number } | { type?: undefined, problem: Problem & { detail: string } }} News
 */

const MESSAGE_BYTES = 32_768;
const RESIZE_MILLISECONDS = 60;
const [FIRST_PAUSE, LONGEST_PAUSE] = [100, 3000];
const HUNG_UP = 129;
const CLOSED = "This terminal was closed.";
const GONE = "This terminal has ended: it was closed, or the sandbox stopped.";

/** @param {import("./page.js").Panel} panel */
export async function mount(panel) {
  await new Terminals(panel).start();
}

class Terminals {
  /** @type {string[]} */
  #ids = [];
  #shown = "";
  /** @type {WebSocket | undefined} */
  #socket;
  /** What was typed while there was no connection. @type {Uint8Array<ArrayBuffer>[]} */
  #unsent = [];
  #pause = FIRST_PAUSE;
  #retryTimer = 0;
  #resizeTimer = 0;

  /** @param {import("./page.js").Panel} panel */
  constructor({ root, path, sessionId }) {
    this.root = root;
    this.path = path;
    this.api = `/v1/sessions/${sessionId}/terminals`;
    this.screen = new Screen(find(root, ".terminal", HTMLElement));
    this.tabs = find(root, ".terminal-tabs", HTMLElement);
    this.status = find(root, "[role=status]", HTMLElement);
    this.closer = find(root, "[data-close]", HTMLButtonElement);
    this.end = find(root, ".terminal-end", HTMLElement);

    listen(root, this.screen, (input) => this.#type(input));
    for (const button of root.querySelectorAll("[data-new]")) button.addEventListener("click", () => this.#open().catch(announce));
    this.closer.addEventListener("click", () => this.#close().catch(announce));
    root.addEventListener("show", () => (this.screen.toEnd(), this.#focus()));
    new ResizeObserver(() => {
      clearTimeout(this.#resizeTimer);
      this.#resizeTimer = setTimeout(() => this.#fit(), RESIZE_MILLISECONDS);
    }).observe(this.screen.root);
  }

  /** Goes back to the terminal that this browser tab last showed. */
  async start() {
    await this.#list();
    const id = this.#ids.find((id) => id === sessionStorage.getItem(this.api)) ?? this.#ids.at(-1);
    if (id) this.#show(id);
    else await this.#open();
  }

  async #list() {
    const { terminals } = /** @type {{ terminals: Terminal[] }} */ (await call("GET", this.api));
    this.#ids = terminals.map((terminal) => terminal.terminal_id);
  }

  async #open() {
    const opened = /** @type {Terminal} */ (await call("POST", this.api, this.screen.room() ?? {}));
    this.#ids.push(opened.terminal_id);
    this.#show(opened.terminal_id);
  }

  async #close() {
    const id = this.#shown;
    await call("DELETE", `${this.api}/${id}`);
    if (id === this.#shown) this.#ended(CLOSED);
  }

  /** @param {string} id */
  #show(id) {
    // What is typed while the first one opens is meant for it.
    if (this.#shown) this.#unsent = [];
    this.#choose(id);
    this.screen.clear();
    sessionStorage.setItem(this.api, id);
    this.#connect();
    this.#focus();
  }

  /** @param {string} id Empty for none. */
  #choose(id) {
    clearTimeout(this.#retryTimer);
    this.#socket?.close();
    [this.#shown, this.#socket, this.#pause, this.status.textContent] = [id, undefined, FIRST_PAUSE, ""];
    this.closer.hidden = !id;
    this.end.hidden = !!id;
    this.tabs.replaceChildren(...this.#ids.map((other, at) => {
      const tab = { className: "button quiet", textContent: `Terminal ${at + 1}`, ariaPressed: String(other === id) };
      return Object.assign(document.createElement("button"), tab, { onclick: () => this.#show(other) });
    }));
  }

  /** Shows another terminal if there is one, and otherwise keeps the last screen. @param {string} reason */
  #ended(reason) {
    this.#ids = this.#ids.filter((id) => id !== this.#shown);
    const other = this.#ids.at(-1);
    if (other) this.#show(other);
    else this.#stop(reason);
  }

  /** @param {string} reason */
  #stop(reason) {
    const hadFocus = this.root.contains(document.activeElement);
    this.#unsent = [];
    this.#choose("");
    find(this.end, "p", HTMLElement).textContent = reason;
    if (hadFocus) find(this.end, "button", HTMLButtonElement).focus();
  }

  /** Never from one who has gone on to write somewhere else. */
  #focus() {
    if (!document.activeElement?.matches("input, textarea")) this.screen.input.focus({ preventScroll: true });
  }

  #connect() {
    const theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}${this.path}/${this.#shown}?theme=${theme}`);
    this.#socket = socket;
    socket.onopen = () => {
      [this.#pause, this.status.textContent] = [FIRST_PAUSE, ""];
      this.#fit();
      for (const input of this.#unsent.splice(0)) socket.send(input);
    };
    socket.onmessage = ({ data }) => socket === this.#socket && this.#hear(socket, JSON.parse(data));
    socket.onclose = () => socket === this.#socket && this.#retry(socket);
  }

  /**
   * @param {WebSocket} socket
   * @param {News} news
   */
  #hear(socket, news) {
    if (news.type === "frame") {
      this.screen.draw(news);
      // A page that is hidden or busy is sent no more, and then only the latest.
      requestAnimationFrame(() => socket.readyState === WebSocket.OPEN && socket.send('{"type":"drawn"}'));
    } else if (news.type === "exited") {
      this.#ended(news.exit_code === HUNG_UP ? CLOSED : `The shell exited with code ${news.exit_code}.`);
    } else if (news.problem.code === "not_found") {
      this.#ended(GONE);
    } else if (news.problem.status < 500) {
      if (news.problem.code === "sandbox_stopped") this.#ids = [];
      this.#stop(news.problem.detail);
    }
  }

  /** A browser hides why a socket was refused, so the list of terminals tells whether to try again. @param {WebSocket} lost */
  #retry(lost) {
    this.status.textContent = "Reconnecting…";
    this.#retryTimer = setTimeout(async () => {
      const failure = await this.#list().catch((/** @type {unknown} */ error) => error);
      if (lost !== this.#socket) return;
      if (failure instanceof Problem && failure.status >= 400 && failure.status < 500) this.#stop(failure.message);
      else if (failure) this.#retry(lost);
      else if (this.#ids.includes(this.#shown)) this.#connect();
      else this.#ended(GONE);
    }, this.#pause);
    this.#pause = Math.min(this.#pause * 2, LONGEST_PAUSE);
  }

  #fit() {
    const room = this.screen.room();
    if (room && this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify({ type: "resize", ...room }));
  }

  /** @param {string | Uint8Array<ArrayBuffer>} input */
  #type(input) {
    // A terminal that several view has the size of whoever types.
    if (JSON.stringify(this.screen.room()) !== JSON.stringify(this.screen.size)) this.#fit();
    const bytes = typeof input === "string" ? new TextEncoder().encode(input) : input;
    for (let at = 0; at < bytes.length; at += MESSAGE_BYTES) {
      const part = bytes.subarray(at, at + MESSAGE_BYTES);
      if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(part);
      else this.#unsent.push(part);
    }
  }
}
