// The menus, forms and questions work on a phone with scripts turned off.

import assert from "node:assert/strict";
import { confirm, fill, follow, given, press, sees, signIn, walk } from "./browser.mjs";

await walk(
  async (page) => {
    await page.setViewportSize({ width: 360, height: 740 });
    await page.goto("/");
    await signIn(page);
    await page.getByRole("button", { name: "Workspace menu" }).click();
    await follow(page, "New project");
    await fill(page, { Name: "Storefront" });
    await press(page, "Create project");
    await fill(page, { Prompt: "Say hello" });
    await press(page, "Start session");
    await fill(page, { Message: "Are you there?" });
    await press(page, "Send");
    await sees(page.locator(".message"), "Are you there?");
    assert.equal(await page.getByRole("tab").count(), 0);

    await press(page, "Menu");
    await follow(page, "Project settings");
    await confirm(page, "Delete project");
    await sees(page, "Recently deleted");
  },
  { scripts: false },
);
