//! What surrounds every page of a person who is signed in: the workspace menu and the navigation.

use beeuni_api::{
    ProjectId, ProjectRole,
    projects::{ListProjects, ProjectSummary},
    users::{GetMe, Me},
};

use crate::{Result, visit::Visit};

pub struct Frame {
    pub me: Me,
    pub projects: Vec<ProjectSummary>,
    /// The one that the path names.
    pub project: Option<ProjectSummary>,
}

impl Frame {
    pub async fn load(visit: &Visit) -> Result<Self> {
        let me = visit.call(GetMe {}).await?;
        let projects = visit.call(ListProjects {}).await?.projects;
        let project = projects.iter().find(|project| project.project_id.as_str() == visit.path.text("projectId"));
        Ok(Self { me, project: project.cloned(), projects })
    }

    /// For a page of a project that its path does not name.
    pub fn within(self, project_id: ProjectId) -> Self {
        Self { project: self.projects.iter().find(|project| project.project_id == project_id).cloned(), ..self }
    }

    /// Only to leave out buttons that the API would refuse.
    pub fn manages_project(&self) -> bool {
        self.project.as_ref().is_some_and(|project| project.role == ProjectRole::Manager)
    }

    /// Likewise.
    pub fn works_on_project(&self) -> bool {
        self.project.as_ref().is_some_and(|project| project.role >= ProjectRole::Member)
    }
}
