//! Reviewing in the browser: a session's changes, a change request, and the inbox.

use beeuni_api::changes::{ListChangeEvents, OpenChange};
use serde_json::json;

use super::browser::{HOSTILE, walk};
use crate::support::*;

const CART: &str = r#"import { formatPrice } from "./money";
import type { Item } from "./catalogue";

/** What a customer has picked, until they pay. */
export class Cart {
  private items: Item[] = [];

  add(item: Item) {
    this.items.push(item);
  }

  remove(sku: string) {
    this.items = this.items.filter((item) => item.sku !== sku);
  }

  get isEmpty() {
    return this.items.length === 0;
  }

  total(): number {
    const sum = this.items.reduce((sum, item) => sum + item.price, 0);
    return sum;
  }

  summary() {
    return `${this.items.length} items, ${formatPrice(this.total())}`;
  }

  clear() {
    this.items = [];
  }
}
"#;

const WORK: &str = r#"sed -i 's/total(): number/total(code?: string): number/; s/item.price, 0/item.price * item.quantity, 0/
    s/    return sum;/    \/\/ A code that has expired takes nothing off.\n    return applyDiscount(sum, code);/
    1s/^/import { applyDiscount } from ".\/discounts";\n/' src/checkout/cart.ts
cat > src/checkout/discounts.ts <<'END'
const PERCENT_OFF: Record<string, number> = { WELCOME: 10, SPRING: 25 };

export function applyDiscount(cents: number, code = "") {
  const percent = PERCENT_OFF[code.toUpperCase()] ?? 0;
  return Math.round(cents * (1 - percent / 100));
}
END
mkdir tests; git mv notes.txt tests/NOTES.md; printf '\0' > tests/logo.png; seq 3000 > yarn.lock
printf '%s \u202e\n' "$HOSTILE" > "tests/$HOSTILE""#;

#[tokio::test]
async fn a_sessions_work_is_read_commented_on_sent_back_and_merged() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (project, model) = (mira.create_project("Storefront").await?, ScriptedModel::of(&mira).await?);
    mira.push_files(&project, &[("src/checkout/cart.ts", CART), ("notes.txt", "Run npm test.\n")]).await?;

    let rival = Checkout::of(&project, &mira.token).await?;
    rival.commit(&[("src/checkout/cart.ts", &CART.replace("return sum;", "return Math.round(sum);"))]).await?;
    rival.git("push origin HEAD:refs/heads/round<b>totals").await?;
    let (project_id, branch, title) = (project.project_id, Some("round<b>totals".into()), Some(HOSTILE.into()));
    mira.call(OpenChange { project_id, branch, title, description: Some(HOSTILE.into()) }).await?;

    model.calls("ask", json!({ "question": "Should a code work on sale items?", "choices": ["Yes", "No", HOSTILE] }));
    let session = mira.start_session(&project, "Add discount codes to the cart").await?;
    mira.settled(session.session_id).await?;
    let work = format!("export LANG=C.UTF-8 HOSTILE={}; {WORK}", shell_words::quote(HOSTILE));
    model.calls("bash", json!({ "command": work })).says("Codes now work.");
    model.calls("bash", json!({ "command": "sed -i s/25/20/ src/checkout/discounts.ts" })).says("Done.");

    walk("changes", &server, json!({ "session_url": session.url, "project_url": format!("/projects/{project_id}") }))
        .await?;
    let events = mira.call(ListChangeEvents { project_id, number: 2, limit: None, cursor: None }).await?.events;
    let lines: Vec<_> =
        events.iter().filter_map(|event| event.anchor.as_ref()).map(|place| place.line_text.trim()).collect();
    assert!(lines[0].starts_with("const PERCENT_OFF"), "{lines:?}");
    assert_eq!(lines[1..], ["return sum;", "return sum;", "this.items.push(item);"]);
    model.finish()?;
    server.finish().await
}

#[tokio::test]
async fn a_page_that_has_fallen_behind_says_so_and_loses_and_misdirects_nothing() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (project, model) = (mira.create_project("Storefront").await?, ScriptedModel::of(&mira).await?);
    for question in ["Run the tests?\nAll of them?", "Delete the database?"] {
        model.calls("ask", json!({ "question": question, "choices": ["Yes", "No"] }));
    }
    let session = mira.start_session(&project, "Count").await?;
    mira.settled(session.session_id).await?;
    mira.push_files(&project, &[("a.txt", "theirs\n")]).await?;

    model.calls("bash", json!({ "command": "for name in a b c; do seq 80 > $name.txt; done" }));
    model.says("انتهيت من العمل.\n\nSee [the second](/workspace/b.txt:3).\n\n```js\nconst done = true;\n```");
    let merge = "git fetch origin && git merge -X ours -m Merge origin/main && git push origin HEAD";
    model.calls("bash", json!({ "command": merge })).says("Settled.");

    let given = json!({ "session_url": session.url, "session_id": session.session_id, "token": mira.token });
    walk("meanwhile", &server, given).await?;
    let messages = mira.settled(session.session_id).await?.messages;
    let answers = messages.iter().map(|message| &*message.text).filter(|text| ["Yes", "No"].contains(text));
    assert_eq!(answers.collect::<Vec<_>>(), ["No", "No"]);
    model.finish()?;
    server.finish().await
}
