//! Roles, and the catalogue of permissions that they are made of.

use crate::{
    AccountId, AccountRole, Done, Handle, Holders, Permission, ProjectRole, can,
    operation::{operation, types},
    words,
};

operation! {
    /// List the permissions that roles are made of.
    ListPermissions: GET "/v1/permissions",
    input: {},
    output: PermissionList,
    requires: can::ReadSelf,
    credentials: Any,
    audit: "permission.list",

    /// List the built-in roles and an account's custom ones, with their permissions.
    ListRoles: GET "/v1/accounts/{accountId}/roles",
    input: { account_id: AccountId },
    output: RoleList,
    requires: can::ReadAccount,
    credentials: NotSessions,
    audit: "role.list",

    /// Create a custom role from permissions that the caller holds. Those that they depend on are added.
    CreateRole: POST "/v1/accounts/{accountId}/roles",
    input: { account_id: AccountId, name: Handle, description: Option<String>, permissions: Vec<Permission> },
    output: Role,
    requires: can::ManageRoles,
    credentials: NotSessions,
    audit: "role.create",

    /// Edit a custom role, for all who hold it. What is left out stays as it is.
    UpdateRole: PATCH "/v1/accounts/{accountId}/roles/{role}",
    input: {
        account_id: AccountId,
        role: Handle,
        name: Option<Handle>,
        description: Option<String>,
        /// All that it is to have.
        permissions: Option<Vec<Permission>>,
    },
    output: Role,
    requires: can::ManageRoles,
    credentials: NotSessions,
    audit: "role.update",

    /// Delete a custom role. All who hold it lose it.
    DeleteRole: DELETE "/v1/accounts/{accountId}/roles/{role}",
    input: { account_id: AccountId, role: Handle },
    output: Done,
    requires: can::ManageRoles,
    credentials: NotSessions,
    audit: "role.delete",
}

words! {
    /// Where something is held.
    Level { Account = "account", Project = "project" }
}

types! {
    PermissionInfo {
        permission: Permission,
        description: String,
        level: Level,
        /// The lowest built-in role of that level that has it.
        least_role: String,
        /// Those that come with it in a custom role.
        includes: Vec<Permission>,
        is_for_custom_roles: bool,
    }
    PermissionList { permissions: Vec<PermissionInfo> }

    Role {
        name: String,
        description: String,
        /// Where a built-in role is given. Absent for a custom role, which can be given on either.
        built_in: Option<Level>,
        permissions: Vec<Permission>,
        /// How many times it has been given.
        holder_count: u32,
    }
    RoleList { roles: Vec<Role> }
}

impl Permission {
    /// The lowest built-in project role that has it, if it is held on projects.
    pub const fn least_project_role(self) -> Option<ProjectRole> {
        match self.holders() {
            Holders::Project(least) | Holders::Session(least) | Holders::Approval(least) => Some(least),
            Holders::Everyone | Holders::Operators | Holders::Account(_) => None,
        }
    }

    /// Those without which it would be of no use, itself among them.
    pub fn includes(self) -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(move |other| match (self, *other) {
            (Self::StartSessions, other) if matches!(other.holders(), Holders::Session(_)) => true,
            (Self::MoveMain, Self::PushBranches | Self::ProposeChanges)
            | (Self::ManageConnectors, Self::UseConnectors)
            | (Self::UseConnectors | Self::ManageConnectors | Self::ManageApprovals, Self::AnswerApproval) => true,
            (_, Self::ReadAccount) => matches!(self.holders(), Holders::Account(_)),
            (_, other) if other.least_project_role() == Some(ProjectRole::Viewer) => {
                self.least_project_role().is_some()
            }
            (_, other) => other == self,
        })
    }

    /// Its entry in the catalogue, if it is one that roles give.
    pub fn info(self) -> Option<PermissionInfo> {
        let (level, least_role) = match self.holders() {
            Holders::Account(least) => (Level::Account, least.as_str()),
            _ => (Level::Project, self.least_project_role()?.as_str()),
        };
        Some(PermissionInfo {
            permission: self,
            description: self.description().into(),
            level,
            least_role: least_role.into(),
            includes: self.includes().filter(|other| *other != self).collect(),
            is_for_custom_roles: self.holders() != Holders::Account(AccountRole::Owner),
        })
    }
}

impl ProjectRole {
    pub const fn purpose(self) -> &'static str {
        match self {
            Self::Viewer => "Reads a project.",
            Self::Member => "Starts sessions, uses connectors and opens change requests.",
            Self::Manager => "Also changes the default branch, secrets, policy and people.",
        }
    }

    /// Its key among all roles, where an account has a `member` too.
    pub fn id(self) -> String {
        format!("project.{self}")
    }

    pub fn permissions(self) -> impl Iterator<Item = Permission> {
        let has = move |permission: &Permission| permission.least_project_role().is_some_and(|least| least <= self);
        Permission::ALL.iter().copied().filter(has)
    }

    /// The highest whose permissions are all among these.
    pub fn within(permissions: &[Permission]) -> Option<Self> {
        Self::ALL.iter().copied().rfind(|role| role.permissions().all(|needed| permissions.contains(&needed)))
    }
}

impl AccountRole {
    pub const fn purpose(self) -> &'static str {
        match self {
            Self::Member => "Sees the account's people and models, and makes projects.",
            Self::Admin => "Manages the account, its people and every project.",
            Self::Owner => "An admin who also makes and unmakes owners.",
        }
    }

    /// Its key among all roles, where a project has a `member` too.
    pub fn id(self) -> String {
        format!("account.{self}")
    }

    /// On the account, and on each of its projects.
    pub fn permissions(self) -> impl Iterator<Item = Permission> {
        Permission::ALL.iter().copied().filter(move |permission| match permission.holders() {
            Holders::Account(least) => least <= self,
            _ => self >= Self::Admin && permission.least_project_role().is_some(),
        })
    }

    /// The highest whose permissions are all among these.
    pub fn within(permissions: &[Permission]) -> Option<Self> {
        Self::ALL.iter().copied().rfind(|role| role.permissions().all(|needed| permissions.contains(&needed)))
    }
}
