//! What an author or a manager does to a change request: edit, close and reopen it.

use std::sync::Arc;

use beeuni_api::{
    Problem, can,
    changes::{Change, ChangeEventKind, ChangeStatus, CloseChange, ReopenChange, UpdateChange},
};
use beeuni_core::{Allowed, Call, Result, Routes, audit::Writer};
use beeuni_db::{Sql, Tx, params, sql};

use super::{
    Row,
    events::{Actor, NewEvent},
    open::require_room,
    text,
};
use crate::Projects;

pub(super) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(update_change).add(close_change).add(reopen_change);
}

impl Projects {
    async fn editable(&self, proof: &Allowed<can::ProposeChanges>, writer: &Writer, number: u32) -> Result<Row> {
        let row = self.current_row(proof.project_id, number).await?;
        writer.name_target(row.target());
        if self.may_edit(proof.caller(), &row).await {
            return Ok(row);
        }
        let detail =
            format!("#{number} is for its author and the project's managers to change. Comment on it instead.");
        Err(Problem::forbidden(detail).into())
    }

    /// Says whether it was still open.
    pub(super) async fn close(&self, tx: &Tx, row: &Row, event: NewEvent<'_>) -> Result<bool> {
        const CLOSE: Sql = sql!(
            "UPDATE change_requests SET status = 'closed', changes_requested = FALSE, settled_by = $3, settled_at = $4
             WHERE project_id = $1 AND number = $2 AND status = 'open'"
        );
        let values = params![row.project_id, row.number, event.actor.user_id, self.core.clock.now()];
        let was_open = tx.execute(CLOSE, values).await? == 1;
        if was_open {
            self.record(tx, row.project_id, row.number, event).await?;
        }
        Ok(was_open)
    }
}

async fn update_change(
    service: Arc<Projects>,
    Call { proof, input, writer, .. }: Call<UpdateChange>,
) -> Result<Change> {
    const UPDATE: Sql = sql!(
        "UPDATE change_requests SET title = coalesce($3, title), description = coalesce($4, description), updated_at = $5
         WHERE project_id = $1 AND number = $2"
    );
    let row = service.editable(&proof, &writer, input.number).await?;
    let masker = service.masker(row.project_id).await?;
    let title = input.title.map(|typed| text::title(&masker, &typed)).transpose()?;
    let description = input.description.map(|typed| text::markdown(&masker, "description", &typed)).transpose()?;
    let tx = writer.begin().await?;
    tx.execute(UPDATE, params![row.project_id, row.number, title, description, service.core.clock.now()]).await?;
    tx.commit(row.target()).await?;
    service.change(proof.caller(), row.project_id, row.number).await
}

async fn close_change(service: Arc<Projects>, Call { proof, input, writer, .. }: Call<CloseChange>) -> Result<Change> {
    let row = service.editable(&proof, &writer, input.number).await?;
    let note = text::markdown(&*service.masker(row.project_id).await?, "note", &input.note.unwrap_or_default())?;
    let actor = Actor::of(proof.caller(), &writer);
    let event = NewEvent { text: &note, ..NewEvent::new(ChangeEventKind::Closed, &actor, &row.head_commit) };
    let tx = writer.begin().await?;
    if !service.close(&tx, &row, event).await? {
        Row::load(&*tx, row.project_id, row.number).await?.require_open()?;
    }
    tx.commit(row.target()).await?;
    service.change(proof.caller(), row.project_id, row.number).await
}

async fn reopen_change(
    service: Arc<Projects>,
    Call { proof, input, writer, .. }: Call<ReopenChange>,
) -> Result<Change> {
    const REOPEN: Sql = sql!(
        "UPDATE change_requests
         SET status = 'open', head_commit = $3, base_commit = $4, settled_by = NULL, settled_at = NULL
         WHERE project_id = $1 AND number = $2 AND status = 'closed'"
    );
    let row = service.editable(&proof, &writer, input.number).await?;
    let Row { project_id, number, .. } = row;
    if row.status != ChangeStatus::Closed {
        row.require_open()?;
        return Err(Problem::conflict(format!("#{number} is open already. `beeuni cr show {number}` shows it.")).into());
    }
    let (head, base) = service.mergeable_ends(project_id, &row.branch).await?;

    let tx = writer.begin().await?;
    tx.lock(project_id.as_str()).await?;
    if let Some(Row { number: other, .. }) = Row::open_on(&*tx, project_id, &row.branch).await? {
        return Err(Problem::conflict(format!("#{other} is open for the same branch. Use that, or close it.")).into());
    }
    require_room(&*tx, project_id).await?;
    if tx.execute(REOPEN, params![project_id, number, head, base]).await? == 1 {
        let actor = Actor::of(proof.caller(), &writer);
        service.record(&tx, project_id, number, NewEvent::new(ChangeEventKind::Reopened, &actor, &head)).await?;
    }
    tx.commit(row.target()).await?;
    service.change(proof.caller(), project_id, number).await
}
