use beeuni_api::users::{GetMe, Me};
use serde_json::json;

use super::prelude::*;

commands! {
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
