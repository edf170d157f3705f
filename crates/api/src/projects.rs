//! Projects.

use crate::{
    AccountId, ProjectId, ProjectRole, can,
    operation::{operation, types},
};

operation! {
    /// List every project that the caller can open, across accounts.
    ListProjects: GET "/v1/projects",
    input: {},
    output: ProjectList,
    requires: can::ReadSelf,
    credentials: Any,
    audit: "project.list",
}

types! {
    ProjectSummary { project_id: ProjectId, name: String, account_id: AccountId, role: ProjectRole }
    ProjectList { projects: Vec<ProjectSummary> }
}
