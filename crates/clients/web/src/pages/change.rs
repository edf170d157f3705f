//! One change request: its conversation, commits and files, and all that a reviewer does with it.

use askama::Template;
use beeuni_api::{
    ProjectId,
    changes::{
        ChangeDetails, ChangeEvent, ChangeEventKind, ChangeStatus, CloseChange, CommentOnChange, GetChange,
        ListChangeEvents, MergeChange, ReopenChange, RequestChanges, UpdateChange, parse_number,
    },
    diff::{Compared, Diff, Selection},
};

use crate::{
    Result,
    diff::DiffView,
    frame::Frame,
    respond::{redirect, render},
    router::Page,
    visit::Visit,
};

#[derive(Template)]
#[template(path = "change/page.html")]
struct ChangePage {
    visit: Visit,
    frame: Frame,
    /// Of the conversation, which the other tabs' go on from.
    path: String,
    details: ChangeDetails,
    totals: Diff,
    tab: Tab,
}

enum Tab {
    Conversation(Vec<ChangeEvent>),
    Commits,
    Files(Box<DiffView>),
}

/// Each tab takes every form.
pub fn at(path: &'static str) -> Page {
    Page::at(path, show)
        .action("comment", comment)
        .action("request-changes", request_changes)
        .action("merge", merge)
        .action("close", close)
        .action("reopen", reopen)
        .action("edit", edit)
}

fn named(visit: &Visit) -> Result<(ProjectId, u32)> {
    Ok((visit.project_id()?, parse_number(visit.path.text("number"))?))
}

fn path_of(visit: &Visit) -> Result<String> {
    named(visit).map(|(project_id, number)| format!("/projects/{project_id}/changes/{number}"))
}

fn typed(visit: &Visit, name: &str) -> Option<String> {
    visit.form.filled(name).map(|_| visit.form.lines(name))
}

/// Whether a comment is on the same line as the one just before it.
fn is_reply(events: &[ChangeEvent], index: usize) -> bool {
    index > 0 && events[index - 1].anchor == events[index].anchor
}

async fn events(visit: &Visit) -> Result<Vec<ChangeEvent>> {
    let ((project_id, number), mut events, mut cursor) = (named(visit)?, Vec::new(), None);
    loop {
        let page = visit.call(ListChangeEvents { project_id, number, limit: Some(500), cursor }).await?;
        events.extend(page.events);
        cursor = page.next_cursor;
        if cursor.is_none() {
            return Ok(events);
        }
    }
}

async fn show(visit: Visit) -> Result {
    let (project_id, number) = named(&visit)?;
    // A script that asks for more of one file shows nothing else of a newer commit.
    let peek = Some(visit.query.filled("file").is_some());
    let details = visit.call(GetChange { project_id, number, peek }).await?;
    let compared = Compared::commits(project_id, Some(&details.base_commit), &details.change.commit);
    let no_files = Selection { offset: Some(u32::MAX.into()), ..Selection::default() };

    let (tab, totals) = match visit.uri.path().rsplit('/').next() {
        Some("files") => {
            let view =
                DiffView::load(&visit, compared).await?.with_comments(events(&visit).await?, details.can_comment);
            let totals = view.totals();
            (Tab::Files(Box::new(view)), totals)
        }
        Some("commits") => (Tab::Commits, compared.diff(&visit.client, no_files).await.unwrap_or_default()),
        _ => {
            (Tab::Conversation(events(&visit).await?), compared.diff(&visit.client, no_files).await.unwrap_or_default())
        }
    };
    render(&ChangePage { frame: Frame::load(&visit).await?, path: path_of(&visit)?, visit, details, totals, tab })
}

/// Where what was just done shows.
fn to_the_latest(visit: &Visit) -> Result {
    redirect(&format!("{}#status", path_of(visit)?))
}

async fn comment(visit: Visit) -> Result {
    let ((project_id, number), form) = (named(&visit)?, &visit.form);
    let (text, commit) = (typed(&visit, "text").unwrap_or_default(), typed(&visit, "commit"));
    let (path, line, side) =
        (form.all("path").next().map(str::to_owned), form.number("line")?, form.parse_filled("side")?);
    visit.call(CommentOnChange { project_id, number, text, path, line, side, commit }).await?;
    if line.is_some() { visit.reload() } else { to_the_latest(&visit) }
}

async fn request_changes(visit: Visit) -> Result {
    let (project_id, number) = named(&visit)?;
    visit.call(RequestChanges { project_id, number, note: typed(&visit, "text") }).await?;
    to_the_latest(&visit)
}

async fn merge(visit: Visit) -> Result {
    let (project_id, number) = named(&visit)?;
    visit.call(MergeChange { project_id, number, commit: typed(&visit, "commit") }).await?;
    to_the_latest(&visit)
}

async fn close(visit: Visit) -> Result {
    let (project_id, number) = named(&visit)?;
    visit.call(CloseChange { project_id, number, note: typed(&visit, "text") }).await?;
    to_the_latest(&visit)
}

async fn reopen(visit: Visit) -> Result {
    let (project_id, number) = named(&visit)?;
    visit.call(ReopenChange { project_id, number }).await?;
    to_the_latest(&visit)
}

async fn edit(visit: Visit) -> Result {
    let ((project_id, number), description) = (named(&visit)?, Some(typed(&visit, "description").unwrap_or_default()));
    visit.call(UpdateChange { project_id, number, title: typed(&visit, "title"), description }).await?;
    visit.reload()
}
