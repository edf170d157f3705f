//! The files of a session's sandbox, as a panel of its page.

use askama::Template;
use beeuni_api::sessions::GetSession;

use crate::{Result, markdown::Markdown, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "files_panel.html")]
struct FilesPanel;

#[derive(Template)]
#[template(source = "{{ text }}", ext = "html")]
struct Preview<'a> {
    text: Markdown<'a>,
}

pub async fn show(visit: Visit) -> Result {
    visit.call(GetSession { session_id: visit.session_id()? }).await?;
    render(&FilesPanel)
}

/// Of what the editor holds, saved or not.
pub async fn preview(visit: Visit) -> Result {
    visit.call(GetSession { session_id: visit.session_id()? }).await?;
    render(&Preview { text: Markdown::document(visit.form.text("text")) })
}
