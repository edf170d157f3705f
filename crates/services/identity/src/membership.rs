//! The only writer of who is in an account and in its groups. It does not ask who calls: see `handing_out`.

use beeuni_api::{AccountId, AccountRole, GroupId, Name, Problem, Timestamp, UserId, excerpt, users::Email};
use beeuni_core::{Core, Result};
use beeuni_db::{Query, Sql, Tx, params, sql};

use crate::{
    invitations::{self, addresses},
    users,
};

/// Adds a user to an account, or changes their role there.
pub async fn join(core: &Core, tx: &Tx, account_id: AccountId, user_id: UserId, role: AccountRole) -> Result<()> {
    const SET: Sql = sql!(
        "INSERT INTO account_members (account_id, user_id, role) VALUES ($1, $2, $3)
         ON CONFLICT (user_id, account_id) DO UPDATE SET role = $3"
    );
    let old_role = role_of(tx, account_id, user_id).await?;
    if old_role.is_none() {
        addresses::require_trusted(tx, account_id, user_id).await?;
    }
    tx.execute(SET, params![account_id, user_id, role]).await?;
    if old_role > Some(role) {
        keep_an_owner(tx, account_id, old_role).await?;
        core.announce_role_change(tx, user_id.as_str()).await?;
    }
    Ok(())
}

/// Takes a user out of an account, with all that they were given there. Says whether they were in it.
pub async fn remove(core: &Core, tx: &Tx, account_id: AccountId, user_id: UserId) -> Result<bool> {
    const FROM_ACCOUNT: Sql = sql!("DELETE FROM account_members WHERE account_id = $1 AND user_id = $2");
    const FROM_GROUPS: Sql = sql!(
        "DELETE FROM group_members WHERE user_id = $2
         AND EXISTS (SELECT 1 FROM groups WHERE groups.group_id = group_members.group_id AND account_id = $1)"
    );
    let Some(role) = role_of(tx, account_id, user_id).await? else { return Ok(false) };
    tx.execute(FROM_ACCOUNT, params![account_id, user_id]).await?;
    keep_an_owner(tx, account_id, Some(role)).await?;
    tx.execute(FROM_GROUPS, params![account_id, user_id]).await?;
    invitations::withdraw_all_of(tx, account_id, user_id).await?;
    strip(core, tx, account_id, user_id.as_str()).await?;
    Ok(true)
}

/// Drops all that names a person, a group or a service account in an account.
pub(crate) async fn strip(core: &Core, tx: &Tx, account_id: AccountId, principal_id: &str) -> Result<()> {
    const ROLES: Sql = sql!("DELETE FROM role_assignments WHERE principal_id = $2 AND account_id = $1");
    const GRANTS: Sql = sql!(
        "DELETE FROM grant_holders WHERE principal_id = $2 AND EXISTS (
             SELECT 1 FROM grants JOIN projects USING (project_id)
             WHERE grants.grant_id = grant_holders.grant_id AND account_id = $1)"
    );
    const SHARES: Sql = sql!("DELETE FROM session_shares WHERE principal_id = $2 AND account_id = $1");
    for statement in [ROLES, GRANTS, SHARES] {
        tx.execute(statement, params![account_id, principal_id]).await?;
    }
    core.announce_role_change(tx, principal_id).await
}

/// The role that a user joined with, if they are a member. It takes the account's lock, so the answer holds.
pub async fn role_of(tx: &Tx, account_id: AccountId, user_id: UserId) -> Result<Option<AccountRole>> {
    const ROLE: Sql = sql!("SELECT role FROM account_members WHERE account_id = $1 AND user_id = $2");
    tx.lock(account_id.as_str()).await?;
    Ok(tx.optional(ROLE, params![account_id, user_id]).await?)
}

async fn keep_an_owner(tx: &Tx, account_id: AccountId, lost_role: Option<AccountRole>) -> Result<()> {
    const HAS_OWNER: Sql =
        sql!("SELECT EXISTS (SELECT 1 FROM account_members WHERE account_id = $1 AND role = 'owner')");
    if lost_role == Some(AccountRole::Owner) && !tx.one::<bool>(HAS_OWNER, params![account_id]).await? {
        return Err(Problem::conflict("An account keeps at least one owner. Make another owner first.").into());
    }
    Ok(())
}

/// Makes a user with no password for an account's directory or sign-in provider. They are not yet its member.
pub async fn provision(core: &Core, tx: &Tx, account_id: AccountId, email: &Email) -> Result<UserId> {
    const MARK: Sql = sql!("UPDATE users SET provisioned_by = $2 WHERE user_id = $1");
    let user_id = users::insert(tx, email, "", core.clock.now()).await?;
    tx.execute(MARK, params![user_id, account_id]).await?;
    Ok(user_id)
}

pub async fn create_group(
    tx: &Tx,
    account_id: AccountId,
    name: &str,
    external_id: Option<&str>,
    now: Timestamp,
) -> Result<GroupId> {
    const INSERT: Sql = sql!(
        "INSERT INTO groups (group_id, account_id, name, folded_name, external_id, created_at, updated_at)
         VALUES ($1, $2, $3, $4, $5, $6, $6)"
    );
    let group_id = GroupId::generate();
    let name = free_name(tx, account_id, group_id, name).await?;
    tx.execute(INSERT, params![group_id, account_id, name, name.to_lowercase(), external_id, now]).await?;
    Ok(group_id)
}

pub async fn rename_group(tx: &Tx, group_id: GroupId, name: &str, now: Timestamp) -> Result<()> {
    const RENAME: Sql = sql!("UPDATE groups SET name = $2, folded_name = $3, updated_at = $4 WHERE group_id = $1");
    let name = free_name(tx, account_of(tx, group_id).await?, group_id, name).await?;
    tx.execute(RENAME, params![group_id, name, name.to_lowercase(), now]).await?;
    Ok(())
}

pub async fn delete_group(core: &Core, tx: &Tx, group_id: GroupId) -> Result<()> {
    const DELETE: Sql = sql!("DELETE FROM groups WHERE group_id = $1");
    strip(core, tx, account_of(tx, group_id).await?, group_id.as_str()).await?;
    tx.execute(DELETE, params![group_id]).await?;
    Ok(())
}

/// Only a member of the group's account can be in it.
pub async fn add_to_group(core: &Core, tx: &Tx, group_id: GroupId, user_id: UserId) -> Result<()> {
    const ADD: Sql = sql!("INSERT INTO group_members (group_id, user_id) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    role_of(tx, account_of(tx, group_id).await?, user_id).await?.ok_or_else(|| user_id.not_found())?;
    change_group(core, tx, ADD, group_id, user_id).await.map(drop)
}

/// Says whether they were in it.
pub async fn remove_from_group(core: &Core, tx: &Tx, group_id: GroupId, user_id: UserId) -> Result<bool> {
    const REMOVE: Sql = sql!("DELETE FROM group_members WHERE group_id = $1 AND user_id = $2");
    account_of(tx, group_id).await?;
    change_group(core, tx, REMOVE, group_id, user_id).await
}

async fn change_group(core: &Core, tx: &Tx, change: Sql, group_id: GroupId, user_id: UserId) -> Result<bool> {
    const TOUCH: Sql = sql!("UPDATE groups SET updated_at = $2 WHERE group_id = $1");
    let is_changed = tx.execute(change, params![group_id, user_id]).await? > 0;
    if is_changed {
        tx.execute(TOUCH, params![group_id, core.clock.now()]).await?;
        core.announce_role_change(tx, user_id.as_str()).await?;
    }
    Ok(is_changed)
}

/// Takes that account's lock.
async fn account_of(tx: &Tx, group_id: GroupId) -> Result<AccountId> {
    const ACCOUNT: Sql = sql!("SELECT account_id FROM groups WHERE group_id = $1");
    let account_id: AccountId = tx.optional(ACCOUNT, params![group_id]).await?.ok_or_else(|| group_id.not_found())?;
    tx.lock(account_id.as_str()).await?;
    Ok(account_id)
}

async fn free_name(tx: &Tx, account_id: AccountId, group_id: GroupId, name: &str) -> Result<Name> {
    const TAKEN: Sql = sql!("SELECT name FROM groups WHERE account_id = $1 AND folded_name = $2 AND group_id <> $3");
    let name: Name = name.parse()?;
    tx.lock(account_id.as_str()).await?;
    let Some(taken) = tx.optional::<String>(TAKEN, params![account_id, name.to_lowercase(), group_id]).await? else {
        return Ok(name);
    };
    let detail = format!("This account already has a group named {}. Choose another name.", excerpt(&taken));
    Err(Problem::conflict(detail).with_code("name_taken").into())
}
