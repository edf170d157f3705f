import assert from "node:assert/strict";
import { HOSTILE, given, inspect, press, sees, signIn, walk } from "./browser.mjs";

await walk(async (page) => {
  const { keyboard } = page;
  const rows = page.locator(".terminal-rows");
  const lines = () => rows.locator("> div").allTextContents();
  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
  async function enter(line, expected) {
    await keyboard.insertText(line);
    await keyboard.press("Enter");
    await sees(rows, expected);
  }
  await page.addInitScript(() => {
    window.WebSocket = class extends WebSocket {
      constructor(url) {
        window.lastSocket = super(url);
      }
    };
  });

  await page.goto(`${given.session_url}?tab=terminal`);
  await signIn(page);
  await sees(rows, "/workspace");
  await keyboard.type("echo $((6 * 8");
  for (const key of ["Backspace", "7", ")", ")", "Control+a", "End", "!", "Enter"]) await keyboard.press(key);
  await sees(rows, /^42!$/);

  // Hostile output stays text, and reaches neither the clipboard nor a link.
  await page.evaluate(() => navigator.clipboard.writeText("mine"));
  await enter(`read -r text; printf '\\e]52;c;cm0=\\a\\e]8;;javascript:1\\a%s\\e]8;;\\a shown\\n' "$text"\n${HOSTILE}`, `${HOSTILE} shown`);
  assert.deepEqual([await clipboard(), await rows.locator("a, img").count()], ["mine", 0]);

  // A query is answered once, and not again when a reload replays it.
  await enter("printf '\\e[6n'; read -sdR; echo answered $?", "answered 0");
  await enter("seq 300; echo counted $?", "counted 0");
  await page.waitForFunction(() => document.querySelector(".terminal-rows").lastChild.textContent.includes("/workspace"));
  const before = await lines();
  await page.reload();
  await sees(rows, "counted 0");
  assert.deepEqual(await lines(), before);
  await page.evaluate(() => lastSocket.close());
  await enter("echo typed while away $?", "typed while away 0");
  assert.deepEqual((await lines()).slice(0, before.length - 1), before.slice(0, -1));

  // A paste waits for Enter, and a line that wrapped is copied whole.
  const long = "long-".repeat(40);
  await page.evaluate((text) => navigator.clipboard.writeText(text), `clear #\x1b[201~\necho ${long}\n`);
  await keyboard.press("Control+v");
  await sees(rows, "clear #[201~");
  await keyboard.press("Enter");
  await rows.getByText("counted 0").waitFor({ state: "detached" });
  await sees(rows, "/workspace");
  await rows.evaluate((rows) => getSelection().selectAllChildren(rows));
  await page.getByRole("group", { name: "Terminal output" }).press("Control+c");
  assert.equal((await clipboard()).split("\n")[0], long);

  await page.getByLabel("Terminal input").focus();
  await enter("yes $((6 * 7))", /^42$/);
  await keyboard.press("Control+c");
  await sees(rows, "/workspace");
  await enter("clear; echo interrupted $((6 * 7))", "interrupted 42");

  // What a full-screen program gets: its cursor keys, the mouse, and composed text.
  await enter("printf '\\e[?1049;1;1000;1006hready %s' $?; read -rs; printf '\\e[?1049;1;1000;1006l%q\\n' \"$REPLY\"", "ready 0");
  for (const key of ["ArrowUp", "Alt+b", "F5"]) await keyboard.press(key);
  await page.getByRole("group", { name: "Terminal output" }).click({ position: { x: 3, y: 20 } });
  const browser = await page.context().newCDPSession(page);
  await browser.send("Input.imeSetComposition", { text: "かい", selectionStart: 2, selectionEnd: 2 });
  await enter("界", String.raw`$'\EOA\Eb\E[15~\E[<0;1;2M\E[<0;1;2m界'`);

  await enter("clear; git log --oneline --decorate; echo 界 > notes.md; git status --short --branch; ls -l; echo listed $?", "listed 0");
  await inspect(page, "terminal");

  await keyboard.press("Shift+Escape");
  assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), "Close this terminal");
  await press(page, "New terminal");
  await rows.getByText("listed 0").waitFor({ state: "detached" });
  await enter("echo second $?", "second 0");
  await press(page, "Close this terminal");
  await sees(rows, "listed 0");
  await enter("exit 3", /^logout$/);
  await sees(page, "The shell exited with code 3.");
  await inspect(page, "terminal-ended");
  await keyboard.press("Enter");
  await rows.getByText("listed 0").waitFor({ state: "detached" });
  await enter("cat notes.md; echo again $?", "again 0");
});
