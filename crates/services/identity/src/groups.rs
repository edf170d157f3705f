//! Groups, as people manage them by hand.

use std::sync::Arc;

use beeuni_api::{
    AccountId, Done, GroupId, Principal, PrincipalKind, Problem, Timestamp, UserId,
    accounts::MemberList,
    can,
    groups::{
        AddToGroup, CreateGroup, DeleteGroup, GetGroup, Group, GroupList, ListGroupMembers, ListGroups,
        RemoveGroupMember, RenameGroup,
    },
};
use beeuni_core::{Allowed, Call, Core, Result, Routes, handing_out, principals};
use beeuni_db::{Listing, Page, Query, Sql, Tx, params, sql};

use crate::{members::page, membership};

const MAX_AT_ONCE: usize = 100;

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_groups).add(create_group).add(get_group).add(rename_group).add(delete_group);
    routes.of(core).add(list_members).add(add_members).add(remove_member);
}

macro_rules! select_groups {
    ($condition:literal) => {
        sql!(concat!(
            "SELECT group_id, name, folded_name, created_at,
                    (SELECT count(*) FROM group_members WHERE group_members.group_id = groups.group_id) AS member_count
             FROM groups WHERE ",
            $condition
        ))
    };
}

async fn load(db: &impl Query, account_id: AccountId, group_id: GroupId) -> Result<Group> {
    const ONE: Sql = select_groups!("account_id = $1 AND group_id = $2");
    Ok(db.optional(ONE, params![account_id, group_id]).await?.ok_or_else(|| group_id.not_found())?)
}

/// Whoever decides who is in a group gives and takes all that it holds, until `until`.
async fn take_charge(
    tx: &Tx,
    proof: &Allowed<can::ManageGroups>,
    group_id: GroupId,
    until: Option<Timestamp>,
) -> Result<Group> {
    tx.lock(proof.account_id.as_str()).await?;
    let group = load(tx, proof.account_id, group_id).await?;
    handing_out::require_all_of(tx, proof.caller(), proof.account_id, group_id.as_str(), until).await?;
    Ok(group)
}

async fn person(tx: &Tx, account_id: AccountId, named: &Principal) -> Result<(UserId, String)> {
    let found = principals::resolve(tx, account_id, named).await?;
    if found.kind != PrincipalKind::User {
        let detail = format!("A group holds only people. Give {} roles of its own instead.", found.name);
        return Err(Problem::invalid_input(detail).into());
    }
    Ok((found.principal_id.parse()?, found.name))
}

async fn list_groups(core: Arc<Core>, Call { proof, input, .. }: Call<ListGroups>) -> Result<GroupList> {
    const LIST: Sql = select_groups!("account_id = $1");
    let listing = Listing::new(LIST, params![proof.account_id]).containing("folded_name", input.search.as_deref());
    let Page { items, next } = page(&core, listing, "folded_name", input.cursor, input.limit).await?;
    Ok(GroupList { groups: items, next_cursor: next })
}

async fn create_group(core: Arc<Core>, Call { proof, input, writer, .. }: Call<CreateGroup>) -> Result<Group> {
    let (name, created_at) = (input.name.to_string(), core.clock.now());
    let tx = writer.begin().await?;
    let group_id = membership::create_group(&tx, proof.account_id, &name, None, created_at).await?;
    tx.commit(&name).await?;
    Ok(Group { group_id, name, member_count: 0, created_at })
}

async fn get_group(core: Arc<Core>, Call { proof, input, .. }: Call<GetGroup>) -> Result<Group> {
    load(&core.db, proof.account_id, input.group_id).await
}

async fn rename_group(core: Arc<Core>, Call { proof, input, writer, .. }: Call<RenameGroup>) -> Result<Group> {
    let tx = writer.begin().await?;
    // A sign-in provider finds groups by name, so the name decides who is in it.
    let group = take_charge(&tx, &proof, input.group_id, None).await?;
    membership::rename_group(&tx, group.group_id, &input.name, core.clock.now()).await?;
    tx.commit(format!("{} to {}", group.name, input.name)).await?;
    Ok(Group { name: input.name.to_string(), ..group })
}

async fn delete_group(core: Arc<Core>, Call { proof, input, writer, .. }: Call<DeleteGroup>) -> Result<Done> {
    let tx = writer.begin().await?;
    let group = take_charge(&tx, &proof, input.group_id, Some(core.clock.now())).await?;
    membership::delete_group(&core, &tx, group.group_id).await?;
    tx.commit(group.name).await?;
    Ok(Done {})
}

async fn list_members(core: Arc<Core>, Call { proof, input, .. }: Call<ListGroupMembers>) -> Result<MemberList> {
    const LIST: Sql = sql!(
        "SELECT users.user_id, email, role FROM group_members AS grouped CROSS JOIN account_members AS member CROSS JOIN users
         WHERE grouped.group_id = $2 AND member.user_id = grouped.user_id AND member.account_id = $1
           AND users.user_id = grouped.user_id"
    );
    let group = load(&core.db, proof.account_id, input.group_id).await?;
    let listing = Listing::new(LIST, params![proof.account_id, group.group_id]);
    let listing = listing.containing("email", input.search.as_deref());
    let Page { items, next } = page(&core, listing, "email", input.cursor, input.limit).await?;
    Ok(MemberList { members: items, next_cursor: next })
}

async fn add_members(core: Arc<Core>, Call { proof, input, writer, .. }: Call<AddToGroup>) -> Result<Group> {
    if !(1..=MAX_AT_ONCE).contains(&input.members.len()) {
        return Err(Problem::invalid_input(format!("Name 1 to {MAX_AT_ONCE} people at a time.")).into());
    }
    let tx = writer.begin().await?;
    let group_id = take_charge(&tx, &proof, input.group_id, None).await?.group_id;
    let mut emails = Vec::new();
    for member in &input.members {
        let (user_id, email) = person(&tx, proof.account_id, member).await?;
        if user_id == proof.caller().user_id && handing_out::opens_sessions(&*tx, group_id.as_str(), user_id).await? {
            let detail = "Others have shared sessions with this group, so you cannot add yourself. Ask another admin.";
            return Err(Problem::forbidden(detail).into());
        }
        membership::add_to_group(&core, &tx, group_id, user_id).await?;
        emails.push(email);
    }
    let group = load(&*tx, proof.account_id, group_id).await?;
    tx.commit(format!("{}: {}", group.name, emails.join(", "))).await?;
    Ok(group)
}

async fn remove_member(core: Arc<Core>, Call { proof, input, writer, .. }: Call<RemoveGroupMember>) -> Result<Done> {
    let tx = writer.begin().await?;
    let group = take_charge(&tx, &proof, input.group_id, Some(core.clock.now())).await?;
    let (user_id, email) = person(&tx, proof.account_id, &input.member).await?;
    if !membership::remove_from_group(&core, &tx, group.group_id, user_id).await? {
        let detail = format!("{email} is not in this group. `beeuni groups members` shows who is.");
        return Err(Problem::not_found(detail).into());
    }
    tx.commit(format!("{}: {email}", group.name)).await?;
    Ok(Done {})
}
