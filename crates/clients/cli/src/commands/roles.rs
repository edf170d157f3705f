use beeuni_api::{
    AccountId, Handle, Permission,
    roles::{CreateRole, DeleteRole, Level, ListPermissions, ListRoles, PermissionInfo, Role, UpdateRole},
};

use super::prelude::*;

commands! {
    /// List the built-in roles and the account's own
    Ls: "roles ls" => list,
    args: {},
    examples: ["roles ls"],

    /// Show a role's permissions
    Show: "roles show" => show,
    args: {
        /// Its name
        role: Handle,
        /// For `member`: the account's role, not a project's
        #[arg(long)]
        account_wide: bool,
    },
    examples: ["roles show manager"],

    /// Create a role from permissions that you hold
    Create: "roles create" => create,
    args: {
        /// Letters, digits, - and _
        name: Handle,
        /// From `beeuni permissions ls`. Those that they depend on are added
        #[arg(required = true, value_delimiter = ',')]
        permissions: Vec<Permission>,
        /// What it is for
        #[arg(long)]
        description: Option<String>,
    },
    examples: ["roles create auditor audit.read project.read"],

    /// Change a custom role, for all who hold it
    Edit: "roles edit" => edit,
    args: {
        /// Its name
        role: Handle,
        /// Permissions to add
        #[arg(long, value_name = "PERMISSION", value_delimiter = ',')]
        add: Vec<Permission>,
        /// Permissions to take out
        #[arg(long, value_name = "PERMISSION", value_delimiter = ',')]
        remove: Vec<Permission>,
        /// Its new name
        #[arg(long)]
        name: Option<Handle>,
        /// What it is for
        #[arg(long)]
        description: Option<String>,
    },
    examples: ["roles edit releaser --add main.move --remove secrets.manage"],

    /// Delete a custom role. All who hold it lose it
    Rm: "roles rm" => remove,
    args: {
        /// Its name
        role: Handle,
    },
    examples: ["roles rm auditor"],

    /// List the permissions that roles are made of
    PermissionsLs: "permissions ls" => list_permissions,
    args: {},
    examples: ["permissions ls"],

    /// Show what a permission allows, and which others come with it
    PermissionsShow: "permissions show" => show_permission,
    args: {
        /// Such as secrets.manage
        permission: Permission,
    },
    examples: ["permissions show sessions.start"],
}

rows! {
    Role: |role| {
        "Name" => role.name,
        "Kind" => role.built_in.map_or("custom", Level::as_str),
        "Given" => role.holder_count,
        "Description" => role.description,
    }
    PermissionInfo: |info| {
        "Permission" => info.permission,
        "Held on" => info.level,
        "From role" => info.least_role,
        "Allows" => info.description,
    }
}

fn listed(permissions: &[Permission]) -> String {
    permissions.iter().map(|permission| permission.as_str()).collect::<Vec<_>>().join(", ")
}

async fn find(cli: &Cli, account_id: AccountId, name: &Handle, level: Level) -> Result<Role> {
    let roles = cli.call(ListRoles { account_id }).await?.roles.into_iter();
    let found = roles.filter(|role| role.name == **name).max_by_key(|role| role.built_in == Some(level));
    found.ok_or_else(|| Failure::Failed(format!("There is no role `{name}`. `beeuni roles ls` lists them.")))
}

async fn list(cli: &Cli, _: Ls) -> Result {
    cli.show(ListRoles { account_id: cli.account().await? }, |reply| table(&reply.roles, "")).await
}

async fn show(cli: &Cli, Show { role, account_wide }: Show) -> Result {
    let level = if account_wide { Level::Account } else { Level::Project };
    let role = find(cli, cli.account().await?, &role, level).await?;
    let mut catalogue = cli.call(ListPermissions {}).await?.permissions;
    catalogue.retain(|info| role.permissions.contains(&info.permission));
    cli.print(&role, details(&role).text("").and(table(&catalogue, "")))
}

async fn create(cli: &Cli, Create { name, permissions, description }: Create) -> Result {
    cli.show(CreateRole { account_id: cli.account().await?, name, description, permissions }, |role| {
        note(format!("Created the role {}, with: {}.", role.name, listed(&role.permissions)))
    })
    .await
}

async fn edit(cli: &Cli, Edit { role, add, remove, name, description }: Edit) -> Result {
    let account_id = cli.account().await?;
    let mut permissions = find(cli, account_id, &role, Level::Project).await?.permissions;
    permissions.retain(|permission| !remove.contains(permission));
    permissions.extend(add);
    for unwanted in &remove {
        if let Some(needy) = permissions.iter().find(|kept| kept.includes().any(|needed| needed == *unwanted)) {
            return Err(Failure::Failed(format!("`{needy}` comes with `{unwanted}`. Take out both, or neither.")));
        }
    }
    cli.show(UpdateRole { account_id, role, name, description, permissions: Some(permissions) }, |role| {
        note(format!("The role {} now has: {}.", role.name, listed(&role.permissions)))
    })
    .await
}

async fn remove(cli: &Cli, Rm { role }: Rm) -> Result {
    let account_id = cli.account().await?;
    cli.confirm(&format!("Delete the role {role}, and take it from all who hold it?"))?;
    cli.show(DeleteRole { account_id, role: role.clone() }, |_| note(format!("Deleted the role {role}."))).await
}

async fn list_permissions(cli: &Cli, _: PermissionsLs) -> Result {
    cli.show(ListPermissions {}, |reply| table(&reply.permissions, "")).await
}

async fn show_permission(cli: &Cli, PermissionsShow { permission }: PermissionsShow) -> Result {
    let mut catalogue = cli.call(ListPermissions {}).await?.permissions.into_iter();
    let info = catalogue.find(|info| info.permission == permission).ok_or_else(|| {
        Failure::Failed(format!("No role gives `{permission}`. `beeuni permissions ls` lists those that one can."))
    })?;
    let mut view = details(&info);
    if !info.includes.is_empty() {
        view = view.note(format!("In a custom role it comes with: {}.", listed(&info.includes)));
    }
    cli.print(&info, view)
}
