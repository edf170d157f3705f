//! The side of whoever holds an invitation's link.

use std::sync::Arc;

use beeuni_api::{
    AccountId, AccountRole, CredentialKind, Place, Plaintext, Problem, UserId,
    invitations::{AcceptInvitation, Offer, ReadInvitation, SignUp},
    users::{BrowserSession, Email},
};
use beeuni_core::{
    Call, Caller, Core, Error, PublicCall, Result, Routes, audit::Writer, credentials::hash,
    handing_out::require_account_role,
};
use beeuni_db::{Blob, Query, Sql, Tx, params, sql};
use serde::Deserialize;

use super::addresses;
use crate::{browser_sessions, membership, passwords, users};

#[derive(Deserialize)]
struct Pending {
    account_id: AccountId,
    account_name: String,
    email: Email,
    role: AccountRole,
    is_mailed: bool,
    invited_by: UserId,
    user_id: Option<UserId>,
    is_member: bool,
}

pub(super) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add_public(read_invitation).add(accept_invitation).add_public(sign_up);
}

fn void() -> Error {
    Problem::not_found("This invitation was used or withdrawn, or has expired. Ask for a new one.").into()
}

/// An invitation is worth no more than its inviter could hand out now.
async fn find(core: &Core, db: &impl Query, token: &Plaintext) -> Result<(Pending, Offer)> {
    const FIND: Sql = sql!(
        "SELECT i.account_id, accounts.name AS account_name, i.email, i.role, is_mailed, invited_by, users.user_id,
                EXISTS (SELECT 1 FROM account_members
                        WHERE user_id = users.user_id AND account_id = i.account_id) AS is_member
         FROM invitations AS i JOIN accounts ON accounts.account_id = i.account_id
         LEFT JOIN users ON users.email = i.email
         WHERE token_hash = $1 AND expires_at > $2"
    );
    const MAY_INVITE: Sql = sql!(
        "SELECT EXISTS (SELECT 1 FROM account_permissions
                        WHERE user_id = $1 AND account_id = $2 AND permission = 'members.manage')"
    );
    let found = db.optional(FIND, params![Blob(&hash(token.expose().trim())), core.clock.now()]).await?;
    let pending: Pending = found.ok_or_else(void)?;
    let Pending { account_id, role, invited_by, .. } = pending;
    let inviter = Caller::obtaining(db, invited_by, CredentialKind::BrowserSession, None).await?;
    if !db.one::<bool>(MAY_INVITE, params![invited_by, account_id]).await? {
        return Err(void());
    }
    require_account_role(db, &inviter, account_id, role).await.map_err(|error| match error {
        Error::Problem(_) => void(),
        internal => internal,
    })?;
    let offer = Offer {
        account_id,
        account_name: pending.account_name.clone(),
        email: pending.email.to_string(),
        role,
        invited_by: inviter.email.clone(),
        has_user: pending.user_id.is_some(),
    };
    Ok((pending, offer))
}

async fn read_invitation(core: Arc<Core>, PublicCall { input, .. }: PublicCall<ReadInvitation>) -> Result<Offer> {
    Ok(find(&core, &core.db, &input.token).await?.1)
}

async fn accept_invitation(
    core: Arc<Core>,
    Call { proof, input, writer, .. }: Call<AcceptInvitation>,
) -> Result<Offer> {
    let (caller, tx) = (proof.caller(), writer.begin().await?);
    let (pending, offer) = find(&core, &*tx, &input.token).await?;
    if pending.user_id != Some(caller.user_id) {
        let detail = format!("This invitation is for {}. Sign in with that address.", pending.email);
        return Err(Problem::forbidden(detail).into());
    }
    if caller.sso_account_id.is_some_and(|reached| reached != pending.account_id) {
        return Err(Problem::forbidden("Single sign-on reaches only its own account. Sign in with a password.").into());
    }
    if pending.is_mailed {
        addresses::prove(&tx, caller.user_id).await?;
    } else if !addresses::trusting(&tx, caller.user_id).await?.is_empty() {
        addresses::take_on_trust(&tx, pending.account_id, caller.user_id).await?;
    }
    let target = spend(&core, &tx, &writer, &input.token, &pending, caller.user_id).await?;
    tx.commit(target).await?;
    Ok(offer)
}

async fn sign_up(core: Arc<Core>, PublicCall { input, writer, request }: PublicCall<SignUp>) -> Result<BrowserSession> {
    // First, so that a stranger cannot make the server hash.
    find(&core, &core.db, &input.token).await?;
    let (password_hash, now) = (passwords::hash(input.password).await?, core.clock.now());

    let tx = writer.begin().await?;
    let (pending, _) = find(&core, &*tx, &input.token).await?;
    let user_id = users::insert(&tx, &pending.email, &password_hash, now).await?;
    if !pending.is_mailed {
        addresses::take_on_trust(&tx, pending.account_id, user_id).await?;
    }
    writer.identify(Caller::obtaining(&*tx, user_id, CredentialKind::BrowserSession, None).await?);
    let target = spend(&core, &tx, &writer, &input.token, &pending, user_id).await?;
    let session = browser_sessions::open(&tx, user_id, None, &request, now).await?;
    tx.commit(target).await?;
    Ok(session)
}

/// Returns the target for the audit record, which goes to the account that is joined.
async fn spend(
    core: &Core,
    tx: &Tx,
    writer: &Writer,
    token: &Plaintext,
    pending: &Pending,
    user_id: UserId,
) -> Result<String> {
    const SPEND: Sql = sql!("DELETE FROM invitations WHERE token_hash = $1");
    if tx.execute(SPEND, params![Blob(&hash(token.expose().trim()))]).await? == 0 {
        return Err(void());
    }
    writer.locate(Place { account_id: Some(pending.account_id), ..Place::default() });
    // Someone who joined another way meanwhile keeps the role that they were given then.
    if pending.is_member {
        return Ok(pending.email.to_string());
    }
    membership::join(core, tx, pending.account_id, user_id, pending.role).await?;
    Ok(format!("{} as {}", pending.email, pending.role))
}
