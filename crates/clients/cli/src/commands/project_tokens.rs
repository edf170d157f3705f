use beeuni_api::{
    Name, Timestamp,
    tokens::{CreateProjectToken, DeleteToken, ListProjectTokens},
};

use super::{
    prelude::*,
    tokens::{expiry, new_token},
};

commands! {
    /// List your tokens that reach only this project
    Ls: "projects cli-tokens ls" => list,
    args: {},
    examples: ["projects cli-tokens ls --project website"],

    /// Create a token that acts as you in this project only. It is shown this once
    New: "projects cli-tokens new" => new,
    args: {
        /// What it is for
        name: Name,
        /// After how long (12h, 90d, 1y), or when (2030-01-31, in UTC) [default: never]
        #[arg(long, value_name = "WHEN", value_parser = expiry)]
        expires: Option<Timestamp>,
    },
    examples: ["projects cli-tokens new ci --project website --expires 90d"],

    /// Revoke one of your tokens for this project
    Rm: "projects cli-tokens rm" => remove,
    args: {
        /// Its id or name
        token: String,
    },
    examples: ["projects cli-tokens rm ci --project website"],
}

async fn list(cli: &Cli, _: Ls) -> Result {
    let if_empty = "No tokens for this project. Make one with `beeuni projects cli-tokens new <name>`.";
    cli.show(ListProjectTokens { project_id: cli.project().await? }, |reply| table(&reply.tokens, if_empty)).await
}

async fn new(cli: &Cli, New { name, expires }: New) -> Result {
    let create = CreateProjectToken { project_id: cli.project().await?, name, expires_at: expires };
    cli.show(create, new_token).await
}

async fn remove(cli: &Cli, Rm { token }: Rm) -> Result {
    let tokens = cli.call(ListProjectTokens { project_id: cli.project().await? }).await?.tokens;
    let token_id = pick(&token, tokens)?.token_id;
    cli.confirm(&format!("Revoke the token {token}?"))?;
    cli.show(DeleteToken { token_id }, |_| note(format!("Revoked the token {token}."))).await
}
