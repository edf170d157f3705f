//! Keeps the tables of roles true: the built-in roles are this release's, and no role outlasts its expiry.
//!
//! A job deletes a role when it expires, which ends running work. A request that comes first deletes it itself, so no
//! statement about access needs the time, and each can be recalled.

use std::{collections::BTreeSet, sync::Arc};

use beeuni_api::{AccountRole, Permission, ProjectId, ProjectRole, Timestamp, UserId};
use beeuni_db::{Query, Sql, Tx, params, sql};
use parking_lot::Mutex;

use crate::{Core, Job, JobKind, Result};

/// Its key is the person, who may have lost what their running work needs.
pub const ROLE_CHANGED: JobKind = JobKind("role.changed");
/// The same news, for what they keep in projects that they may have left. A kind has only one handler.
pub const ACCESS_CHANGED: JobKind = JobKind("access.changed");
/// One job, due at the next expiry.
const ROLES_EXPIRE: JobKind = JobKind("roles.expire");

/// Times at which a role may expire. The next is always among them.
#[derive(Clone, Default)]
pub(crate) struct Expiries(Arc<Mutex<BTreeSet<Timestamp>>>);

impl Core {
    /// Call it before the first request, and before the jobs start.
    pub async fn prepare_roles(self: &Arc<Self>) -> Result<()> {
        const CLEAR: Sql =
            sql!("DELETE FROM role_permissions WHERE role_id IN (SELECT role_id FROM roles WHERE account_id IS NULL)");
        const INSERT: Sql = sql!("INSERT INTO role_permissions (role_id, permission) VALUES ($1, $2)");
        let mut rows = Vec::new();
        for role in AccountRole::ALL {
            rows.extend(role.permissions().map(|permission| params![role.id(), permission]));
        }
        for role in ProjectRole::ALL {
            rows.extend(role.permissions().map(|permission| params![role.id(), permission]));
        }
        let tx = self.db.begin().await?;
        tx.execute(CLEAR, params![]).await?;
        tx.insert_all(INSERT, rows.into_iter()).await?;
        self.await_next_expiry(&tx).await?;
        self.jobs.work(ROLES_EXPIRE, 1, self, expire);
        Ok(tx.commit().await?)
    }

    /// What a user holds on a project, whatever their credential. A deleted project gives nothing.
    pub async fn permissions_on(&self, user_id: UserId, project_id: ProjectId) -> Result<Vec<Permission>> {
        const HELD: Sql = sql!(
            "SELECT permission FROM project_permissions WHERE user_id = $1 AND project_id = $2 AND deleted_at IS NULL"
        );
        let held: Vec<Permission> = self.db.recall(HELD, params![user_id, project_id]).await?;
        Ok(ProjectRole::Manager.permissions().filter(|permission| held.contains(permission)).collect())
    }

    /// Says that a user, or each person in a group, may have lost something.
    pub async fn announce_role_change(&self, tx: &Tx, principal_id: &str) -> Result<()> {
        const USERS: Sql = sql!("SELECT user_id FROM user_principals WHERE principal_id = $1 ORDER BY user_id");
        for user_id in tx.all::<UserId>(USERS, params![principal_id]).await? {
            for kind in [ROLE_CHANGED, ACCESS_CHANGED] {
                self.jobs.schedule(tx, kind, user_id.as_str(), self.clock.now()).await?;
            }
        }
        Ok(())
    }

    /// A transaction that gives a role with an expiry calls this first, and [`Self::await_next_expiry`] last.
    pub async fn lock_expiries(&self, tx: &Tx) -> Result<()> {
        Ok(tx.lock(ROLES_EXPIRE.0).await?)
    }

    pub async fn await_next_expiry(&self, tx: &Tx) -> Result<()> {
        const NEXT: Sql = sql!("SELECT min(expires_at) FROM role_assignments WHERE expires_at IS NOT NULL");
        if let Some(next) = tx.one::<Option<Timestamp>>(NEXT, params![]).await? {
            // Before the commit, so that no request finds the role and not its time. A time too many does no harm.
            self.expiries.0.lock().insert(next);
            self.jobs.schedule(tx, ROLES_EXPIRE, "next", next).await?;
        }
        Ok(())
    }

    pub(crate) async fn expire_roles_if_due(&self) -> Result<()> {
        let next = self.expiries.0.lock().first().copied();
        if next.is_some_and(|next| next <= self.clock.now()) {
            Box::pin(self.expire_roles()).await?;
        }
        Ok(())
    }

    async fn expire_roles(&self) -> Result<()> {
        const EXPIRE: Sql = sql!("DELETE FROM role_assignments WHERE expires_at <= $1 RETURNING principal_id");
        let tx = self.db.begin().await?;
        self.lock_expiries(&tx).await?;
        let now = self.clock.now();
        for principal_id in BTreeSet::from_iter(tx.all::<String>(EXPIRE, params![now]).await?) {
            self.announce_role_change(&tx, &principal_id).await?;
        }
        self.await_next_expiry(&tx).await?;
        let expiries = self.expiries.clone();
        tx.on_commit(move || expiries.0.lock().retain(|time| *time > now));
        Ok(tx.commit().await?)
    }
}

async fn expire(core: Arc<Core>, _: Job) -> Result<()> {
    core.expire_roles().await
}
