use std::time::{Duration, Instant};

use beeuni_api::{
    Client, Name, keep_start,
    logins::{FinishLogin, PENDING, StartLogin, StartedLogin},
    tokens::{DeleteToken, NewToken},
    users::GetMe,
};
use futures_util::{Stream, StreamExt, stream};
use serde_json::json;

use super::prelude::*;
use crate::{
    browser::{self, Browser, Return},
    http::{HttpTransport, is_passing},
    saved::{Choices, Host, SavedHost},
    streams::BOLD,
};

commands! {
    /// Sign in through your browser, and save a token on this machine
    Login: "login" => login,
    args: {
        /// Show a code to type into a browser on any device. It is the default over SSH, or with no browser
        #[arg(long, aliases = ["device-code", "no-browser"], conflicts_with = "token_stdin")]
        device: bool,
        /// Read a personal access token from standard input, or ask for it on a terminal
        #[arg(long)]
        token_stdin: bool,
    },
    needs: [needs::SIGN_IN],
    examples: ["login --host https://beeuni.example.com", "login --device", "login --token-stdin < token.txt"],

    /// Forget the saved token, and revoke it if `login` made it
    Logout: "logout" => logout,
    args: {},
    needs: [needs::SIGN_IN],
    examples: ["logout"],
}

const ENVIRONMENT_WINS: &str = "BEEUNI_TOKEN is set, and commands use it until it is unset.";
const MAX_MACHINE_CHARS: usize = 64;

async fn login(cli: &Cli, Login { device, token_stdin }: Login) -> Result {
    let machine = cli.machine()?;
    let host = &machine.host;
    let (token, token_id) = if token_stdin {
        (cli.read_key("token")?, None)
    } else {
        let made = approved_token(cli, machine.browser.as_ref().filter(|_| !device)).await?;
        (made.token, Some(made.token_id))
    };
    let me = cli.client.clone().with_token(token.expose())?.call(GetMe {}).await?;

    let mut before = SavedHost::default();
    machine.home.update(|saved| {
        saved.host = Some(host.clone());
        let entry = saved.hosts.entry(host.clone()).or_default();
        // The saved token may be pasted in again, and is then still the one that `login` made.
        let token_id = if entry.token.as_ref() == Some(&token) { entry.token_id.take() } else { token_id };
        let now = SavedHost { name: entry.name.clone(), token: Some(token), token_id, choices: Choices::default() };
        before = std::mem::replace(entry, now);
    })?;
    let mut view = note(format!("Signed in to {host} as {}.", me.email));
    if let Err(warning) = revoke(host, &before).await {
        view = view.note(warning);
    }
    cli.print(&me, if machine.token_is_from_environment { view.note(ENVIRONMENT_WINS) } else { view })
}

async fn approved_token(cli: &Cli, browser: Option<&Browser>) -> Result<NewToken> {
    let stderr = &cli.streams.stderr;
    let start = |callback_port| async move { cli.call(StartLogin { machine: machine_name()?, callback_port }).await };
    if let Some(browser) = browser
        && let Ok((port, returns)) = browser::listen().await
    {
        let login = start(Some(port)).await?;
        if browser.open(&login.verification_uri) {
            stderr.line(&format!("Approve the sign-in in your browser, at {}", login.verification_uri))?;
            stderr.line("Waiting… If your browser is on another machine, run `beeuni login --device`.")?;
            return collect(cli, login, returns).await;
        }
    }
    let login = start(None).await?;
    stderr.text(&format!("Open {} on any device, and type the code ", login.verification_uri))?;
    stderr.styled(BOLD, &login.user_code)?;
    stderr.line(&format!("\nWaiting… The code works for {} minutes.", login.expires_in / 60))?;
    collect(cli, login, stream::pending()).await
}

fn machine_name() -> Result<Name> {
    let mut name = whoami::hostname().unwrap_or_default();
    keep_start(&mut name, MAX_MACHINE_CHARS);
    Ok(name.parse().or_else(|_| "an unnamed machine".parse())?)
}

/// Asks for the token whenever the browser comes back, and at each interval, which also finds a denial.
async fn collect(cli: &Cli, login: StartedLogin, returns: impl Stream<Item = Return>) -> Result<NewToken> {
    let (mut returns, started) = (std::pin::pin!(returns), Instant::now());
    loop {
        let back = tokio::select! {
            Some(back) = returns.next() => Some(back),
            () = tokio::time::sleep(Duration::from_secs(login.interval.max(1))) => None,
        };
        let code = back.as_ref().map(|back| back.code.as_str().into());
        match cli.client.call(FinishLogin { device_code: login.device_code.clone(), code }).await {
            Ok(token) => {
                if let Some((back, mut page)) = back.zip(browser::web_page(&login.verification_uri)) {
                    page.set_query(Some("answer=approve"));
                    back.send_to(&page).await;
                }
                return Ok(token);
            }
            Err(problem) if problem.code == PENDING => {}
            Err(problem) if is_passing(&problem) && started.elapsed().as_secs() < login.expires_in => {}
            Err(problem) => return Err(problem.into()),
        }
    }
}

async fn logout(cli: &Cli, _: Logout) -> Result {
    let machine = cli.machine()?;
    let mut before = SavedHost::default();
    machine.home.update(|saved| {
        if let Some(entry) = saved.hosts.get_mut(&machine.host) {
            before = std::mem::replace(entry, SavedHost { name: entry.name.clone(), ..SavedHost::default() });
        }
    })?;
    let view = note(farewell(&machine.host, &before).await);
    cli.print(&json!({}), if machine.token_is_from_environment { view.note(ENVIRONMENT_WINS) } else { view })
}

/// Revokes a token that was just forgotten, if `login` made it, and says what became of it.
pub async fn farewell(host: &Host, forgotten: &SavedHost) -> String {
    let fate = match revoke(host, forgotten).await {
        _ if forgotten.token.is_none() => return format!("No token was saved for {host}."),
        Ok(true) => "Its token is revoked.".into(),
        Ok(false) => "The token works elsewhere until it is revoked with `beeuni tokens rm`.".into(),
        Err(warning) => warning,
    };
    format!("Signed out of {host}. {fate}")
}

/// Whether there was a token to revoke: one that was pasted in may be in use elsewhere. The error is a warning.
async fn revoke(host: &Host, saved: &SavedHost) -> std::result::Result<bool, String> {
    let Some((token, token_id)) = saved.token.as_ref().zip(saved.token_id) else { return Ok(false) };
    let revoking = async {
        let client = Client::new(std::sync::Arc::new(HttpTransport::to(host)?));
        client.with_token(token.expose())?.call(DeleteToken { token_id }).await
    };
    match revoking.await {
        Err(problem) if problem.code != "invalid_token" => {
            Err(format!("The old token still works. {problem} Then revoke it with `beeuni tokens rm {token_id}`."))
        }
        _ => Ok(true),
    }
}
