//! Who has which role on a project or on an account, and why someone can do a thing.

use crate::{
    AccountId, Handle, Permission, Principal, PrincipalInfo, ProjectId, Timestamp, UserId, can,
    grants::GrantVerdict,
    operation::{operation, types},
    roles::Level,
};

operation! {
    /// List who has access to a project, and with which role.
    ListAccess: GET "/v1/projects/{projectId}/access",
    input: {
        project_id: ProjectId,
        /// Only those with this in their name or address.
        search: Option<String>,
        /// 1000 by default, and at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<String>,
    },
    output: AccessList,
    requires: can::ReadProject,
    credentials: NotSessions,
    audit: "access.list",

    /// Grant a member of the account, a group or a service account a role on a project. A built-in role with no expiry
    /// replaces their other built-in roles there. Any other is added to what they have.
    GrantAccess: POST "/v1/projects/{projectId}/access",
    input: {
        project_id: ProjectId,
        #[serde(alias = "email")]
        principal: Principal,
        /// `viewer`, `member`, `manager` or a custom role.
        role: Handle,
        expires_at: Option<Timestamp>,
    },
    output: Access,
    requires: can::ManageProject,
    credentials: NotSessions,
    audit: "access.grant",

    /// Revoke someone's role on a project.
    RevokeAccess: DELETE "/v1/projects/{projectId}/access/{principal}",
    input: {
        project_id: ProjectId,
        principal: Principal,
        /// Without it, all that they were given there.
        role: Option<Handle>,
    },
    output: Revoked,
    requires: can::ManageProject,
    credentials: NotSessions,
    audit: "access.revoke",

    /// Explain why someone can or cannot do a thing in a project.
    ExplainAccess: GET "/v1/projects/{projectId}/explanation",
    input: {
        project_id: ProjectId,
        /// Without it, the caller.
        principal: Option<Principal>,
        /// Without it, each that is held on projects.
        permission: Option<Permission>,
    },
    output: Explanation,
    requires: can::ReadProject,
    credentials: NotSessions,
    audit: "access.explain",

    /// List the roles given on a whole account, beyond the one that each person joined with.
    ListAccountAccess: GET "/v1/accounts/{accountId}/access",
    input: {
        account_id: AccountId,
        /// Only those with this in their name or address.
        search: Option<String>,
        /// 1000 by default, and at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<String>,
    },
    output: AccessList,
    requires: can::ReadAccount,
    credentials: NotSessions,
    audit: "account_access.list",

    /// Assign a role on a whole account. Its project permissions hold everywhere in the account.
    GrantAccountAccess: POST "/v1/accounts/{accountId}/access",
    input: {
        account_id: AccountId,
        principal: Principal,
        /// `member`, `admin` or a custom role.
        role: Handle,
        expires_at: Option<Timestamp>,
    },
    output: Access,
    requires: can::ManageMembers,
    credentials: NotSessions,
    audit: "account_access.grant",

    /// Withdraw a role that was assigned on a whole account.
    RevokeAccountAccess: DELETE "/v1/accounts/{accountId}/access/{principal}",
    input: {
        account_id: AccountId,
        principal: Principal,
        /// Without it, all that they were given there.
        role: Option<Handle>,
    },
    output: Revoked,
    requires: can::ManageMembers,
    credentials: NotSessions,
    audit: "account_access.revoke",

    /// Explain why someone can or cannot do a thing in an account.
    ExplainAccountAccess: GET "/v1/accounts/{accountId}/explanation",
    input: {
        account_id: AccountId,
        /// Without it, the caller.
        principal: Option<Principal>,
        /// Without it, each that is held on accounts.
        permission: Option<Permission>,
    },
    output: Explanation,
    requires: can::ReadAccount,
    credentials: NotSessions,
    audit: "account_access.explain",

    /// List every role that a principal holds in an account, leaving out projects that the caller cannot open.
    ListHeldRoles: GET "/v1/accounts/{accountId}/principals/{principal}/roles",
    input: { account_id: AccountId, principal: Principal },
    output: HeldRoles,
    requires: can::ReadAccount,
    credentials: NotSessions,
    audit: "principal.list_roles",
}

impl ListAccess {
    pub fn of(project_id: ProjectId) -> Self {
        Self { project_id, search: None, limit: None, cursor: None }
    }
}

types! {
    Access {
        principal: PrincipalInfo,
        /// For a person.
        user_id: Option<UserId>,
        /// For a person.
        email: Option<String>,
        /// In a project's list, the account's owners and admins are `manager`.
        role: String,
        given_on: Level,
        expires_at: Option<Timestamp>,
    }
    AccessList { access: Vec<Access>, next_cursor: Option<String> }

    Revoked {
        /// What still gives them access there.
        remaining: Vec<HeldRole>,
    }

    HeldRole {
        role: String,
        /// Absent for a role on the account.
        project_id: Option<ProjectId>,
        project_name: Option<String>,
        /// The group that it is held through.
        group: Option<String>,
        expires_at: Option<Timestamp>,
    }
    HeldRoles { principal: PrincipalInfo, roles: Vec<HeldRole> }

    Verdict {
        permission: Permission,
        allowed: bool,
        /// In a sentence.
        reason: String,
        /// The roles that give it.
        roles: Vec<HeldRole>,
    }
    Explanation {
        principal: PrincipalInfo,
        verdicts: Vec<Verdict>,
        /// On a project, unless one permission was asked about: what is narrowed there, and the caller may use or manage.
        grants: Vec<GrantVerdict>,
    }
}

impl std::fmt::Display for HeldRole {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} on {}", self.role, self.project_name.as_deref().unwrap_or("the account"))?;
        self.group.iter().try_for_each(|group| write!(formatter, ", through the group {group}"))?;
        self.expires_at.iter().try_for_each(|expiry| write!(formatter, ", until {:.0}", expiry.to_jiff()))
    }
}
