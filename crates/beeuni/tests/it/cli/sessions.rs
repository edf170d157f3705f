//! Providers, sessions, chat, and commands in a sandbox.

use std::process::Stdio;

use anyhow::Context;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use super::shell::{PATIENCE, Shell};
use crate::support::*;

/// With a project, and a session in `$SESSION`.
pub async fn shell_with_session(server: &TestServer, person: &Person) -> TestResult<Shell> {
    let shell = Shell::of(server, person)?;
    let session_id = shell.output("beeuni projects create website >&2; beeuni sessions new --name Chores").await?;
    Ok(shell.with("SESSION", session_id))
}

#[tokio::test]
async fn providers_are_added_tested_and_removed() -> TestResult {
    let server = TestServer::start().await?;
    let model = ScriptedModel::start(Wire::Compatible).await?;
    model.says("Hello.");
    let shell = Shell::of(&server, &server.sign_up("mira").await?)?.with("URL", &model.base_url).with("KEY", MODEL_KEY);
    shell.output("beeuni projects create website").await?;
    assert_prints!(
        shell,
        "providers",
        "
        beeuni providers ls
        beeuni models default
        beeuni providers add local --base-url $URL --model small
        echo $KEY | beeuni providers add local --kind openai --base-url $URL --model small --key-stdin
        beeuni providers test local
        beeuni providers set local --model large --context-window 64000 --remove-key
        beeuni models default local/large --project website
        beeuni models ls | cut -f 1,2
        beeuni models ls --project website | cut -f 1,2
        beeuni models default local/missing
        beeuni providers rm local --yes
        beeuni models ls --json
        "
    );
    model.finish()?;
    server.finish().await
}

#[tokio::test]
async fn a_session_is_stopped_renamed_deleted_and_restored() -> TestResult {
    let server = TestServer::start().await?;
    let shell = shell_with_session(&server, &server.sign_up("mira").await?).await?;
    assert_prints!(
        shell,
        "sessions",
        "
        beeuni sessions info
        beeuni sessions log $SESSION
        beeuni sessions start $SESSION
        beeuni sessions stop $SESSION
        beeuni sessions rename $SESSION
        BEEUNI_SESSION_ID=$SESSION beeuni sessions rename 'Checkout bug'
        beeuni sessions info $SESSION
        beeuni sessions rm $SESSION --yes
        beeuni sessions ls
        beeuni sessions ls --deleted
        beeuni sessions log $SESSION
        beeuni sessions restore $SESSION
        beeuni chat
        beeuni chat $SESSION --prompt 'Is anybody there?'
        beeuni sessions wait $SESSION
        "
    );
    server.finish().await
}

#[tokio::test]
async fn chat_prints_the_answer_as_data_and_the_rest_as_notes() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (model, shell) = (ScriptedModel::of(&mira).await?, shell_with_session(&server, &mira).await?);
    model.answers(Reply::text("I will count.").and_call("bash", json!({ "command": "seq 12" }))).says("Twelve lines.");
    model.calls("ask", json!({ "question": "Which colour?", "choices": ["red", "blue"] })).says("Blue it is.");
    model.says("A new session.").says("As JSON.");
    assert_prints!(
        shell,
        "chat",
        "
        beeuni sessions chat $SESSION --prompt Count
        beeuni sessions log $SESSION
        beeuni sessions log $SESSION --limit 1
        echo Paint it | beeuni chat $SESSION --prompt -
        beeuni chat $SESSION --prompt blue
        beeuni sessions wait $SESSION
        beeuni chat --prompt login
        "
    );

    let transcript: Value = serde_json::from_str(&shell.output("beeuni chat $SESSION --prompt Again --json").await?)?;
    let texts: Vec<_> = transcript["messages"].as_array().context("no messages")?.iter().map(|m| &m["text"]).collect();
    assert_eq!(texts, ["Again", "As JSON."]);
    model.finish()?;
    server.finish().await
}

#[tokio::test]
async fn chat_prints_words_before_the_answer_is_whole() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (model, shell) = (ScriptedModel::of(&mira).await?, shell_with_session(&server, &mira).await?);
    model.then(Step::Stall(Reply::text("Let me think about that for a while, since it is not an easy thing to say. ")));

    let mut chat =
        shell.line("beeuni chat $SESSION --prompt Think").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut start = [0; 12];
    tokio::time::timeout(PATIENCE, chat.stdout.as_mut().context("no output")?.read_exact(&mut start)).await??;
    assert_eq!(&start, b"Let me think");

    let timed_out = shell.transcript("beeuni sessions wait $SESSION --timeout 0").await?;
    assert!(timed_out.contains("still at work") && timed_out.contains("[exit status: 1]"), "{timed_out}");
    shell.output("beeuni sessions interrupt $SESSION").await?;
    let ended = tokio::time::timeout(PATIENCE, chat.wait_with_output()).await??;
    assert!(ended.status.success() && String::from_utf8(ended.stderr)?.contains("interrupted"));
    server.finish().await
}

#[tokio::test]
async fn waiting_fails_if_a_stop_leaves_a_message_unanswered() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (model, shell) = (ScriptedModel::of(&mira).await?, shell_with_session(&server, &mira).await?);
    let send = r#"beeuni api POST /v1/sessions/$SESSION/messages --body '{"text": "Go"}'"#;
    shell.output(&format!("{send}; {send}")).await?;
    model.request(0).await?;

    shell.output("beeuni sessions stop $SESSION").await?;

    let waited = shell.transcript("beeuni sessions wait $SESSION").await?;
    assert!(waited.contains("messages still queued") && waited.contains("[exit status: 1]"), "{waited}");
    server.finish().await
}

#[tokio::test]
async fn exec_passes_on_all_the_output_and_the_exit_code() -> TestResult {
    let server = TestServer::start().await?;
    let shell = shell_with_session(&server, &server.sign_up("mira").await?).await?;
    assert_prints!(
        shell,
        "exec",
        r#"
        beeuni sessions exec $SESSION 'echo out; echo err >&2; exit 7'
        beeuni sessions exec $SESSION -- printf '%s\n' 'two words' '$HOME' --json
        BEEUNI_SESSION_ID=$SESSION beeuni sessions exec --cwd /tmp pwd
        beeuni sessions exec $SESSION --json 'exit 3'
        beeuni sessions exec $SESSION --timeout 1 -- sleep 600
        beeuni sessions exec $SESSION 'echo early; sleep 2.5; seq 100000' | cmp - <(echo early; seq 100000)
        beeuni sessions exec $SESSION -- printf '\xff\0\r' | od -An -tx1
        beeuni sessions exec $SESSION
        "#
    );
    server.finish().await
}

#[tokio::test]
async fn in_a_sandbox_the_cli_is_signed_in_as_the_session() -> TestResult {
    let server = TestServer::start().await?;
    let shell = shell_with_session(&server, &server.sign_up("mira").await?).await?;
    std::fs::write(shell.path("key.pem"), "\u{feff} a\nb \r\n")?;
    assert_prints!(
        shell,
        "in_sandbox",
        r#"
        beeuni secrets set KEY < key.pem
        beeuni sessions exec $SESSION 'printf %s "$KEY" | od -An -c'
        beeuni sessions exec $SESSION -- beeuni whoami
        beeuni sessions exec $SESSION 'beeuni secrets ls; beeuni models ls; beeuni sessions info | grep Title'
        beeuni sessions exec $SESSION -- beeuni tokens new forever
        beeuni sessions exec $SESSION -- beeuni secrets set A=1
        "#
    );
    server.finish().await
}
