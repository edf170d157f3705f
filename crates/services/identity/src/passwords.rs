//! Password hashes: Argon2id.

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use beeuni_api::{Plaintext, Problem};
use beeuni_core::{Error, Result};
use tokio::sync::Semaphore;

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
