//! `login` by browser and by code, `logout`, `hosts` and `completions`.

use std::{fs, process::Stdio, time::Duration};

use anyhow::Context;
use beeuni_api::{
    Client,
    logins::{AnswerLogin, FinishLogin, GetLogin, StartLogin, StartedLogin},
    tokens::ListTokens,
    users::GetMe,
};
use beeuni_db::{Query, params, sql};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::{Child, ChildStderr},
};

use super::shell::Shell;
use crate::{support::*, web::browser::walk};

/// A `beeuni login` that waits.
struct Waiting {
    process: Child,
    stderr: BufReader<ChildStderr>,
    /// The end of its first line: the link, or the code.
    shown: String,
}

impl Waiting {
    async fn start(shell: &Shell, line: &str) -> TestResult<Self> {
        let mut process = shell.line(line).stderr(Stdio::piped()).spawn()?;
        let (mut stderr, mut first) = (BufReader::new(process.stderr.take().context("no stderr")?), String::new());
        stderr.read_line(&mut first).await?;
        Ok(Self { process, stderr, shown: first.split_whitespace().last().context("it said nothing")?.into() })
    }

    async fn assert_ends(mut self, code: i32, saying: &str) -> TestResult {
        let mut rest = String::new();
        self.stderr.read_to_string(&mut rest).await?;
        assert!(self.process.wait().await?.code() == Some(code) && rest.contains(saying), "{rest}");
        Ok(())
    }
}

#[tokio::test]
async fn a_person_approves_a_login_in_the_browser_or_by_its_code_and_logout_revokes_it() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let [desktop, remote, stranger] = [(); 3].map(|()| Shell::new().unwrap().with("URL", &server.url));
    fs::write(desktop.path("open"), "echo \"$1\" > opened")?;
    let by_browser = Waiting::start(&desktop, "BROWSER='sh open' beeuni login --host $URL").await?;
    let by_code = Waiting::start(&remote, "BROWSER=true SSH_TTY=/dev/pts/9 beeuni login --host $URL").await?;
    let denied = Waiting::start(&stranger, "BROWSER=no-such-program beeuni login --host $URL").await?;
    let hostile = StartLogin { machine: crate::web::browser::HOSTILE.parse()?, callback_port: None };
    let hostile = server.anonymous().call(hostile).await?.user_code;

    let port: u32 = server
        .database()?
        .one(sql!("SELECT callback_port FROM logins ORDER BY login_number LIMIT 1"), params![])
        .await?;
    let codes = json!({ "port": port, "link": by_browser.shown, "code": by_code.shown, "denied": denied.shown, "posing": hostile });
    walk("login", &server, codes).await?;

    assert_eq!(fs::read_to_string(desktop.path("opened"))?.trim(), by_browser.shown);
    by_browser.assert_ends(0, "as mira@example.com").await?;
    by_code.assert_ends(0, "as mira@example.com").await?;
    denied.assert_ends(1, "was denied in the browser").await?;
    let names =
        async || Ok::<_, anyhow::Error>(mira.call(ListTokens {}).await?.tokens.into_iter().map(|token| token.name));
    assert_eq!(names().await?.filter(|name| name.starts_with("CLI on ")).count(), 2);

    let (first, second) = (desktop.output("beeuni token").await?, remote.output("beeuni token").await?);
    assert!(desktop.output("beeuni logout 2>&1").await?.contains("Its token is revoked."));
    remote.output(&format!("echo {} | beeuni login --token-stdin && beeuni logout", mira.token)).await?;
    for token in [first, second] {
        assert_eq!(server.client(&token).call(GetMe {}).await.unwrap_err().code, "invalid_token");
    }
    assert_eq!(names().await?.count(), 1, "a token that was pasted in is not revoked");
    server.finish().await
}

async fn start(server: &TestServer, callback_port: Option<u16>) -> TestResult<StartedLogin> {
    Ok(server.anonymous().call(StartLogin { machine: "laptop".parse()?, callback_port }).await?)
}

/// `token`, or the problem's code.
async fn finish(server: &TestServer, login: &StartedLogin, code: Option<&str>) -> String {
    let finish = FinishLogin { device_code: login.device_code.clone(), code: code.map(Into::into) };
    server.anonymous().call(finish).await.map_or_else(|problem| problem.code, |_| "token".into())
}

async fn approve(browser: &Client, login: &StartedLogin) -> Result<Option<String>, String> {
    let answer = browser.call(AnswerLogin { user_code: login.user_code.clone(), approve: true }).await;
    answer.map(|answered| answered.location).map_err(|problem| problem.code)
}

#[tokio::test]
async fn a_code_works_once_for_ten_minutes_and_cannot_be_guessed() -> TestResult {
    let server = TestServer::start().await?;
    let browser = server.browser(&server.sign_up("mira").await?).await?;

    let login = start(&server, None).await?;
    assert_eq!(finish(&server, &login, None).await, "authorization_pending");
    assert_eq!(approve(&browser, &login).await, Ok(None));
    assert_eq!(approve(&browser, &login).await, Err("not_found".into()));
    let at_once = futures_util::future::join_all([(); 8].map(|()| finish(&server, &login, None))).await;
    assert_eq!(at_once.iter().filter(|outcome| *outcome == "token").count(), 1, "{at_once:?}");

    // Whoever sent the link gets nothing, since the browser's code goes to the browser's own machine.
    let login = start(&server, Some(4242)).await?;
    let location = approve(&browser, &login).await.unwrap().unwrap();
    assert_eq!(finish(&server, &login, None).await, "authorization_pending");
    assert_eq!(finish(&server, &login, Some("guess")).await, "authorization_pending");
    assert_eq!(finish(&server, &login, location.strip_prefix("http://127.0.0.1:4242/?code=")).await, "token");

    let (unanswered, uncollected) = (start(&server, None).await?, start(&server, None).await?);
    approve(&browser, &uncollected).await.unwrap();
    server.advance(Duration::from_secs(601))?;
    assert_eq!(approve(&browser, &unanswered).await, Err("not_found".into()));
    assert_eq!(finish(&server, &uncollected, None).await, "expired_token");

    // A right code of one's own between guesses buys no more of them.
    let own = start(&server, None).await?;
    for _ in 0..9 {
        browser.call(GetLogin { user_code: own.user_code.clone() }).await?;
        assert_eq!(approve(&browser, &unanswered).await, Err("not_found".into()));
    }
    assert_eq!(approve(&browser, &own).await, Err("rate_limited".into()));
    server.finish().await
}

#[tokio::test]
async fn hosts_are_named_chosen_and_forgotten() -> TestResult {
    let server = TestServer::start().await?;
    let shell = Shell::new()?.with("URL", &server.url).with("TOKEN", server.sign_up("mira").await?.token);
    assert_prints!(
        shell,
        "hosts",
        "
        beeuni hosts ls
        beeuni hosts add spare http://127.0.0.1:1
        beeuni hosts add Work $URL/v1/mcp
        beeuni hosts add work --url http://127.0.0.1:2
        beeuni hosts add example.com $URL
        beeuni hosts add work
        echo $TOKEN | beeuni login --host work --token-stdin
        beeuni hosts use spare
        beeuni whoami --host WORK | grep Email
        beeuni hosts use home
        beeuni hosts use $URL --json
        beeuni hosts ls
        beeuni hosts rm spare
        beeuni hosts rm work
        beeuni hosts rm work --yes
        beeuni hosts ls --json
        "
    );
    server.finish().await
}

#[tokio::test]
async fn bash_completes_commands_and_flags_and_each_shell_has_a_script() -> TestResult {
    let shell = Shell::new()?;
    for (typed, completed) in
        [("ses", "sessions"), ("ser", "serve"), ("sessions ren", "rename"), ("login --dev", "--device")]
    {
        let line = format!(
            "source <(beeuni completions bash); COMP_WORDS=(beeuni {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _beeuni beeuni ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        assert_eq!(shell.output(&line).await?, completed);
    }
    for (name, sign) in
        [("zsh", "#compdef beeuni"), ("fish", "complete -c beeuni"), ("PowerShell", "Register-Argument")]
    {
        assert!(shell.output(&format!("beeuni completions {name}")).await?.contains(sign), "{name}");
    }
    Ok(())
}

#[tokio::test]
async fn api_takes_fields_and_headers_and_follows_pages() -> TestResult {
    let server = TestServer::start().await?;
    let shell =
        Shell::of(&server, &server.sign_up("mira").await?)?.with("SESSIONS", "/v1/projects/{projectId}/sessions");
    shell.output("beeuni projects create website").await?;
    assert_prints!(
        shell,
        "api_fields",
        r#"
        beeuni api /v1/me | grep -o '"email":"[^"]*"'
        for name in 1 2 2; do beeuni api $SESSIONS -f name=$name -F run_agent=false -H "Idempotency-Key: $name" > /dev/null; done
        beeuni api GET $SESSIONS -F limit=1 --paginate | grep -no '"title":"[^"]*"'
        beeuni api -X DELETE -i /v1/me | sed -n 1p
        beeuni api $SESSIONS -f name
        "#
    );
    server.finish().await
}
