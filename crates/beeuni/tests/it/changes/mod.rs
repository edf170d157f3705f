//! Change requests, edits that become one, and the review inbox.

mod edits;
mod lifecycle;
mod merging;
mod sessions;

use beeuni_api::{
    Client, Problem, ProjectId, ProjectRole,
    changes::*,
    projects::GetProject,
    review::{ListReview, ReviewItem},
};

use crate::{connectors::Workspace, support::*};

/// Ada manages the project, and Omar is a member with a clone.
struct Team {
    here: Workspace,
    project_id: ProjectId,
    omar: Person,
    clone: Checkout,
}

impl std::ops::Deref for Team {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.here
    }
}

impl Team {
    async fn start() -> TestResult<Self> {
        Self::of(Workspace::open().await?).await
    }

    async fn of(here: Workspace) -> TestResult<Self> {
        let omar = here.server.sign_up("omar").await?;
        here.ada.share_project(&here.project, &omar, ProjectRole::Member).await?;
        Ok(Self {
            clone: Checkout::of(&here.project, &omar.token).await?,
            project_id: here.project.project_id,
            omar,
            here,
        })
    }

    fn opening(&self, branch: &str) -> OpenChange {
        OpenChange { project_id: self.project_id, branch: Some(branch.into()), title: None, description: None }
    }

    /// Omar commits these files on a new branch from `main`, and opens its change request.
    async fn propose(&self, branch: &str, files: &[(&str, &str)]) -> TestResult<Change> {
        self.clone.git("fetch origin").await?;
        self.clone.git(&format!("switch --no-track --create {branch} origin/main")).await?;
        self.push_more(files).await?;
        Ok(self.omar.call(self.opening(branch)).await?.change)
    }

    /// On the branch that Omar is on.
    async fn push_more(&self, files: &[(&str, &str)]) -> TestResult<String> {
        let commit = self.clone.commit(files).await?;
        self.clone.git("push --force origin HEAD").await?;
        Ok(commit)
    }

    /// As Ada, who has then seen it.
    async fn look_at(&self, number: u32) -> TestResult<ChangeDetails> {
        Ok(self.ada.call(GetChange { project_id: self.project_id, number, peek: None }).await?)
    }

    async fn merge(&self, who: &Client, number: u32) -> Result<Change, Problem> {
        who.call(MergeChange { project_id: self.project_id, number, commit: None }).await
    }

    async fn events(&self, number: u32) -> TestResult<Vec<ChangeEvent>> {
        Ok(self
            .ada
            .call(ListChangeEvents { project_id: self.project_id, number, limit: None, cursor: None })
            .await?
            .events)
    }

    async fn history(&self, number: u32) -> TestResult<String> {
        Ok(self.events(number).await?.iter().map(|event| event.kind.as_str()).collect::<Vec<_>>().join(" "))
    }

    fn comment(&self, number: u32, text: &str, place: Option<(&str, u32)>) -> CommentOnChange {
        let (path, line) = place.map(|(path, line)| (path.to_owned(), line)).unzip();
        CommentOnChange { project_id: self.project_id, number, text: text.into(), path, line, side: None, commit: None }
    }

    async fn main(&self) -> TestResult<String> {
        Ok(self.ada.call(GetProject { project_id: self.project_id }).await?.main_commit)
    }

    async fn finish(self) -> TestResult {
        self.here.server.finish().await
    }
}

/// One item a page, so that every test of it also tests its cursor.
async fn inbox(reader: &Client, settled: bool) -> TestResult<Vec<ReviewItem>> {
    let (mut items, mut cursor) = (Vec::new(), None);
    loop {
        let page = reader.call(ListReview { project_id: None, settled: Some(settled), limit: Some(1), cursor }).await?;
        items.extend(page.items);
        let Some(next) = page.next_cursor else { return Ok(items) };
        cursor = Some(next);
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Problem>, code: &str, words: &str) {
    let problem = result.expect_err("the call was not refused");
    assert!(problem.code == code && problem.detail.contains(words), "{problem:?}");
}
