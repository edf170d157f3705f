//! Projects: hosted git repositories, their settings and their agents.

use crate::{
    AccountId, Anyone, Done, GitReply, Name, Permission, Plaintext, ProjectId, ProjectRole, Timestamp, can,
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

    /// List the deleted projects that the caller can still restore.
    ListDeletedProjects: GET "/v1/projects/deleted",
    input: {},
    output: DeletedProjectList,
    requires: can::ReadSelf,
    credentials: NotSessions,
    audit: "project.list_deleted",

    /// Create a project, from the starter template or by importing a git repository. The caller manages it.
    CreateProject: POST "/v1/accounts/{accountId}/projects",
    input: {
        account_id: AccountId,
        name: Name,
        /// The http or https URL of a git repository to import, with its branches and tags.
        from: Option<String>,
        /// For a private repository: an access token, or `user:password`. It is stored encrypted.
        token: Option<Plaintext>,
    },
    output: Project,
    requires: can::CreateProjects,
    credentials: NotSessions,
    audit: "project.create",

    /// Get a project's settings, default branch and the URL to clone it from.
    GetProject: GET "/v1/projects/{projectId}",
    input: { project_id: ProjectId },
    output: Project,
    requires: can::ReadProject,
    credentials: Any,
    audit: "project.get",

    /// Rename a project. It also changes its default model, or the protection of its default branch.
    UpdateProject: PATCH "/v1/projects/{projectId}",
    input: {
        project_id: ProjectId,
        name: Option<Name>,
        /// `<provider>/<model>`. An empty text goes back to the account's default.
        default_model: Option<String>,
        /// False lets managers force-push the default branch.
        protect_main: Option<bool>,
    },
    output: Project,
    requires: can::ManageProject,
    credentials: NotSessions,
    audit: "project.update",

    /// Delete a project, and stop its sessions. It can be restored for 30 days.
    DeleteProject: DELETE "/v1/projects/{projectId}",
    input: { project_id: ProjectId },
    output: Done,
    requires: can::ManageProject,
    credentials: NotSessions,
    audit: "project.delete",

    /// Restore a deleted project, with its repository, secrets and sessions.
    RestoreProject: POST "/v1/projects/{projectId}/restore",
    input: { project_id: ProjectId },
    output: Project,
    requires: can::RestoreProject,
    credentials: NotSessions,
    audit: "project.restore",

    /// List a project's agents and its own tools, as `beeuni.yaml` on the default branch declares them.
    ListAgents: GET "/v1/projects/{projectId}/agents",
    input: { project_id: ProjectId },
    output: AgentList,
    requires: can::ReadProject,
    credentials: Any,
    audit: "agent.list",

    /// Get the JSON Schema of the manifest, `beeuni.yaml`, for editors.
    GetManifestSchema: GET "/v1/manifest.schema.json",
    input: {},
    output: serde_json::Value,
    requires: Anyone,
    credentials: None,
    audit: "manifest.schema",

    /// Begin a git fetch or push. Use git itself, with the project's `git_url` and any token as the password.
    GitRefs: GET "/v1/git/{projectId}/{repository}/info/refs",
    input: {
        project_id: ProjectId,
        /// Any name. It only names the folder of a clone, so renaming a project breaks no remote.
        repository: String,
    },
    output: GitReply,
    requires: can::ReadProject,
    credentials: Any,
    audit: "git.refs",

    /// Answer `git clone` and `git fetch`.
    GitFetch: POST "/v1/git/{projectId}/{repository}/git-upload-pack",
    input: { project_id: ProjectId, repository: String },
    output: GitReply,
    requires: can::ReadProject,
    credentials: Any,
    audit: "git.fetch",

    /// Answer `git push`.
    GitPush: POST "/v1/git/{projectId}/{repository}/git-receive-pack",
    input: { project_id: ProjectId, repository: String },
    output: GitReply,
    requires: can::PushBranches,
    credentials: Any,
    audit: "git.push",
}

types! {
    ProjectSummary { project_id: ProjectId, name: String, account_id: AccountId, role: ProjectRole }
    ProjectList { projects: Vec<ProjectSummary> }

    Project {
        project_id: ProjectId,
        name: String,
        account_id: AccountId,
        /// The highest built-in role that one of the caller's roles contains.
        role: ProjectRole,
        /// All that the caller holds here.
        permissions: Vec<Permission>,
        /// For `git clone`, with any token as the password.
        git_url: String,
        default_branch: String,
        /// Where the default branch stands.
        main_commit: String,
        /// Whether the default branch only moves forward.
        protect_main: bool,
        default_model: Option<String>,
        /// The repository that it syncs with.
        upstream_url: Option<String>,
        has_upstream_token: bool,
        /// What on the default branch does not work, such as a broken skill.
        warnings: Vec<String>,
        created_at: Timestamp,
    }

    DeletedProject {
        project_id: ProjectId,
        name: String,
        account_id: AccountId,
        deleted_at: Timestamp,
        /// When it goes for good.
        purge_at: Timestamp,
    }
    DeletedProjectList { projects: Vec<DeletedProject> }

    Agent {
        name: String,
        is_default: bool,
        model: Option<String>,
        secrets: Choice,
        skills: Choice,
        connectors: Choice,
        network: Choice,
        /// The text of `agents/<name>.md`.
        prompt: Option<String>,
        /// Changes whenever its settings or its prompt do.
        version: String,
        /// A grant keeps the caller from using it. Only those who manage grants are shown such an agent.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_withheld: bool,
    }
    /// A command that every agent can call as a tool.
    AgentTool { name: String, description: Option<String>, run: String, input_schema: serde_json::Value }
    AgentList { agents: Vec<Agent>, tools: Vec<AgentTool> }
}

/// A word (`all`, `public` or `none`) or a list, as in `beeuni.yaml`.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(untagged)]
pub enum Choice {
    Word(String),
    List(Vec<String>),
}

impl std::fmt::Display for Choice {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Word(word) => formatter.pad(word),
            Self::List(items) => formatter.pad(&items.join(", ")),
        }
    }
}
