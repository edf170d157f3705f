//! A session: its conversation, and the pane whose tabs are pages of their own.

use askama::Template;
use beeuni_api::{
    PrincipalInfo,
    providers::ListProjectModels,
    sessions::{
        DeleteSession, ForkSession, GetSession, InterruptSession, RenameSession, SendMessage, Session, StopSession,
        Transcript, WakeSession,
    },
    shares::{GetSharing, ShareLevel, Sharing},
};

use crate::{
    Result,
    conversation::{self, Footer, Messages},
    frame::Frame,
    icon,
    respond::{redirect, render},
    visit::Visit,
};

/// Each one's word in the address, its label and its icon.
const TABS: [(&str, &str, &str); 4] = [
    ("changes", "Changes", icon::PULL),
    ("files", "Files", icon::FILE),
    ("terminal", "Terminal", icon::TERMINAL),
    ("preview", "Preview", icon::GLOBE),
];

#[derive(Template)]
#[template(path = "session.html")]
struct SessionPage {
    visit: Visit,
    frame: Frame,
    session: Session,
    sharing: Sharing,
    suggestions: Vec<PrincipalInfo>,
    transcript: Transcript,
    needs_a_model: bool,
}

impl SessionPage {
    fn is_project_level(&self, word: &str) -> bool {
        self.sharing.project.map_or("", ShareLevel::as_str) == word
    }
}

pub async fn show(visit: Visit) -> Result {
    let session = visit.call(GetSession { session_id: visit.session_id()? }).await?;
    if session.project_id != visit.project_id()? {
        return redirect(&session.url);
    }
    let transcript = conversation::read(&visit, visit.query.number("before")?).await?;
    let sharing = visit.call(GetSharing { session_id: session.session_id }).await?;
    let (frame, models) = (Frame::load(&visit).await?, ListProjectModels { project_id: session.project_id });
    let needs_a_model = sharing.may_write && visit.call(models).await?.models.is_empty();
    let suggestions = if sharing.may_manage { super::share::suggestions(&visit, &frame).await? } else { Vec::new() };
    render(&SessionPage { frame, visit, session, sharing, suggestions, transcript, needs_a_model })
}

pub async fn send(visit: Visit) -> Result {
    let text = visit.form.filled("choice").map_or_else(|| visit.form.lines("text"), Into::into);
    visit.call_once(SendMessage { session_id: visit.session_id()?, text }).await?;
    redirect(visit.uri.path())
}

pub async fn interrupt(visit: Visit) -> Result {
    visit.call(InterruptSession { session_id: visit.session_id()? }).await?;
    visit.reload()
}

pub async fn rename(visit: Visit) -> Result {
    visit.call(RenameSession { session_id: visit.session_id()?, name: visit.form.parse("name")? }).await?;
    visit.reload()
}

pub async fn fork(visit: Visit) -> Result {
    redirect(&visit.call(ForkSession { session_id: visit.session_id()?, name: None }).await?.url)
}

pub async fn wake(visit: Visit) -> Result {
    visit.call(WakeSession { session_id: visit.session_id()? }).await?;
    visit.reload()
}

/// Goes on without the query, whose tab would start the sandbox again.
pub async fn stop(visit: Visit) -> Result {
    visit.call(StopSession { session_id: visit.session_id()? }).await?;
    redirect(visit.uri.path())
}

pub async fn delete(visit: Visit) -> Result {
    visit.call(DeleteSession { session_id: visit.session_id()? }).await?;
    redirect(&format!("/projects/{}", visit.project_id()?))
}
