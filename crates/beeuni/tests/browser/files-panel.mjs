// The session page's files, with commands in the sandbox standing in for the agent.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { HOSTILE, fill, given, inspect, press, sees, signIn, walk } from "./browser.mjs";

const CART = `import type { Item } from "./catalogue";

/** Prices are whole cents, so that no sum drifts. */
export function total(items: Item[], coupon?: string): number {
  const sum = items.reduce((sum, item) => sum + item.cents * item.count, 0);
  if (coupon === "WELCOME") return Math.round(sum * 0.9);
  return sum;
}
`;

async function run(command) {
  const request = { method: "POST", headers: { authorization: `Bearer ${given.token}` }, body: JSON.stringify({ command }) };
  const job = await (await fetch(`${given.url}/v1/sessions/${given.session_id}/jobs`, request)).json();
  assert.equal(job.exit_code, 0, JSON.stringify(job));
  return job.stdout;
}

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const item = (page, name) => page.getByRole("treeitem", { name, exact: true });
const editor = (page) => page.getByLabel("The file’s text");
const holds = (page, part) => page.waitForFunction((part) => document.querySelector(".editor textarea")?.value.includes(part), part);
const lookAgain = (page) => page.getByRole("tab", { name: "Files" }).click();

async function goTo(page, query, name) {
  await page.keyboard.press("Control+p");
  await page.getByLabel("Go to file").fill(query);
  await page.keyboard.press("Enter");
  await sees(page.locator(".file-title"), name);
  await page.locator(".file-view:not([data-shows=loading])").waitFor();
}

async function save(page) {
  await editor(page).press("Control+s");
  await sees(page.locator(".file-view"), /^Saved$/);
}

async function browse(page) {
  await run(`mkdir -p src many; printf %s ${quoted(CART)} > src/cart.ts; touch ${quoted(HOSTILE)} $'a\\u202egnp.exe'
    printf '\\xef\\xbb\\xbfone\\r\\ntwo\\nthree\\r\\n' > dos.txt; chmod 750 dos.txt; printf 'caf\\xe9' > latin.txt
    cd many; seq -f 'file-%05g' 3000 | xargs touch`);
  await page.goto(`${given.session_url}?tab=files`);
  await signIn(page);
  await item(page, "src").click();
  for (const name of ["cart.ts", HOSTILE, String.raw`a\u{202e}gnp.exe`]) await item(page, name).waitFor();
  await inspect(page, "files-tree");

  await item(page, "many").click();
  await item(page, "file-00001").waitFor();
  assert((await page.getByRole("treeitem").count()) < 100);
  for (const key of ["PageDown", "PageDown", "ArrowLeft", "ArrowLeft"]) await page.keyboard.press(key);
  await item(page, "file-00001").waitFor({ state: "detached" });
  await page.getByLabel("Go to file").fill("no such name");
  await sees(page, "No file has such a name");
  await goTo(page, "LATN", "latin.txt");
  await sees(page, "not UTF-8");
  await inspect(page, "files-refused");
}

async function edit(page) {
  await goTo(page, "dos", "dos.txt");
  await editor(page).press("Control+End");
  for (const key of ["i", "f", ":", "Enter", "x", "Enter", "Shift+Tab", "y", "Tab", "Control+z"]) await page.keyboard.press(key);
  await page.reload();
  await holds(page, "if:\n  x\ny");
  await save(page);
  assert.equal(await run("cat dos.txt; stat -c ' %a' dos.txt"), "\ufeffone\r\ntwo\nthree\r\nif:\r\n  x\r\ny 750\n");
  await editor(page).press("Escape");
  await page.keyboard.press("Shift+Tab");
  assert(await page.getByLabel("More for this file").evaluate((button) => button === document.activeElement));

  await goTo(page, "src/cart", "cart.ts");
  await sees(page.locator(".editor .syntax-keyword"), "export");
  await run("sed -i s/WELCOME/SPRING/ src/cart.ts");
  await lookAgain(page);
  await holds(page, "SPRING");
  const flat = await editor(page).inputValue();
  for (const key of ["Control+a", "Tab"]) await editor(page).press(key);
  assert.equal(await editor(page).inputValue(), flat.replace(/^(?=.)/gm, "  "));
  await editor(page).press("Control+z");
  assert.equal(await editor(page).inputValue(), flat);
  await press(page, "Hide the conversation");
  await inspect(page, "files-editor");
  await press(page, "Hide the conversation");
}

async function clash(page) {
  const change = async (mine, theirs) => {
    await editor(page).fill((await editor(page).inputValue()).replace(...mine));
    await run(theirs);
    await editor(page).press("Control+s");
  };
  await change(["whole cents", "in cents"], "sed -i s/0.9/0.8/ src/cart.ts");
  await sees(page.getByLabel("What changed in the sandbox"), "0.8");
  assert.match(await run("cat src/cart.ts"), /whole cents.*0\.8/s);
  await inspect(page, "files-changed");
  await press(page, "Combine both");
  await holds(page, "0.8");
  await save(page);
  assert.match(await run("cat src/cart.ts"), /in cents.*0\.8/s);

  await change(["SPRING", "MINE"], "sed -i s/SPRING/THEIRS/ src/cart.ts");
  await press(page, "Discard mine");
  await holds(page, "THEIRS");
  await editor(page).press("Control+z");
  await holds(page, "MINE");
  await change(["sum * ", "sum*"], "echo // later >> src/cart.ts");
  await press(page, "Save mine as a copy");
  await sees(page.locator(".file-title"), "cart 2.ts");
  assert.equal(await run("cd src; grep -l MINE *; grep -l later *"), "cart 2.ts\ncart.ts\n");

  await change(["MINE", "FIRST"], "echo theirs > 'src/cart 2.ts'");
  await press(page, "Overwrite with mine");
  await sees(page.locator(".file-view"), /^Saved$/);
  await change(["FIRST", "SECOND"], "grep FIRST 'src/cart 2.ts' && rm 'src/cart 2.ts'");
  await sees(page, "deleted or moved");
  await save(page);
  await run("grep SECOND 'src/cart 2.ts'");
}

async function arrange(page) {
  const answer = async (path, button) => (await fill(page, { Path: path }), await press(page.getByRole("dialog"), button));
  await press(page, "Back to the files");
  await press(page, "New file");
  await inspect(page, "files-new");
  await answer("notes/plan.md", "Create");
  await editor(page).fill(`# Checkout\n\n${HOSTILE}\n\n\`\`\`sh\nif true; then ls; fi\n\`\`\``);
  await press(page.locator(".file-view"), "Preview");
  await sees(page.locator(".markdown .syntax-keyword"), "then");
  await inspect(page, "files-markdown");
  await press(page, "More for this file");
  await press(page, "Rename or move");
  await answer("plan.md", "Rename");
  await editor(page).waitFor();
  await save(page);
  await run("grep Checkout plan.md && test ! -e notes/plan.md");

  await press(page, "More for this file");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page.locator("#file-menu"), "Download")]);
  assert.match(readFileSync(await download.path(), "utf8"), /^# Checkout/);
  await press(page, "Back to the files");
  await item(page, "notes").click();
  await page.keyboard.press("Delete");
  await press(page.getByRole("dialog"), "Delete");
  await item(page, "notes").waitFor({ state: "detached" });
}

async function upload(page) {
  const picture = { name: "shot.png", mimeType: "image/png", buffer: await page.screenshot({ caret: "initial" }) };
  const choose = (...files) => page.locator("[type=file][multiple]").setInputFiles(files);
  const plan = { name: "plan.md", mimeType: "text/plain", buffer: Buffer.from("uploaded") };
  await choose(picture, plan);
  await press(page, "Keep both");
  await item(page, "plan 2.md").waitFor();
  assert.equal(await run("grep -l uploaded *.md"), "plan 2.md\n");
  await choose(plan);
  await press(page, "Replace");
  await sees(page, "Uploaded 1 file.");
  await run("grep uploaded plan.md");

  await run("mkdir drop; touch drop/here");
  await lookAgain(page);
  const { x, y } = await item(page, "drop").boundingBox();
  const browser = await page.context().newCDPSession(page);
  const data = { items: [], files: [new URL(".", import.meta.url).pathname], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) await browser.send("Input.dispatchDragEvent", { type, x: x + 40, y: y + 8, data });
  await sees(page, /Uploaded \d\d+ files/);
  assert.equal(await run("cat drop/browser/browser.mjs"), readFileSync(new URL("browser.mjs", import.meta.url), "utf8"));

  await goTo(page, "shot", "shot.png");
  await page.waitForFunction(() => document.querySelector(".file-view img").naturalWidth > 0);
  await inspect(page, "files-image");
}

/** Runs in the page, on texts from a seeded generator. Returns those for which a rule does not hold. */
async function breakRules() {
  const from = (name) => import(new URL(name, document.querySelector("script[type=module]").src));
  const [{ forEditing, forSaving }, { paint, tokenize }, { languageOf }] = await Promise.all(["line-endings.js", "highlight.js", "languages.js"].map(from));
  let seed = 1;
  const pick = (choices) => choices[(seed = (seed * 48271) % 2147483647) % choices.length];
  const text = (parts) => Array.from({ length: pick([0, 3, 8, 20]) }, () => pick(parts)).join("");
  const broken = [];
  for (let round = 0; round < 3000; round++) {
    const [file, edited] = [pick(["", "\ufeff"]) + text(["a", "b", "\r", "\n", "\r\n"]), text(["a", "b", "\n"])];
    if (forSaving(forEditing(file), file) !== file || forEditing(forSaving(edited, file)) !== edited) broken.push([file, edited]);

    const halves = [0, 1].map(() => text([..."\"'`\\/*#<>=:$({ a1", "<script>", "if", "😀"]));
    const line = document.createElement("div");
    line.append(halves[0], Object.assign(document.createElement("mark"), { textContent: halves[1] }));
    paint(line, tokenize(halves.join(""), { mode: languageOf(pick("ts rs py go c rb sh sql css html yaml toml md".split(" "))) }).tokens);
    if (line.textContent !== halves.join("") || line.querySelector("mark").textContent !== halves[1]) broken.push(halves);
  }
  return broken;
}

await walk(
  async (page) => {
    for (const step of [browse, edit, clash, arrange, upload]) await step(page);
    assert.deepEqual(await page.evaluate(breakRules), []);
  },
  { refused: /\/files\/text\b/ },
);
