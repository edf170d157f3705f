//! Who has which role on a project.

use std::sync::Arc;

use beeuni_api::{
    AccountRole, Done, Problem, UserId,
    accounts::{Access, AccessList, GrantAccess, ListAccess, RevokeAccess},
};
use beeuni_core::{Call, Core, JobKind, Result, Routes};
use beeuni_db::{Query, Sql, Tx, params, sql};

/// Its key is the person, who may have lost what their running work needs.
pub const ROLE_CHANGED: JobKind = JobKind("role.changed");
/// The same news, for what they keep in projects that they may have left. A kind has only one handler.
pub const ACCESS_CHANGED: JobKind = JobKind("access.changed");

pub(crate) async fn announce_role_change(core: &Core, tx: &Tx, user_id: UserId) -> Result<()> {
    for kind in [ROLE_CHANGED, ACCESS_CHANGED] {
        core.jobs.schedule(tx, kind, user_id.as_str(), core.clock.now()).await?;
    }
    Ok(())
}

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_access).add(grant_access).add(revoke_access);
}

async fn list_access(core: Arc<Core>, Call { proof, .. }: Call<ListAccess>) -> Result<AccessList> {
    const LIST: Sql = sql!(
        "SELECT user_id, email, role FROM project_access JOIN users USING (user_id) WHERE project_id = $1 ORDER BY email"
    );
    Ok(AccessList { access: core.db.all(LIST, params![proof.project_id]).await? })
}

/// A role given on the project would change nothing for them, which the caller should learn.
fn manages_every_project(who: impl std::fmt::Display) -> Problem {
    Problem::conflict(format!(
        "{who} is an owner or admin of the account, and so manages every project. Change that with `beeuni members`."
    ))
}

async fn grant_access(core: Arc<Core>, Call { proof, input, writer, .. }: Call<GrantAccess>) -> Result<Access> {
    const MEMBER: Sql = sql!(
        "SELECT user_id, role FROM account_members AS member JOIN users USING (user_id)
         WHERE member.account_id = $1 AND email = $2"
    );
    const GRANT: Sql = sql!(
        "INSERT INTO project_members (project_id, user_id, role) VALUES ($1, $2, $3)
         ON CONFLICT (project_id, user_id) DO UPDATE SET role = $3"
    );
    let GrantAccess { email, role, .. } = input;
    let tx = writer.begin().await?;
    tx.lock(proof.account_id.as_str()).await?;
    let member: Option<(UserId, AccountRole)> = tx.optional(MEMBER, params![proof.account_id, email]).await?;
    let (user_id, account_role) = member.ok_or_else(|| {
        Problem::not_found(format!(
            "{email} is not in this project's account. An admin adds them with `beeuni members add`."
        ))
    })?;
    if account_role > AccountRole::Member {
        return Err(manages_every_project(email).into());
    }
    tx.execute(GRANT, params![proof.project_id, user_id, role]).await?;
    announce_role_change(&core, &tx, user_id).await?;
    tx.commit(format!("{email} as {role}")).await?;
    Ok(Access { user_id, email: email.to_string(), role })
}

async fn revoke_access(core: Arc<Core>, Call { proof, input, writer, .. }: Call<RevokeAccess>) -> Result<Done> {
    const REVOKE: Sql = sql!("DELETE FROM project_members WHERE project_id = $1 AND user_id = $2");
    const REMAINS: Sql = sql!("SELECT EXISTS (SELECT 1 FROM project_access WHERE project_id = $1 AND user_id = $2)");
    let tx = writer.begin().await?;
    let revoked = tx.execute(REVOKE, params![proof.project_id, input.user_id]).await?;
    if tx.one(REMAINS, params![proof.project_id, input.user_id]).await? {
        return Err(manages_every_project("This person").into());
    }
    if revoked == 0 {
        let detail = format!("{} has no role on this project. `beeuni access ls` shows who has.", input.user_id);
        return Err(Problem::not_found(detail).into());
    }
    announce_role_change(&core, &tx, input.user_id).await?;
    tx.commit(input.user_id).await?;
    Ok(Done {})
}
