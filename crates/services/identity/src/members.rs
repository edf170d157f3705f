//! Who belongs to an account, and with which role.

use std::sync::Arc;

use beeuni_api::{
    Done, Problem, UserId,
    accounts::{ListMembers, Member, MemberList, RemoveMember, SetMember},
    groups::{ListPrincipals, PrincipalList},
    page_size,
};
use beeuni_core::{
    Call, Core, Result, Routes,
    handing_out::{self, Holding},
};
use beeuni_db::{Listing, Page, Query, Sql, params, sql};
use serde::de::DeserializeOwned;

use crate::membership;

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_members).add(set_member).add(remove_member).add(list_principals);
}

/// A page of a list of people, groups or roles, in the order of the unique column `key`.
pub(crate) async fn page<T: DeserializeOwned>(
    core: &Core,
    listing: Listing,
    key: &'static str,
    cursor: Option<String>,
    limit: Option<u32>,
) -> Result<Page<T, String>> {
    Ok(listing.ascending(&core.db, key, cursor, page_size(limit, 1000, 1000)).await?)
}

async fn list_members(core: Arc<Core>, Call { proof, input, .. }: Call<ListMembers>) -> Result<MemberList> {
    const LIST: Sql = sql!(
        "SELECT user_id, email, role FROM account_members AS member JOIN users USING (user_id)
         WHERE member.account_id = $1"
    );
    let listing = Listing::new(LIST, params![proof.account_id]).containing("email", input.search.as_deref());
    let Page { items, next } = page(&core, listing, "email", input.cursor, input.limit).await?;
    Ok(MemberList { members: items, next_cursor: next })
}

async fn list_principals(core: Arc<Core>, Call { proof, input, .. }: Call<ListPrincipals>) -> Result<PrincipalList> {
    const LIST: Sql = sql!(
        "SELECT * FROM (SELECT *, folded_name || ' ' || kind AS position FROM principals WHERE account_id = $1) AS found
         WHERE TRUE"
    );
    let listing = Listing::new(LIST, params![proof.account_id]).containing("folded_name", input.search.as_deref());
    let Page { items, next } = page(&core, listing, "position", input.cursor, input.limit).await?;
    Ok(PrincipalList { principals: items, next_cursor: next })
}

async fn set_member(core: Arc<Core>, Call { proof, input, writer, .. }: Call<SetMember>) -> Result<Member> {
    const USER: Sql = sql!("SELECT user_id FROM users WHERE email = $1");
    let (SetMember { email, role, .. }, account_id) = (input, proof.account_id);
    let tx = writer.begin().await?;
    let user_id: UserId = tx.optional(USER, params![email]).await?.ok_or_else(|| {
        Problem::not_found(format!("{email} has no user here. The operator makes one with `beeuni admin create-user`."))
    })?;
    let old_role = membership::role_of(&tx, account_id, user_id).await?;
    let (given, taken) = ((Some(role), None), (old_role, Some(core.clock.now())));
    let mut wanted = Vec::new();
    for (role, until) in [given, taken] {
        let permissions = role.into_iter().flat_map(|role| role.permissions());
        wanted.extend(permissions.map(|permission| Holding { permission, project_id: None, until }));
    }
    handing_out::require(&*tx, proof.caller(), account_id, wanted).await?;
    membership::join(&core, &tx, account_id, user_id, role).await?;
    tx.commit(format!("{email} as {role}")).await?;
    Ok(Member { user_id, email: email.to_string(), role })
}

async fn remove_member(core: Arc<Core>, Call { proof, input, writer, .. }: Call<RemoveMember>) -> Result<Done> {
    const HELD: Sql = sql!("SELECT permission FROM account_permissions WHERE account_id = $1 AND user_id = $2");
    let (account_id, user_id, until) = (proof.account_id, input.user_id, Some(core.clock.now()));
    let tx = writer.begin().await?;
    membership::role_of(&tx, account_id, user_id).await?.ok_or_else(|| user_id.not_found())?;
    // Not their roles on single projects, or anyone could make a project and so be out of reach.
    let held = tx.all(HELD, params![account_id, user_id]).await?.into_iter();
    let taken = held.map(|permission| Holding { permission, project_id: None, until }).collect();
    handing_out::require(&*tx, proof.caller(), account_id, taken).await?;
    membership::remove(&core, &tx, account_id, user_id).await?;
    tx.commit(user_id).await?;
    Ok(Done {})
}
