//! Gives and takes roles, on a project or on a whole account.

use std::sync::Arc;

use beeuni_api::{
    AccountId, AccountRole, Handle, Principal, PrincipalInfo, PrincipalKind, Problem, ProjectId, ProjectRole,
    Timestamp,
    assignments::{
        Access, AccessList, GrantAccess, GrantAccountAccess, ListAccess, ListAccountAccess, RevokeAccess,
        RevokeAccountAccess, Revoked,
    },
    roles::Level,
};
use beeuni_core::{
    Call, Caller, Core, Result, Routes,
    audit::Writer,
    handing_out::{self, Holding},
    principals,
};
use beeuni_db::{Listing, Page, Query, Sql, Tx, params, sql};
use serde::Deserialize;

use crate::{explain::roles_held, members::page, membership, roles};

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_on_project).add(grant_on_project).add(revoke_on_project);
    routes.of(core).add(list_on_account).add(grant_on_account).add(revoke_on_account);
}

#[derive(Deserialize)]
struct Row {
    principal_id: String,
    kind: PrincipalKind,
    name: String,
    role: String,
    project_id: Option<ProjectId>,
    expires_at: Option<Timestamp>,
}

impl From<Row> for Access {
    fn from(Row { principal_id, kind, name, role, project_id, expires_at }: Row) -> Self {
        let is_person = kind == PrincipalKind::User;
        Self {
            user_id: principal_id.parse().ok().filter(|_| is_person),
            email: is_person.then(|| name.clone()),
            principal: PrincipalInfo { principal_id, kind, name },
            role,
            given_on: level(project_id),
            expires_at,
        }
    }
}

/// Selects [`Row`]s in the account `$1`, given what a role is called, and a statement of the roles to show.
macro_rules! select_rows {
    ($role:literal, $given:literal) => {
        sql!(concat!(
            "SELECT * FROM (
                 SELECT who.principal_id, who.kind, who.name, who.folded_name, given.project_id, given.expires_at,
                        who.folded_name || ' ' || who.kind || given.role_id || coalesce(given.project_id, '') AS position, ",
            $role,
            " AS role FROM (",
            $given,
            ") AS given CROSS JOIN roles CROSS JOIN principals AS who
                 WHERE roles.role_id = given.role_id AND who.principal_id = given.principal_id AND who.account_id = $1
             ) AS found WHERE TRUE"
        ))
    };
}

fn into_list(Page { items, next }: Page<Row, String>) -> AccessList {
    AccessList { access: items.into_iter().map(Access::from).collect(), next_cursor: next }
}

async fn list_on_project(core: Arc<Core>, Call { proof, input, .. }: Call<ListAccess>) -> Result<AccessList> {
    const LIST: Sql = select_rows!(
        "CASE WHEN roles.account_id IS NULL THEN roles.project_role ELSE roles.name END",
        "SELECT principal_id, project_id, role_id, expires_at FROM role_assignments JOIN roles USING (role_id)
         WHERE role_assignments.account_id = $1 AND (project_id = $2 OR project_id IS NULL) AND project_role IS NOT NULL
         UNION ALL
         SELECT user_id, NULL, 'account.' || role, NULL FROM account_members WHERE account_id = $1 AND role <> 'member'"
    );
    let listing = Listing::new(LIST, params![proof.account_id, proof.project_id]);
    let listing = listing.containing("folded_name", input.search.as_deref());
    Ok(into_list(page(&core, listing, "position", input.cursor, input.limit).await?))
}

async fn list_on_account(core: Arc<Core>, Call { proof, input, .. }: Call<ListAccountAccess>) -> Result<AccessList> {
    const LIST: Sql =
        select_rows!("roles.name", "SELECT * FROM role_assignments WHERE account_id = $1 AND project_id IS NULL");
    let listing = Listing::new(LIST, params![proof.account_id]).containing("folded_name", input.search.as_deref());
    Ok(into_list(page(&core, listing, "position", input.cursor, input.limit).await?))
}

async fn grant_on_project(core: Arc<Core>, Call { proof, input, writer, .. }: Call<GrantAccess>) -> Result<Access> {
    let place = Place::new(&core, proof.caller(), proof.account_id, Some(proof.project_id));
    place.grant(writer, &input.principal, &input.role, input.expires_at).await
}

async fn grant_on_account(core: Arc<Core>, call: Call<GrantAccountAccess>) -> Result<Access> {
    let Call { proof, input, writer, .. } = call;
    let place = Place::new(&core, proof.caller(), proof.account_id, None);
    place.grant(writer, &input.principal, &input.role, input.expires_at).await
}

async fn revoke_on_project(core: Arc<Core>, Call { proof, input, writer, .. }: Call<RevokeAccess>) -> Result<Revoked> {
    let place = Place::new(&core, proof.caller(), proof.account_id, Some(proof.project_id));
    place.revoke(writer, &input.principal, input.role).await
}

async fn revoke_on_account(core: Arc<Core>, call: Call<RevokeAccountAccess>) -> Result<Revoked> {
    let Call { proof, input, writer, .. } = call;
    Place::new(&core, proof.caller(), proof.account_id, None).revoke(writer, &input.principal, input.role).await
}

fn level(project_id: Option<ProjectId>) -> Level {
    project_id.map_or(Level::Account, |_| Level::Project)
}

pub(crate) fn require_future(expires_at: Option<Timestamp>, now: Timestamp) -> Result<(), Problem> {
    match expires_at.filter(|expiry| *expiry <= now) {
        Some(past) => Err(Problem::invalid_input(format!("The expiry, {past}, has passed. Choose a later time."))),
        None => Ok(()),
    }
}

/// Where a caller changes roles.
struct Place<'a> {
    core: &'a Core,
    caller: &'a Caller,
    account_id: AccountId,
    project_id: Option<ProjectId>,
}

impl<'a> Place<'a> {
    fn new(core: &'a Core, caller: &'a Caller, account_id: AccountId, project_id: Option<ProjectId>) -> Self {
        Self { core, caller, account_id, project_id }
    }

    async fn grant(&self, writer: Writer, to: &Principal, role: &Handle, until: Option<Timestamp>) -> Result<Access> {
        const GIVE: Sql = sql!(
            "INSERT INTO role_assignments (principal_id, account_id, project_id, role_id, expires_at)
             VALUES ($1, $2, $3, $4, $5)"
        );
        let Self { core, account_id, project_id, .. } = *self;
        require_future(until, core.clock.now())?;
        let tx = writer.begin().await?;
        tx.lock(account_id.as_str()).await?;
        if until.is_some() {
            core.lock_expiries(&tx).await?;
        }
        let who = principals::resolve(&*tx, account_id, to).await?;
        let role = roles::Row::find(&tx, account_id, level(project_id), role).await?;
        self.refuse_the_idle(&tx, &who, &role, until).await?;
        self.require_held(&tx, &role, until).await?;

        let replaces_built_in = role.is_built_in && until.is_none();
        self.take(&tx, &who, |old| old.role_id == role.role_id || (replaces_built_in && old.is_built_in)).await?;
        tx.execute(GIVE, params![who.principal_id, account_id, project_id, role.role_id, until]).await?;
        if until.is_some() {
            core.await_next_expiry(&tx).await?;
        }
        let expiry = until.map(|until| format!(" until {:.0}", until.to_jiff())).unwrap_or_default();
        tx.commit(format!("{} as {}{expiry}", who.name, role.name)).await?;
        let PrincipalInfo { principal_id, kind, name } = who;
        Ok(Row { principal_id, kind, name, role: role.name, project_id, expires_at: until }.into())
    }

    async fn revoke(&self, writer: Writer, from: &Principal, role: Option<Handle>) -> Result<Revoked> {
        let tx = writer.begin().await?;
        tx.lock(self.account_id.as_str()).await?;
        let who = principals::resolve(&*tx, self.account_id, from).await?;
        let taken = self.take(&tx, &who, |old| role.as_deref().is_none_or(|role| role == old.name)).await?;
        let remaining = roles_held(&*tx, self.account_id, self.project_id, &who.principal_id).await?;
        if taken.is_empty() {
            let name = &who.name;
            return Err(match remaining.first() {
                Some(held) if role.is_none() => Problem::conflict(format!(
                    "{name} has access in another way, as {held}. Change that with `beeuni members`, `beeuni groups` or \
                     `beeuni access revoke --account-wide`."
                )),
                _ => Problem::not_found(format!("{name} was given no such role here. `beeuni access ls` shows who was.")),
            }
            .into());
        }
        tx.commit(format!("{} as {}", who.name, taken.join(", "))).await?;
        Ok(Revoked { remaining })
    }

    /// Takes away those of the roles given here that are chosen, and returns their names.
    async fn take(&self, tx: &Tx, who: &PrincipalInfo, is_chosen: impl Fn(&roles::Row) -> bool) -> Result<Vec<String>> {
        const GIVEN: Sql = sql!(
            "SELECT role_id FROM role_assignments
             WHERE principal_id = $1 AND account_id = $2 AND project_id IS NOT DISTINCT FROM $3 ORDER BY role_id"
        );
        const TAKE: Sql = sql!(
            "DELETE FROM role_assignments
             WHERE principal_id = $1 AND account_id = $2 AND project_id IS NOT DISTINCT FROM $3 AND role_id = $4"
        );
        let mut chosen = Vec::new();
        for role_id in tx.all::<String>(GIVEN, params![who.principal_id, self.account_id, self.project_id]).await? {
            let role = roles::Row::with_id(tx, &role_id).await?;
            if is_chosen(&role) {
                self.require_held(tx, &role, Some(self.core.clock.now())).await?;
                chosen.push(role);
            }
        }
        // Only now, since the roles may be the caller's own.
        for role in &chosen {
            tx.execute(TAKE, params![who.principal_id, self.account_id, self.project_id, role.role_id]).await?;
        }
        if !chosen.is_empty() {
            self.core.announce_role_change(tx, &who.principal_id).await?;
        }
        Ok(chosen.into_iter().map(|role| role.name).collect())
    }

    async fn require_held(&self, tx: &Tx, role: &roles::Row, until: Option<Timestamp>) -> Result<()> {
        let holding = |permission| Holding { permission, project_id: self.project_id, until };
        let wanted = role.permissions().into_iter().map(holding).collect();
        handing_out::require(tx, self.caller, self.account_id, wanted).await
    }

    /// Refuses a role that would not do what the caller expects.
    async fn refuse_the_idle(
        &self,
        tx: &Tx,
        who: &PrincipalInfo,
        role: &roles::Row,
        until: Option<Timestamp>,
    ) -> Result<()> {
        let joined_as = match who.kind {
            PrincipalKind::User => membership::role_of(tx, self.account_id, who.principal_id.parse()?).await?,
            PrincipalKind::Group | PrincipalKind::ServiceAccount => None,
        };
        let name = &who.name;
        let detail = match self.project_id {
            Some(_) if joined_as >= Some(AccountRole::Admin) => format!(
                "{name} is an owner or admin of the account, and so manages every project. Change that with \
                 `beeuni members`."
            ),
            Some(_) if role.project_role < Some(ProjectRole::Viewer) => {
                format!("The role `{}` gives nothing on a project. Give it with `--account-wide`.", role.name)
            }
            None if role.role_id == AccountRole::Owner.id() => {
                "Only a person is an owner, and never for a time. Make one with `beeuni members set-role`.".into()
            }
            None if role.is_built_in && until.is_none() && joined_as.is_some() => {
                format!("{name} has a role as a member. Change it with `beeuni members set-role`, or give an expiry.")
            }
            _ => return Ok(()),
        };
        Err(Problem::conflict(detail).into())
    }
}
