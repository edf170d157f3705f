//! Projects, and their skills.

use beeuni_api::{
    Client, Problem, ProjectId,
    files::FileContent,
    projects::{self, ProjectList, ProjectSummary},
    skills::{self, ListSkills, ListSystemSkills, ReadSystemSkill},
};
use serde::Serialize;

use crate::{
    output::{Output, count_to_drop, excess},
    tool::{Hints, tool},
};

tool! {
    /// List the projects that you can open. A project is a git repository with its agents, skills and secrets. Start
    /// here: other tools need a project_id.
    ListProjects: "list_projects", "List projects", Hints::READS,
    arguments: {
        // Needed only past some 400 projects, where the result says so.
        #[schemars(skip)]
        offset: Option<usize>,
    },

    /// Read a guide to using Beeuni or, with project_id, also the project's own skills (instructions for its tasks).
    /// Without name, lists them.
    ReadSkill: "read_skill", "Read a guide or skill", Hints::READS,
    arguments: {
        name: Option<String>,
        /// A reference file that the skill lists.
        file: Option<String>,
        project_id: Option<ProjectId>,
        offset: Option<u64>,
        column: Option<u64>,
    },
}

pub(super) async fn list_projects(client: Client, ListProjects { offset }: ListProjects) -> Result<Output, Problem> {
    #[derive(Serialize)]
    struct Page {
        projects: Vec<ProjectSummary>,
        #[serde(skip_serializing_if = "Option::is_none")]
        more: Option<String>,
    }
    let body = client.call_undecoded(projects::ListProjects {}).await?.into_body().bytes(usize::MAX).await?;
    let json = String::from_utf8_lossy(&body);
    if offset.is_none() && excess(&json) == 0 {
        return Ok(Output::text(json));
    }

    let all: ProjectList = serde_json::from_str(&json).map_err(|error| Problem::internal(error.to_string()))?;
    let offset = offset.unwrap_or(0);
    let page = Page { projects: all.projects.into_iter().skip(offset).collect(), more: None };
    Ok(Output::fitted(page, |Page { projects, more }, excess| {
        projects.truncate(projects.len() - count_to_drop(projects.iter().rev(), excess));
        *more = Some(format!("Call again with offset={}", offset + projects.len()));
    }))
}

pub(super) async fn read_skill(client: Client, arguments: ReadSkill) -> Result<Output, Problem> {
    let ReadSkill { name, file, project_id, offset, column } = arguments;
    let skill = match (name, project_id) {
        (Some(name), Some(project_id)) => {
            client.call(skills::ReadSkill { project_id, name, file, offset, column }).await?
        }
        (Some(name), None) => client.call(ReadSystemSkill { name, file, offset, column }).await?,
        (None, _) if file.is_some() => {
            return Err(Problem::invalid_input("A `file` belongs to a skill. Give that skill's `name` too."));
        }
        (None, Some(project_id)) => return Ok(Output::text(client.call(ListSkills { project_id }).await?.to_string())),
        (None, None) => return Ok(Output::text(client.call(ListSystemSkills {}).await?.to_string())),
    };
    Ok(match skill.content {
        FileContent::Image { .. } => skill.content.into(),
        FileContent::Text(_) => Output::text(skill.to_string()),
    })
}
