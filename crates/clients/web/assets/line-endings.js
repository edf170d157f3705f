// A textarea knows only line feeds, so a file's own endings and byte order mark are put back when it is saved.

const BOM = "\ufeff";

/** @param {string} file */
export const forEditing = (file) => file.slice(file.startsWith(BOM) ? 1 : 0).replace(/\r\n?/g, "\n");

/**
 * Each line that the original has keeps its ending. A new one gets the commonest.
 * @param {string} edited
 * @param {string} original
 */
export function forSaving(edited, original) {
  const start = original.startsWith(BOM) ? BOM : "";
  if (!original.includes("\r")) return start + edited;
  const [old, lines, endings] = [forEditing(original).split("\n"), edited.split("\n"), original.match(/\r\n?|\n/g) ?? []];
  const count = (/** @type {string} */ kind) => endings.filter((ending) => ending === kind).length;
  const usual = ["\r\n", "\n", "\r"].reduce((best, kind) => (count(kind) > count(best) ? kind : best));

  const [head, tail] = sharedEnds(old, lines);
  /** @type {Map<string | undefined, (string | undefined)[]>} The endings of the lines between, last first. */
  const between = new Map();
  for (let index = old.length - tail - 1; index >= head; index--) {
    const known = between.get(old[index]) ?? [];
    between.set(old[index], known);
    known.push(endings[index]);
  }
  const shift = old.length - lines.length;
  /** @type {(line: string, index: number) => string | undefined} */
  const knownEnding = (line, index) => {
    if (index < head) return endings[index];
    if (index >= lines.length - tail) return endings[index + shift];
    return between.get(line)?.pop() ?? (shift === 0 ? endings[index] : undefined);
  };
  let previous = "";
  const ended = lines.map((line, index) => {
    if (index === lines.length - 1) return line;
    const ending = knownEnding(line, index) ?? usual;
    // After a lone CR, an empty line's LF would join it.
    previous = previous === "\r" && line === "" && ending === "\n" ? "\r" : ending;
    return line + previous;
  });
  return start + ended.join("");
}

/**
 * How many items two texts or lists have in common at their starts, and then at their ends.
 * @param {ArrayLike<string>} one
 * @param {ArrayLike<string>} other
 * @returns {[number, number]}
 */
export function sharedEnds(one, other) {
  const most = Math.min(one.length, other.length);
  let [head, tail] = [0, 0];
  while (head < most && one[head] === other[head]) head++;
  while (head + tail < most && one[one.length - 1 - tail] === other[other.length - 1 - tail]) tail++;
  return [head, tail];
}
