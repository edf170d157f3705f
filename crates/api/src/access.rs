//! The words of access rules: permissions, the roles that hold them, and kinds of credential.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AccountId, ProjectId, SessionId};

/// Declares a unit enum whose variants are also words: in JSON, in the database and on the command line.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[schemars(inline)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant),*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Problem;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Self::ALL.iter().copied().find(|word| word.as_str().eq_ignore_ascii_case(text)).ok_or_else(|| {
                    let choices = [$($word),*].join(", ");
                    $crate::Problem::invalid_input(format!("{} is not one of: {choices}.", $crate::excerpt(text)))
                })
            }
        }
    };
}
pub(crate) use words;

words! {
    /// A role on an account. Each holds all that those before it hold.
    AccountRole { Member = "member", Admin = "admin", Owner = "owner" }
}

words! {
    /// A role on a project. Each holds all that those before it hold.
    ProjectRole { Viewer = "viewer", Member = "member", Manager = "manager" }
}

words! {
    CredentialKind {
        BrowserSession = "browser_session",
        PersonalAccessToken = "personal_access_token",
        OauthApp = "oauth_app",
        ScimToken = "scim_token",
        SessionToken = "session_token",
        ServiceAccount = "service_account",
    }
}

/// Which credentials may call an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Credentials {
    /// No credential is looked at.
    None,
    /// The same, but no MCP tool or sandbox may call it: for where people sign in.
    Direct,
    Any,
    /// Any but a session's token.
    NotSessions,
    /// A browser session or a personal access token: for what could outlive, or widen, a lesser credential.
    Person,
    /// The same, and never through an MCP tool: for what a model must not decide for itself.
    Human,
    Browser,
    /// A session's token, held by the built-in agent and not by a command in the sandbox.
    Agent,
}

/// The lowest built-in role that has a permission, and so what an operation that needs it must name in its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holders {
    Everyone,
    Operators,
    Account(AccountRole),
    Project(ProjectRole),
    /// Held on a project, for one's own sessions there and those shared with one.
    Session(ProjectRole),
    /// Held on a project, for one's own approvals there, and with `approvals.manage` for everyone's.
    Approval(ProjectRole),
}

impl Holders {
    pub const fn placeholder(self) -> &'static str {
        match self {
            Self::Everyone | Self::Operators => "",
            Self::Account(_) => "{accountId}",
            Self::Project(_) => "{projectId}",
            Self::Session(_) => "{sessionId}",
            Self::Approval(_) => "{approvalId}",
        }
    }
}

/// What a call is about, and all that contains it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub account_id: Option<AccountId>,
    pub project_id: Option<ProjectId>,
    pub session_id: Option<SessionId>,
}

impl Place {
    /// The id of its session, or else of its project.
    pub fn session_or_project(&self) -> Option<&str> {
        self.session_id.as_ref().map(SessionId::as_str).or(self.project_id.as_ref().map(ProjectId::as_str))
    }
}

/// A [`Place`] whose ids are known to be there.
pub trait Scope: Copy + Send + Sync + 'static {
    fn at(place: Place) -> Option<Self>;
}

macro_rules! scopes {
    ($($name:ident { $($field:ident: $id:ty),* })*) => {$(
        #[derive(Clone, Copy, Debug)]
        pub struct $name {
            $(pub $field: $id),*
        }

        impl Scope for $name {
            fn at(Place { $($field,)* .. }: Place) -> Option<Self> {
                Some(Self { $($field: $field?),* })
            }
        }
    )*};
}

scopes! {
    Anywhere {}
    InAccount { account_id: AccountId }
    InProject { account_id: AccountId, project_id: ProjectId }
    InSession { account_id: AccountId, project_id: ProjectId, session_id: SessionId }
}

/// What an operation asks of its caller: [`Anyone`], or a type from [`can`].
pub trait Requirement: Send + Sync + 'static {
    const PERMISSION: Option<Permission>;
}

/// An operation that needs no sign-in.
pub struct Anyone;

impl Requirement for Anyone {
    const PERMISSION: Option<Permission> = None;
}

/// A permission as a type, so that a function can demand proof of it.
pub trait Permit: Requirement {
    const NEEDED: Permission;
    type Scope: Scope;
}

macro_rules! permissions {
    (@scope Account) => { InAccount };
    (@scope Project) => { InProject };
    (@scope Session) => { InSession };
    (@scope Approval) => { InProject };
    (@scope $other:ident) => { Anywhere };
    (@reads reads) => { true };
    (@reads changes) => { false };
    ($($(#[doc = $doc:literal])* $name:ident = $word:literal, $effect:ident, $holders:ident $(($role:expr))?;)*) => {
        words! {
            Permission { $($name = $word),* }
        }

        impl Permission {
            pub const fn holders(self) -> Holders {
                match self {
                    $(Self::$name => Holders::$holders $(($role))?),*
                }
            }

            pub const fn description(self) -> &'static str {
                match self {
                    $(Self::$name => concat!($($doc),*).trim_ascii()),*
                }
            }

            /// Whether a read-only credential keeps it.
            pub const fn only_reads(self) -> bool {
                match self {
                    $(Self::$name => permissions!(@reads $effect)),*
                }
            }
        }

        pub mod can {
            use super::*;
            $(
                $(#[doc = $doc])*
                pub struct $name;

                impl Requirement for $name {
                    const PERMISSION: Option<Permission> = Some(Permission::$name);
                }

                impl Permit for $name {
                    const NEEDED: Permission = Permission::$name;
                    type Scope = permissions!(@scope $holders);
                }
            )*
        }
    };
}

permissions! {
    /// See who one is, what one can open, and the platform's own guides and routes.
    ReadSelf = "self.read", reads, Everyone;
    /// Manage one's own tokens and connected apps.
    ManageSelf = "self.manage", changes, Everyone;
    /// Make accounts.
    Operate = "instance.operate", changes, Operators;

    /// See an account, its people and its models.
    ReadAccount = "account.read", reads, Account(AccountRole::Member);
    /// Make projects, and manage those that one makes.
    CreateProjects = "projects.create", changes, Account(AccountRole::Member);
    /// Add and remove people, and change their roles.
    ManageMembers = "members.manage", changes, Account(AccountRole::Admin);
    /// Make and unmake owners.
    ManageOwners = "owners.manage", changes, Account(AccountRole::Owner);
    /// Make groups, and decide who is in them.
    ManageGroups = "groups.manage", changes, Account(AccountRole::Admin);
    /// Make and revoke the SCIM tokens by which a directory keeps people and groups in step.
    ManageDirectory = "directory.manage", changes, Account(AccountRole::Admin);
    /// Make and edit custom roles.
    ManageRoles = "roles.manage", changes, Account(AccountRole::Admin);
    /// Make service accounts and their tokens.
    ManageServiceAccounts = "service_accounts.manage", changes, Account(AccountRole::Admin);
    /// Register OAuth clients, and replace their secrets.
    ManageOauthClients = "oauth_clients.manage", changes, Account(AccountRole::Admin);
    /// Set up single sign-on.
    ManageSso = "sso.manage", changes, Account(AccountRole::Admin);
    /// Add and remove model providers, and choose the default model.
    ManageProviders = "providers.manage", changes, Account(AccountRole::Admin);
    /// Read the audit log.
    ReadAudit = "audit.read", reads, Account(AccountRole::Admin);
    /// Choose where the audit log is sent, and how long it is kept.
    ManageAudit = "audit.manage", changes, Account(AccountRole::Admin);

    /// Read a project's repository, configuration, skills and the names of its secrets.
    ReadProject = "project.read", reads, Project(ProjectRole::Viewer);
    /// Start sessions.
    StartSessions = "sessions.start", changes, Project(ProjectRole::Member);
    /// Call the account's models.
    UseModels = "models.use", changes, Project(ProjectRole::Member);
    /// Run connectors' actions, and connect accounts of one's own.
    UseConnectors = "connectors.use", changes, Project(ProjectRole::Member);
    /// Connect and remove the connector accounts that a project shares.
    ManageConnectors = "connectors.manage", changes, Project(ProjectRole::Manager);
    /// Narrow agents, skills and shared connector accounts to named people and groups.
    ManageGrants = "grants.manage", changes, Project(ProjectRole::Manager);
    /// Push to branches other than the default one.
    PushBranches = "branches.push", changes, Project(ProjectRole::Member);
    /// Open change requests and comment on them, and make edits that become one.
    ProposeChanges = "changes.propose", changes, Project(ProjectRole::Member);
    /// Move the default branch.
    MoveMain = "main.move", changes, Project(ProjectRole::Manager);
    /// Set and unset secrets.
    ManageSecrets = "secrets.manage", changes, Project(ProjectRole::Manager);
    /// Change a project's settings and people, or delete it.
    ManageProject = "project.manage", changes, Project(ProjectRole::Manager);
    /// Bring back a deleted project.
    RestoreProject = "project.restore", changes, Project(ProjectRole::Manager);

    /// Read a session and its transcript.
    ReadSession = "session.read", reads, Session(ProjectRole::Viewer);
    /// Send messages to a session, and interrupt it.
    DriveSession = "session.drive", changes, Session(ProjectRole::Member);
    /// Run commands and reach files in a session's sandbox, where its secrets are.
    UseSandbox = "sandbox.use", changes, Session(ProjectRole::Member);
    /// Rename, start, stop or delete a session.
    ManageSession = "session.manage", changes, Session(ProjectRole::Member);
    /// Bring back a deleted session.
    RestoreSession = "session.restore", changes, Session(ProjectRole::Member);

    /// See a connector call that is held for approval.
    ReadApproval = "approval.read", reads, Approval(ProjectRole::Viewer);
    /// Approve or deny a held call of one's own.
    AnswerApproval = "approval.answer", changes, Approval(ProjectRole::Member);
    /// See and answer other people's held calls.
    ManageApprovals = "approvals.manage", changes, Project(ProjectRole::Manager);
}

/// The part of a person's access that a connected app was given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Narrowing {
    /// Only these projects. Absent means all, with the accounts that hold them.
    pub project_ids: Option<Vec<ProjectId>>,
    #[serde(default)]
    pub read_only: bool,
}
