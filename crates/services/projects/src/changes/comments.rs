//! Comments, and the request for changes that takes them to the session.

use std::sync::Arc;

use beeuni_api::{
    Problem,
    changes::{ChangeEvent, ChangeEventKind, CommentOnChange, RequestChanges, RequestedChanges},
    clip,
    diff::Side,
};
use beeuni_core::{Call, Error, Result, Routes};
use beeuni_db::{Query, Sql, params, sql};
use serde::Deserialize;

use super::{
    CHANGES_REQUESTED, Row,
    anchors::Pin,
    events::{Actor, NewEvent},
    text,
};
use crate::{Projects, repository::Revision};

const MAX_COMMENTS: u32 = 2000;
const MAX_REVIEW_BYTES: usize = 100_000;

pub(super) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(comment_on_change).add(request_changes);
}

fn require_room(row: &Row) -> Result<(), Problem> {
    if row.comment_count < MAX_COMMENTS {
        return Ok(());
    }
    Err(Problem::conflict(format!("#{} has {MAX_COMMENTS} comments, which is the limit. Open another.", row.number)))
}

impl Projects {
    /// A reviewer may be looking at a commit that the branch has since left.
    async fn seen_commit(&self, row: &Row, typed: &str) -> Result<String> {
        let start = text::commit(typed)?;
        let project = self.row(row.project_id).await?;
        let revision = Revision { project, name: Some(start) };
        self.repositories.of(row.project_id).read_tree(revision, |tree| Ok(tree.commit.to_string())).await
    }
}

async fn comment_on_change(service: Arc<Projects>, call: Call<CommentOnChange>) -> Result<ChangeEvent> {
    let Call { proof, input: CommentOnChange { number, text: typed, path, line, side, commit, .. }, writer, .. } = call;
    let (caller, project_id) = (proof.caller(), proof.project_id);
    let row = service.current_row(project_id, number).await?;
    require_room(&row)?;
    let text = text::markdown(&*service.masker(project_id).await?, "comment", &typed)?;
    if text.is_empty() {
        return Err(Problem::invalid_input("The comment is empty. Write something.").into());
    }
    let commit = match commit {
        Some(typed) => service.seen_commit(&row, &typed).await?,
        None => row.head_commit.clone(),
    };
    let pin = match (path, line) {
        (Some(path), Some(line)) => Some(service.pin(&row, &commit, &path, side.unwrap_or(Side::New), line).await?),
        (None, None) => None,
        _ => return Err(Problem::invalid_input("A comment on a line needs a `path` and a `line`. Give both.").into()),
    };

    let (actor, is_pending) = (Actor::of(caller, &writer), caller.session_id.is_none());
    let event = NewEvent { text: &text, pin, is_pending, ..NewEvent::new(ChangeEventKind::Comment, &actor, &commit) };
    let tx = writer.begin().await?;
    let event_id = service.record(&tx, project_id, number, event).await?;
    tx.commit(row.target()).await?;
    service.events_after(&row, event_id - 1, 1).await?.pop().ok_or_else(|| Error::internal("a comment is gone"))
}

#[derive(Deserialize)]
struct Comment {
    event_id: i64,
    anchor: Option<Pin>,
    text: String,
}

fn for_the_agent(row: &Row, reviewer: &str, note: &str, comments: &[Comment]) -> String {
    let Row { number, title, head_commit, .. } = row;
    let comments = comments.iter().map(|Comment { anchor, text, .. }| match anchor {
        Some(Pin { path, side, line, line_text, .. }) => {
            let before = if *side == Side::Old { ", before the change" } else { "" };
            format!("On `{path}`, line {line}{before}:\n\n    {}\n\n{text}", line_text.trim())
        }
        None => text.clone(),
    });
    let words: Vec<_> = Some(note.to_owned()).filter(|note| !note.is_empty()).into_iter().chain(comments).collect();
    format!(
        "{reviewer} reviewed change request #{number} ({title}) at {head_commit:.7}, and asks for changes:\n\n{}\n\n\
         Make them, and run `beeuni cr open` to commit and push, which updates #{number}. The reviewer reads only \
         the change request: reply there with `beeuni cr comment {number}`, and keep this conversation out of it.",
        clip(&words.join("\n\n"), MAX_REVIEW_BYTES)
    )
}

async fn request_changes(service: Arc<Projects>, call: Call<RequestChanges>) -> Result<RequestedChanges> {
    const MARK: Sql = sql!(
        "UPDATE change_requests SET changes_requested = TRUE WHERE project_id = $1 AND number = $2 AND status = 'open'"
    );
    const TAKE: Sql = sql!(
        "UPDATE change_events SET is_pending = FALSE
         WHERE project_id = $1 AND number = $2 AND author_id = $3 AND is_pending RETURNING event_id, anchor, text"
    );
    const SEND: Sql = sql!("INSERT INTO review_notes (session_id, reviewer_id, text) VALUES ($1, $2, $3)");
    let Call { proof, input: RequestChanges { number, note, .. }, writer, .. } = call;
    let (core, caller, project_id) = (&service.core, proof.caller(), proof.project_id);
    let before = service.current_row(project_id, number).await?;
    require_room(&before)?;
    let mut session_id = None;
    if let Some(id) = before.session_id.filter(|_| before.session_owner_id.is_some()) {
        session_id = (core.bar_on(id).await?.is_none() && core.could_write(caller.user_id, id).await?).then_some(id);
    }
    let masker = service.masker(project_id).await?;
    let note = text::markdown(&masker, "note", &note.unwrap_or_default())?;

    let tx = writer.begin().await?;
    tx.execute(MARK, params![project_id, number]).await?;
    let row = Row::load(&*tx, project_id, number).await?;
    row.require_open()?;
    let mut comments: Vec<Comment> = tx.all(TAKE, params![project_id, number, caller.user_id]).await?;
    if note.is_empty() && comments.is_empty() {
        return Err(Problem::invalid_input("Say what to change: give a note, or comment on some lines first.").into());
    }
    comments.sort_by_key(|comment| comment.event_id);
    let actor = Actor::of(caller, &writer);
    let event = NewEvent { text: &note, ..NewEvent::new(ChangeEventKind::ChangesRequested, &actor, &row.head_commit) };
    service.record(&tx, project_id, number, event).await?;

    if let Some(session_id) = session_id {
        let message = masker.mask(&for_the_agent(&row, &caller.email, &note, &comments));
        tx.execute(SEND, params![session_id, caller.user_id, message]).await?;
        core.jobs.schedule(&tx, CHANGES_REQUESTED, session_id.as_str(), core.clock.now()).await?;
    }
    tx.commit(row.target()).await?;
    Ok(RequestedChanges {
        change: service.change(caller, project_id, number).await?,
        wakes_session: session_id.is_some(),
    })
}
