//! Grants, which narrow the use of one agent, skill or shared connector account to named principals.

use crate::{
    Done, GrantId, Principal, PrincipalInfo, ProjectId, can,
    operation::{operation, types},
    words,
};

operation! {
    /// List or search the agents, skills and shared connector accounts whose use is narrowed, and who may use each.
    ListProjectGrants: GET "/v1/projects/{projectId}/grants",
    input: {
        project_id: ProjectId,
        kind: Option<GrantKind>,
        /// Only those with this text in their name.
        query: Option<String>,
        /// 50 by default, 200 at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<GrantId>,
    },
    output: ProjectGrantPage,
    requires: can::ManageGrants,
    credentials: NotSessions,
    audit: "grant.list",

    /// Narrow (restrict) the use of an agent, a skill or a shared connector account to these people, groups and service
    /// accounts, and to those who already have a grant on it.
    AssignProjectGrant: POST "/v1/projects/{projectId}/grants",
    input: {
        project_id: ProjectId,
        kind: GrantKind,
        /// For an account, `<connector>/<label>`.
        name: String,
        /// With none, what was open is narrowed to nobody.
        principals: Vec<Principal>,
    },
    output: ProjectGrant,
    requires: can::ManageGrants,
    credentials: NotSessions,
    audit: "grant.assign",

    /// Take away one principal's grant on an agent, a skill or a shared connector account. It stays narrowed, even to
    /// nobody.
    RevokeProjectGrant: DELETE "/v1/projects/{projectId}/grants/holders",
    input: { project_id: ProjectId, kind: GrantKind, name: String, principal: Principal },
    output: ProjectGrant,
    requires: can::ManageGrants,
    credentials: NotSessions,
    audit: "grant.revoke",

    /// Reopen a narrowed agent, skill or shared connector account to all of the project, which ends its grants.
    ReopenProjectGrant: DELETE "/v1/projects/{projectId}/grants",
    input: { project_id: ProjectId, kind: GrantKind, name: String },
    output: Done,
    requires: can::ManageGrants,
    credentials: NotSessions,
    audit: "grant.reopen",
}

words! {
    GrantKind {
        Agent = "agent",
        Skill = "skill",
        /// A connector account that the project shares.
        Account = "account",
    }
}

types! {
    ProjectGrant {
        grant_id: GrantId,
        kind: GrantKind,
        name: String,
        /// Only these may use it.
        holders: Vec<PrincipalInfo>,
    }
    /// Whether someone may use a thing that is narrowed, and why.
    GrantVerdict { kind: GrantKind, name: String, allowed: bool, reason: String }
    ProjectGrantPage { grants: Vec<ProjectGrant>, next_cursor: Option<GrantId> }
}
