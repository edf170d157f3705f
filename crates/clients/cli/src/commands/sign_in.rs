use beeuni_api::users::{GetMe, Me};
use serde_json::json;

use super::prelude::*;
use crate::saved::SavedHost;

commands! {
    /// Sign in with a personal access token, and save it on this machine
    Login: "login" => login,
    args: {
        /// Read the token from standard input, and do not ask for it
        #[arg(long)]
        token_stdin: bool,
    },
    needs: [needs::SIGN_IN],
    examples: ["login --host https://beeuni.example.com", "login --token-stdin < token.txt"],

    /// Forget the saved token
    Logout: "logout" => logout,
    args: {},
    needs: [needs::SIGN_IN],
    examples: ["logout"],

    /// Show who you are signed in as
    Whoami: "whoami" => whoami,
    args: {
        /// Print the token and nothing else
        #[arg(long)]
        token_only: bool,
    },
    needs: [needs::RAW_TOKEN.with("token-only")],
    examples: ["whoami"],

    /// Print the token in use
    Token: "token" => token,
    args: {},
    needs: [needs::RAW_TOKEN],
    examples: ["token"],
}

rows! {
    Me: |me| {
        "Email" => me.email,
        "User" => me.user_id,
        "Own account" => me.account_id,
        "Operator" => me.is_operator,
        "Credential" => me.credential_kind,
        "App" => me.app_name,
        "Session" => me.session_id,
    }
}

const ENVIRONMENT_WINS: &str = "BEEUNI_TOKEN is set, and commands use it until it is unset.";

async fn login(cli: &Cli, Login { token_stdin }: Login) -> Result {
    let machine = cli.machine()?;
    let host = &machine.host;
    if !token_stdin {
        let unanswerable = "There is no terminal to ask for the token. Pipe it in, with --token-stdin.";
        cli.terminal().ok_or_else(|| Failure::Usage(unanswerable.into()))?;
        cli.streams.stderr.line(&format!("Make a token at {host}, under Settings → Personal access keys."))?;
    }
    let token = cli.read_key("token")?;
    let me = cli.client.clone().with_token(token.expose())?.call(GetMe {}).await?;

    machine.home.update(|saved| {
        saved.host = Some(host.clone());
        saved.hosts.insert(host.clone(), SavedHost { token: Some(token), ..SavedHost::default() });
    })?;
    let signed_in = note(format!("Signed in to {host} as {}.", me.email));
    cli.print(&me, if machine.token_is_from_environment { signed_in.note(ENVIRONMENT_WINS) } else { signed_in })
}

async fn logout(cli: &Cli, _: Logout) -> Result {
    let machine = cli.machine()?;
    machine.home.update(|saved| drop(saved.hosts.remove(&machine.host)))?;
    let next = match machine.token_is_from_environment {
        true => ENVIRONMENT_WINS,
        false => "The token works elsewhere until it is revoked with `beeuni tokens rm`.",
    };
    cli.print(&json!({}), note(format!("Signed out of {}. {next}", machine.host)))
}

async fn whoami(cli: &Cli, Whoami { token_only }: Whoami) -> Result {
    if token_only {
        return token(cli, Token {}).await;
    }
    cli.show(GetMe {}, |me| details(&me)).await
}

async fn token(cli: &Cli, _: Token) -> Result {
    let token = cli.machine()?.token()?;
    cli.print(&json!({ "token": token }), text(token.expose()))
}
