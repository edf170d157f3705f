//! Accounts, and who has which role on them and on their projects.

use crate::{
    AccountId, AccountRole, Done, Name, ProjectId, ProjectRole, Timestamp, UserId, can,
    operation::{operation, types},
    users::Email,
};

operation! {
    /// List the accounts that the caller belongs to.
    ListAccounts: GET "/v1/accounts",
    input: {},
    output: AccountList,
    requires: can::ReadSelf,
    credentials: NotSessions,
    audit: "account.list",

    /// Create an account, owned by the caller.
    CreateAccount: POST "/v1/accounts",
    input: { name: Name },
    output: Account,
    requires: can::Operate,
    credentials: NotSessions,
    audit: "account.create",

    /// List an account's members and their roles.
    ListMembers: GET "/v1/accounts/{accountId}/members",
    input: { account_id: AccountId },
    output: MemberList,
    requires: can::ReadAccount,
    credentials: NotSessions,
    audit: "member.list",

    /// Add a user to an account as a member, or change their role. Only an owner makes or unmakes an owner.
    SetMember: POST "/v1/accounts/{accountId}/members",
    input: { account_id: AccountId, email: Email, role: AccountRole },
    output: Member,
    requires: can::ManageMembers,
    credentials: NotSessions,
    audit: "member.set",

    /// Remove a member from an account and all of its projects.
    RemoveMember: DELETE "/v1/accounts/{accountId}/members/{userId}",
    input: { account_id: AccountId, user_id: UserId },
    output: Done,
    requires: can::ManageMembers,
    credentials: NotSessions,
    audit: "member.remove",

    /// List who has access to a project, and with which role.
    ListAccess: GET "/v1/projects/{projectId}/access",
    input: { project_id: ProjectId },
    output: AccessList,
    requires: can::ReadProject,
    credentials: NotSessions,
    audit: "access.list",

    /// Grant a member of the account a role on a project.
    GrantAccess: POST "/v1/projects/{projectId}/access",
    input: { project_id: ProjectId, email: Email, role: ProjectRole },
    output: Access,
    requires: can::ManageProject,
    credentials: NotSessions,
    audit: "access.grant",

    /// Revoke a person's role on a project.
    RevokeAccess: DELETE "/v1/projects/{projectId}/access/{userId}",
    input: { project_id: ProjectId, user_id: UserId },
    output: Done,
    requires: can::ManageProject,
    credentials: NotSessions,
    audit: "access.revoke",
}

types! {
    Account { account_id: AccountId, name: String, role: AccountRole, created_at: Timestamp }
    AccountList { accounts: Vec<Account> }

    Member { user_id: UserId, email: String, role: AccountRole }
    MemberList { members: Vec<Member> }

    Access { user_id: UserId, email: String, role: ProjectRole }
    AccessList { access: Vec<Access> }
}
