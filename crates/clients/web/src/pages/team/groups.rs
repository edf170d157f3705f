//! An account's groups, and one group's people and roles.

use askama::Template;
use beeuni_api::{
    AccountId, GroupId, Permission,
    accounts::MemberList,
    assignments::{HeldRole, ListHeldRoles},
    groups::{
        AddToGroup, CreateGroup, DeleteGroup, GetGroup, Group, GroupList, ListGroupMembers, ListGroups,
        RemoveGroupMember, RenameGroup,
    },
};

use crate::{Result, frame::Frame, respond::render, settings::ROWS, visit::Visit};

#[derive(Template)]
#[template(path = "team/groups.html")]
struct GroupsPage {
    visit: Visit,
    frame: Frame,
    list: GroupList,
}

#[derive(Template)]
#[template(path = "team/group.html")]
struct GroupPage {
    visit: Visit,
    frame: Frame,
    group: Group,
    list: MemberList,
    roles: Vec<HeldRole>,
}

async fn named(visit: &Visit) -> Result<(AccountId, GroupId)> {
    Ok((visit.account_id().await?, visit.path.parse("groupId")?))
}

pub async fn list(visit: Visit) -> Result {
    let frame = Frame::load(&visit).await?;
    let list = ListGroups { account_id: frame.account_id, search: visit.search(), limit: ROWS, cursor: visit.cursor() };
    render(&GroupsPage { list: visit.call(list).await?, visit, frame })
}

pub async fn create(visit: Visit) -> Result {
    let group =
        visit.call(CreateGroup { account_id: visit.account_id().await?, name: visit.form.parse("name")? }).await?;
    visit.go_to_setting(&format!("groups/{}", group.group_id)).await
}

pub async fn show(visit: Visit) -> Result {
    let frame = Frame::load(&visit).await?;
    let (account_id, group_id) = (frame.account_id, visit.path.parse("groupId")?);
    let group = visit.call(GetGroup { account_id, group_id }).await?;
    let list = ListGroupMembers { account_id, group_id, search: visit.search(), limit: ROWS, cursor: visit.cursor() };
    let roles = visit.call(ListHeldRoles { account_id, principal: group_id.into() }).await?.roles;
    render(&GroupPage { list: visit.call(list).await?, visit, frame, group, roles })
}

pub async fn add(visit: Visit) -> Result {
    let (account_id, group_id) = named(&visit).await?;
    let addresses = visit.form.text("people").split([',', ';', ' ', '\t', '\r', '\n']).filter(|word| !word.is_empty());
    let members = addresses.map(str::parse).collect::<Result<_>>()?;
    visit.call(AddToGroup { account_id, group_id, members }).await?;
    visit.reload()
}

pub async fn remove(visit: Visit) -> Result {
    let (account_id, group_id) = named(&visit).await?;
    visit.call(RemoveGroupMember { account_id, group_id, member: visit.form.parse("target")? }).await?;
    visit.reload()
}

pub async fn rename(visit: Visit) -> Result {
    let (account_id, group_id) = named(&visit).await?;
    visit.call(RenameGroup { account_id, group_id, name: visit.form.parse("name")? }).await?;
    visit.reload()
}

pub async fn delete(visit: Visit) -> Result {
    let (account_id, group_id) = named(&visit).await?;
    visit.call(DeleteGroup { account_id, group_id }).await?;
    visit.go_to_setting("groups").await
}
