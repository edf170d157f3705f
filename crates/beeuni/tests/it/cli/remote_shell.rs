//! `beeuni sessions shell`, under tmux.

use tokio::{net::TcpListener, task::JoinSet};

use super::sessions::shell_with_session;
use crate::support::*;

const SHELL: &str =
    "before=$(stty -g); beeuni sessions shell $SESSION; echo ended with $? $(stty -g | grep -c $before)";

#[tokio::test]
async fn a_shell_follows_the_window_is_left_and_rejoined_and_gives_its_exit_code() -> TestResult {
    let server = TestServer::start().await?;
    let shell = shell_with_session(&server, &server.sign_up("mira").await?).await?;
    let terminal = shell.terminal().await?;

    terminal.enter(SHELL, "/workspace").await?;
    terminal.enter("kept=$((6 * 7)); stty size", "100 200").await?;
    terminal.tmux(&["resize-window", "-x", "150", "-y", "50"]).await?;
    terminal.enter("until [ $(tput cols) = 150 ]; do sleep 0.02; done; stty size", "50 150").await?;
    terminal.enter("yes $kept", "42\n42\n").await?;
    terminal.tmux(&["send-keys", "C-c"]).await?;
    terminal.shows("/workspace").await?;

    terminal.tmux(&["set-option", "-s", "set-clipboard", "on"]).await?;
    terminal
        .enter(r"clear; printf '\e]52;c;cm0=\a\e]2;title\a\e[6n'; read -sdR; echo answered $?", "answered 0")
        .await?;
    assert_eq!(terminal.tmux(&["list-buffers"]).await?, "");

    terminal.enter(r"printf '\e[?1049h\e[?1000h\e[?25l'; echo full $kept", "full 42").await?;
    let modes = ["display-message", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag} #{==:#{pane_title},title}"];
    assert_eq!(terminal.tmux(&modes).await?, "1 1 0 0\n");
    assert!(terminal.enter("~.", "ended with 0 1").await?.contains("It is still running."));
    assert_eq!(terminal.tmux(&modes).await?, "0 0 1 0\n");
    assert!(shell.output("beeuni sessions terminals ls $SESSION").await?.ends_with("\tbash\t150x50\t0"));

    // The old query is replayed, and an answer to it would spoil the line.
    terminal.enter(SHELL, "full 42").await?;
    terminal.enter("exit $kept", "ended with 42 1").await?;
    assert!(
        shell.transcript("beeuni sessions shell $SESSION").await?.contains("`beeuni sessions exec`.\n[exit status: 2]")
    );
    server.finish().await
}

/// Passes connections on to the server, until it is dropped.
fn relay(listener: TcpListener, server: &TestServer) -> JoinSet<TestResult> {
    let address = server.url.trim_start_matches("http://").to_owned();
    JoinSet::from_iter([async move {
        let mut connections = JoinSet::new();
        loop {
            let (mut near, mut far) = (listener.accept().await?.0, tokio::net::TcpStream::connect(&address).await?);
            connections.spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
        }
    }])
}

#[tokio::test]
async fn a_shell_outlasts_a_lost_connection_and_says_when_its_terminal_is_gone() -> TestResult {
    let server = TestServer::start().await?;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let network = relay(listener, &server);
    let shell = shell_with_session(&server, &server.sign_up("mira").await?).await?;
    let terminal = shell.terminal().await?;

    terminal.enter(&format!("export BEEUNI_API_URL=http://{address}; {SHELL}"), "/workspace").await?;
    terminal.enter("mkfifo gate; echo first $?; cat gate", "first 0").await?;
    drop(network);
    terminal.shows("Reconnecting…").await?;
    shell.output("beeuni sessions exec $SESSION 'echo meanwhile > gate'").await?;
    terminal.enter("echo typed $((6 * 7))", "Reconnecting…").await?;

    let _network = relay(TcpListener::bind(address).await?, &server);
    let screen = terminal.shows("typed 42").await?;
    assert_eq!(["first 0", "meanwhile"].map(|line| screen.matches(line).count()), [1, 1], "{screen}");

    shell.output("beeuni sessions stop $SESSION").await?;
    assert!(terminal.shows("ended with 1 1").await?.contains("The sandbox has stopped"));
    server.finish().await
}

#[tokio::test]
async fn this_terminal_is_restored_after_a_signal_and_when_the_other_is_closed() -> TestResult {
    let server = TestServer::start().await?;
    let shell = shell_with_session(&server, &server.sign_up("mira").await?).await?;
    let terminal = shell.terminal().await?;
    terminal.enter(&SHELL.replace("beeuni", "sh -c 'echo $$ > pid; exec beeuni \"$@\"' -"), "/workspace").await?;
    shell.output("kill $(< pid)").await?;
    terminal.shows("ended with 143 1").await?;
    eventually("it leave", async || Ok(shell.output("beeuni sessions terminals ls $SESSION").await?.ends_with("\t0")))
        .await?;
    terminal.enter(&format!("clear; {SHELL}"), "$").await?;
    eventually("it join", async || Ok(shell.output("beeuni sessions terminals ls $SESSION").await?.ends_with("\t1")))
        .await?;

    let id = shell.output("beeuni sessions terminals ls $SESSION | tail -1 | cut -f1").await?;
    shell.output(&format!("beeuni sessions terminals rm $SESSION --terminal {id} --yes")).await?;
    terminal.shows("ended with 129 1").await?;
    server.finish().await
}
