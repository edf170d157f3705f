//! Lists change requests, and shows one.

use std::sync::Arc;

use beeuni_api::{
    can,
    changes::{ChangeCommit, ChangeCounts, ChangeDetails, ChangePage, ChangeStatus, GetChange, ListChanges},
    page_size,
};
use beeuni_core::{Call, Caller, Result, Routes, audit::Writer};
use beeuni_db::{Listing, Page, Query, Sql, params, sql};

use super::{Row, select_rows};
use crate::{Projects, repository::Walk};

const MAX_COMMITS: u32 = 250;

pub(super) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(list_changes).add(get_change);
}

async fn list_changes(service: Arc<Projects>, Call { proof, input, .. }: Call<ListChanges>) -> Result<ChangePage> {
    const ALL: Sql = select_rows!("");
    const COUNTS: Sql = sql!(
        "SELECT count(*) FILTER (WHERE status = 'open') AS open, count(*) FILTER (WHERE status = 'merged') AS merged,
                count(*) FILTER (WHERE status = 'closed') AS closed
         FROM change_requests WHERE project_id = $1"
    );
    let (db, project_id) = (&service.core.db, proof.project_id);
    let listing =
        Listing::new(ALL, params![project_id]).filter("status =", input.status).filter("branch =", input.branch);
    let Page { items, next } = listing.newest(db, "number", input.cursor, page_size(input.limit, 50, 200)).await?;
    let changes = items.into_iter().map(|row| service.show_change(proof.caller(), row)).collect();
    Ok(ChangePage { changes, next_cursor: next, counts: db.one::<ChangeCounts>(COUNTS, params![project_id]).await? })
}

async fn get_change(service: Arc<Projects>, call: Call<GetChange>) -> Result<ChangeDetails> {
    let Call { proof, input, writer, .. } = call;
    let (caller, project_id) = (proof.caller(), proof.project_id);
    let row = service.current_row(project_id, input.number).await?;
    writer.name_target(row.target());
    let (repository, base_commit) =
        (service.repositories.of(project_id), service.base_of(&row, &row.head_commit).await?);

    let walk = Walk { tip: &row.head_commit, not_in: Some(&base_commit), path: "", skip: 0, limit: MAX_COMMITS };
    let previewing = async {
        match row.status {
            ChangeStatus::Open => service.preview(caller, &writer, &row).await.map(Some),
            ChangeStatus::Merged | ChangeStatus::Closed => Ok(None),
        }
    };
    let (commits, merge_preview) = tokio::try_join!(repository.history(walk), previewing)?;
    let commit_count = match commits.len() as u32 {
        MAX_COMMITS => repository.count(&format!("{base_commit}..{}", row.head_commit)).await? as u32,
        count => count,
    };
    let commits = commits.into_iter().rev().map(|commit| ChangeCommit {
        commit: commit.commit,
        subject: commit.subject,
        author: commit.author_email,
        committed_at: commit.committed_at,
    });

    let can_comment = service.core.check::<can::ProposeChanges>(caller, project_id.as_str()).await.is_ok();
    let can_edit = can_comment && service.may_edit(caller, &row).await;
    if input.peek != Some(true) && row.status == ChangeStatus::Open && caller.session_id.is_none() {
        service.note_seen(caller, &writer, &row).await?;
    }
    let (change, commits) = (service.show_change(caller, row), commits.collect());
    Ok(ChangeDetails { change, base_commit, commits, commit_count, merge_preview, can_comment, can_edit })
}

impl Projects {
    pub(super) async fn last_seen(&self, caller: &Caller, writer: &Writer, row: &Row) -> Result<Option<String>> {
        const SEEN: Sql = sql!(
            "SELECT head_commit FROM change_views
             WHERE project_id = $1 AND number = $2 AND user_id = $3 AND is_by_person = $4"
        );
        let key = params![row.project_id, row.number, caller.user_id, writer.is_by_person()];
        Ok(self.core.db.by_key().optional(SEEN, key).await?)
    }

    async fn note_seen(&self, caller: &Caller, writer: &Writer, row: &Row) -> Result<()> {
        const SEE: Sql = sql!(
            "INSERT INTO change_views (project_id, number, user_id, is_by_person, head_commit)
             VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (project_id, number, user_id, is_by_person) DO UPDATE SET head_commit = $5"
        );
        if self.last_seen(caller, writer, row).await?.as_ref() == Some(&row.head_commit) {
            return Ok(());
        }
        let tx = self.core.db.begin().await?;
        let values = params![row.project_id, row.number, caller.user_id, writer.is_by_person(), row.head_commit];
        tx.execute(SEE, values).await?;
        Ok(tx.commit().await?)
    }
}
