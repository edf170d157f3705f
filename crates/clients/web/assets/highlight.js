// Syntax colours. Text is only ever split and wrapped, so it stays text, and marks that an element holds are kept.

import { languageOf } from "./languages.js";

/**
 * @typedef {import("./languages.js").Mode} Mode
 * @typedef {{ start: number, end: number, kind: import("./languages.js").Kind }} Token
 * @typedef {{ mode: Mode, outer?: State }} State Where a line leaves off, such as within a comment.
 */

/** A longer line stays plain, which bounds what any pattern can cost. */
const MAX_LINE_LENGTH = 2000;
const MAX_BLOCK_LENGTH = 200_000;
/** A browser looks at each watched element whenever it scrolls, so of more lines than this only some are watched. */
const MAX_WATCHED = 2000;

/** @type {Map<Mode, RegExp>} */
const patterns = new Map();

/** @param {Mode} mode Gives one pattern for all of its rules, with a group for each. */
function patternOf(mode) {
  const source = () => mode.rules.map(([pattern]) => `(${pattern.source})`).join("|");
  const pattern = patterns.get(mode) ?? RegExp(source(), mode.ignoresCase ? "gi" : "g");
  patterns.set(mode, pattern);
  return pattern;
}

/**
 * The coloured stretches of one line, and the state that the next one starts in.
 * @param {string} line
 * @param {State} state
 */
export function tokenize(line, state) {
  /** @type {Token[]} */
  const tokens = [];
  let start = 0;
  /** @type {(end: number, kind?: Token["kind"]) => void} */
  const advance = (end, kind) => {
    if (kind && end > start) tokens.push({ start, end, kind });
    start = end;
  };
  while (start < line.length && line.length <= MAX_LINE_LENGTH) {
    const pattern = patternOf(state.mode);
    pattern.lastIndex = start;
    const match = pattern.exec(line);
    advance(match?.index ?? line.length, state.mode.kind);
    const rule = match && state.mode.rules.find((_, index) => match[index + 1] !== undefined);
    if (!rule) break;
    const [, kind, next] = rule;
    advance(pattern.lastIndex, kind);
    if (next) state = next === "leave" ? (state.outer ?? state) : { mode: next, outer: state };
  }
  return { tokens, state };
}

/**
 * Wraps stretches of the element's text in their colours.
 * @param {Element} element
 * @param {Token[]} tokens In order, by their places in its `textContent`.
 */
export function paint(element, tokens) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
  let [offset, next] = [0, 0];
  for (const text of texts) {
    const pieces = new DocumentFragment();
    let done = 0;
    for (let token; (token = tokens[next]) && token.start < offset + text.length; next++) {
      const [start, end] = [Math.max(token.start - offset, 0), token.end - offset];
      const span = document.createElement("span");
      span.className = `syntax-${token.kind}`;
      span.textContent = text.data.slice(start, end);
      if (start > done) pieces.append(text.data.slice(done, start));
      pieces.append(span);
      done = end;
      if (end > text.length) break;
    }
    offset += text.length;
    if (done === 0) continue;
    if (done < text.length) pieces.append(text.data.slice(done));
    text.replaceWith(pieces);
  }
}

/** @type {WeakMap<Element, (() => void)[]>} */
const waiting = new WeakMap();
/** @type {WeakSet<Element>} */
const painted = new WeakSet();

/** @type {IntersectionObserverInit & { scrollMargin: string }} */
const nearby = { rootMargin: "800px", scrollMargin: "800px" };
const observer = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    observer.unobserve(target);
    waiting.get(target)?.forEach((work) => work());
    waiting.delete(target);
  }
}, nearby);

/** @type {(element: Element, work: () => void) => void} */
function whenNear(element, work) {
  waiting.set(element, [...(waiting.get(element) ?? []), work]);
  observer.observe(element);
}

/** @type {(element: Element, tokens: Token[]) => void} */
function paintOnce(element, tokens) {
  if (!painted.has(element)) paint(element, tokens);
  painted.add(element);
}

/**
 * Colours lines that follow each other in a file, as they come near the screen. For a diff, call it for each side of
 * each hunk: a line that is on both sides is coloured once.
 * @param {string} name The file's path.
 * @param {ArrayLike<Element>} elements Each holds the text of one line and no other, with any marks.
 */
export function highlightLines(name, elements) {
  const mode = languageOf(name);
  if (!mode) return;
  const lines = Array.from(elements);
  /** @type {State[]} */
  const states = [{ mode }];
  const stride = Math.ceil(lines.length / MAX_WATCHED);
  /** @type {(from: number, to: number) => void} */
  const colour = (from, to) => {
    for (let index = Math.min(from, states.length - 1); index < to; index++) {
      const [line, before] = [lines[index], states[index]];
      if (!line || !before) return;
      const { tokens, state } = tokenize(line.textContent.replace(/\r?\n?$/, ""), before);
      states[index + 1] = state;
      if (index >= from) paintOnce(line, tokens);
    }
  };
  lines.forEach((line, index) => {
    if (index % stride === 0) whenNear(line, () => colour(Math.max(index - stride + 1, 0), index + stride));
  });
}

/**
 * Colours an element that holds a whole text, once it is near the screen.
 * @param {string} name A file's path, or the name of a language.
 * @param {Element} element
 */
export function highlightBlock(name, element) {
  const mode = languageOf(name);
  if (!mode || painted.has(element)) return;
  whenNear(element, () => {
    /** @type {State} */
    let state = { mode };
    let offset = 0;
    const tokens = element.textContent.slice(0, MAX_BLOCK_LENGTH).split("\n").flatMap((line) => {
      const [found, at] = [tokenize(line, state), offset];
      state = found.state;
      offset += line.length + 1;
      return found.tokens.map(({ start, end, kind }) => ({ start: start + at, end: end + at, kind }));
    });
    paintOnce(element, tokens);
  });
}

/** @param {ParentNode} root Colours the fenced code in the markdown under it. */
export function highlightFences(root) {
  for (const code of Array.from(root.querySelectorAll("pre > code[class^=language-]"))) {
    highlightBlock(code.className.split(/[-,]/)[1] ?? "", code);
  }
}
