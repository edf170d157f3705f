//! Makes users, each with an account of their own, and lets the operator reset their passwords.

use beeuni_api::{AccountId, CredentialKind, Plaintext, Problem, RequestId, Timestamp, UserId, users::Email};
use beeuni_core::{Caller, Clock, Result, audit::AuditLog, credentials::NewCredential};
use beeuni_db::{Db, Query, Sql, Tx, params, sql};
use serde::Serialize;

use crate::{accounts, passwords, totp};

#[derive(Serialize)]
pub struct CreatedUser {
    pub user_id: UserId,
    pub account_id: AccountId,
    pub is_operator: bool,
    pub token: Plaintext,
}

/// For the operator's command line, whose authority is that it can open the database.
pub async fn create_user_with_token(db: &Db, email: &Email, password: Plaintext) -> Result<CreatedUser> {
    let clock = Clock::default();
    let password_hash = passwords::hash(password).await?;
    let writer = AuditLog::start(db.clone(), clock.clone()).writer(RequestId::generate(), "user.create", None);

    let tx = writer.begin().await?;
    let user_id = insert(&tx, email, &password_hash, clock.now()).await?;
    let kind = CredentialKind::PersonalAccessToken;
    let first = NewCredential { name: Some("First token"), ..NewCredential::of(kind, user_id) };
    let (_, token) = first.issue(&tx, clock.now()).await?;
    let user = Caller::obtaining(&*tx, user_id, kind, None).await?;
    writer.identify(user.clone());
    tx.commit(email).await?;
    Ok(CreatedUser { user_id, account_id: user.account_id, is_operator: user.is_operator, token })
}

/// Likewise for the operator. Says whether the user still has a second factor.
pub async fn reset_password(db: &Db, email: &Email, password: Plaintext, removes_totp: bool) -> Result<bool> {
    const FIND: Sql = sql!("SELECT user_id FROM users WHERE email = $1");
    let password_hash = passwords::hash(password).await?;
    let writer = AuditLog::start(db.clone(), Clock::default()).writer(RequestId::generate(), "password.reset", None);

    let tx = writer.begin().await?;
    let unknown = || Problem::not_found(format!("{email} has no user. `beeuni admin create-user` makes one."));
    let user_id = tx.optional(FIND, params![email]).await?.ok_or_else(unknown)?;
    passwords::replace(&tx, user_id, &password_hash, None).await?;
    let also = if removes_totp && totp::remove(&tx, user_id).await? { ", with the second factor" } else { "" };
    let has_totp = totp::is_on(&*tx, user_id).await?;
    writer.identify(Caller::obtaining(&*tx, user_id, CredentialKind::BrowserSession, None).await?);
    tx.commit(format!("{email}, by the operator{also}")).await?;
    Ok(has_totp)
}

pub(crate) async fn any_exist(db: &impl Query) -> Result<bool> {
    const ANY: Sql = sql!("SELECT EXISTS (SELECT 1 FROM users)");
    Ok(db.one(ANY, params![]).await?)
}

/// The first user is the operator.
pub(crate) async fn insert(tx: &Tx, email: &Email, password_hash: &str, now: Timestamp) -> Result<UserId> {
    const INSERT: Sql = sql!(
        "INSERT INTO users (user_id, email, password_hash, account_id, is_operator, created_at)
         VALUES ($1, $2, $3, $4, NOT EXISTS (SELECT 1 FROM users), $5) ON CONFLICT (email) DO NOTHING"
    );
    tx.lock("users").await?;
    let user_id = UserId::generate();
    let account_id = accounts::insert(tx, email, now).await?;
    if tx.execute(INSERT, params![user_id, email, password_hash, account_id, now]).await? == 0 {
        return Err(Problem::conflict(format!("{email} already has a user. Sign in, or use another address.")).into());
    }
    accounts::add_owner(tx, account_id, user_id).await?;
    Ok(user_id)
}
