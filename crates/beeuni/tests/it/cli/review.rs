//! Review and attachments, in a terminal.

use serde_json::json;

use super::shell::Shell;
use crate::{connectors::approvals::*, support::*};

#[tokio::test]
async fn a_person_uploads_reads_and_answers_without_naming_a_project() -> TestResult {
    let desk = Desk::open("").await?;
    desk.ada.create_project("Another").await?;
    let forged = json!({ "body": { "title": "Crash\u{202e}" } });
    let call =
        beeuni_api::connectors::CallAction { reason: Some("Safe.\nRisk\tread".into()), ..desk.creating(&forged) };
    let first = desk.ada.call(call).await?.approval_id.unwrap();
    let shell = Shell::of(&desk.server, &desk.ada)?.with("FIRST", first);
    assert_prints!(
        shell,
        "review",
        r#"
        beeuni review ls
        beeuni review show $FIRST
        beeuni review act $FIRST maybe
        beeuni review act $FIRST deny --note 'Not now'
        beeuni review act $FIRST approve
        beeuni connectors call tracker.create_issue '{"body": {"title": "Crash\u202e"}}' --project Site 2>&1 | grep -c 'review act'
        beeuni connectors upload tracker notes.txt --project Site
        beeuni connectors upload tracker /dev/zero --project Site
        echo hello > notes.txt; beeuni connectors upload tracker notes.txt --project Site | tee ref
        echo '{"body": {"title": "Notes", "file": '$(cat ref)'}}' > args
        beeuni connectors call tracker.create_issue - --project Site --json < args | grep -o 'apr_[0-9a-z]*' | sort -u > id
        beeuni connectors call tracker.create_issue - --project Site < args
        beeuni review show $(cat id) | tail -n +15
        beeuni review act $(cat id) approve --always
        beeuni connectors call tracker.create_issue - --project Site < args > /dev/null
        beeuni review ls
        beeuni review ls --settled --limit 1
        "#
    );
    desk.finish().await
}
