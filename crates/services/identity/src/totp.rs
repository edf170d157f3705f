//! The second factor of a sign-in by password: an authenticator app's codes (RFC 6238), and recovery codes.

use std::time::Duration;

use beeuni_api::{Plaintext, Problem, Timestamp, UserId, security::NewTotp};
use beeuni_core::{Core, Error, Result, credentials::hash};
use beeuni_db::{Blob, Query, Sql, Tx, params, sql};
use bytes::Bytes;
use totp_rs::{Builder, Secret};

const RECOVERY_CODES: usize = 10;
/// With no letter that looks like a digit. Sixteen of them are about 80 bits, so a fast hash is enough.
const RECOVERY_ALPHABET: &[u8] = b"23456789abcdefghjkmnpqrstuvwxyz";
const FREE_FAILURES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_hours(1);

fn place(user_id: &UserId) -> [&str; 2] {
    ["authenticator", user_id.as_str()]
}

/// A code without the spaces, dashes and capitals that it was typed or pasted with.
fn plain(code: &str) -> String {
    code.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase()
}

/// The time step that the code is right for, within one of now.
fn step_of(core: &Core, user_id: UserId, sealed: &[u8], code: &str) -> Result<Option<i64>> {
    let secret = Secret::try_from_base32(core.vault.open(&place(&user_id), sealed)?.expose());
    let totp = Builder::new().with_secret(secret.map_err(Error::internal)?).build().map_err(Error::internal)?;
    Ok(totp.check(code, core.clock.now().to_jiff().as_second().unsigned_abs()).map(u64::cast_signed))
}

/// There are only a million codes, so the pause doubles with each wrong one, and outlasts a restart.
fn pause_after(failures: u32) -> Duration {
    let doubled = |times| FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(times)).min(LONGEST_PAUSE);
    failures.checked_sub(FREE_FAILURES).map(doubled).unwrap_or_default()
}

pub(crate) async fn is_on(db: &impl Query, user_id: UserId) -> Result<bool> {
    const IS_ON: Sql =
        sql!("SELECT EXISTS (SELECT 1 FROM authenticators WHERE user_id = $1 AND last_step IS NOT NULL)");
    Ok(db.one(IS_ON, params![user_id]).await?)
}

pub(crate) async fn start(core: &Core, tx: &Tx, user_id: UserId, email: &str) -> Result<NewTotp> {
    const PUT: Sql = sql!(
        "INSERT INTO authenticators (user_id, sealed_secret) VALUES ($1, $2)
         ON CONFLICT (user_id) DO UPDATE SET sealed_secret = $2 WHERE authenticators.last_step IS NULL"
    );
    // In the URI, a colon would end the issuer's name.
    let named = Builder::new().with_issuer(Some("Beeuni")).with_account_name(email.replace(':', " "));
    let totp = named.with_secret(rand::random::<[u8; 20]>()).build().map_err(Error::internal)?;
    let secret = Plaintext::from(totp.secret().to_base32());
    let sealed = core.vault.seal(&place(&user_id), &secret)?;
    if tx.execute(PUT, params![user_id, Blob(&sealed)]).await? == 0 {
        return Err(Problem::conflict("Two-factor sign-in is on already. To change the app, turn it off first.").into());
    }
    Ok(NewTotp { secret, uri: totp.to_url().map_err(Error::internal)?.into() })
}

pub(crate) async fn confirm(core: &Core, tx: &Tx, user_id: UserId, code: &Plaintext) -> Result<()> {
    const WAITING: Sql = sql!("SELECT sealed_secret FROM authenticators WHERE user_id = $1 AND last_step IS NULL");
    const TURN_ON: Sql = sql!(
        "UPDATE authenticators SET last_step = $3 WHERE user_id = $1 AND sealed_secret = $2 AND last_step IS NULL"
    );
    let none_waits = || Problem::conflict("No authenticator app waits for its first code. Start its set-up again.");
    let sealed: Bytes = tx.optional(WAITING, params![user_id]).await?.ok_or_else(none_waits)?;
    let step = step_of(core, user_id, &sealed, &plain(code.expose()))?.ok_or_else(|| {
        Problem::invalid_input("This code is wrong. Type the one that the app shows now, and check its device's clock.")
            .with_code("wrong_code")
    })?;
    if tx.execute(TURN_ON, params![user_id, Blob(&sealed), step]).await? == 0 {
        return Err(none_waits().into());
    }
    Ok(())
}

/// Says whether there was one.
pub(crate) async fn remove(tx: &Tx, user_id: UserId) -> Result<bool> {
    const REMOVE: Sql = sql!("DELETE FROM authenticators WHERE user_id = $1");
    Ok(tx.execute(REMOVE, params![user_id]).await? > 0)
}

pub(crate) async fn renew_recovery_codes(tx: &Tx, user_id: UserId) -> Result<Vec<Plaintext>> {
    const CLEAR: Sql = sql!("DELETE FROM recovery_codes WHERE user_id = $1");
    const INSERT: Sql = sql!("INSERT INTO recovery_codes (user_id, code_hash) VALUES ($1, $2)");
    let letter = |_| char::from(RECOVERY_ALPHABET[rand::random_range(..RECOVERY_ALPHABET.len())]);
    tx.lock(user_id.as_str()).await?;
    tx.execute(CLEAR, params![user_id]).await?;
    let mut codes = Vec::new();
    for _ in 0..RECOVERY_CODES {
        let code = [(); 4].map(|()| (0..4).map(letter).collect::<String>()).join("-");
        tx.execute(INSERT, params![user_id, Blob(&hash(&plain(&code)))]).await?;
        codes.push(code.into());
    }
    Ok(codes)
}

/// Takes a code of either kind, once. It has a transaction of its own, since a failure must be counted too.
pub(crate) async fn spend_code(core: &Core, user_id: UserId, code: &Plaintext) -> Result<()> {
    const FIND: Sql = sql!(
        "SELECT sealed_secret, last_step, failures, paused_until FROM authenticators
         WHERE user_id = $1 AND last_step IS NOT NULL"
    );
    const SPEND_RECOVERY_CODE: Sql = sql!("DELETE FROM recovery_codes WHERE user_id = $1 AND code_hash = $2");
    const NOTE: Sql =
        sql!("UPDATE authenticators SET last_step = $2, failures = $3, paused_until = $4 WHERE user_id = $1");
    let (code, now, tx) = (plain(code.expose()), core.clock.now(), core.db.begin().await?);
    tx.lock(user_id.as_str()).await?;
    let found: Option<(Bytes, i64, u32, Option<Timestamp>)> = tx.optional(FIND, params![user_id]).await?;
    let (sealed, last_step, failures, paused_until) =
        found.ok_or_else(|| Problem::conflict("Two-factor sign-in is off. Load the page again."))?;

    // Nobody can guess a recovery code, so one also gets its owner past a pause that someone else caused.
    let is_recovery = tx.execute(SPEND_RECOVERY_CODE, params![user_id, Blob(&hash(&code))]).await? > 0;
    if let Some(end) = paused_until.filter(|end| *end > now && !is_recovery) {
        let seconds = end.since(now).as_secs() + 1;
        let detail = format!("Too many wrong codes. Try again in {seconds} seconds, or use a recovery code.");
        return Err(Problem::rate_limited(detail).into());
    }
    let step = step_of(core, user_id, &sealed, &code)?.filter(|step| *step > last_step);
    let failures = if is_recovery || step.is_some() { 0 } else { failures + 1 };
    let paused_until = Some(now + pause_after(failures)).filter(|end| *end > now);
    tx.execute(NOTE, params![user_id, step.unwrap_or(last_step), failures, paused_until]).await?;
    tx.commit().await?;
    if failures > 0 {
        let detail = "This code is wrong, or was used. Type the app's next one, or a recovery code.";
        return Err(Problem::forbidden(detail).with_code("wrong_code").into());
    }
    Ok(())
}
