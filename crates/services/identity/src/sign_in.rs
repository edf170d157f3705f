//! Browser sessions: the first user's set-up, signing in, and signing out.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    CredentialKind, Done, Problem, Timestamp, UserId,
    users::{BrowserSession, CompleteSetup, GetSetup, Setup, SignIn, SignOut},
};
use beeuni_core::{
    Call, Caller, PublicCall, Result, Routes,
    credentials::{NewCredential, hash},
};
use beeuni_db::{Query, Sql, Tx, params, sql};

use crate::{Identity, passwords, users};

const SESSION_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

pub(crate) fn mount(routes: &mut Routes, identity: &Arc<Identity>) {
    routes.of(identity).add_public(get_setup).add_public(complete_setup).add_public(sign_in).add(sign_out);
}

impl Identity {
    /// The link that creates the first user, while there is none.
    pub async fn setup_link(&self) -> Result<Option<String>> {
        let link = format!("{}/setup?token={}", self.core.public_url, self.setup_token.expose());
        Ok((!users::any_exist(&self.core.db).await?).then_some(link))
    }
}

async fn get_setup(identity: Arc<Identity>, _: PublicCall<GetSetup>) -> Result<Setup> {
    Ok(Setup { needed: !users::any_exist(&identity.core.db.by_key()).await? })
}

async fn complete_setup(identity: Arc<Identity>, call: PublicCall<CompleteSetup>) -> Result<BrowserSession> {
    let PublicCall { input, writer, .. } = call;
    if hash(input.token.expose()) != hash(identity.setup_token.expose()) {
        return Err(Problem::forbidden(
            "This set-up link is not valid. Open the one that `beeuni serve` printed last.",
        )
        .into());
    }
    let password_hash = passwords::hash(input.password).await?;
    let now = identity.core.clock.now();

    let tx = writer.begin().await?;
    tx.lock("users").await?;
    if users::any_exist(&*tx).await? {
        return Err(Problem::conflict("This server already has its first user. Sign in instead.").into());
    }
    let user_id = users::insert(&tx, &input.email, &password_hash, now).await?;
    let session = open_session(&tx, user_id, now).await?;
    writer.identify(Caller::obtaining(&*tx, user_id, CredentialKind::BrowserSession, None).await?);
    tx.commit(&input.email).await?;
    Ok(session)
}

async fn sign_in(
    identity: Arc<Identity>,
    PublicCall { input, writer, .. }: PublicCall<SignIn>,
) -> Result<BrowserSession> {
    const USER: Sql = sql!("SELECT user_id, password_hash FROM users WHERE email = $1");
    let Identity { core, password_attempts: attempts, .. } = &*identity;
    attempts.count(&input.email, core.clock.now())?;

    let found: Option<(UserId, String)> = core.db.by_key().optional(USER, params![input.email]).await?;
    let (user_id, stored) = found.unzip();
    if let Some(user_id) = user_id {
        writer.identify(Caller::obtaining(&core.db.by_key(), user_id, CredentialKind::BrowserSession, None).await?);
    }
    let is_right = passwords::verify(input.password, stored).await?;
    let user_id = user_id.filter(|_| is_right).ok_or_else(|| {
        Problem::unauthenticated("The email or the password is wrong. Try again.").with_code("wrong_password")
    })?;
    attempts.forget(&input.email);

    let tx = writer.begin().await?;
    let session = open_session(&tx, user_id, core.clock.now()).await?;
    tx.commit(&input.email).await?;
    Ok(session)
}

async fn sign_out(_: Arc<Identity>, Call { proof, writer, .. }: Call<SignOut>) -> Result<Done> {
    const END: Sql = sql!("DELETE FROM credentials WHERE credential_id = $1");
    let tx = writer.begin().await?;
    tx.execute(END, params![proof.caller().credential_id]).await?;
    tx.commit(&proof.caller().email).await?;
    Ok(Done {})
}

async fn open_session(tx: &Tx, user_id: UserId, now: Timestamp) -> Result<BrowserSession> {
    const DROP_EXPIRED: Sql = sql!("DELETE FROM credentials WHERE user_id = $1 AND kind = $2 AND expires_at <= $3");
    let (kind, expires_at) = (CredentialKind::BrowserSession, now + SESSION_LIFETIME);
    tx.execute(DROP_EXPIRED, params![user_id, kind, now]).await?;
    let session = NewCredential { expires_at: Some(expires_at), ..NewCredential::of(kind, user_id) };
    Ok(BrowserSession { token: session.issue(tx, now).await?.1, expires_at })
}
