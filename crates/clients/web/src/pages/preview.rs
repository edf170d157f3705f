//! A session's previews: their panel, and the way into one.

use askama::Template;
use beeuni_api::{
    Problem,
    ports::{GetPreviewTicket, ListPorts, Preview},
};

use crate::{
    Result,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "preview.html")]
struct PreviewPanel {
    ports: Vec<Preview>,
}

pub async fn panel(visit: Visit) -> Result {
    render(&PreviewPanel { ports: visit.call(ListPorts { session_id: visit.session_id()? }).await?.ports })
}

/// Where a preview sends a browser that it does not know yet.
pub async fn enter(visit: Visit) -> Result {
    let port = visit.path.number("port")?.ok_or_else(|| Problem::not_found("This names no port. Check the link."))?;
    let path = visit.query.filled("path").map(String::from);
    redirect(visit.call(GetPreviewTicket { session_id: visit.session_id()?, port, path }).await?.url.expose())
}
