use beeuni_api::{
    CredentialId, Name, Timestamp,
    scim::{CreateScimToken, DeleteScimToken, ListScimTokens, ScimToken},
};

use super::{
    prelude::*,
    tokens::{expiry, new_token},
};

commands! {
    /// List an account's SCIM tokens
    Ls: "tokens scim ls" => list,
    args: {},
    examples: ["tokens scim ls --account acme"],

    /// Create a token with which Okta or Entra keeps the account's people and groups in step. It is shown this once
    New: "tokens scim new" => new,
    args: {
        /// What it is for
        name: Name,
        /// After how long (12h, 90d, 1y), or when (2030-01-31, in UTC) [default: never]
        #[arg(long, value_name = "WHEN", value_parser = expiry)]
        expires: Option<Timestamp>,
    },
    examples: ["tokens scim new Okta --account acme"],

    /// Revoke a SCIM token. The people and groups that it brought stay
    Rm: "tokens scim rm" => remove,
    args: {
        /// Its id or name
        token: String,
    },
    examples: ["tokens scim rm Okta"],
}

named!(ScimToken: "SCIM token", token_id: CredentialId, name, "tokens scim ls");

rows! {
    ScimToken: |token| {
        "ID" => token.token_id,
        "Name" => token.name,
        "Made by" => format!("{}{}", token.created_by, if token.is_creator_a_member { "" } else { " (has left)" }),
        "Created" => time(token.created_at),
        "Expires" => time(token.expires_at),
        "Last used" => time(token.last_used_at),
    }
}

async fn list(cli: &Cli, _: Ls) -> Result {
    let list = ListScimTokens { account_id: cli.account().await? };
    cli.show(list, |reply| table(&reply.tokens, "No SCIM tokens. Make one with `beeuni tokens scim new <name>`.")).await
}

async fn new(cli: &Cli, New { name, expires }: New) -> Result {
    let create = CreateScimToken { account_id: cli.account().await?, name, expires_at: expires };
    cli.show(create, |new| {
        new_token(new.token).note(format!("Give it to the directory, with the URL {}", new.base_url))
    })
    .await
}

async fn remove(cli: &Cli, Rm { token }: Rm) -> Result {
    let account_id = cli.account().await?;
    let token_id = id_of(&token, async { Ok(cli.call(ListScimTokens { account_id }).await?.tokens) }).await?;
    cli.confirm(&format!("Revoke the SCIM token {token}?"))?;
    cli.show(DeleteScimToken { account_id, token_id }, |_| note(format!("Revoked the SCIM token {token}."))).await
}
