//! Password hashes: Argon2id.

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use beeuni_api::{CredentialId, Plaintext, Problem, UserId};
use beeuni_core::{Error, Result};
use beeuni_db::{Query, Sql, Tx, params, sql};
use tokio::sync::Semaphore;

use crate::browser_sessions;

const LENGTHS: std::ops::RangeInclusive<usize> = 8..=1024;

/// A hash takes 19 MiB and a core, so a flood of sign-ins must not run them all at once.
static HASHING: Semaphore = Semaphore::const_new(2);

async fn run<T: Send + 'static>(work: impl FnOnce(Argon2<'static>) -> T + Send + 'static) -> Result<T> {
    let _turn = HASHING.acquire().await.map_err(Error::internal)?;
    Ok(tokio::task::spawn_blocking(|| work(Argon2::default())).await?)
}

pub(crate) async fn hash(password: Plaintext) -> Result<String> {
    if !LENGTHS.contains(&password.expose().chars().count()) {
        let detail = format!("A password has {} to {} characters. Choose another.", LENGTHS.start(), LENGTHS.end());
        return Err(Problem::invalid_input(detail).into());
    }
    let hash = run(move |argon2| argon2.hash_password(password.expose().as_bytes())).await?;
    Ok(hash.map_err(Error::internal)?.to_string())
}

/// Empty for a user who has no password.
pub(crate) async fn stored(db: &impl Query, user_id: UserId) -> Result<String> {
    const FIND: Sql = sql!("SELECT password_hash FROM users WHERE user_id = $1");
    Ok(db.one(FIND, params![user_id]).await?)
}

/// Also ends the user's browser sessions but `kept`, since the old password may have opened them.
pub(crate) async fn replace(tx: &Tx, user_id: UserId, hash: &str, kept: Option<CredentialId>) -> Result<()> {
    const SET: Sql = sql!("UPDATE users SET password_hash = $2 WHERE user_id = $1");
    const END_RESET: Sql = sql!("DELETE FROM password_resets WHERE user_id = $1");
    tx.lock(user_id.as_str()).await?;
    tx.execute(SET, params![user_id, hash]).await?;
    tx.execute(END_RESET, params![user_id]).await?;
    browser_sessions::end_all(tx, user_id, None, kept).await
}

/// Takes as long without a stored hash as with one, so that timing does not tell who has an account.
pub(crate) async fn verify(password: Plaintext, stored: Option<String>) -> Result<bool> {
    run(move |argon2| match stored.and_then(|stored| PasswordHash::new(&stored).ok()) {
        Some(stored) => argon2.verify_password(password.expose().as_bytes(), &stored).is_ok(),
        None => {
            let _ = std::hint::black_box(argon2.hash_password(password.expose().as_bytes()));
            false
        }
    })
    .await
}
