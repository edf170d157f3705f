//! What a person at a terminal gets: questions, hidden typing, aligned tables, and no control characters.

use beeuni_api::tokens::{CreateToken, ListTokens};

use super::{sessions::shell_with_session, shell::Shell};
use crate::support::*;

#[tokio::test]
async fn a_delete_waits_for_a_yes() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    mira.call(CreateToken { name: "ci".parse()?, expires_at: None }).await?;
    let shell = Shell::of(&server, &mira)?;
    let terminal = shell.terminal().await?;

    terminal.enter("beeuni tokens rm ci; echo ended with $?", "Revoke the token ci? [y/N]").await?;
    assert!(terminal.enter("", "ended with 1").await?.contains("Nothing was changed."));
    assert_eq!(mira.call(ListTokens {}).await?.tokens.len(), 2);

    terminal.enter("beeuni tokens rm CI; echo ended with $?", "Revoke the token CI? [y/N]").await?;
    terminal.enter("Y", "ended with 0").await?;
    assert_eq!(mira.call(ListTokens {}).await?.tokens.len(), 1);
    server.finish().await
}

#[tokio::test]
async fn login_asks_for_the_token_and_does_not_show_it() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let shell = Shell::new()?;
    let terminal = shell.terminal().await?;

    terminal.enter(&format!("beeuni login --token-stdin --host {}", server.url), "Paste the token").await?;
    terminal.hides_typing().await?;
    let screen = terminal.enter(&mira.token, "as mira@example.com").await?;

    assert!(!screen.contains("beeuni_pat_"), "{screen}");
    assert_eq!(shell.output("beeuni token").await?, mira.token);
    server.finish().await
}

#[tokio::test]
async fn tables_are_aligned_and_coloured_unless_colour_is_declined() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let shell = Shell::of(&server, &mira)?;
    let terminal = shell.terminal().await?;
    let headings = format!("{:32}{:18}ROLE", "ID", "EMAIL");

    let screen = terminal.enter("beeuni members ls", "  mira@example.com  owner").await?;
    assert!(screen.contains(&format!("\n\x1b[1m{headings}")), "{screen}");
    terminal.enter("NO_COLOR=1 beeuni members ls", &format!("\n{headings}\n")).await?;
    terminal.enter("beeuni members ls --json", "\n  \"members\": [\n").await?;
    server.finish().await
}

#[tokio::test]
async fn no_control_character_from_the_server_reaches_the_terminal() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (model, shell) = (ScriptedModel::of(&mira).await?, shell_with_session(&server, &mira).await?);
    model.says("one\x1b[31m two\u{9b}2J\r three");
    let terminal = shell.terminal().await?;

    terminal.enter("TERM=dumb beeuni chat $SESSION", "\n>").await?;
    terminal.enter("Hello", "\none[31m two2J three\n>").await?;
    terminal.tmux(&["send-keys", "C-d"]).await?;
    terminal.shows("\n$").await?;
    terminal.enter("beeuni sessions log $SESSION", "  one[31m two2J three\n").await?;
    terminal.enter(r"beeuni sessions exec $SESSION -- printf 'a\e]0;b\a\xff\n'", "\na]0;b\u{fffd}\n").await?;
    server.finish().await
}

#[tokio::test]
async fn an_argument_that_is_refused_is_quoted_as_text() -> TestResult {
    let shell = Shell::new()?.with("BEEUNI_API_URL", "http://127.0.0.1:0");
    let terminal = shell.terminal().await?;
    terminal.enter(r"beeuni chat $'Fix it\e]2;owned\a'", "Give a message as --prompt").await?;
    assert!(!terminal.tmux(&["display-message", "-p", "#{pane_title}"]).await?.contains("owned"));
    Ok(())
}

#[tokio::test]
async fn exec_shows_output_as_it_comes_and_ctrl_c_ends_the_command() -> TestResult {
    let server = TestServer::start().await?;
    let shell = shell_with_session(&server, &server.sign_up("mira").await?).await?;
    let terminal = shell.terminal().await?;

    let line = "beeuni sessions exec $SESSION 'echo $$ > /tmp/pid; seq 41 42; sleep 600'; echo ended with $?";
    terminal.enter(line, "41\n42\n").await?;
    terminal.tmux(&["send-keys", "C-c"]).await?;

    terminal.shows("ended with 130").await?;
    shell.output("beeuni sessions exec $SESSION '! kill -0 $(< /tmp/pid)'").await?;
    server.finish().await
}
