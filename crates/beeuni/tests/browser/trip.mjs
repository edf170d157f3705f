// From an empty instance to a merged change request. The README's picture is `trip-preview`.

import { writeFile } from "node:fs/promises";
import { confirm, fill, follow, given, inspect, press, sees, signIn, walk } from "./browser.mjs";

const tab = (page, name) => page.getByRole("tab", { name }).click();

async function start(page) {
  await page.goto(given.setup_link);
  await signIn(page);
  await follow(page, "Add a provider");
  await page.getByLabel("Kind").selectOption("OpenAI or compatible");
  await fill(page, { "API key": given.model_key, Models: "large", "Base URL (optional)": given.model_url });
  await press(page, "Add provider");
  await follow(page, "create a project");
  await fill(page, { Name: "Clover Hill" });
  await press(page, "Create project");
  await fill(page, { Prompt: given.prompt });
  await page.keyboard.press("Enter");
  await sees(page.locator("#draft"), "fits it to phones");
  await writeFile(given.streamed, "");
  await sees(page.getByRole("log"), "tell me what to change");
  await sees(page.locator("#badge"), "Ready");
  await sees(page.locator("#changes-panel"), "2 files");
  await inspect(page, "trip-changes");
}

async function stepIn(page) {
  await tab(page, "Terminal");
  const screen = page.locator(".terminal-rows");
  await sees(screen, "/workspace");
  await page.keyboard.type("echo 'User-agent: *' > site/robots.txt; git status -su; ls -l site\n");
  await sees(screen, /rw-.*style.css/);
  await inspect(page, "trip-terminal");

  await tab(page, "Files");
  await page.getByLabel("Go to file").fill("index");
  await page.keyboard.press("Enter");
  await page.waitForFunction(() => document.querySelector(".editor textarea")?.value.includes("Honey for sale"));
  const editor = page.getByLabel("The file’s text");
  await editor.fill((await editor.inputValue()).replace("Honey for sale", given.headline));
  await editor.press("Control+s");
  await sees(page.locator(".file-view"), /^Saved$/);
  await inspect(page, "trip-editor");

  await tab(page, "Preview");
  await sees(page.frameLocator("#preview-panel iframe"), given.headline);
  await inspect(page, "trip-preview");
}

async function review(page) {
  await tab(page, "Changes");
  await sees(page.locator("#changes-panel"), "3 files");
  await confirm(page, "Open change request");
  await page.getByRole("link", { name: "#1" }).click();
  await fill(page, { Comment: given.note });
  await press(page, "Request changes");
  await follow(page, "Watch the session");
  await sees(page.getByRole("log"), "The price is on the page");

  await follow(page, "Review");
  await page.getByRole("link", { name: given.prompt }).click();
  await inspect(page, "trip-change");
  await confirm(page, "Merge");
  await sees(page, "Merged into main");
  await inspect(page, "trip-merged");
}

await walk(async (page) => {
  for (const step of [start, stepIn, review]) await step(page);
  const project = new URL(page.url()).pathname.split("/")[2];
  const read = async (path) => (await fetch(path)).text();
  const files = ["index.html", "robots.txt"].map((name) => page.evaluate(read, `/v1/projects/${project}/files/download?path=site/${name}`));
  await writeFile(given.merged, JSON.stringify(await Promise.all(files)));
});
