//! Who belongs to an account, and with which role.

use std::sync::Arc;

use beeuni_api::{
    AccountRole, Done, Problem, UserId,
    accounts::{ListMembers, Member, MemberList, RemoveMember, SetMember},
    can,
};
use beeuni_core::{Allowed, Call, Core, Result, Routes};
use beeuni_db::{Query, Sql, Tx, params, sql};

use crate::access::announce_role_change;

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_members).add(set_member).add(remove_member);
}

async fn list_members(core: Arc<Core>, Call { proof, .. }: Call<ListMembers>) -> Result<MemberList> {
    const LIST: Sql = sql!(
        "SELECT user_id, email, role FROM account_members AS member JOIN users USING (user_id)
         WHERE member.account_id = $1 ORDER BY email"
    );
    Ok(MemberList { members: core.db.all(LIST, params![proof.account_id]).await? })
}

async fn set_member(core: Arc<Core>, Call { proof, input, writer, .. }: Call<SetMember>) -> Result<Member> {
    const USER: Sql = sql!("SELECT user_id FROM users WHERE email = $1");
    const SET: Sql = sql!(
        "INSERT INTO account_members (account_id, user_id, role) VALUES ($1, $2, $3)
         ON CONFLICT (user_id, account_id) DO UPDATE SET role = $3"
    );
    let SetMember { email, role, .. } = input;
    let tx = writer.begin().await?;
    let user_id = tx.optional(USER, params![email]).await?.ok_or_else(|| {
        Problem::not_found(format!("{email} has no user here. The operator makes one with `beeuni admin create-user`."))
    })?;
    guard_owners(&tx, &proof, user_id, Some(role)).await?;
    tx.execute(SET, params![proof.account_id, user_id, role]).await?;
    announce_role_change(&core, &tx, user_id).await?;
    tx.commit(format!("{email} as {role}")).await?;
    Ok(Member { user_id, email: email.to_string(), role })
}

async fn remove_member(core: Arc<Core>, Call { proof, input, writer, .. }: Call<RemoveMember>) -> Result<Done> {
    const FROM_ACCOUNT: Sql = sql!("DELETE FROM account_members WHERE account_id = $1 AND user_id = $2");
    const FROM_PROJECTS: Sql = sql!(
        "DELETE FROM project_members
         WHERE user_id = $2 AND project_id IN (SELECT project_id FROM projects WHERE account_id = $1)"
    );
    let tx = writer.begin().await?;
    guard_owners(&tx, &proof, input.user_id, None).await?;
    if tx.execute(FROM_ACCOUNT, params![proof.account_id, input.user_id]).await? == 0 {
        return Err(input.user_id.not_found().into());
    }
    tx.execute(FROM_PROJECTS, params![proof.account_id, input.user_id]).await?;
    announce_role_change(&core, &tx, input.user_id).await?;
    tx.commit(input.user_id).await?;
    Ok(Done {})
}

/// Only an owner makes or unmakes an owner, and an account always keeps one.
async fn guard_owners(
    tx: &Tx,
    proof: &Allowed<can::ManageMembers>,
    user_id: UserId,
    new_role: Option<AccountRole>,
) -> Result<()> {
    const OWNERS: Sql = sql!("SELECT user_id FROM account_members WHERE account_id = $1 AND role = 'owner'");
    tx.lock(proof.account_id.as_str()).await?;
    let owners: Vec<UserId> = tx.all(OWNERS, params![proof.account_id]).await?;
    let will_be_owner = new_role == Some(AccountRole::Owner);
    if owners.contains(&user_id) != will_be_owner && !owners.contains(&proof.caller().user_id) {
        return Err(Problem::forbidden("Only an owner can make or unmake an owner. Ask one of them.").into());
    }
    if owners == [user_id] && !will_be_owner {
        return Err(Problem::conflict("An account keeps at least one owner. Make another owner first.").into());
    }
    Ok(())
}
