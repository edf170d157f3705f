//! Terminals, through their operations and their socket.

use std::time::Duration;

use anyhow::{Context, bail};
use beeuni_api::{
    Client, FreeCall, Socket, TerminalId,
    sessions::{GetSession, SessionStatus},
    socket::{self, MAX_MESSAGE_BYTES, Message},
    terminals::*,
    tokens::{CreateToken, DeleteToken},
};
use http::header::ORIGIN;

use super::*;

struct Viewer {
    socket: Socket,
    /// Since it was last taken.
    output: String,
    offset: u64,
    events: Vec<TerminalEvent>,
}

impl Viewer {
    async fn keys(&self, keys: &str) -> TestResult {
        Ok(self.socket.sender.send(Message::Binary(keys.to_owned().into())).await?)
    }

    async fn read(&mut self) -> TestResult {
        let message = tokio::time::timeout(Duration::from_secs(90), self.socket.receiver.receive()).await;
        match message.with_context(|| format!("nothing came after {:.2000}", self.output))??.context("it closed")? {
            Message::Binary(output) => {
                self.offset += output.len() as u64;
                self.output += &String::from_utf8_lossy(&output);
            }
            Message::Text(text) => self.events.push(socket::parse(&text)?),
        }
        Ok(())
    }

    /// Takes the output, once it holds `expected`.
    async fn sees(&mut self, expected: &str) -> TestResult<String> {
        while !self.output.contains(expected) {
            self.read().await?;
        }
        Ok(std::mem::take(&mut self.output))
    }

    async fn enter(&mut self, line: &str, expected: &str) -> TestResult<String> {
        self.keys(&format!("{line}\r")).await?;
        self.sees(expected).await
    }

    /// Reads to the end, which is a problem or none.
    async fn end(&mut self) -> Option<Problem> {
        loop {
            if let Err(end) = self.read().await {
                return end.downcast().ok();
            }
        }
    }
}

impl Bench {
    async fn open(&self) -> Result<TerminalId, Problem> {
        let open = OpenTerminal { session_id: self.session_id, columns: Some(100), rows: Some(30) };
        Ok(self.mira.call(open).await?.terminal_id)
    }

    async fn attach(&self, client: &Client, terminal_id: TerminalId, offset: Option<u64>) -> Result<Viewer, Problem> {
        let socket = client.call(AttachTerminal { session_id: self.session_id, terminal_id, offset }).await?;
        Ok(Viewer { socket, output: String::new(), offset: offset.unwrap_or(0), events: Vec::new() })
    }

    async fn shell(&self) -> TestResult<(TerminalId, Viewer)> {
        let terminal_id = self.open().await?;
        let mut viewer = self.attach(&self.mira, terminal_id, None).await?;
        viewer.sees("/workspace").await?;
        Ok((terminal_id, viewer))
    }

    async fn terminals(&self) -> TestResult<Vec<Terminal>> {
        Ok(self.mira.call(ListTerminals { session_id: self.session_id }).await?.terminals)
    }

    async fn expect_program(&self, program: &str) -> TestResult {
        eventually(program, async || Ok(self.terminals().await?[0].program == program)).await
    }

    async fn is_running(&self) -> TestResult<bool> {
        Ok(self.mira.call(GetSession { session_id: self.session_id }).await?.status == SessionStatus::Running)
    }
}

#[tokio::test]
async fn a_terminal_is_a_login_shell_with_job_control_a_size_and_the_secrets() -> TestResult {
    let bench = Bench::start("").await?;
    let secrets = serde_json::json!({ "project_id": bench.project.project_id, "secrets": { "DEPLOY_KEY": "honey" } });
    bench.mira.call(serde_json::from_value::<beeuni_api::secrets::SetSecrets>(secrets)?).await?;
    bench.write("~/.bashrc", "OWN=settings").await?;
    let (_, mut viewer) = bench.shell().await?;
    viewer
        .enter("echo $PWD $TERM $DEPLOY_KEY $OWN $(stty size)", "/workspace xterm-256color honey settings 30 100")
        .await?;

    viewer.socket.sender.send(Message::json(&TerminalControl::Resize(Size { columns: 9999, rows: 40 }))).await?;
    viewer.enter("stty size", "40 500").await?;
    assert!(viewer.events.contains(&TerminalEvent::Resized(Size { columns: 500, rows: 40 })));

    viewer.keys("sleep 600\r").await?;
    bench.expect_program("sleep").await?;
    viewer.keys("\x1a").await?;
    viewer.sees("Stopped").await?;
    viewer.keys("fg\r").await?;
    bench.expect_program("sleep").await?;
    viewer.keys("\x03").await?;
    bench.expect_program("bash").await?;
    viewer.enter("echo last=$?; exit 7", "last=130").await?;

    assert_eq!((viewer.end().await, viewer.events.pop()), (None, Some(TerminalEvent::Exited { exit_code: 7 })));
    assert_eq!(bench.terminals().await?, []);
    bench.server.finish().await
}

#[tokio::test]
async fn a_viewer_that_keeps_losing_its_connection_misses_and_repeats_nothing() -> TestResult {
    let bench = Bench::start("").await?;
    let (terminal_id, mut viewer) = bench.shell().await?;
    let mut whole = viewer.enter("echo; seq 60000; echo the $((1 + 1))nd", "\n1\r\n").await?;
    while !whole.contains("the 2nd") {
        viewer = bench.attach(&bench.mira, terminal_id, Some(viewer.offset)).await?;
        whole += &viewer.sees("\n").await?;
        eventually("the old viewer leave", async || Ok(bench.terminals().await?[0].viewers == 1)).await?;
    }
    let numbers: String = (1..=60000).map(|number| format!("{number}\r\n")).collect();
    assert!(whole.contains(&format!("\n{numbers}the 2nd")));

    let mut reloaded = bench.attach(&bench.mira, terminal_id, None).await?;
    assert!(reloaded.enter("echo $((6 * 7))!", "42!").await?.contains(&numbers));
    let live = |answers_queries| TerminalEvent::Live { answers_queries };
    viewer.sees("42!").await?;
    assert_eq!((reloaded.events.pop(), viewer.events.pop()), (Some(live(true)), Some(live(false))));

    let Err(refusal) = bench.attach(&bench.mira, terminal_id, Some(u64::MAX)).await else { bail!("it attached") };
    assert_says(&refusal.detail, "Give a smaller `offset`");
    bench.server.finish().await
}

#[tokio::test]
async fn a_flood_waits_for_its_viewer_and_ends_at_ctrl_c_and_a_late_viewer_gets_its_end_and_a_redraw() -> TestResult {
    let bench = Bench::start("").await?;
    let (terminal_id, mut viewer) = bench.shell().await?;
    viewer.enter("yes $((6 * 7))", "42\r\n42\r\n").await?;
    viewer.keys("\x03").await?;
    bench.expect_program("bash").await?;
    viewer.enter("echo after=$?", "after=130").await?;
    assert!(!viewer.events.iter().any(|event| matches!(event, TerminalEvent::Position { .. })));

    let program = r"printf '\e[?1049h'; trap 'echo redrawn' WINCH; head -c 2200000 /dev/zero; touch ready; while sleep 0.05; do :; done";
    bench.write("program", program).await?;
    viewer.enter("bash program", "1049h").await?;
    drop(viewer);
    bench.output("until [ -e ready ]; do sleep 0.05; done").await?;

    let mut late = bench.attach(&bench.mira, terminal_id, None).await?;
    assert!(late.sees("redrawn").await?.len() < 2_200_000);
    let TerminalEvent::Position { offset: 1.., modes } = &late.events[0] else { bail!("{:?}", late.events) };
    assert_eq!(modes, "\x1b[?1049h");
    bench.server.finish().await
}

#[tokio::test]
async fn terminals_are_capped_and_end_when_closed_or_with_the_sandbox() -> TestResult {
    let bench = Bench::start("").await?;
    let (terminal_id, mut viewer) = bench.shell().await?;
    let (last_id, mut last) = bench.shell().await?;
    futures_util::future::try_join_all((2..8).map(|_| bench.open())).await?;
    assert_says(&bench.open().await.unwrap_err().detail, "8 terminals, which is the limit");

    viewer.keys("sleep 600\r").await?;
    bench.expect_processes("sleep", 1).await?;
    let close = CloseTerminal { session_id: bench.session_id, terminal_id };
    bench.mira.call(close.clone()).await?;
    bench.expect_processes("sleep", 0).await?;
    assert_eq!((viewer.end().await, bench.terminals().await?.len()), (None, 7));
    assert_eq!(bench.mira.call(close).await, Err(terminal_id.not_found()));

    bench.stop().await?;
    assert_eq!(last.end().await.unwrap().code, "sandbox_stopped");
    assert_eq!(bench.attach(&bench.mira, last_id, None).await.err(), Some(last_id.not_found()));
    assert_eq!((bench.terminals().await?, bench.is_running().await?), (vec![], false));
    bench.server.finish().await
}

#[tokio::test]
async fn an_idle_sandbox_stays_up_for_a_viewer_or_a_command_but_not_for_an_abandoned_prompt() -> TestResult {
    let bench = Bench::start("--sandbox-idle-seconds 1").await?;
    let (_, mut viewer) = bench.shell().await?;
    tokio::time::sleep(Duration::from_millis(2500)).await;
    viewer.enter("sleep 600 & sh -c 'echo $((6 * 7))!; sleep 3; echo done > file'", "42!").await?;
    drop(viewer);

    eventually("the stop", async || Ok(!bench.is_running().await?)).await?;
    assert_eq!(bench.output("cat file").await?, "done");
    bench.server.finish().await
}

#[tokio::test]
async fn a_socket_closes_with_its_credential_and_passes_nothing_after() -> TestResult {
    let bench = Bench::start("").await?;
    let terminal_id = bench.open().await?;
    let token = bench.mira.call(CreateToken { name: "laptop".parse()?, expires_at: None }).await?;
    let laptop = bench.server.client(token.token.expose());
    let (mut typing, mut watching) =
        (bench.attach(&laptop, terminal_id, None).await?, bench.attach(&laptop, terminal_id, None).await?);

    bench.mira.call(DeleteToken { token_id: token.token_id }).await?;
    let _ = typing.keys("echo too late\r").await;
    assert_eq!((typing.end().await.unwrap().status, watching.end().await.unwrap().status), (401, 401));
    let shown = bench.attach(&bench.mira, terminal_id, None).await?.enter("echo $((6 * 7))!", "42!").await?;
    assert!(!shown.contains("too late"), "{shown}");
    bench.server.finish().await
}

#[tokio::test]
async fn a_socket_refuses_another_origin_a_plain_request_and_bad_messages() -> TestResult {
    let bench = Bench::start("").await?;
    let (terminal_id, mut viewer) = bench.shell().await?;
    let browser = bench.server.browser(&bench.mira).await?;
    let mut in_browser = bench.attach(&browser, terminal_id, None).await?;
    let other_site = browser.with_header(ORIGIN, "http://preview.localhost".parse()?);
    assert_eq!(bench.attach(&other_site, terminal_id, None).await.err().unwrap().code, "wrong_origin");

    let path = format!("/v1/sessions/{}/terminals/{terminal_id}/socket", bench.session_id);
    let plain = bench.mira.call_freely(FreeCall { method: "GET".into(), path, ..FreeCall::default() }).await?;
    assert_says(&Problem::from_response(plain).await.detail, "`beeuni sessions shell`");

    viewer.socket.sender.send(Message::Text("ls".into())).await?;
    assert_says(&viewer.end().await.unwrap().detail, "Bad message");
    in_browser.keys(&"x".repeat(MAX_MESSAGE_BYTES + 1)).await?;
    assert_eq!(in_browser.end().await.unwrap().status, 413);
    bench.server.finish().await
}
