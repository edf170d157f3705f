// A project's connectors and their actions, whose descriptions and data try to become markup.

import { HOSTILE, fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

await walk(async (page) => {
  await page.goto(`/projects/${given.empty_project_id}/connectors`);
  await signIn(page);
  await sees(page, "No connectors yet");
  await inspect(page, "connectors-empty");

  await page.goto(`/projects/${given.project_id}`);
  await follow(page, "Connectors");
  await sees(row(page, "4 actions"), "Connected");
  await sees(row(page, "wiki"), "Sync failed");
  await fill(page, { "Search actions": "remove an issue" });
  await press(page, "Search");
  await sees(row(page, "tracker.delete_issue"), "Destructive");
  await inspect(page, "connectors");

  await follow(page, "wiki");
  await press(page, "Sync");
  await sees(page.getByRole("alert"), "wiki was not synced");
  await inspect(page, "connector-failed");

  await follow(page, "Connectors");
  await follow(page, "tracker");
  await sees(row(page, "tracker.get_issue"), HOSTILE);
  await sees(page.getByRole("list", { name: "Skipped operations" }), "GET /broken");
  await inspect(page, "connector");

  await follow(page, "tracker.get_issue");
  await fill(page, { "Arguments as JSON": "{}" });
  await press(page, "Run");
  await sees(page.getByRole("alert"), "Nothing was sent");
  await fill(page, { "Arguments as JSON": '{"id": "7"}' });
  await press(page, "Run");
  await sees(page.getByRole("alert"), "It ran.");
  await sees(page.locator("pre"), '"title"');
  await inspect(page, "action");
});
