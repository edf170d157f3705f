//! A forgotten password, reset by mail.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    CredentialKind, Done, Problem, UserId,
    invitations::{RESET_PATH, RequestPasswordReset, ResetPassword},
};
use beeuni_core::{
    Caller, Job, JobKind, PublicCall, Result, Routes,
    credentials::{hash, random_token},
};
use beeuni_db::{Blob, Query, Sql, params, sql};

use super::{Invitations, addresses};
use crate::passwords;

/// The key is an address. The request does the same for any address, so its timing does not tell who has a user.
const MAIL_RESET: JobKind = JobKind("password.mail_reset");
const LIFETIME: Duration = Duration::from_hours(1);
/// Between two mails to one person.
const PAUSE: Duration = Duration::from_mins(5);
const RETRY: Duration = Duration::from_secs(10);
const TRIES: u32 = 3;

pub(super) fn mount(routes: &mut Routes, service: &Arc<Invitations>) {
    routes.of(service).add_public(request_reset).add_public(reset_password);
    service.core.jobs.work(MAIL_RESET, 4, service, mail_reset);
}

async fn request_reset(service: Arc<Invitations>, call: PublicCall<RequestPasswordReset>) -> Result<Done> {
    let (core, email) = (&service.core, call.input.email);
    if service.mailer.is_none() {
        let detail = "This server sends no mail. Ask its operator to run `beeuni admin reset-password`.";
        return Err(Problem::conflict(detail).with_code("no_mail").into());
    }
    service.reset_requests.count(&email, core.clock.now())?;
    let tx = core.db.begin().await?;
    core.jobs.schedule(&tx, MAIL_RESET, &email, core.clock.now()).await?;
    tx.commit().await?;
    Ok(Done {})
}

async fn mail_reset(service: Arc<Invitations>, job: Job) -> Result<()> {
    const PUT: Sql = sql!(
        "INSERT INTO password_resets (user_id, email, token_hash, created_at)
         SELECT user_id, email, $2, $3 FROM users WHERE email = $1
         ON CONFLICT (user_id) DO UPDATE SET email = $1, token_hash = $2, created_at = $3
         WHERE password_resets.created_at <= $4"
    );
    let (core, token) = (&service.core, random_token(""));
    let Some(mailer) = &service.mailer else { return Ok(()) };
    // After a crash, the link that is stored may never have been sent.
    let (now, pause) = (core.clock.now(), if job.attempt == 1 { PAUSE } else { Duration::ZERO });
    let tx = core.db.begin().await?;
    if tx.execute(PUT, params![job.key, Blob(&hash(token.expose())), now, now - pause]).await? == 0 {
        return Ok(());
    }
    tx.commit().await?;

    let text = format!(
        "Someone asked to reset the password of {} on Beeuni. Choose a new one here:\n\n{}{RESET_PATH}?token={}\n\n\
         The link works once, for an hour. If it was not you, ignore this mail, and your password stays as it is.\n",
        job.key,
        core.public_url,
        token.expose()
    );
    for tries in 1..=TRIES {
        let Err(error) = mailer.send(&job.key, "Reset your Beeuni password", text.clone()).await else { break };
        tracing::warn!("cannot mail a password reset, at try {tries} of {TRIES}: {error}");
        core.clock.sleep_until(core.clock.now() + RETRY * (TRIES - tries)).await;
    }
    Ok(())
}

async fn reset_password(service: Arc<Invitations>, call: PublicCall<ResetPassword>) -> Result<Done> {
    const FIND: Sql = sql!(
        "SELECT user_id FROM password_resets AS reset JOIN users USING (user_id, email)
         WHERE token_hash = $1 AND reset.created_at > $2"
    );
    const SPEND: Sql = sql!("DELETE FROM password_resets WHERE token_hash = $1");
    const END_APPS: Sql = sql!("DELETE FROM oauth_consents WHERE user_id = $1");
    const END_TOKENS: Sql = sql!("DELETE FROM credentials WHERE user_id = $1 AND session_id IS NULL");
    let PublicCall { input, writer, .. } = call;
    let (core, token_hash) = (&service.core, hash(input.token.expose().trim()));
    let void = || Problem::not_found("This link was used or replaced, or has expired. Ask for a new one.");
    let link = || params![Blob(&token_hash), core.clock.now() - LIFETIME];
    let user_id: UserId = core.db.by_key().optional(FIND, link()).await?.ok_or_else(void)?;
    let password_hash = passwords::hash(input.password).await?;

    let tx = writer.begin().await?;
    // Again, since the address may have changed during the hash.
    if tx.optional(FIND, link()).await? != Some(user_id) || tx.execute(SPEND, params![Blob(&token_hash)]).await? == 0 {
        return Err(void().into());
    }
    passwords::replace(&tx, user_id, &password_hash, None).await?;
    // Until now, this user may have been someone other than the address's owner.
    if addresses::prove(&tx, user_id).await? {
        tx.execute(END_APPS, params![user_id]).await?;
        tx.execute(END_TOKENS, params![user_id]).await?;
    }
    let user = Caller::obtaining(&*tx, user_id, CredentialKind::BrowserSession, None).await?;
    writer.identify(user.clone());
    tx.commit(&user.email).await?;
    Ok(Done {})
}
