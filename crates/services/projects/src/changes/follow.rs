//! Keeps open change requests in step with their branches, and with the default one.

use beeuni_api::{
    Problem, ProjectId,
    changes::{ChangeEventKind as Kind, ChangeStatus},
};
use beeuni_core::{Caller, Result, audit::Writer};
use beeuni_db::{Query, Sql, Tx, params, sql};

use super::{
    Row,
    events::{Actor, NewEvent},
};
use crate::{Projects, main_branch::Move};

/// A change request that a move of the default branch merges.
pub(crate) struct Landed {
    pub(crate) number: u32,
    pub(super) head: String,
    pub(super) base: String,
    /// The move is made for its sake, and so not at all if it is no longer open.
    pub(super) is_asked_for: bool,
}

impl Projects {
    /// Call it after a branch has moved. One that is missed, as in a crash, catches up when it is next read.
    pub(crate) async fn follow_branch(&self, project_id: ProjectId, branch: &str, caller: &Caller, writer: &Writer) {
        let following = async {
            if let Some(row) = Row::open_on(&self.core.db.by_key(), project_id, branch).await? {
                self.follow(row, &Actor::of(caller, writer)).await?;
            }
            Result::<_>::Ok(())
        };
        if let Err(error) = following.await {
            tracing::warn!("a change request in {project_id} lags its branch: {error}");
        }
    }

    pub(super) async fn current_row(&self, project_id: ProjectId, number: u32) -> Result<Row> {
        self.follow(Row::load(&self.core.db.by_key(), project_id, number).await?, &Actor::default()).await
    }

    /// The row is always read before the ref, so a race cannot take it back to an older commit.
    async fn follow(&self, mut row: Row, actor: &Actor) -> Result<Row> {
        const MOVE: Sql = sql!(
            "UPDATE change_requests SET head_commit = $4, base_commit = coalesce($5, base_commit),
                                        changes_requested = FALSE
             WHERE project_id = $1 AND number = $2 AND status = 'open' AND head_commit = $3"
        );
        let Row { project_id, number, .. } = row;
        let repository = self.repositories.of(project_id);
        while row.status == ChangeStatus::Open {
            let tip = repository.branch_tip(&row.branch).await?;
            if tip.as_ref() == Some(&row.head_commit) {
                break;
            }
            let tx = match tip {
                None => {
                    let tx = self.core.db.begin().await?;
                    self.close(&tx, &row, NewEvent::new(Kind::BranchDeleted, actor, &row.head_commit)).await?;
                    tx
                }
                Some(tip) => {
                    let base = repository.merge_base(&self.row(project_id).await?.main_commit, &tip).await?;
                    let is_forward = repository.descends(&tip, &row.head_commit).await?;
                    let tx = self.core.db.begin().await?;
                    if tx.execute(MOVE, params![project_id, number, row.head_commit, tip, base]).await? == 1 {
                        let kind = if is_forward { Kind::Pushed } else { Kind::ForcePushed };
                        self.record(&tx, project_id, number, NewEvent::new(kind, actor, &tip)).await?;
                        if base.as_ref() == Some(&tip) {
                            let text = &format!("The branch has nothing left that {} lacks.", row.target_branch);
                            self.close(&tx, &row, NewEvent { text, ..NewEvent::new(Kind::Closed, actor, &tip) })
                                .await?;
                        }
                    }
                    tx
                }
            };
            tx.commit().await?;
            row = Row::load(&self.core.db.by_key(), project_id, number).await?;
        }
        Ok(row)
    }

    /// Where a change request's diff starts when its branch stands at `head`.
    pub(super) async fn base_of(&self, row: &Row, head: &str) -> Result<String> {
        let target = match row.status {
            ChangeStatus::Open => self.row(row.project_id).await?.main_commit,
            // The default branch may hold all of it by now.
            ChangeStatus::Merged | ChangeStatus::Closed => row.base_commit.clone(),
        };
        let base = self.repositories.of(row.project_id).merge_base(&target, head).await?;
        Ok(base.unwrap_or_else(|| row.base_commit.clone()))
    }

    /// Adds each open change request whose commit this move brings in.
    pub(crate) async fn find_landed(
        &self,
        project_id: ProjectId,
        step: &Move<'_>,
        landed: &mut Vec<Landed>,
    ) -> Result<()> {
        const OPEN: Sql = sql!(
            "SELECT number, head_commit, base_commit FROM change_requests WHERE project_id = $1 AND status = 'open'"
        );
        let mut open: Vec<(u32, String, String)> = self.core.db.all(OPEN, params![project_id]).await?;
        open.retain(|(number, ..)| landed.iter().all(|known| known.number != *number));
        if open.is_empty() {
            return Ok(());
        }
        let gained = step.objects.gained(step.from, step.to).await?;
        for (number, head, base) in open.into_iter().filter(|(_, head, _)| gained.contains(head)) {
            let base = step.objects.merge_base(step.from, &head).await?.unwrap_or(base);
            landed.push(Landed { number, head, base, is_asked_for: false });
        }
        Ok(())
    }

    /// In the transaction that moves the default branch to `main`.
    pub(crate) async fn mark_merged(
        &self,
        tx: &Tx,
        project_id: ProjectId,
        landed: &[Landed],
        main: &str,
        actor: &Actor,
    ) -> Result<()> {
        const MERGE: Sql = sql!(
            "UPDATE change_requests SET status = 'merged', changes_requested = FALSE, head_commit = $3, base_commit = $4,
                                        merge_commit = $5, settled_by = $6, settled_at = $7
             WHERE project_id = $1 AND number = $2 AND status = 'open' AND head_commit = $3"
        );
        for Landed { number, head, base, is_asked_for } in landed {
            let values = params![project_id, number, head, base, main, actor.user_id, self.core.clock.now()];
            if tx.execute(MERGE, values).await? == 1 {
                self.record(tx, project_id, *number, NewEvent::new(Kind::Merged, actor, main)).await?;
            } else if *is_asked_for {
                let row = Row::load(tx, project_id, *number).await?;
                row.require_open()?;
                return Err(branch_moved(&row, head).into());
            }
        }
        Ok(())
    }
}

pub(super) fn branch_moved(Row { number, head_commit, .. }: &Row, reviewed: &str) -> Problem {
    Problem::conflict(format!(
        "Nothing was merged: {reviewed:.7} was reviewed, and the branch of #{number} now stands at {head_commit:.7}. \
         Review that with `beeuni cr diff {number}`, and merge again."
    ))
    .with_code("branch_moved")
}
