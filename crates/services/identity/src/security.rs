//! What a person changes about their own sign-in. Each change takes their password again.

use std::sync::Arc;

use beeuni_api::{
    Done, Plaintext, Problem, UserId,
    security::{
        ChangePassword, ConfirmTotp, DisableTotp, GetSecurity, NewTotp, RecoveryCodes, RenewRecoveryCodes, Security,
        StartTotp,
    },
};
use beeuni_core::{Call, Caller, Result, Routes};
use beeuni_db::{Query, Sql, params, sql};

use crate::{Identity, browser_sessions, passwords, totp};

pub(crate) fn mount(routes: &mut Routes, identity: &Arc<Identity>) {
    routes.of(identity).add(get_security).add(change_password);
    routes.of(identity).add(start_totp).add(confirm_totp).add(disable_totp).add(renew_recovery_codes);
}

/// The password opens all of a user's accounts, so one account's provider gives no say over it.
pub(crate) fn unconfined(caller: &Caller) -> Result<UserId, Problem> {
    match caller.sso_account_id {
        Some(_) => Err(Problem::forbidden("Single sign-on does not reach this. Sign in with your password.")),
        None => Ok(caller.user_id),
    }
}

impl Identity {
    async fn confirm_password(&self, caller: &Caller, password: Plaintext) -> Result<UserId> {
        let user_id = unconfined(caller)?;
        let stored = passwords::stored(&self.core.db.by_key(), user_id).await?;
        if !self.try_password(&caller.email, password, Some(stored)).await? {
            return Err(Problem::forbidden("That is not your password. Try again.").with_code("wrong_password").into());
        }
        Ok(user_id)
    }
}

async fn get_security(identity: Arc<Identity>, Call { proof, .. }: Call<GetSecurity>) -> Result<Security> {
    const CODES_LEFT: Sql = sql!("SELECT count(*) FROM recovery_codes WHERE user_id = $1");
    let (user_id, db) = (unconfined(proof.caller())?, identity.core.db.by_key());
    Ok(Security {
        has_password: !passwords::stored(&db, user_id).await?.is_empty(),
        has_totp: totp::is_on(&db, user_id).await?,
        recovery_codes_left: db.one(CODES_LEFT, params![user_id]).await?,
    })
}

async fn change_password(identity: Arc<Identity>, call: Call<ChangePassword>) -> Result<Done> {
    let Call { proof, input, writer, .. } = call;
    let user_id = identity.confirm_password(proof.caller(), input.password).await?;
    let hash = passwords::hash(input.new_password).await?;
    let tx = writer.begin().await?;
    passwords::replace(&tx, user_id, &hash, proof.caller().credential_id).await?;
    tx.commit(&proof.caller().email).await?;
    Ok(Done {})
}

async fn start_totp(identity: Arc<Identity>, Call { proof, input, writer, .. }: Call<StartTotp>) -> Result<NewTotp> {
    let user_id = identity.confirm_password(proof.caller(), input.password).await?;
    let tx = writer.begin().await?;
    let started = totp::start(&identity.core, &tx, user_id, &proof.caller().email).await?;
    tx.commit(&proof.caller().email).await?;
    Ok(started)
}

async fn confirm_totp(identity: Arc<Identity>, call: Call<ConfirmTotp>) -> Result<RecoveryCodes> {
    let Call { proof, input, writer, .. } = call;
    let (user_id, core) = (unconfined(proof.caller())?, &identity.core);
    identity.code_attempts.count(user_id.as_str(), core.clock.now())?;
    let tx = writer.begin().await?;
    tx.lock(user_id.as_str()).await?;
    totp::confirm(core, &tx, user_id, &input.code).await?;
    let recovery_codes = totp::renew_recovery_codes(&tx, user_id).await?;
    browser_sessions::end_all(&tx, user_id, None, proof.caller().credential_id).await?;
    tx.commit(&proof.caller().email).await?;
    identity.code_attempts.refund(user_id.as_str());
    Ok(RecoveryCodes { recovery_codes })
}

async fn disable_totp(identity: Arc<Identity>, Call { proof, input, writer, .. }: Call<DisableTotp>) -> Result<Done> {
    let user_id = identity.confirm_password(proof.caller(), input.password).await?;
    totp::spend_code(&identity.core, user_id, &input.code).await?;
    let tx = writer.begin().await?;
    totp::remove(&tx, user_id).await?;
    tx.commit(&proof.caller().email).await?;
    Ok(Done {})
}

async fn renew_recovery_codes(identity: Arc<Identity>, call: Call<RenewRecoveryCodes>) -> Result<RecoveryCodes> {
    let Call { proof, input, writer, .. } = call;
    let user_id = identity.confirm_password(proof.caller(), input.password).await?;
    totp::spend_code(&identity.core, user_id, &input.code).await?;
    let tx = writer.begin().await?;
    let recovery_codes = totp::renew_recovery_codes(&tx, user_id).await?;
    tx.commit(&proof.caller().email).await?;
    Ok(RecoveryCodes { recovery_codes })
}
