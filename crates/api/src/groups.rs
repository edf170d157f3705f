//! Groups of an account's people.

use crate::{
    AccountId, Done, GroupId, Name, Principal, PrincipalInfo, Timestamp,
    accounts::MemberList,
    can,
    operation::{operation, types},
};

operation! {
    /// List an account's groups.
    ListGroups: GET "/v1/accounts/{accountId}/groups",
    input: {
        account_id: AccountId,
        /// Only those with this in their name.
        search: Option<String>,
        /// 1000 by default, and at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<String>,
    },
    output: GroupList,
    requires: can::ReadAccount,
    credentials: NotSessions,
    audit: "group.list",

    /// Create a group (a team), whose roles all its people hold.
    CreateGroup: POST "/v1/accounts/{accountId}/groups",
    input: { account_id: AccountId, name: Name },
    output: Group,
    requires: can::ManageGroups,
    credentials: NotSessions,
    audit: "group.create",

    /// Show a group.
    GetGroup: GET "/v1/accounts/{accountId}/groups/{groupId}",
    input: { account_id: AccountId, group_id: GroupId },
    output: Group,
    requires: can::ReadAccount,
    credentials: NotSessions,
    audit: "group.read",

    /// Rename a group.
    RenameGroup: PATCH "/v1/accounts/{accountId}/groups/{groupId}",
    input: { account_id: AccountId, group_id: GroupId, name: Name },
    output: Group,
    requires: can::ManageGroups,
    credentials: NotSessions,
    audit: "group.rename",

    /// Delete a group. Its people lose what they held through it.
    DeleteGroup: DELETE "/v1/accounts/{accountId}/groups/{groupId}",
    input: { account_id: AccountId, group_id: GroupId },
    output: Done,
    requires: can::ManageGroups,
    credentials: NotSessions,
    audit: "group.delete",

    /// List who is in a group.
    ListGroupMembers: GET "/v1/accounts/{accountId}/groups/{groupId}/members",
    input: {
        account_id: AccountId,
        group_id: GroupId,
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
    audit: "group.list_members",

    /// Put people into a group: all of them, or none. The caller must hold all that the group holds.
    AddToGroup: POST "/v1/accounts/{accountId}/groups/{groupId}/members",
    input: {
        account_id: AccountId,
        group_id: GroupId,
        /// The addresses or ids of 1 to 100 of the account's people.
        members: Vec<Principal>,
    },
    output: Group,
    requires: can::ManageGroups,
    credentials: NotSessions,
    audit: "group.add_members",

    /// Take a person out of a group.
    RemoveGroupMember: DELETE "/v1/accounts/{accountId}/groups/{groupId}/members/{member}",
    input: { account_id: AccountId, group_id: GroupId, member: Principal },
    output: Done,
    requires: can::ManageGroups,
    credentials: NotSessions,
    audit: "group.remove_member",

    /// Find an account's principals by name: its people, groups and service accounts.
    ListPrincipals: GET "/v1/accounts/{accountId}/principals",
    input: {
        account_id: AccountId,
        /// Only those with this in their name or address.
        search: Option<String>,
        /// 1000 by default, and at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<String>,
    },
    output: PrincipalList,
    requires: can::ReadAccount,
    credentials: NotSessions,
    audit: "principal.list",
}

types! {
    Group { group_id: GroupId, name: String, member_count: u32, created_at: Timestamp }
    GroupList { groups: Vec<Group>, next_cursor: Option<String> }

    PrincipalList { principals: Vec<PrincipalInfo>, next_cursor: Option<String> }
}
