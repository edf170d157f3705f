//! A change request's history.

use std::sync::Arc;

use beeuni_api::{
    ProjectId, Timestamp, UserId,
    changes::{ChangeEvent, ChangeEventKind, ChangeEventPage, ListChangeEvents},
    page_size,
};
use beeuni_core::{Call, Caller, Result, Routes, audit::Writer};
use beeuni_db::{Json, Query, Sql, Tx, params, sql};
use serde::Deserialize;

use super::{Row, anchors::Pin};
use crate::Projects;

pub(super) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(list_change_events);
}

/// Who does something. Nobody is known where a branch is found to have moved.
#[derive(Clone, Default)]
pub(crate) struct Actor {
    pub(super) user_id: Option<UserId>,
    pub(super) via: Option<String>,
}

impl Actor {
    pub(crate) fn of(caller: &Caller, writer: &Writer) -> Self {
        Self { user_id: Some(caller.user_id), via: writer.via() }
    }
}

pub(super) struct NewEvent<'a> {
    pub(super) kind: ChangeEventKind,
    pub(super) actor: &'a Actor,
    pub(super) commit: &'a str,
    pub(super) text: &'a str,
    pub(super) pin: Option<Pin>,
    pub(super) is_pending: bool,
}

impl<'a> NewEvent<'a> {
    pub(super) fn new(kind: ChangeEventKind, actor: &'a Actor, commit: &'a str) -> Self {
        Self { kind, actor, commit, text: "", pin: None, is_pending: false }
    }
}

#[derive(Deserialize)]
struct Stored {
    event_id: i64,
    kind: ChangeEventKind,
    author: Option<String>,
    via: Option<String>,
    text: String,
    head_commit: String,
    anchor: Option<Pin>,
    created_at: Timestamp,
}

impl Projects {
    /// Returns the event's id, which is taken under the change request's row lock.
    pub(super) async fn record(&self, tx: &Tx, project_id: ProjectId, number: u32, event: NewEvent<'_>) -> Result<i64> {
        const COUNT: Sql = sql!(
            "UPDATE change_requests
             SET last_event_id = last_event_id + 1, comment_count = comment_count + $3, updated_at = $4
             WHERE project_id = $1 AND number = $2 RETURNING last_event_id"
        );
        const INSERT: Sql = sql!(
            "INSERT INTO change_events (project_id, number, event_id, kind, author_id, via, is_pending, head_commit,
                                        created_at, anchor, text)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)"
        );
        let NewEvent { kind, actor: Actor { user_id, via }, commit, text, pin, is_pending } = event;
        let (now, comments) = (self.core.clock.now(), u32::from(!text.is_empty()));
        let id: i64 = tx.one(COUNT, params![project_id, number, comments, now]).await?;
        let values = params![project_id, number, id, kind, user_id, via, is_pending, commit, now, pin.map(Json), text];
        tx.execute(INSERT, values).await?;
        Ok(id)
    }

    pub(super) async fn events_after(&self, row: &Row, after: i64, limit: u32) -> Result<Vec<ChangeEvent>> {
        const EVENTS: Sql = sql!(
            "SELECT event_id, kind, via, text, head_commit, anchor, created_at,
                    (SELECT email FROM users WHERE user_id = author_id) AS author
             FROM change_events WHERE project_id = $1 AND number = $2 AND event_id > $3 ORDER BY event_id LIMIT $4"
        );
        let mut stored: Vec<Stored> =
            self.core.db.all(EVENTS, params![row.project_id, row.number, after, limit]).await?;
        let anchors = self.anchors(row, stored.iter_mut().map(|event| event.anchor.take()).collect()).await?;
        let events = stored.into_iter().zip(anchors).map(|(stored, anchor)| {
            let Stored { event_id, kind, author, via, text, head_commit: commit, created_at, .. } = stored;
            ChangeEvent { event_id, kind, author, via, text, commit, anchor, created_at }
        });
        Ok(events.collect())
    }
}

async fn list_change_events(service: Arc<Projects>, call: Call<ListChangeEvents>) -> Result<ChangeEventPage> {
    let Call { proof, input, writer, .. } = call;
    let (row, limit) = (service.current_row(proof.project_id, input.number).await?, page_size(input.limit, 200, 500));
    writer.name_target(row.target());
    let mut events = service.events_after(&row, input.cursor.unwrap_or(0), limit + 1).await?;
    let has_more = !events.split_off(events.len().min(limit as usize)).is_empty();
    Ok(ChangeEventPage { next_cursor: events.last().filter(|_| has_more).map(|last| last.event_id), events })
}
