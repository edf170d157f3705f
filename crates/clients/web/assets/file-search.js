// Finds files from a few letters of their names.

import { nameOf } from "./sandbox-files.js";

const ENOUGH = 20;
const MAX_SHOWN = 200;

/** @param {string} letter As a glob that takes it in either case. */
const eitherCase = (letter) => (/[a-z]/.test(letter) ? `[${letter}${letter.toUpperCase()}]` : letter.replace(/[[\]{}*?\\]/, "\\$&"));

/** @type {(letters: string, text: string) => boolean} */
function isScatteredIn(letters, text) {
  let from = 0;
  return [...letters].every((letter) => (from = text.indexOf(letter, from) + 1) > 0);
}

/**
 * The best first. What stands before a slash or a space is looked for in the whole path, and the rest in the name.
 * @param {import("./sandbox-files.js").SandboxFiles} files
 * @param {string} query
 */
export async function findFiles(files, query) {
  const words = query.toLowerCase().replace(/^(?:\.|\/workspace)\//, "").split(/[/\s]+/);
  const name = words.pop() ?? "";
  const search = async (/** @type {string} */ gap) => {
    const { paths } = await files.glob(name ? `*${[...name].map(eitherCase).join(gap)}*` : `**/*${words.at(-1)}*/**`);
    return paths.filter((path) => isScatteredIn(words.join(""), path.toLowerCase()));
  };
  // The sandbox stops at a limit, so the letters are first sought side by side.
  const close = await search("");
  const paths = new Set(close.length < ENOUGH && name.length > 1 ? [...close, ...(await search("*"))] : close);
  const distance = (/** @type {string} */ path) => {
    const at = nameOf(path).toLowerCase().indexOf(name);
    return (at < 0 ? 2000 : at > 0 ? 1000 : 0) + 4 * nameOf(path).length + path.length;
  };
  return [...paths].sort((one, other) => distance(one) - distance(other)).slice(0, MAX_SHOWN);
}
