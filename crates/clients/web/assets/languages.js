// What highlight.js knows of each language. A pattern has no capturing group, and matches at least one character.

/**
 * @typedef {"" | "comment" | "string" | "constant" | "keyword" | "call" | "type" | "tag" | "key" | "added" | "removed"} Kind
 * @typedef {[pattern: RegExp, kind: Kind, next?: Mode | "leave"]} Rule Of those that match at one place, the first wins.
 * @typedef {{ rules: Rule[], kind?: Kind, ignoresCase?: boolean }} Mode `kind` is that of what no rule matches.
 */

/** @type {(list: string, kind?: Kind) => Rule} */
const words = (list, kind = "keyword") => [RegExp(`(?<![.$])\\b(?:${list.replaceAll(" ", "|")})\\b`), kind];

/**
 * What may go on for many lines.
 * @type {(open: RegExp, close: RegExp, kind: Kind, ...inside: Rule[]) => Rule}
 */
const span = (open, close, kind, ...inside) => [open, kind, { kind, rules: [[close, kind, "leave"], ...inside] }];

/** @type {(...rules: Rule[]) => Mode} */
const mode = (...rules) => ({ rules });

/** @type {Rule} */ const ESCAPE = [/\\./, "string"];
/** @type {Rule} */ const DOUBLE = [/"(?:[^"\\]|\\.)*"?/, "string"];
/** @type {Rule} */ const SINGLE = [/'(?:[^'\\]|\\.)*'/, "string"];
/** @type {Rule} */ const HASH = [/(?<!\S)#.*/, "comment"];
/** @type {Rule} */ const DASHES = [/--.*/, "comment"];
/** @type {Rule} */ const NUMBER = [/\b\d\w*(?:\.\d\w*)?/, "constant"];
/** @type {Rule} */ const WORD = [/\w+/, ""];
/** @type {Rule} */ const DECORATOR = [/@[\w.]+/, "call"];
/** @type {Rule} */ const VARIABLE = [/\$(?:\w+|[?@#*$!]|[{(]\w+[})])/, "key"];
/** @type {Rule} */ const SYMBOL = [/(?<![:\w]):\w+/, "constant"];
/** @type {Rule} */ const QUOTED_KEY = [/"(?:[^"\\]|\\.)*"(?=\s*[:=])/, "key"];

const CONSTANTS = words("true false null nil undefined True False None NULL nullptr self this super", "constant");
const BLOCK_COMMENT = span(/\/\*/, /\*\//, "comment");
const MARKUP_COMMENT = span(/<!--/, /-->/, "comment");
const TRIPLE_QUOTES = [span(/"""/, /"""/, "string", ESCAPE), span(/'''/, /'''/, "string", ESCAPE)];
/** @type {Rule[]} */ const SLASHES = [[/\/\/.*/, "comment"], BLOCK_COMMENT];
/** @type {Rule[]} */ const NAMES = [[/\b[A-Z][A-Z\d_]+\b/, "constant"], [/\b[A-Z]\w*/, "type"], [/\b\w+!?(?=\()/, "call"], WORD];

/** @type {(keywords: string, ...own: Rule[]) => Mode} */
const code = (keywords, ...own) => mode(...own, DOUBLE, SINGLE, words(keywords), CONSTANTS, NUMBER, ...NAMES);

const CONTROL = "if else for while do switch case default break continue return try catch finally throw new";
const CLASSES = "class interface enum extends implements public private protected static abstract const import";

const javascript = code(
  `${CONTROL} ${CLASSES} as async await declare delete export from function in instanceof keyof let namespace of ` +
    "readonly satisfies type typeof var void yield",
  ...SLASHES,
  span(/`/, /`/, "string", ESCAPE, [/\$\{[^{}]*\}/, ""]),
  [/(?<=(?:[=(,:[!&|?]|return) ?)\/(?![ >])(?:[^/\\[]|\\.|\[[^\]]{0,99}\]){1,200}\/[a-z]*/, "string"],
  [/(?<=<\/|(?<!\w)<)[a-z][\w.-]*/, "tag"],
  words("any bigint boolean never number string unknown", "type"),
  DECORATOR,
);

const rust = code(
  "as async await break const continue crate dyn else enum extern fn for if impl in let loop match mod move mut pub " +
    "ref return static struct trait type unsafe use where while",
  ...SLASHES,
  span(/\b[bc]?r#+"/, /"#+/, "string"),
  span(/\b[bc]?r"/, /"/, "string"),
  span(/"/, /"/, "string", ESCAPE),
  [/'(?:[^'\\]|\\.[^']{0,8})'/, "string"],
  [/'\w+/, "keyword"],
  [/#!?\[\w+|\b\w+!(?=[([{]| [{\w])/, "call"],
  words("[iu](?:8|16|32|64|128|size) f32 f64 bool char str", "type"),
);

const python = code(
  "and as assert async await break case class continue def del elif else except finally for from global if import " +
    "in is lambda match nonlocal not or pass raise return try while with yield",
  [/#.*/, "comment"],
  ...TRIPLE_QUOTES,
  DECORATOR,
);

const go = code(
  "break case chan const continue default defer else fallthrough for func go goto if import interface map package " +
    "range return select struct switch type var",
  ...SLASHES,
  span(/`/, /`/, "string"),
  words("u?int\\d* float\\d+ any bool byte error rune string", "type"),
);

const PRIMITIVES = words("auto bool boolean byte char double float int long short signed string unsigned void \\w+_t", "type");

const c = code(
  `${CONTROL} ${CLASSES} constexpr delete extern friend goto inline namespace noexcept operator override sizeof ` +
    "struct template typedef typename union using virtual volatile",
  ...SLASHES,
  [/^\s*#\s*\w+/, "keyword"],
  [/(?<=#include )<[^<>]*>/, "string"],
  PRIMITIVES,
);

const java = code(
  `${CONTROL} ${CLASSES} as async await def extension final foreach fun func guard in instanceof internal is let ` +
    "namespace object override package protocol readonly record sealed struct throws trait using val var when",
  ...SLASHES,
  ...TRIPLE_QUOTES,
  DECORATOR,
  PRIMITIVES,
);

const php = code(
  `${CONTROL} ${CLASSES} as echo elseif final fn foreach function instanceof match namespace require trait use`,
  ...SLASHES,
  HASH,
  VARIABLE,
);

const ruby = code(
  "alias and begin break case class def defmodule defp do else elsif end ensure fn for if in module next not or " +
    "raise require rescue return then unless until when while yield",
  HASH,
  SYMBOL,
  [/@+\w+/, "key"],
);

const lua = code(
  "and break do else elseif end for function goto if in local not or repeat return then until while",
  span(/--\[\[/, /\]\]/, "comment"),
  span(/\[\[/, /\]\]/, "string"),
  DASHES,
);

const shell = mode(
  HASH,
  [/\\./, ""],
  [/"(?=(?:[^"\\]|\\.)*")/, "string", { kind: "string", rules: [ESCAPE, VARIABLE, [/"/, "string", "leave"]] }],
  [/'[^']*'/, "string"],
  VARIABLE,
  [/(?<!\S)(?:if|then|elif|else|fi|for|while|until|do|done|case|esac|function|export|local|return)(?![^\s;])/, "keyword"],
  [/(?<!\S)--?[a-zA-Z][\w-]*/, "constant"],
  [/\b\w+(?==)/, "key"],
  WORD,
);

const sql = {
  ...mode(
    DASHES,
    BLOCK_COMMENT,
    span(/'/, /'/, "string"),
    words(
      "add all alter and as asc begin between by cascade case check column commit conflict constraint create default " +
        "delete desc distinct do drop else end exists foreign from group having if in index inner insert into is " +
        "join key left like limit not offset on or order outer primary references returning select set table then " +
        "union unique update using values view when where with",
    ),
    words("bigint blob boolean bytea date int integer jsonb? numeric real serial text timestamp(?:tz)? uuid varchar", "type"),
    CONSTANTS,
    NUMBER,
    [/\b\w+(?=\()/, "call"],
    WORD,
  ),
  ignoresCase: true,
};

const css = mode(
  BLOCK_COMMENT,
  DOUBLE,
  SINGLE,
  [/[@!][\w-]+/, "keyword"],
  [/[\w-]+(?=:\s)|--[\w-]+/, "key"],
  [/#[\da-fA-F]{3,8}\b|\d[\w.%]*/, "constant"],
  [/[.#][a-zA-Z][\w-]*/, "tag"],
  [/[\w-]+(?=\()/, "call"],
  [/[\w-]+/, ""],
);

const attributes = mode([/\/?>/, "", "leave"], span(/"/, /"/, "string"), [/'[^']*'/, "string"], [/[\w:@.-]+/, "key"]);
const markup = mode(
  MARKUP_COMMENT,
  [/<script\b[^<>]*>/, "tag", mode([/<\/script>/, "tag", "leave"], ...javascript.rules)],
  [/<style\b[^<>]*>/, "tag", mode([/<\/style>/, "tag", "leave"], ...css.rules)],
  [/(?<=<[/!?]?)[a-zA-Z][\w:.-]*/, "tag", attributes],
  [/&#?\w+;/, "constant"],
);

const json = mode(...SLASHES, QUOTED_KEY, DOUBLE, CONSTANTS, NUMBER);

const yaml = mode(
  HASH,
  QUOTED_KEY,
  [/(?<![^\s{,])[\w./$@][\w./$@-]*(?=:(?:\s|$))/, "key"],
  [/(?<![^\s[{,])(?:"(?:[^"\\]|\\.)*"|'[^']*')/, "string"],
  [/(?<=[:-] )(?:true|false|null|~|-?\d[\d._]*)(?=\s*(?:$|[#,\]}]))/, "constant"],
  [/^---$|(?<=[:-] )(?:[&*][\w-]+|[|>][+-]?$)/, "keyword"],
);

const settings = mode(
  HASH,
  [/^;.*/, "comment"],
  [/^\[.*\]/, "tag"],
  QUOTED_KEY,
  [/[\w.-]+(?=\s*=)/, "key"],
  ...TRIPLE_QUOTES,
  DOUBLE,
  SINGLE,
  CONSTANTS,
  NUMBER,
  [/[\w.-]+/, ""],
);

const markdown = mode(
  MARKUP_COMMENT,
  [/^\s*```.*/, "comment", mode([/^\s*```+\s*$/, "comment", "leave"])],
  [/^#{1,6} .*/, "key"],
  [/^>.*|^---+$/, "comment"],
  [/^\s*(?:[-*+]|\d+\.)(?= )/, "keyword"],
  [/`[^`]+`|(?<=\]\()[^()\s]+/, "string"],
  [/\*\*[^*]+\*\*/, "type"],
  [/\[[^[\]]+\](?=[([:])/, "call"],
);

const diff = mode([/^(?:diff |index |@@|\+\+\+ |--- ).*/, "comment"], [/^\+.*/, "added"], [/^-.*/, "removed"]);

/** @type {[names: string, Mode][]} Endings of file names, whole names, and what follows a fence. */
const LANGUAGES = [
  ["js jsx mjs cjs ts tsx mts cts javascript typescript", javascript],
  ["rs rust", rust],
  ["py pyi python bzl", python],
  ["go golang", go],
  ["c h cc cpp cxx hpp c++ m mm cu proto zig", c],
  ["java kt kts kotlin scala groovy gradle cs csharp swift dart", java],
  ["php", php],
  ["rb ruby gemfile rakefile ex exs elixir", ruby],
  ["lua", lua],
  ["sh bash zsh fish shell console bashrc zshrc profile", shell],
  ["dockerfile containerfile", mode([/^[A-Z]+\b/, "keyword"], ...shell.rules)],
  ["makefile make mk justfile", mode([/^[\w./%-]+(?=:(?!=))/, "call"], ...shell.rules)],
  ["sql", sql],
  ["css scss sass less", css],
  ["html htm xml svg vue svelte astro plist csproj", markup],
  ["json jsonc json5 jsonl ipynb webmanifest", json],
  ["yaml yml", yaml],
  ["toml ini cfg conf properties env dotenv editorconfig tf hcl", settings],
  ["gitignore dockerignore gitattributes", mode(HASH)],
  ["md mdx markdown", markdown],
  ["diff patch", diff],
];

const BY_NAME = new Map(LANGUAGES.flatMap(([names, language]) => names.split(" ").map((name) => [name, language])));

/** @param {string} name A file's path, such as `src/main.rs` or `.env.local`, or the word after a fence. */
export function languageOf(name) {
  const parts = name.slice(name.lastIndexOf("/") + 1).toLowerCase().split(".");
  const first = parts[0] || parts[1];
  const isFamily = first === "env" || first === "dockerfile";
  return BY_NAME.get(parts.at(-1) ?? "") ?? (isFamily ? BY_NAME.get(first) : undefined);
}
