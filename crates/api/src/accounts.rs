//! Accounts, and their members.

use crate::{
    AccountId, AccountRole, Done, Name, Permission, Timestamp, UserId, can,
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
    input: {
        account_id: AccountId,
        /// Only those with this in their address.
        search: Option<String>,
        /// 1000 by default, and at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<String>,
    },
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
}

impl ListMembers {
    pub fn of(account_id: AccountId) -> Self {
        Self { account_id, search: None, limit: None, cursor: None }
    }
}

types! {
    Account {
        account_id: AccountId,
        name: String,
        /// The highest built-in role that the caller's permissions add up to.
        role: AccountRole,
        /// What the caller holds on the account, and on all of its projects.
        permissions: Vec<Permission>,
        created_at: Timestamp,
    }
    AccountList { accounts: Vec<Account> }

    Member { user_id: UserId, email: String, role: AccountRole }
    MemberList { members: Vec<Member>, next_cursor: Option<String> }
}
