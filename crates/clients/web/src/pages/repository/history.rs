//! The commits of a branch or a path, and one commit with its diff.

use askama::Template;
use beeuni_api::{
    diff::Compared,
    files::BranchList,
    history::{Commit, CommitList, GetCommit},
};
use futures_util::try_join;

use super::spot::Spot;
use crate::{Result, diff::DiffView, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "repository/history.html")]
struct HistoryPage {
    visit: Visit,
    frame: Frame,
    spot: Spot,
    branches: BranchList,
    page: CommitList,
}

impl HistoryPage {
    fn day(commit: &Commit) -> String {
        commit.committed_at.to_jiff().strftime("%-d %B %Y").to_string()
    }

    fn days(&self) -> impl Iterator<Item = (String, &[Commit])> {
        let days = self.page.commits.chunk_by(|commit, next| Self::day(commit) == Self::day(next));
        days.map(|commits| (Self::day(&commits[0]), commits))
    }
}

pub async fn show(visit: Visit) -> Result {
    let spot = Spot::of(&visit).await?;
    let commits = spot.commits(None, visit.query.filled("cursor").map(Into::into));
    let (page, branches) = try_join!(visit.call(commits), spot.branches(&visit))?;
    render(&HistoryPage { frame: Frame::load(&visit).await?, visit, spot, branches, page })
}

#[derive(Template)]
#[template(path = "repository/commit.html")]
struct CommitPage {
    visit: Visit,
    frame: Frame,
    spot: Spot,
    commit: Commit,
    diff: DiffView,
}

/// With `base` in the query, the diff has all that the commit's branch changed since it left that one.
pub async fn show_commit(visit: Visit) -> Result {
    let (project_id, spot) = (visit.project_id()?, Spot::of(&visit).await?);
    let commit = visit.call(GetCommit { project_id, commit: visit.path.text("commit").into() }).await?;
    let base = visit.query.filled("base").or(commit.parents.first().map(String::as_str));
    let diff = DiffView::load(&visit, Compared::commits(project_id, base, &commit.commit)).await?;
    render(&CommitPage { frame: Frame::load(&visit).await?, visit, spot, commit, diff })
}
