//! Adding, changing and removing a project's agents. Each is a commit to `beeuni.yaml` and the agent's prompt.

use crate::{ProjectId, can, changes::Edited, operation::operation, projects::Choice};

operation! {
    /// Add an agent to the project. Where the caller may not change the default branch, it becomes a change request.
    AddAgent: POST "/v1/projects/{projectId}/agents",
    input: {
        project_id: ProjectId,
        /// Up to 64 letters, digits, `-` or `_`.
        name: String,
        /// Its instructions, in Markdown.
        prompt: Option<String>,
        /// `<provider>/<model>`. By default, the project's.
        model: Option<String>,
        /// `all`, `none` (the default) or a list of names.
        secrets: Option<Choice>,
        /// `all` (the default), `none` or a list of names.
        skills: Option<Choice>,
        /// `all` (the default), `none` or a list of slugs.
        connectors: Option<Choice>,
        /// `public` (the default), `none` or a list of hosts.
        network: Option<Choice>,
        /// With `true`, sessions that name no agent get this one.
        is_default: Option<bool>,
    },
    output: Edited,
    requires: can::ProposeChanges,
    credentials: Any,
    audit: "agent.add",

    /// Change an agent's prompt or settings, or make it the default. What is left out stays as it is.
    UpdateAgent: PATCH "/v1/projects/{projectId}/agents/{name}",
    input: {
        project_id: ProjectId,
        name: String,
        prompt: Option<String>,
        /// `<provider>/<model>`. An empty text goes back to the project's.
        model: Option<String>,
        /// `all`, `none` or a list of names.
        secrets: Option<Choice>,
        /// `all`, `none` or a list of names.
        skills: Option<Choice>,
        /// `all`, `none` or a list of slugs.
        connectors: Option<Choice>,
        /// `public`, `none` or a list of hosts.
        network: Option<Choice>,
        /// With `true`, sessions that name no agent get this one.
        is_default: Option<bool>,
        /// The agent's `version` as the caller saw it. If it has changed since, nothing is done.
        version: Option<String>,
    },
    output: Edited,
    requires: can::ProposeChanges,
    credentials: Any,
    audit: "agent.update",

    /// Remove (delete) an agent that is not the default one. The file of its prompt stays.
    RemoveAgent: DELETE "/v1/projects/{projectId}/agents/{name}",
    input: { project_id: ProjectId, name: String },
    output: Edited,
    requires: can::ProposeChanges,
    credentials: Any,
    audit: "agent.remove",
}

impl UpdateAgent {
    /// With no other field.
    pub fn named(project_id: ProjectId, name: String) -> Self {
        Self {
            project_id,
            name,
            prompt: None,
            model: None,
            secrets: None,
            skills: None,
            connectors: None,
            network: None,
            is_default: None,
            version: None,
        }
    }
}

impl From<UpdateAgent> for AddAgent {
    fn from(agent: UpdateAgent) -> Self {
        let UpdateAgent { project_id, name, prompt, model, secrets, skills, connectors, network, is_default, .. } =
            agent;
        Self { project_id, name, prompt, model, secrets, skills, connectors, network, is_default }
    }
}

/// As a person types it: a word, or items with commas or spaces between them.
impl From<&str> for Choice {
    fn from(typed: &str) -> Self {
        let items = typed.split(|letter: char| letter == ',' || letter.is_whitespace());
        match &items.filter(|item| !item.is_empty()).collect::<Vec<_>>()[..] {
            [] => Self::Word("none".into()),
            [word] if ["all", "public", "none"].contains(&&*word.to_lowercase()) => Self::Word(word.to_lowercase()),
            items => Self::List(items.iter().map(|item| item.to_string()).collect()),
        }
    }
}
