//! Nobody hands out a permission that they lack, or for longer than they hold it.
//!
//! Taking one away has the same check, with `until` as now. Make it under the account's lock.

use std::collections::HashMap;

use beeuni_api::{AccountId, AccountRole, Permission, Problem, ProjectId, Timestamp, UserId};
use beeuni_db::{Query, Sql, params, sql};
use serde::Deserialize;

use crate::{Caller, Result, grants::require_grants_of};

/// A permission on a project or on the whole account, until some time or for good.
#[derive(Deserialize)]
pub struct Holding {
    pub permission: Permission,
    pub project_id: Option<ProjectId>,
    pub until: Option<Timestamp>,
}

/// Orders expiries, with "never" last.
fn end(until: Option<Timestamp>) -> i64 {
    until.map_or(i64::MAX, Timestamp::as_microseconds)
}

async fn holdings(db: &impl Query, account_id: AccountId, principal_id: &str) -> Result<Vec<Holding>> {
    const HELD: Sql = sql!(
        "SELECT allowed.permission, held.project_id, held.expires_at AS until
         FROM held_roles AS held CROSS JOIN role_permissions AS allowed
         WHERE held.user_id = $1 AND held.account_id = $2 AND allowed.role_id = held.role_id"
    );
    Ok(db.all(HELD, params![principal_id, account_id]).await?)
}

pub async fn require(db: &impl Query, caller: &Caller, account_id: AccountId, wanted: Vec<Holding>) -> Result<()> {
    let mut ends: HashMap<(Permission, Option<ProjectId>), i64> = HashMap::new();
    for held in holdings(db, account_id, caller.user_id.as_str()).await? {
        let latest = ends.entry((held.permission, held.project_id)).or_default();
        *latest = end(held.until).max(*latest);
    }
    for Holding { permission, project_id, until } in wanted {
        if project_id.is_some() && permission.least_project_role().is_none() {
            continue;
        }
        let obstacle = match ends.get(&(permission, None)).max(ends.get(&(permission, project_id))) {
            Some(own_end) if *own_end >= end(until) => continue,
            Some(_) => "which you hold only for a time. Nobody gives a permission for longer than they hold it",
            None => "which you lack. Nobody gives or takes away a permission that they lack",
        };
        let place = project_id.map_or("the whole account".into(), |project_id| format!("the project {project_id}"));
        let detail = format!("This needs the permission `{permission}` on {place}, {obstacle}. Ask an owner.");
        return Err(Problem::forbidden(detail).into());
    }
    Ok(())
}

/// For giving a role on the account for good, or setting up what can give it.
pub async fn require_account_role(
    db: &impl Query,
    caller: &Caller,
    account_id: AccountId,
    role: AccountRole,
) -> Result<()> {
    let wanted = role.permissions().map(|permission| Holding { permission, project_id: None, until: None }).collect();
    require(db, caller, account_id, wanted).await
}

/// For giving all that a group or a service account holds, until `until` at the latest.
pub async fn require_all_of(
    db: &impl Query,
    caller: &Caller,
    account_id: AccountId,
    principal_id: &str,
    until: Option<Timestamp>,
) -> Result<()> {
    let mut wanted = holdings(db, account_id, principal_id).await?;
    for holding in &mut wanted {
        holding.until = std::cmp::min_by_key(holding.until, until, |until| end(*until));
    }
    require_grants_of(db, caller, account_id, principal_id).await?;
    require(db, caller, account_id, wanted).await
}

/// For setting up what goes on without the caller, such as a webhook.
pub async fn require_for_good(
    db: &impl Query,
    caller: &Caller,
    account_id: AccountId,
    needed: Permission,
) -> Result<()> {
    require(db, caller, account_id, vec![Holding { permission: needed, project_id: None, until: None }]).await
}

/// Whether acting as a group or a service account would open others' sessions to a user. No role gives that.
pub async fn opens_sessions(db: &impl Query, principal_id: &str, user_id: UserId) -> Result<bool> {
    const WOULD_OPEN: Sql = sql!(
        "SELECT EXISTS (SELECT 1 FROM session_shares JOIN sessions USING (session_id)
                        WHERE principal_id = $1 AND owner_id <> $2)
            AND NOT EXISTS (SELECT 1 FROM group_members WHERE group_id = $1 AND user_id = $2)"
    );
    Ok(db.one(WOULD_OPEN, params![principal_id, user_id]).await?)
}
