use std::sync::atomic::Ordering;

use serde_json::json;

use super::{relay::Relay, *};
use crate::cli::{sessions::shell_with_session, shell::Shell};

#[tokio::test]
async fn a_chat_edits_lines_shows_tool_calls_and_markdown_and_answers_a_question() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    mira.create_project("website").await?;
    let (model, shell) = (ScriptedModel::of(&mira).await?, Shell::of(&server, &mira)?);
    let terminal = shell.terminal().await?;
    terminal.starts("beeuni chat", "What should the agent do?").await?;

    model.fails(529, "Overloaded").calls("bash", json!({ "command": "seq 9" }));
    model.says(&format!("# Found\n\n- **nine** 行\n- `lines`\n\n{HOSTILE} &#27;[2J"));
    terminal.tmux(&["send-keys", "ount", "C-a", "C", "End", "C-j", "these \\", "Enter"]).await?;
    terminal.tmux(&["set-buffer", "pasted\n日本語"]).await?;
    terminal.tmux(&["paste-buffer", "-p"]).await?;
    let screen = terminal.presses(&["Enter"], &format!("{HOSTILE_SHOWN} \\u{{1b}}[2J")).await?;
    assert_eq!(model.request(0).await?.last(), "Count\nthese \npasted\n日本語");
    let parts = ["› Count\n  these\n", "trying again", "● bash seq 9\n  │ 1\n", "  Found\n\n  • nine 行\n  • lines\n"];
    assert_each_once(&screen, &parts);

    model.calls("ask", json!({ "question": "Which colour?", "choices": ["red", "blue"] })).says("Blue it is.");
    terminal.presses(&["Up", "!", "Enter"], "  • blue").await?;
    assert!(model.request(3).await?.last().ends_with("日本語!"));
    terminal.presses(&["Tab", "Tab", "Enter"], "Blue it is.").await?;
    assert_eq!(model.request(4).await?.last(), "blue");

    terminal.presses(&["C-d"], "Go on with `beeuni chat ses_").await?;
    terminal.assert_restored(0).await?;
    model.finish()?;
    server.finish().await
}

#[tokio::test]
async fn dropped_connections_and_a_crash_lose_and_repeat_nothing() -> TestResult {
    let mut server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (model, (relay, url)) = (ScriptedModel::of(&mira).await?, Relay::to(&server).await?);
    let shell = shell_with_session(&server, &mira).await?.with("BEEUNI_API_URL", url);
    let terminal = shell.terminal().await?;
    terminal.starts("beeuni chat $SESSION", "Send a message").await?;

    model.then(Step::Stall(Reply::text("Alpha.\n\nBravo.\n\nCharlie and so on")));
    relay.loses_an_answer.store(true, Ordering::SeqCst);
    terminal.presses(&["First", "Enter"], "Charlie").await?;
    relay.cut();
    terminal.presses(&["Second", "Enter"], "Queued: Second").await?;
    model.then(Step::Stall(Reply::text("Delta.\n\nEcho.\n\nFoxtrot and so on")));
    terminal.presses(&["C-c"], "Foxtrot").await?;

    server.kill().await?;
    terminal.reads("Reconnecting").await?;
    terminal.presses(&["Third", "Enter"], "Sending: Third").await?;
    model.says("Golf.").says("Hotel.");
    server.launch().await?;
    terminal.reads("Hotel.").await?;
    let screen = terminal.presses(&["C-d"], "Go on with").await?;

    assert_each_once(
        &screen,
        &["First", "Alpha", "Bravo", "Charlie", "Second", "Delta", "broke off", "Golf", "Third", "Hotel"],
    );
    assert!(!screen.contains("Foxtrot") && !screen.contains("Reconnecting"), "{screen}");
    model.finish()?;
    server.finish().await
}

#[tokio::test]
async fn a_prompt_follows_its_answer_across_a_restart() -> TestResult {
    let mut server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (model, shell) = (ScriptedModel::of(&mira).await?, shell_with_session(&server, &mira).await?);
    model.then(Step::Stall(Reply::default())).says("After the restart.");

    let (printed, ()) = tokio::try_join!(shell.output("beeuni chat $SESSION --prompt Go"), async {
        model.request(0).await?;
        server.kill().await?;
        server.launch().await
    })?;
    assert_eq!(printed, "After the restart.");
    server.finish().await
}
