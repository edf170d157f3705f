//! The session page's tab for what the session has changed, from where that becomes a change request.

use askama::Template;
use beeuni_api::{
    changes::{Change, ChangeStatus, ListChanges, OpenChange, PushSession},
    diff::Compared,
    sessions::{GetSession, Session},
};

use crate::{Result, diff::DiffView, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "changes_panel.html")]
struct ChangesPanel {
    session: Session,
    /// The branch's newest.
    change: Option<Change>,
    diff: DiffView,
    /// What a push has just come to.
    outcome: Option<String>,
}

impl ChangesPanel {
    fn is_proposed(&self) -> bool {
        self.change.as_ref().is_some_and(|change| change.status == ChangeStatus::Open)
    }
}

async fn session(visit: &Visit) -> Result<Session> {
    visit.call(GetSession { session_id: visit.session_id()? }).await
}

async fn panel(visit: &Visit, session: Session, outcome: Option<String>) -> Result {
    let (project_id, branch) = (session.project_id, Some(session.branch.clone()));
    let change =
        visit.call(ListChanges { project_id, status: None, branch, limit: Some(1), cursor: None }).await?.changes.pop();
    let diff = DiffView::load(visit, Compared::Sandbox(session.session_id)).await?;
    render(&ChangesPanel { session, change, diff, outcome })
}

pub async fn show(visit: Visit) -> Result {
    panel(&visit, session(&visit).await?, None).await
}

/// Opens a change request, or brings the open one up to date.
pub async fn propose(visit: Visit) -> Result {
    let session = session(&visit).await?;
    let [title, description] = ["title", "description"].map(|name| visit.form.filled(name).map(str::to_owned));
    let pushed = visit.call(PushSession { session_id: session.session_id, message: title.clone() }).await?;
    let opened = visit
        .call(OpenChange { project_id: session.project_id, branch: Some(pushed.branch), title, description })
        .await?;

    let state = if opened.is_new { "is open" } else { "is up to date" };
    let mut outcome = format!("Change request #{} {state}.", opened.change.number);
    if !pushed.left_out.is_empty() {
        outcome += &format!(" Left out, as they may hold secrets: {}.", pushed.left_out.join(", "));
    }
    panel(&visit, session, Some(outcome)).await
}
