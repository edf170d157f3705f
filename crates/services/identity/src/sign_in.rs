//! The first user's set-up, and signing in with a password.

use std::sync::Arc;

use beeuni_api::{
    Plaintext, Problem, Request, UserId,
    security::SignInWithCode,
    users::{BrowserSession, CompleteSetup, GetSetup, Setup, SignIn},
};
use beeuni_core::{Caller, Core, PublicCall, Result, Routes, audit::Writer, credentials::hash};
use beeuni_db::{Query, Sql, params, sql};
use serde::{Deserialize, Serialize};

use crate::{
    Identity,
    browser_sessions::{self, KIND},
    passwords,
    sealed::{self, Sealed},
    totp, users,
};

pub(crate) fn mount(routes: &mut Routes, identity: &Arc<Identity>) {
    routes.of(identity).add_public(get_setup).add_public(complete_setup);
    routes.of(identity).add_public(sign_in).add_public(sign_in_with_code);
}

impl Identity {
    /// The link that creates the first user, while there is none.
    pub async fn setup_link(&self) -> Result<Option<String>> {
        let link = format!("{}/setup?token={}", self.core.public_url, self.setup_token.expose());
        Ok((!users::any_exist(&self.core.db).await?).then_some(link))
    }

    /// Says whether the password is right, and counts against the address if it is not.
    pub(crate) async fn try_password(&self, email: &str, password: Plaintext, stored: Option<String>) -> Result<bool> {
        self.password_attempts.count(email, self.core.clock.now())?;
        let is_right = passwords::verify(password, stored).await?;
        if is_right {
            self.password_attempts.forget(email);
        }
        Ok(is_right)
    }
}

async fn get_setup(identity: Arc<Identity>, _: PublicCall<GetSetup>) -> Result<Setup> {
    Ok(Setup { needed: !users::any_exist(&identity.core.db.by_key()).await? })
}

async fn complete_setup(identity: Arc<Identity>, call: PublicCall<CompleteSetup>) -> Result<BrowserSession> {
    let PublicCall { input, writer, request } = call;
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
    let session = browser_sessions::open(&tx, user_id, None, &request, now).await?;
    writer.identify(Caller::obtaining(&*tx, user_id, KIND, None).await?);
    tx.commit(&input.email).await?;
    Ok(session)
}

/// That a user gave the right password.
#[derive(Serialize, Deserialize)]
struct KnowsPassword {
    user_id: UserId,
    email: String,
    password_hash: String,
}

impl Sealed for KnowsPassword {
    const PURPOSE: &str = "password given";
}

fn start_again() -> Problem {
    Problem::forbidden("This sign-in took too long, or the password has changed. Sign in again.")
        .with_code("sign_in_expired")
}

impl KnowsPassword {
    async fn enter(&self, core: &Core, writer: &Writer, request: &Request) -> Result<BrowserSession> {
        let tx = writer.begin().await?;
        // A change of password ends every session, and one that is on its way must not get past that.
        tx.lock(self.user_id.as_str()).await?;
        if passwords::stored(&*tx, self.user_id).await? != self.password_hash {
            return Err(start_again().into());
        }
        let session = browser_sessions::open(&tx, self.user_id, None, request, core.clock.now()).await?;
        tx.commit(&self.email).await?;
        Ok(session)
    }
}

async fn sign_in(identity: Arc<Identity>, call: PublicCall<SignIn>) -> Result<BrowserSession> {
    const USER: Sql = sql!("SELECT user_id, email, password_hash FROM users WHERE email = $1");
    let (PublicCall { input, writer, request }, core) = (call, &identity.core);
    let user: Option<KnowsPassword> = core.db.by_key().optional(USER, params![input.email]).await?;
    let stored = user.as_ref().map(|user| user.password_hash.clone());
    // Before the user is named, so that a flood which is refused does not fill their audit log.
    let is_right = identity.try_password(&input.email, input.password, stored).await?;
    if let Some(user) = &user {
        writer.identify(Caller::obtaining(&core.db.by_key(), user.user_id, KIND, None).await?);
    }
    let user = user.filter(|_| is_right).ok_or_else(|| {
        Problem::unauthenticated("The email or the password is wrong. Try again.").with_code("wrong_password")
    })?;

    if totp::is_on(&core.db.by_key(), user.user_id).await? {
        writer.name_target(format!("{}, who still needs a code", user.email));
        let expires_at = core.clock.now() + sealed::LIFETIME;
        return Ok(BrowserSession { token: user.seal(core)?, expires_at, needs_code: true });
    }
    user.enter(core, &writer, &request).await
}

async fn sign_in_with_code(identity: Arc<Identity>, call: PublicCall<SignInWithCode>) -> Result<BrowserSession> {
    let (PublicCall { input, writer, request }, core) = (call, &identity.core);
    let user = KnowsPassword::open(core, &input.token).ok_or_else(start_again)?;
    writer.identify(Caller::obtaining(&core.db.by_key(), user.user_id, KIND, None).await?);
    totp::spend_code(core, user.user_id, &input.code).await?;
    user.enter(core, &writer, &request).await
}
