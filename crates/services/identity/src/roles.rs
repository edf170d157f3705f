//! Custom roles, and the catalogue that they are made from.

use std::{collections::BTreeSet, sync::Arc};

use beeuni_api::{
    AccountId, AccountRole, Done, Handle, Permission, Problem, ProjectRole, RoleId, Timestamp, can, disturbs_a_line,
    roles::{CreateRole, DeleteRole, Level, ListPermissions, ListRoles, PermissionList, Role, RoleList, UpdateRole},
};
use beeuni_core::{
    Allowed, Call, Core, Result, Routes,
    handing_out::{self, Holding},
};
use beeuni_db::{Query, Sql, Tx, params, sql};
use serde::Deserialize;

const MAX_ROLES: u32 = 200;
const MAX_DESCRIPTION_CHARS: usize = 300;

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_permissions).add(list_roles).add(create_role).add(update_role).add(delete_role);
}

/// A role as it is stored.
#[derive(Deserialize)]
pub(crate) struct Row {
    pub(crate) role_id: String,
    pub(crate) name: String,
    description: String,
    pub(crate) is_built_in: bool,
    pub(crate) project_role: Option<ProjectRole>,
    /// With spaces between.
    permissions: String,
}

macro_rules! select_roles {
    ($condition:literal) => {
        sql!(concat!(
            "SELECT role_id, name, description, account_id IS NULL AS is_built_in, project_role,
                    (SELECT string_agg(permission, ' ') FROM role_permissions WHERE role_id = roles.role_id)
                    AS permissions
             FROM roles WHERE ",
            $condition
        ))
    };
}

impl Row {
    /// The account's own role of that name, or the built-in one of that level.
    pub(crate) async fn find(tx: &Tx, account_id: AccountId, level: Level, name: &str) -> Result<Self> {
        const FIND: Sql = select_roles!("(account_id = $1 AND name = $2) OR role_id = $3");
        let found = tx.optional(FIND, params![account_id, name, format!("{level}.{name}")]).await?;
        let built_in = if level == Level::Project { "viewer, member, manager" } else { "member, admin" };
        let detail =
            format!("There is no role `{name}` here. Use {built_in}, or a custom role from `beeuni roles ls`.");
        Ok(found.ok_or_else(|| Problem::not_found(detail))?)
    }

    pub(crate) async fn with_id(tx: &Tx, role_id: &str) -> Result<Self> {
        const ONE: Sql = select_roles!("role_id = $1");
        Ok(tx.one(ONE, params![role_id]).await?)
    }

    /// In the catalogue's order.
    pub(crate) fn permissions(&self) -> Vec<Permission> {
        let has = |permission: &Permission| self.permissions.split(' ').any(|word| word == permission.as_str());
        Permission::ALL.iter().copied().filter(has).collect()
    }

    async fn show(self, db: &impl Query, account_id: AccountId) -> Result<Role> {
        const HOLDERS: Sql = sql!(
            "SELECT (SELECT count(*) FROM role_assignments WHERE role_id = $2 AND account_id = $1)
                  + (SELECT count(*) FROM account_members WHERE account_id = $1 AND role = $3)"
        );
        let built_in = self.role_id.split_once('.').map(|(level, _)| level.parse()).transpose()?;
        let joined_as = self.role_id.strip_prefix("account.");
        let holder_count = db.one(HOLDERS, params![account_id, self.role_id, joined_as]).await?;
        let permissions = self.permissions();
        let description = match built_in {
            Some(Level::Account) => self.name.parse::<AccountRole>()?.purpose().into(),
            Some(Level::Project) => self.name.parse::<ProjectRole>()?.purpose().into(),
            None => self.description,
        };
        Ok(Role { name: self.name, description, built_in, permissions, holder_count })
    }
}

fn is_built_in(name: &str) -> bool {
    name.parse::<AccountRole>().is_ok() || name.parse::<ProjectRole>().is_ok()
}

pub(crate) fn description(text: &str) -> Result<&str, Problem> {
    let text = text.trim();
    if text.contains(disturbs_a_line) || text.chars().count() > MAX_DESCRIPTION_CHARS {
        let detail = format!("A description is one line of at most {MAX_DESCRIPTION_CHARS} characters. Shorten it.");
        return Err(Problem::invalid_input(detail));
    }
    Ok(text)
}

/// Those asked for, with those that they depend on.
fn complete(asked: &[Permission]) -> Result<Vec<Permission>, Problem> {
    if let Some(kept) = asked.iter().find(|it| !it.info().is_some_and(|info| info.is_for_custom_roles)) {
        return Err(Problem::invalid_input(format!("No custom role can have `{kept}`. Leave it out.")));
    }
    if asked.is_empty() {
        return Err(Problem::invalid_input("A role needs a permission. `beeuni permissions ls` lists them."));
    }
    let asked: BTreeSet<_> = asked.iter().collect();
    Ok(BTreeSet::from_iter(asked.into_iter().flat_map(|permission| permission.includes())).into_iter().collect())
}

/// A role may be given anywhere in the account, so whoever shapes it holds its permissions everywhere.
async fn require_held(
    tx: &Tx,
    proof: &Allowed<can::ManageRoles>,
    permissions: &[Permission],
    until: Option<Timestamp>,
) -> Result<()> {
    let wanted = permissions.iter().map(|&permission| Holding { permission, project_id: None, until }).collect();
    handing_out::require(tx, proof.caller(), proof.account_id, wanted).await
}

async fn custom(tx: &Tx, account_id: AccountId, name: &Handle) -> Result<Row> {
    if is_built_in(name) {
        let detail = format!("`{name}` is built in, and never changes. Make your own with `beeuni roles create`.");
        return Err(Problem::conflict(detail).into());
    }
    tx.lock(account_id.as_str()).await?;
    Row::find(tx, account_id, Level::Project, name).await
}

async fn save(
    tx: &Tx,
    account_id: AccountId,
    role_id: &str,
    name: &str,
    about: &str,
    has: &[Permission],
) -> Result<()> {
    const IS_TAKEN: Sql =
        sql!("SELECT EXISTS (SELECT 1 FROM roles WHERE account_id = $1 AND name = $2 AND role_id <> $3)");
    const SAVE: Sql = sql!(
        "INSERT INTO roles (role_id, account_id, name, description, project_role) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (role_id) DO UPDATE SET name = $3, description = $4, project_role = $5"
    );
    const CLEAR: Sql = sql!("DELETE FROM role_permissions WHERE role_id = $1");
    const INSERT: Sql = sql!("INSERT INTO role_permissions (role_id, permission) VALUES ($1, $2)");
    if is_built_in(name) || tx.one::<bool>(IS_TAKEN, params![account_id, name, role_id]).await? {
        let detail = format!("There is already a role `{name}`. Choose another name.");
        return Err(Problem::conflict(detail).with_code("name_taken").into());
    }
    tx.execute(SAVE, params![role_id, account_id, name, description(about)?, ProjectRole::within(has)]).await?;
    tx.execute(CLEAR, params![role_id]).await?;
    let rows: Vec<_> = has.iter().map(|permission| params![role_id, permission]).collect();
    Ok(tx.insert_all(INSERT, rows.into_iter()).await?)
}

async fn announce_to_holders(core: &Core, tx: &Tx, role_id: &str) -> Result<()> {
    const HOLDERS: Sql =
        sql!("SELECT DISTINCT principal_id FROM role_assignments WHERE role_id = $1 ORDER BY principal_id");
    for principal_id in tx.all::<String>(HOLDERS, params![role_id]).await? {
        core.announce_role_change(tx, &principal_id).await?;
    }
    Ok(())
}

async fn list_permissions(_: Arc<Core>, _: Call<ListPermissions>) -> Result<PermissionList> {
    Ok(PermissionList { permissions: Permission::ALL.iter().filter_map(|permission| permission.info()).collect() })
}

async fn list_roles(core: Arc<Core>, Call { proof, .. }: Call<ListRoles>) -> Result<RoleList> {
    const LIST: Sql = select_roles!("account_id = $1 OR account_id IS NULL ORDER BY name");
    let mut roles = Vec::new();
    for row in core.db.all::<Row>(LIST, params![proof.account_id]).await? {
        roles.push(row.show(&core.db, proof.account_id).await?);
    }
    roles.sort_by_key(|role| (role.built_in.is_none(), role.built_in.map(|level| (level, role.permissions.len()))));
    Ok(RoleList { roles })
}

async fn create_role(_: Arc<Core>, Call { proof, input, writer, .. }: Call<CreateRole>) -> Result<Role> {
    const COUNT: Sql = sql!("SELECT count(*) FROM roles WHERE account_id = $1");
    let (account_id, role_id, permissions) = (proof.account_id, RoleId::generate(), complete(&input.permissions)?);
    let tx = writer.begin().await?;
    tx.lock(account_id.as_str()).await?;
    require_held(&tx, &proof, &permissions, None).await?;
    if tx.one::<u32>(COUNT, params![account_id]).await? >= MAX_ROLES {
        let detail = format!("An account holds at most {MAX_ROLES} custom roles. Remove one with `beeuni roles rm`.");
        return Err(Problem::conflict(detail).into());
    }
    save(&tx, account_id, role_id.as_str(), &input.name, &input.description.unwrap_or_default(), &permissions).await?;
    let role = Row::with_id(&tx, role_id.as_str()).await?;
    let (target, role) = (format!("{}: {}", role.name, role.permissions), role.show(&*tx, account_id).await?);
    tx.commit(target).await?;
    Ok(role)
}

async fn update_role(core: Arc<Core>, Call { proof, input, writer, .. }: Call<UpdateRole>) -> Result<Role> {
    let account_id = proof.account_id;
    let tx = writer.begin().await?;
    let old = custom(&tx, account_id, &input.role).await?;
    let before = old.permissions();
    let after = complete(input.permissions.as_ref().unwrap_or(&before))?;
    require_held(&tx, &proof, &before, Some(core.clock.now())).await?;
    require_held(&tx, &proof, &after, None).await?;

    let name = input.name.as_deref().unwrap_or(&old.name);
    let about = input.description.as_deref().unwrap_or(&old.description);
    save(&tx, account_id, &old.role_id, name, about, &after).await?;
    let lost: Vec<_> = before.iter().filter(|it| !after.contains(it)).map(|it| format!(" -{it}")).collect();
    let gained: Vec<_> = after.iter().filter(|it| !before.contains(it)).map(|it| format!(" +{it}")).collect();
    if !lost.is_empty() {
        announce_to_holders(&core, &tx, &old.role_id).await?;
    }
    let role = Row::with_id(&tx, &old.role_id).await?.show(&*tx, account_id).await?;
    let renaming = if name == old.name { String::new() } else { format!(" to {name}") };
    tx.commit(format!("{}{renaming}{}{}", old.name, gained.concat(), lost.concat())).await?;
    Ok(role)
}

async fn delete_role(core: Arc<Core>, Call { proof, input, writer, .. }: Call<DeleteRole>) -> Result<Done> {
    const DELETE: Sql = sql!("DELETE FROM roles WHERE role_id = $1");
    let tx = writer.begin().await?;
    let role = custom(&tx, proof.account_id, &input.role).await?;
    require_held(&tx, &proof, &role.permissions(), Some(core.clock.now())).await?;
    announce_to_holders(&core, &tx, &role.role_id).await?;
    tx.execute(DELETE, params![role.role_id]).await?;
    tx.commit(role.name).await?;
    Ok(Done {})
}
