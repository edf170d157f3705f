use beeuni_api::{
    CredentialId, Name, Timestamp, excerpt,
    tokens::{CreateToken, DeleteToken, ListTokens, NewToken, Token},
};
use jiff::{Span, civil::Date, tz::TimeZone};

use super::prelude::*;

commands! {
    /// List your personal access tokens
    Ls: "tokens ls" => list,
    args: {},
    examples: ["tokens ls"],

    /// Create a personal access token. It is shown this once
    New: "tokens new" => new,
    args: {
        /// What it is for
        name: Name,
        /// After how long (12h, 90d, 1y), or when (2030-01-31, in UTC) [default: never]
        #[arg(long, value_name = "WHEN", value_parser = expiry)]
        expires: Option<Timestamp>,
    },
    examples: ["tokens new ci --expires 90d"],

    /// Revoke a personal access token
    Rm: "tokens rm" => remove,
    args: {
        /// Its id or name
        token: String,
    },
    examples: ["tokens rm ci"],
}

named!(Token: "token", token_id: CredentialId, name, "tokens ls");

rows! {
    Token: |token| {
        "ID" => token.token_id,
        "Name" => token.name,
        "Created" => time(token.created_at),
        "Expires" => time(token.expires_at),
        "Last used" => time(token.last_used_at),
        "Only project" => token.project_ids,
    }
}

/// A time, a date in UTC, or a span from now in the direction that `turn` gives it.
pub fn moment(text: &str, turn: fn(Span) -> Span) -> Option<Timestamp> {
    let now = Timestamp::now().to_jiff().to_zoned_datetime(TimeZone::UTC);
    let away = || now.checked_add(turn(text.parse().ok()?)).ok();
    // A time of day with no zone would be dropped without a word.
    let on = || text.parse::<Date>().ok().filter(|_| !text.contains(':'))?.to_zoned_datetime(TimeZone::UTC).ok();
    let relative_or_date = || away().or_else(on).map(|time| Timestamp::from_seconds(time.timestamp().as_second()));
    text.parse().ok().or_else(relative_or_date)
}

pub fn expiry(text: &str) -> std::result::Result<Timestamp, String> {
    moment(text, |span| span).ok_or_else(|| {
        format!("{} is not an expiry. Write it as 12h, 90d, 1y, 2030-01-31 or 2030-01-31T09:00:00Z.", excerpt(text))
    })
}

async fn list(cli: &Cli, _: Ls) -> Result {
    cli.show(ListTokens {}, |reply| table(&reply.tokens, "No tokens. Make one with `beeuni tokens new <name>`.")).await
}

async fn new(cli: &Cli, New { name, expires }: New) -> Result {
    cli.show(CreateToken { name, expires_at: expires }, new_token).await
}

pub fn new_token(new: NewToken) -> View {
    let expiry = time(new.expires_at).map_or("never expires".into(), |time| format!("expires at {time}"));
    text(new.token.expose()).note(format!("This token is shown only this once, and {expiry}."))
}

async fn remove(cli: &Cli, Rm { token }: Rm) -> Result {
    let token_id = id_of(&token, async { Ok(cli.call(ListTokens {}).await?.tokens) }).await?;
    cli.confirm(&format!("Revoke the token {token}?"))?;
    cli.show(DeleteToken { token_id }, |_| note(format!("Revoked the token {token}."))).await
}
