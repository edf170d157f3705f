//! A repository's branches, and sending one on: as a change request, or to the upstream.

use askama::Template;
use beeuni_api::{
    changes::{Change, ChangeStatus, ListChanges, OpenChange},
    files::{Branch, BranchList, ListBranches},
    sessions::BRANCH_FOLDER,
    upstream::{PushUpstreamBranch, Synced},
};
use futures_util::try_join;

use super::spot::Spot;
use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "repository/branches.html")]
struct BranchesPage {
    visit: Visit,
    frame: Frame,
    spot: Spot,
    page: BranchList,
    open_changes: Vec<Change>,
    synced: Option<Synced>,
}

impl BranchesPage {
    fn change_of(&self, branch: &Branch) -> Option<&Change> {
        self.open_changes.iter().find(|change| change.branch == branch.name)
    }

    /// Only to leave out a button that the API would refuse.
    fn can_push(&self, branch: &Branch) -> bool {
        let is_a_sessions = branch.name.split('/').next() == Some(BRANCH_FOLDER);
        self.spot.project.upstream_url.is_some() && (is_a_sessions || self.frame.can(beeuni_api::Permission::MoveMain))
    }
}

async fn page(visit: Visit, synced: Option<Synced>) -> Result {
    let (project_id, spot) = (visit.project_id()?, Spot::of(&visit).await?);
    let [query, cursor] = ["query", "cursor"].map(|name| visit.query.filled(name).map(Into::into));
    let branches = ListBranches { project_id, query, compare: Some(true), limit: Some(50), cursor };
    let changes =
        ListChanges { project_id, status: Some(ChangeStatus::Open), branch: None, limit: Some(200), cursor: None };
    let (page, open) = try_join!(visit.call(branches), visit.call(changes))?;
    render(&BranchesPage { frame: Frame::load(&visit).await?, visit, spot, page, open_changes: open.changes, synced })
}

pub async fn show(visit: Visit) -> Result {
    page(visit, None).await
}

pub async fn open_change(visit: Visit) -> Result {
    let (project_id, branch) = (visit.project_id()?, Some(visit.form.text("target").into()));
    redirect(&visit.call(OpenChange { project_id, branch, title: None, description: None }).await?.change.url)
}

pub async fn push_upstream(visit: Visit) -> Result {
    let (project_id, branch) = (visit.project_id()?, visit.form.text("target").into());
    let synced = visit.call(PushUpstreamBranch { project_id, branch }).await?;
    page(visit, Some(synced)).await
}
