//! An admin's side of invitations.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    Done, InvitationId, Problem,
    invitations::{INVITATION_PATH, InvitationList, InviteMember, ListInvitations, NewInvitation, WithdrawInvitation},
    page_size,
};
use beeuni_core::{
    Call, Result, Routes,
    credentials::{hash, random_token},
    handing_out::require_account_role,
};
use beeuni_db::{Blob, Listing, Query, Sql, params, sql};

use super::Invitations;

const LIFETIME_DAYS: u32 = 7;
const DAY: Duration = Duration::from_hours(24);
/// So long is one that has expired still listed.
const LISTED_DAYS: u32 = 30;

const WITHDRAW: Sql = sql!("DELETE FROM invitations WHERE account_id = $1 AND invitation_id = $2 RETURNING email");

pub(super) fn mount(routes: &mut Routes, service: &Arc<Invitations>) {
    routes.of(service).add(invite_member).add(list_invitations).add(withdraw_invitation);
}

async fn invite_member(service: Arc<Invitations>, call: Call<InviteMember>) -> Result<NewInvitation> {
    const ACCOUNT: Sql = sql!(
        "SELECT name, EXISTS (SELECT 1 FROM users JOIN account_members AS member USING (user_id)
                              WHERE email = $2 AND member.account_id = $1)
         FROM accounts WHERE account_id = $1"
    );
    const DROP_OLD: Sql = sql!("DELETE FROM invitations WHERE account_id = $1 AND expires_at < $2");
    const PUT: Sql = sql!(
        "INSERT INTO invitations (invitation_id, account_id, email, role, token_hash, is_mailed, invited_by,
                                  created_at, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
         ON CONFLICT (account_id, email) DO UPDATE
         SET invitation_id = $1, role = $4, token_hash = $5, is_mailed = $6, invited_by = $7, created_at = $8,
             expires_at = $9"
    );
    let Call { proof, input: InviteMember { email, role, .. }, writer, .. } = call;
    let (core, inviter, account_id) = (&service.core, proof.caller(), proof.account_id);
    let (is_mailed, now) = (service.mailer.is_some(), core.clock.now());
    require_account_role(&core.db, inviter, account_id, role).await?;
    if !is_mailed && !writer.is_by_person() {
        let detail =
            "This server sends no mail, and only a person may see an invitation's link. Ask one to invite them.";
        return Err(Problem::forbidden(detail).with_code("credential_not_allowed").into());
    }
    let (account, is_member): (String, bool) = core.db.by_key().one(ACCOUNT, params![account_id, email]).await?;
    if is_member {
        let detail = format!("{email} is already in the account. Change their role with `beeuni members set-role`.");
        return Err(Problem::conflict(detail).into());
    }
    if is_mailed {
        service.mails.count(inviter.user_id.as_str(), now)?;
    }

    let (invitation_id, token, expires_at) = (InvitationId::generate(), random_token(""), now + DAY * LIFETIME_DAYS);
    let token_hash = hash(token.expose());
    let row =
        params![invitation_id, account_id, email, role, Blob(&token_hash), is_mailed, inviter.user_id, now, expires_at];
    let tx = writer.begin().await?;
    tx.execute(DROP_OLD, params![account_id, now - DAY * LISTED_DAYS]).await?;
    tx.execute(PUT, row).await?;
    tx.commit(format!("{email} as {role}")).await?;

    let link = format!("{}{INVITATION_PATH}?token={}", core.public_url, token.expose());
    let invitation = NewInvitation { invitation_id, email: email.to_string(), role, expires_at, link: None };
    let Some(mailer) = &service.mailer else { return Ok(NewInvitation { link: Some(link.into()), ..invitation }) };
    let text = format!(
        "{} invites you to join \"{account}\" on Beeuni, with the role {role}.\n\n{link}\n\n\
         The link works once, for {LIFETIME_DAYS} days. If you did not expect it, ignore this mail.\n",
        inviter.email
    );
    if let Err(error) = mailer.send(&email, &format!("Join {account} on Beeuni"), text).await {
        tracing::warn!(request_id = %writer.request_id(), "cannot mail an invitation: {error}");
        let tx = core.db.begin().await?;
        tx.all::<String>(WITHDRAW, params![account_id, invitation_id]).await?;
        tx.commit().await?;
        return Err(Problem::bad_gateway(format!(
            "The mail to {email} could not be sent, so they are not invited. Check the address, and try again. \
             The operator finds the cause in the log, at {}.",
            writer.request_id()
        ))
        .into());
    }
    Ok(invitation)
}

async fn list_invitations(service: Arc<Invitations>, call: Call<ListInvitations>) -> Result<InvitationList> {
    const LIST: Sql = sql!(
        "SELECT invitation_id, email, role, is_mailed, created_at, expires_at,
                (SELECT inviter.email FROM users AS inviter WHERE user_id = invitations.invited_by) AS invited_by
         FROM invitations WHERE account_id = $1"
    );
    let Call { proof, input, .. } = call;
    let page = Listing::new(LIST, params![proof.account_id])
        .containing("email", input.search.as_deref())
        .ascending(&service.core.db, "email", input.cursor, page_size(input.limit, 50, 1000))
        .await?;
    Ok(InvitationList { invitations: page.items, next_cursor: page.next })
}

async fn withdraw_invitation(_: Arc<Invitations>, call: Call<WithdrawInvitation>) -> Result<Done> {
    let Call { proof, input, writer, .. } = call;
    let tx = writer.begin().await?;
    let email: Option<String> = tx.optional(WITHDRAW, params![proof.account_id, input.invitation_id]).await?;
    tx.commit(email.ok_or_else(|| input.invitation_id.not_found())?).await?;
    Ok(Done {})
}
