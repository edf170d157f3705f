//! What grants keep from a caller. They only ever narrow what roles allow, and nobody is above them.

use std::{collections::HashSet, sync::Arc};

use beeuni_api::{
    AccountId, Problem, ProjectId, SessionId, UserId, can,
    grants::{GrantKind, GrantVerdict},
};
use beeuni_db::{Query, Sql, params, sql};

use crate::{Caller, Core, Result};

/// The agents, skills or connector accounts of a project that someone may not use.
pub struct Withheld(HashSet<String>);

impl Withheld {
    /// By an agent's or a skill's name, or an account's id.
    pub fn has(&self, name: &str) -> bool {
        !self.0.is_empty() && self.0.contains(&name.to_lowercase())
    }

    pub fn first_of<'a>(&self, names: &'a [String]) -> Option<&'a str> {
        names.iter().map(String::as_str).find(|name| self.has(name))
    }

    pub fn require_agent(&self, name: &str) -> Result<(), Problem> {
        if !self.has(name) {
            return Ok(());
        }
        let detail = format!("{} Or choose another: `beeuni agents ls` lists those that you may use.", no_grant(name));
        Err(Problem::forbidden(detail).with_code("no_grant"))
    }
}

pub(crate) fn no_grant(agent: &str) -> String {
    format!("The agent {agent} is only for those who have a grant on it. Ask a manager of the project for one.")
}

impl Core {
    /// From a session, all that is withheld from anyone who has written to it.
    pub async fn withheld(&self, caller: &Caller, project_id: ProjectId, kind: GrantKind) -> Result<Withheld> {
        self.withheld_from(caller.user_id, caller.session_id, project_id, kind).await
    }

    /// From the user, or from one of the session's writers.
    pub async fn withheld_from(
        &self,
        user_id: UserId,
        session_id: Option<SessionId>,
        project_id: ProjectId,
        kind: GrantKind,
    ) -> Result<Withheld> {
        const WITHHELD: Sql = sql!(
            "SELECT resource FROM withheld WHERE project_id = $1 AND kind = $2 AND user_id IN (
                 SELECT CAST($3 AS TEXT)
                 UNION ALL SELECT user_id FROM sessions JOIN session_writers USING (root_id) WHERE session_id = $4)"
        );
        let names: Vec<String> = self.db.recall(WITHHELD, params![project_id, kind, user_id, session_id]).await?;
        Ok(Withheld(names.into_iter().collect()))
    }

    /// How a principal stands with each thing that is narrowed, of those that the caller may use or manage.
    pub async fn explain_grants(
        &self,
        caller: &Arc<Caller>,
        project_id: ProjectId,
        principal_id: &str,
    ) -> Result<Vec<GrantVerdict>> {
        const GRANTS: Sql = sql!(
            "SELECT kind, name,
                    (SELECT string_agg((SELECT name FROM principals WHERE principal_id = holder.principal_id LIMIT 1), ', ')
                     FROM grant_holders AS holder
                     WHERE grant_id = narrowed.grant_id AND principal_id IN (
                         SELECT CAST($2 AS TEXT) UNION ALL SELECT group_id FROM group_members WHERE user_id = $2))
             FROM named_grants AS narrowed
             WHERE project_id = $1 AND ($4 OR NOT EXISTS (
                 SELECT 1 FROM withheld
                 WHERE project_id = $1 AND user_id = $3 AND kind = narrowed.kind AND resource = narrowed.resource))
             ORDER BY kind, name"
        );
        let sees_all = self.check::<can::ManageGrants>(caller, project_id.as_str()).await.is_ok();
        let rows: Vec<(_, _, Option<String>)> =
            self.db.all(GRANTS, params![project_id, principal_id, caller.user_id, sees_all]).await?;
        let verdicts = rows.into_iter().map(|(kind, name, holders)| GrantVerdict {
            kind,
            name,
            allowed: holders.is_some(),
            reason: match holders {
                Some(holders) => format!("By a grant to {holders}."),
                None => "It is narrowed, and no grant names them or a group of theirs.".into(),
            },
        });
        Ok(verdicts.collect())
    }
}

/// For giving all that a group or a service account holds: the caller has each of its grants, or could assign it.
pub(crate) async fn require_grants_of(
    db: &impl Query,
    caller: &Caller,
    account_id: AccountId,
    principal_id: &str,
) -> Result<()> {
    const BEYOND: Sql = sql!(
        "SELECT project_id FROM grant_holders JOIN grants AS held USING (grant_id) JOIN projects USING (project_id)
         WHERE principal_id = $1 AND account_id = $2
           AND EXISTS (SELECT 1 FROM withheld WHERE project_id = held.project_id AND user_id = $3
                                                AND kind = held.kind AND resource = held.resource)
           AND NOT EXISTS (SELECT 1 FROM project_permissions
                           WHERE project_id = held.project_id AND user_id = $3 AND permission = 'grants.manage')
         LIMIT 1"
    );
    let beyond: Option<ProjectId> = db.optional(BEYOND, params![principal_id, account_id, caller.user_id]).await?;
    let Some(project_id) = beyond else { return Ok(()) };
    Err(Problem::forbidden(format!(
        "This needs the permission `grants.manage` on the project {project_id}, where it has a grant that you lack. Ask \
         an admin."
    ))
    .into())
}
