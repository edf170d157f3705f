//! An account's roles, and the permissions of one.

use askama::Template;
use beeuni_api::{
    Permission, Problem,
    roles::{CreateRole, DeleteRole, Level, ListPermissions, ListRoles, PermissionInfo, Role, UpdateRole},
};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "team/roles.html")]
struct RolesPage {
    visit: Visit,
    frame: Frame,
    roles: Vec<Role>,
}

impl RolesPage {
    fn link(&self, role: &Role) -> String {
        let level = role.built_in.map(|level| format!("&level={level}")).unwrap_or_default();
        format!("/settings/roles/{}?account_id={}{level}", role.name, self.frame.account_id)
    }
}

#[derive(Template)]
#[template(path = "team/role.html")]
struct RolePage {
    visit: Visit,
    frame: Frame,
    /// Empty for a new one.
    role: Role,
    catalogue: Vec<PermissionInfo>,
}

impl RolePage {
    fn is_editable(&self) -> bool {
        self.role.built_in.is_none() && self.frame.can(Permission::ManageRoles)
    }

    /// Those to choose from, or else those that it has.
    fn shown(&self, level: &Level) -> Vec<&PermissionInfo> {
        let is_shown = |info: &PermissionInfo| match self.is_editable() {
            true => info.is_for_custom_roles,
            false => self.role.permissions.contains(&info.permission),
        };
        self.catalogue.iter().filter(|info| info.level == *level && is_shown(info)).collect()
    }

    fn was_saved_with(&self, info: &PermissionInfo) -> bool {
        self.visit.typed("name").is_none() && self.role.permissions.contains(&info.permission)
    }
}

pub async fn list(visit: Visit) -> Result {
    let frame = Frame::load(&visit).await?;
    render(&RolesPage { roles: visit.call(ListRoles { account_id: frame.account_id }).await?.roles, visit, frame })
}

pub async fn show(visit: Visit) -> Result {
    let (frame, level) = (Frame::load(&visit).await?, visit.query.parse_filled("level")?);
    let role = match visit.path.filled("role") {
        Some(name) => {
            let roles = visit.call(ListRoles { account_id: frame.account_id }).await?.roles.into_iter();
            let found = roles.filter(|role| role.name == name).max_by_key(|role| role.built_in == level);
            found.ok_or_else(|| Problem::not_found("This account has no such role. Check the link."))?
        }
        None => {
            let (name, description, permissions) = Default::default();
            Role { name, description, built_in: None, permissions, holder_count: 0 }
        }
    };
    render(&RolePage { catalogue: visit.call(ListPermissions {}).await?.permissions, visit, frame, role })
}

fn typed(visit: &Visit) -> Result<(Option<String>, Vec<Permission>)> {
    let permissions = visit.form.all("permission").map(str::parse).collect::<Result<_>>()?;
    Ok((Some(visit.form.text("description").into()), permissions))
}

pub async fn create(visit: Visit) -> Result {
    let (account_id, (description, permissions)) = (visit.account_id().await?, typed(&visit)?);
    let role = visit.call(CreateRole { account_id, name: visit.form.parse("name")?, description, permissions }).await?;
    visit.go_to_setting(&format!("roles/{}", role.name)).await
}

pub async fn save(visit: Visit) -> Result {
    let (account_id, (description, permissions)) = (visit.account_id().await?, typed(&visit)?);
    let (role, name) = (visit.path.parse("role")?, Some(visit.form.parse("name")?));
    let role = visit.call(UpdateRole { account_id, role, name, description, permissions: Some(permissions) }).await?;
    visit.go_to_setting(&format!("roles/{}", role.name)).await
}

pub async fn delete(visit: Visit) -> Result {
    visit.call(DeleteRole { account_id: visit.account_id().await?, role: visit.path.parse("role")? }).await?;
    visit.go_to_setting("roles").await
}
