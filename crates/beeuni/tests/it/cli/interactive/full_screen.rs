use beeuni_api::{
    changes::{ChangeStatus, GetChange},
    sessions::RenameSession,
};
use serde_json::json;

use super::*;
use crate::{cli::shell::Shell, connectors::TRACKER};

#[tokio::test]
async fn connect_shows_all_history_opens_a_shell_and_gives_the_terminal_back() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let session_id = mira.open_sandbox(&mira.create_project("website").await?).await?.session_id;
    // With no model, each leaves a note as well: more messages than one page holds.
    for number in 1..=55 {
        mira.say(session_id, &format!("Message {number}.")).await?;
    }
    mira.settled(session_id).await?;
    mira.call(RenameSession { session_id, name: "長い歴史".parse()? }).await?;
    let shell = Shell::of(&server, &mira)?;
    let refused = shell.transcript("beeuni connect").await?;
    assert!(refused.contains("needs an interactive terminal") && refused.contains("status: 2"), "{refused}");
    let terminal = shell.terminal().await?;

    assert!(terminal.starts("NO_COLOR=1 beeuni attach", "Message 55.").await?.contains("長い歴史"));
    assert!(!terminal.shows("Message 55.").await?.contains("\x1b[38;"));
    terminal.presses(&["PageUp"], "End goes to the newest").await?;
    assert_each_once(&terminal.presses(&["Home"], "Message 1.").await?, &["Message 5.", "Message 6."]);
    for (width, height) in [("1", "1"), ("3", "2"), ("12", "5"), ("200", "40")] {
        terminal.tmux(&["resize-window", "-x", width, "-y", height, ";", "send-keys", "日", "PageDown"]).await?;
    }
    terminal.presses(&["C-c", "End"], "Message 55.").await?;
    mira.say(session_id, HOSTILE).await?;
    terminal.reads(HOSTILE_SHOWN).await?;

    terminal.presses(&["C-t"], "a shell in the session's sandbox").await?;
    terminal.presses(&["echo made-$((6 * 7)) > made.txt; exit", "Enter"], "Send a message").await?;
    terminal.presses(&["C-g"], "+made-42").await?;
    terminal.presses(&["q"], "Send a message").await?;
    terminal.presses(&["C-d"], "Come back with").await?;
    terminal.assert_restored(0).await?;

    terminal.starts("sh -c 'echo $$ > pid; exec beeuni connect'", "Send a message").await?;
    shell.output("kill $(< pid)").await?;
    terminal.assert_restored(143).await?;
    server.finish().await
}

#[tokio::test]
async fn a_session_takes_its_title_from_the_first_message_while_it_is_open() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    mira.create_project("website").await?;
    let shell = Shell::of(&server, &mira)?;
    shell.output("beeuni sessions exec $(beeuni sessions new) touch page").await?;
    let terminal = shell.terminal().await?;

    terminal.starts("beeuni connect", "New session").await?;
    terminal.presses(&["Add a page", "Enter"], "  Add a page  ").await?;
    terminal.presses(&["C-g"], "Changes in Add a page").await?;
    server.finish().await
}

#[tokio::test]
async fn the_tui_goes_from_a_prompt_to_a_merged_change() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (_, project) = (mira.create_project("billing").await?, mira.create_project("website").await?);
    let tracker = "connectors: { tracker: { provider: openapi, spec: tracker.yaml, base_url: 'http://127.0.0.1:1' } }";
    mira.push_files(&project, &[("beeuni.yaml", tracker), ("tracker.yaml", TRACKER)]).await?;
    let (model, shell) = (ScriptedModel::of(&mira).await?, Shell::of(&server, &mira)?);
    let terminal = shell.terminal().await?;

    terminal.starts("beeuni t", "› billing").await?;
    assert!(terminal.presses(&["/", "WEB", "Enter"], "No sessions yet").await?.contains("website"));
    model.calls("write", json!({ "path": "page\x1b[2J.md", "content": format!("Contact\n{HOSTILE}\n") }));
    model
        .calls("call_connector", json!({ "tool": "tracker.delete_issue", "args": r#"{"id": "7"}"#, "reason": "Done" }));
    terminal.presses(&["n"], "What should the agent do?").await?;
    terminal.presses(&["Add a contact page", "Enter"], "Ctrl-R to review").await?;
    terminal.presses(&["C-r"], "DELETE http://127.0.0.1:1/issues/7").await?;
    model.says("The issue stays.");
    terminal.presses(&["d", "Keep it", "Enter"], "The issue stays.").await?;
    assert!(model.request(2).await?.last().contains("Keep it"));

    assert!(terminal.presses(&["C-g"], HOSTILE_SHOWN).await?.contains(r"page\u{1b}[2J.md"));
    terminal.presses(&["o", "Enter"], "Opened change request #1").await?;
    terminal.presses(&["Escape"], "Review 1").await?;
    terminal.presses(&["/", "nowhere"], "Nothing matches").await?;
    terminal.presses(&["C-u", "contact"], "Add a contact page").await?;
    terminal.presses(&["Tab"], "#1 Add a contact page").await?;
    terminal.presses(&["Enter"], "It merges cleanly").await?;
    model.says("I will.");
    terminal.presses(&["r", "Add a phone number", "Enter"], "Its agent has the note").await?;
    assert!(model.request(3).await?.last().contains("Add a phone number"));

    terminal.reads("#1 Add a contact page").await?;
    terminal.presses(&["Enter"], "│ Add a phone number").await?;
    terminal.presses(&["m"], "Merge #1 into main?").await?;
    terminal.presses(&["y"], "Nothing waits for you").await?;
    let merged = mira.call(GetChange { project_id: project.project_id, number: 1, peek: None }).await?;
    assert_eq!(merged.change.status, ChangeStatus::Merged);
    terminal.presses(&["q"], "ended with").await?;
    terminal.assert_restored(0).await?;
    model.finish()?;
    server.finish().await
}
