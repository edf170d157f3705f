//! Where in a repository a page is, and the links from there.

use beeuni_api::{
    ProjectId,
    browse::{BrowseRepository, RepositoryEntry},
    files::{BranchList, DownloadRepositoryFile, ListBranches},
    history::{ListCommits, short},
    projects::{GetProject, Project},
};
use bytes::Bytes;
use percent_encoding::{percent_decode_str, utf8_percent_encode};

use crate::{
    Result,
    links::{ESCAPED, neighbour},
    markdown::Markdown,
    visit::Visit,
};

const PICKED_BRANCHES: u32 = 100;

pub struct Spot {
    pub project: Project,
    /// Empty for the default branch.
    pub revision: String,
    /// Empty for the top folder.
    pub path: String,
}

fn with_query(page: String, fields: &[(&str, &str)]) -> String {
    let filled = fields.iter().filter(|(_, value)| !value.is_empty());
    let query: Vec<_> = filled.map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, ESCAPED))).collect();
    if query.is_empty() { page } else { format!("{page}?{}", query.join("&")) }
}

/// The page of a file or a folder.
fn file_href(project_id: ProjectId, revision: &str, path: &str) -> String {
    let page = format!("/projects/{project_id}/files/{}", utf8_percent_encode(path, ESCAPED));
    with_query(page.trim_end_matches('/').into(), &[("ref", revision)])
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

pub fn extension_of(path: &str) -> String {
    name_of(path).rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
}

impl Spot {
    pub async fn of(visit: &Visit) -> Result<Self> {
        let project = visit.call(GetProject { project_id: visit.project_id()? }).await?;
        let in_address = percent_decode_str(visit.path.text("path")).decode_utf8_lossy();
        let path = if in_address.is_empty() { visit.query.text("path") } else { &in_address }.trim_matches('/').into();
        let revision = visit.query.filled("ref").filter(|name| *name != project.default_branch);
        Ok(Self { revision: revision.unwrap_or_default().into(), project, path })
    }

    /// As people read it.
    pub fn revision_name(&self) -> &str {
        match &*self.revision {
            "" => &self.project.default_branch,
            id if id.len() == self.project.main_commit.len() && id.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
                short(id)
            }
            name => name,
        }
    }

    pub fn file(&self, path: &str) -> String {
        file_href(self.project.project_id, &self.revision, path)
    }

    /// Another of the repository's pages, about `path` at this revision.
    pub fn page(&self, page: &str, path: &str) -> String {
        self.page_with(page, path, "", "")
    }

    pub fn page_with(&self, page: &str, path: &str, name: &str, value: &str) -> String {
        let page = format!("/projects/{}/{page}", self.project.project_id);
        with_query(page, &[("ref", &self.revision), ("path", path), (name, value)])
    }

    /// This path's page on another branch.
    pub fn on(&self, page: &str, branch: &str) -> String {
        match page {
            "files" => file_href(self.project.project_id, branch, &self.path),
            _ => with_query(
                format!("/projects/{}/{page}", self.project.project_id),
                &[("ref", branch), ("path", &self.path)],
            ),
        }
    }

    /// The name and the path of each folder above.
    pub fn trail(&self) -> impl Iterator<Item = (&str, &str)> {
        self.path.match_indices('/').map(|(end, _)| (name_of(&self.path[..end]), &self.path[..end]))
    }

    /// A file's text as HTML, in which its links and images lead to the repository's own files.
    pub fn markdown(&self, path: &str, text: &str) -> String {
        let own = |link: &str, is_image: bool| {
            let (path, fragment) = neighbour(path, link)?;
            Some(if is_image { self.page("download", &path) } else { self.file(&path) + &fragment })
        };
        Markdown::document(text).linking(&own).to_string()
    }

    pub async fn entry(&self, visit: &Visit, path: &str, offset: Option<u64>) -> Result<RepositoryEntry> {
        let (project_id, r#ref) = (self.project.project_id, Some(self.revision.clone()));
        visit.call(BrowseRepository { project_id, path: Some(path.into()), r#ref, offset }).await
    }

    pub fn download(&self, entry: &RepositoryEntry) -> DownloadRepositoryFile {
        let (project_id, r#ref) = (self.project.project_id, Some(entry.commit.clone()));
        DownloadRepositoryFile { project_id, path: entry.path.clone(), r#ref }
    }

    /// A file's content, unless it has more than `most` bytes.
    pub async fn bytes(&self, visit: &Visit, entry: &RepositoryEntry, most: usize) -> Result<Option<Bytes>> {
        if entry.size > most as u64 {
            return Ok(None);
        }
        visit.call(self.download(entry)).await?.0.bytes(most).await.map(Some)
    }

    pub fn commits(&self, limit: Option<u32>, cursor: Option<String>) -> ListCommits {
        let (project_id, r#ref, path) = (self.project.project_id, Some(self.revision.clone()), Some(self.path.clone()));
        ListCommits { project_id, r#ref, not_in: None, path, limit, cursor }
    }

    /// Those that the picker offers.
    pub async fn branches(&self, visit: &Visit) -> Result<BranchList> {
        let (project_id, limit) = (self.project.project_id, Some(PICKED_BRANCHES));
        visit.call(ListBranches { project_id, query: None, compare: None, limit, cursor: None }).await
    }
}
