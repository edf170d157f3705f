//! Assigning and revoking grants. `Core::withheld` is what holds callers to them.

use std::sync::Arc;

use beeuni_api::{
    ConnectorAccountId, Done, GrantId, Problem, ProjectId, excerpt,
    grants::{
        AssignProjectGrant, GrantKind, ListProjectGrants, ProjectGrant, ProjectGrantPage, ReopenProjectGrant,
        RevokeProjectGrant,
    },
    page_size,
};
use beeuni_core::{Call, JobKind, Result, Routes, principals};
use beeuni_db::{Listing, Page, Query, Sql, Tx, params, sql};
use beeuni_manifest::did_you_mean;

use crate::Projects;

/// For sessions to work. Its key is a project in which someone may have lost the use of an agent.
pub const GRANTS_CHANGED: JobKind = JobKind("project.grants_changed");

const MAX_HOLDERS: usize = 100;

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(list_grants).add(assign_grant).add(revoke_grant).add(reopen_grant);
}

/// What a grant is on.
struct Resource {
    kind: GrantKind,
    name: String,
    account_id: Option<ConnectorAccountId>,
}

impl Resource {
    fn key(&self) -> String {
        self.account_id.map_or_else(|| self.name.clone(), |id| id.to_string())
    }

    fn not_narrowed(&self) -> Problem {
        Problem::not_found(format!("The {self} is not narrowed. `beeuni grants ls` lists what is."))
    }

    /// Locks its grant, if it has one.
    async fn grant(&self, tx: &Tx, project_id: ProjectId) -> Result<Option<GrantId>> {
        const HOLD: Sql = sql!(
            "UPDATE grants SET kind = kind WHERE project_id = $1 AND kind = $2 AND resource = $3 RETURNING grant_id"
        );
        Ok(tx.optional(HOLD, params![project_id, self.kind, self.key()]).await?)
    }
}

impl std::fmt::Display for Resource {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {}", self.kind, self.name)
    }
}

impl Projects {
    /// An agent or a skill that has left the project is found for as long as it is narrowed.
    async fn resource(&self, project_id: ProjectId, kind: GrantKind, typed: &str) -> Result<Resource> {
        const ACCOUNTS: Sql = sql!(
            "SELECT slug || '/' || label, connector_account_id FROM connectors AS c CROSS JOIN connector_accounts AS a
             WHERE project_id = $1 AND a.connector_id = c.connector_id AND user_id IS NULL"
        );
        const NARROWED: Sql = sql!("SELECT resource FROM grants WHERE project_id = $1 AND kind = $2");
        let (db, config) = (&self.core.db, self.state(project_id).await?.config);
        let mut known: Vec<(String, Option<ConnectorAccountId>)> = match kind {
            GrantKind::Agent => config.agents.iter().map(|agent| (agent.name.to_lowercase(), None)).collect(),
            GrantKind::Skill => {
                let broken = config.broken_skills.iter().map(|skill| &skill.name);
                let names = config.skills.iter().map(|skill| &skill.name).chain(broken);
                names.map(|name| (name.to_lowercase(), None)).collect()
            }
            GrantKind::Account => db.all(ACCOUNTS, params![project_id]).await?,
        };
        if kind != GrantKind::Account {
            let narrowed: Vec<String> = db.all(NARROWED, params![project_id, kind]).await?;
            known.extend(narrowed.into_iter().map(|name| (name, None)));
        }
        let wanted = typed.trim().to_lowercase();
        let is_wanted = |(name, id): &&(String, Option<ConnectorAccountId>)| {
            name.to_lowercase() == wanted || id.is_some_and(|id| id.as_str() == wanted)
        };
        let (name, account_id) = known.iter().find(is_wanted).cloned().ok_or_else(|| {
            let suggestion = did_you_mean(&wanted, known.iter().map(|(name, _)| name.as_str()));
            let next_step = match kind {
                GrantKind::Agent => "`beeuni agents ls` lists them.",
                GrantKind::Skill => "`beeuni skills ls` lists them. The platform's guides take no grant.",
                GrantKind::Account => "Name one that the project shares, as <connector>/<label>.",
            };
            Problem::not_found(format!("This project has no {kind} {}.{suggestion} {next_step}", excerpt(typed)))
        })?;
        Ok(Resource { kind, name, account_id })
    }

    async fn announce_narrowing(&self, tx: &Tx, project_id: ProjectId, kind: GrantKind) -> Result<()> {
        if kind == GrantKind::Agent {
            self.core.jobs.schedule(tx, GRANTS_CHANGED, project_id.as_str(), self.core.clock.now()).await?;
        }
        Ok(())
    }
}

async fn with_holders(db: &impl Query, grant_id: GrantId, kind: GrantKind, name: String) -> Result<ProjectGrant> {
    const HOLDERS: Sql = sql!(
        "SELECT principal_id, (SELECT kind FROM principals WHERE principal_id = holder.principal_id LIMIT 1) AS kind,
                (SELECT name FROM principals WHERE principal_id = holder.principal_id LIMIT 1) AS name
         FROM grant_holders AS holder WHERE grant_id = $1 ORDER BY name"
    );
    Ok(ProjectGrant { grant_id, kind, name, holders: db.all(HOLDERS, params![grant_id]).await? })
}

async fn list_grants(
    service: Arc<Projects>,
    Call { proof, input, .. }: Call<ListProjectGrants>,
) -> Result<ProjectGrantPage> {
    const GRANTS: Sql = sql!("SELECT grant_id, kind, name FROM named_grants WHERE project_id = $1");
    let (db, limit) = (&service.core.db, page_size(input.limit, 50, 200));
    let listing = Listing::new(GRANTS, params![proof.project_id]).filter("kind =", input.kind);
    let listing = listing.containing("lower(name)", input.query.as_deref());
    let Page { items, next } = listing.newest(db, "grant_id", input.cursor, limit).await?;
    let mut grants = Vec::new();
    for (grant_id, kind, name) in items {
        grants.push(with_holders(db, grant_id, kind, name).await?);
    }
    Ok(ProjectGrantPage { grants, next_cursor: next })
}

async fn assign_grant(service: Arc<Projects>, call: Call<AssignProjectGrant>) -> Result<ProjectGrant> {
    const HOLD_ACCOUNT: Sql = sql!(
        "UPDATE connectors SET slug = slug
         WHERE connector_id = (SELECT connector_id FROM connector_accounts WHERE connector_account_id = $1)"
    );
    const NARROW: Sql = sql!(
        "INSERT INTO grants (grant_id, project_id, kind, resource, connector_account_id)
         SELECT CAST($1 AS TEXT), CAST($2 AS TEXT), CAST($3 AS TEXT), CAST($4 AS TEXT), CAST($5 AS TEXT)
         WHERE $5 IS NULL OR EXISTS (SELECT 1 FROM connector_accounts WHERE connector_account_id = $5)
         ON CONFLICT (project_id, kind, resource) DO UPDATE SET kind = excluded.kind RETURNING grant_id"
    );
    const ADD: Sql = sql!("INSERT INTO grant_holders (grant_id, principal_id) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    let Call { proof, input, writer, .. } = call;
    let too_many = || Problem::too_large(format!("A grant names at most {MAX_HOLDERS} principals. Use a group."));
    if input.principals.len() > MAX_HOLDERS {
        return Err(too_many().into());
    }
    let resource = service.resource(proof.project_id, input.kind, &input.name).await?;

    let tx = writer.begin().await?;
    // The locks under which a principal leaves, and an account is replaced.
    tx.lock(proof.account_id.as_str()).await?;
    tx.execute(HOLD_ACCOUNT, params![resource.account_id]).await?;
    let values = params![GrantId::generate(), proof.project_id, resource.kind, resource.key(), resource.account_id];
    let replaced = || Problem::conflict(format!("The {resource} changed meanwhile. Try again."));
    let grant_id: GrantId = tx.optional(NARROW, values).await?.ok_or_else(replaced)?;
    let mut names = Vec::new();
    for principal in &input.principals {
        let holder = principals::resolve(&*tx, proof.account_id, principal).await?;
        tx.execute(ADD, params![grant_id, holder.principal_id]).await?;
        names.push(holder.name);
    }
    let grant = with_holders(&*tx, grant_id, resource.kind, resource.name.clone()).await?;
    if grant.holders.len() > MAX_HOLDERS {
        return Err(too_many().into());
    }
    service.announce_narrowing(&tx, proof.project_id, resource.kind).await?;
    tx.commit(format!("{resource} to {}", if names.is_empty() { "nobody".into() } else { names.join(", ") })).await?;
    Ok(grant)
}

async fn revoke_grant(service: Arc<Projects>, call: Call<RevokeProjectGrant>) -> Result<ProjectGrant> {
    const REMOVE: Sql = sql!("DELETE FROM grant_holders WHERE grant_id = $1 AND principal_id = $2");
    let Call { proof, input, writer, .. } = call;
    let resource = service.resource(proof.project_id, input.kind, &input.name).await?;
    let tx = writer.begin().await?;
    let grant_id = resource.grant(&tx, proof.project_id).await?.ok_or_else(|| resource.not_narrowed())?;
    let holder = principals::resolve(&*tx, proof.account_id, &input.principal).await?;
    if tx.execute(REMOVE, params![grant_id, holder.principal_id]).await? == 0 {
        let name = holder.name;
        let detail = format!("{name} has no grant of their own on the {resource}. `beeuni grants ls` shows who has.");
        return Err(Problem::not_found(detail).into());
    }
    let grant = with_holders(&*tx, grant_id, resource.kind, resource.name.clone()).await?;
    service.announce_narrowing(&tx, proof.project_id, resource.kind).await?;
    tx.commit(format!("{resource} from {}", holder.name)).await?;
    Ok(grant)
}

async fn reopen_grant(service: Arc<Projects>, call: Call<ReopenProjectGrant>) -> Result<Done> {
    const REOPEN: Sql = sql!("DELETE FROM grants WHERE grant_id = $1");
    let Call { proof, input, writer, .. } = call;
    let resource = service.resource(proof.project_id, input.kind, &input.name).await?;
    let tx = writer.begin().await?;
    let grant_id = resource.grant(&tx, proof.project_id).await?.ok_or_else(|| resource.not_narrowed())?;
    tx.execute(REOPEN, params![grant_id]).await?;
    tx.commit(&resource).await?;
    Ok(Done {})
}
