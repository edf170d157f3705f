//! Inviting people to an account.

use askama::Template;
use beeuni_api::{
    AccountRole,
    invitations::{InvitationList, InviteMember, ListInvitations, NewInvitation, WithdrawInvitation},
};

use crate::{Result, frame::Frame, respond::render, settings::ROWS, visit::Visit};

#[derive(Template)]
#[template(path = "invitations.html")]
struct InvitationsPage {
    visit: Visit,
    frame: Frame,
    list: InvitationList,
    made: Option<NewInvitation>,
}

impl InvitationsPage {
    async fn load(visit: Visit) -> Result<Self> {
        let (frame, search, cursor) = (Frame::load(&visit).await?, visit.search(), visit.cursor());
        let list = visit.call(ListInvitations { account_id: frame.account_id, search, limit: ROWS, cursor }).await?;
        Ok(Self { visit, frame, list, made: None })
    }

    fn can_give(&self, role: &AccountRole) -> bool {
        role.permissions().all(|permission| self.frame.can(permission))
    }
}

pub async fn show(visit: Visit) -> Result {
    render(&InvitationsPage::load(visit).await?)
}

/// Answers with the page itself, and not a redirect: a link exists only in this reply.
pub async fn invite(visit: Visit) -> Result {
    let (email, role) = (visit.form.parse("email")?, visit.form.parse("role")?);
    let made = visit.call(InviteMember { account_id: visit.account_id().await?, email, role }).await?;
    render(&InvitationsPage { made: Some(made), ..InvitationsPage::load(visit).await? })
}

pub async fn withdraw(visit: Visit) -> Result {
    let (account_id, invitation_id) = (visit.account_id().await?, visit.form.parse("target")?);
    visit.call(WithdrawInvitation { account_id, invitation_id }).await?;
    visit.reload()
}
