//! Who belongs to an account.

use askama::Template;
use beeuni_api::{
    AccountRole, Permission, Problem,
    accounts::{ListMembers, MemberList, RemoveMember, SetMember},
    users::Email,
};

use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render},
    settings::ROWS,
    visit::Visit,
};

#[derive(Template)]
#[template(path = "team/members.html")]
struct MembersPage {
    visit: Visit,
    frame: Frame,
    list: MemberList,
}

impl MembersPage {
    fn can_give(&self, role: &AccountRole) -> bool {
        self.frame.can(Permission::ManageMembers) && role.permissions().all(|permission| self.frame.can(permission))
    }
}

pub async fn show(visit: Visit) -> Result {
    let frame = Frame::load(&visit).await?;
    let list =
        ListMembers { account_id: frame.account_id, search: visit.search(), limit: ROWS, cursor: visit.cursor() };
    render(&MembersPage { list: visit.call(list).await?, visit, frame })
}

pub async fn add(visit: Visit) -> Result {
    let (account_id, email): (_, Email) = (visit.account_id().await?, visit.form.parse("email")?);
    // The one operation both adds and changes, and adding someone twice must not demote them.
    let alike = visit.call(ListMembers { search: Some(email.to_string()), ..ListMembers::of(account_id) }).await?;
    if alike.members.iter().any(|member| member.email == *email) {
        return Err(Problem::conflict(format!("{email} is already in the account. Change their role in the list.")));
    }
    visit.call(SetMember { account_id, email, role: visit.form.parse("role")? }).await?;
    visit.reload()
}

pub async fn set_role(visit: Visit) -> Result {
    let (email, role) = (visit.form.parse("target")?, visit.form.parse("new_role")?);
    visit.call(SetMember { account_id: visit.account_id().await?, email, role }).await?;
    visit.reload()
}

pub async fn remove(visit: Visit) -> Result {
    let (frame, user_id) = (Frame::load(&visit).await?, visit.form.parse("target")?);
    visit.call(RemoveMember { account_id: frame.account_id, user_id }).await?;
    if user_id == frame.me.user_id { redirect("/projects") } else { visit.reload() }
}
