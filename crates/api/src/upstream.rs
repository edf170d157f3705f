//! A project's link to a repository elsewhere, such as on GitHub or GitLab.

use crate::{
    Plaintext, ProjectId,
    access::words,
    can,
    operation::{operation, types},
    projects::Project,
};

operation! {
    /// Link a project to an upstream git repository, such as on GitHub or GitLab, or replace the link's token.
    SetUpstream: PUT "/v1/projects/{projectId}/upstream",
    input: {
        project_id: ProjectId,
        /// An http or https URL. Without it, the present one.
        url: Option<String>,
        /// An access token, or `user:password`. It is stored encrypted. The old one is kept only for the same URL.
        token: Option<Plaintext>,
    },
    output: Project,
    requires: can::ManageProject,
    credentials: NotSessions,
    audit: "upstream.set",

    /// Unlink a project from its upstream git repository, and forget the token.
    RemoveUpstream: DELETE "/v1/projects/{projectId}/upstream",
    input: { project_id: ProjectId },
    output: Project,
    requires: can::ManageProject,
    credentials: NotSessions,
    audit: "upstream.remove",

    /// Sync the default branch with the upstream repository: pull its new commits, or push ours. It never forces.
    SyncUpstream: POST "/v1/projects/{projectId}/sync",
    input: { project_id: ProjectId },
    output: Synced,
    requires: can::MoveMain,
    credentials: NotSessions,
    audit: "upstream.sync",

    /// Push a branch to the upstream repository, for a pull request on GitHub or GitLab. It never forces. A member
    /// pushes sessions' branches, and a manager any.
    PushUpstreamBranch: POST "/v1/projects/{projectId}/sync/branch",
    input: {
        project_id: ProjectId,
        /// The default branch goes there as `beeuni/<its name>`.
        branch: String,
    },
    output: Synced,
    requires: can::PushBranches,
    credentials: NotSessions,
    audit: "upstream.push",
}

words! {
    SyncOutcome { UpToDate = "up_to_date", Pulled = "pulled", Pushed = "pushed" }
}

types! {
    Synced {
        outcome: SyncOutcome,
        upstream_url: String,
        branch: String,
        /// Its name there.
        upstream_branch: String,
        /// Where the branch now stands here.
        commit: String,
        /// How many commits were pulled or pushed.
        commits: u64,
        /// The page that opens a pull request for a branch, where the host is known to have one.
        pull_request_url: Option<String>,
        warnings: Vec<String>,
    }
}

impl std::fmt::Display for Synced {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { branch, upstream_branch, upstream_url, commits, .. } = self;
        let commits = format!("{commits} commit{}", if *commits == 1 { "" } else { "s" });
        let there = format!("{upstream_branch} at {upstream_url}");
        match self.outcome {
            SyncOutcome::UpToDate => write!(formatter, "{branch} is up to date with {there}."),
            SyncOutcome::Pulled => write!(formatter, "Pulled {commits} into {branch} from {there}."),
            SyncOutcome::Pushed => write!(formatter, "Pushed {commits} from {branch} to {there}."),
        }
    }
}
