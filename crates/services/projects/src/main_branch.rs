//! The one way that a default branch moves. Its row in the database is the truth, and the ref follows.

use beeuni_api::{Problem, ProjectId, can};
use beeuni_core::{Allowed, Error, Result, audit::Writer};
use beeuni_db::{Sql, params, sql};
use beeuni_manifest::Config;

use crate::{
    Projects,
    changes::{Actor, Landed},
    connectors::{keep_rows, require_policy_intact},
    repository::Incoming,
    state::ProjectRow,
};

/// Only a push can overtake an edit or a merge.
const MAX_TRIES: usize = 10;

#[derive(Clone, Copy)]
pub(crate) struct Move<'a> {
    /// Where the caller saw the branch.
    pub(crate) from: &'a str,
    pub(crate) to: &'a str,
    /// The objects that `to` needs. They join the repository only once the checks have passed.
    pub(crate) objects: &'a Incoming,
}

/// Runs `attempt` again while another move gets in before its own.
pub(crate) async fn until_not_overtaken<T, F: Future<Output = Result<T>>>(attempt: impl Fn() -> F) -> Result<T> {
    for _ in 1..MAX_TRIES {
        match attempt().await {
            Err(Error::Problem(problem)) if problem.code == "main_moved" => {}
            outcome => return outcome,
        }
    }
    attempt().await
}

impl Projects {
    /// Returns warnings for the caller.
    pub(crate) async fn move_main(
        &self,
        proof: &Allowed<can::MoveMain>,
        writer: &Writer,
        step: Move<'_>,
    ) -> Result<Vec<String>> {
        self.move_main_merging(proof, writer, step, Vec::new()).await
    }

    /// `landed` has the change request for whose sake it moves, if there is one.
    pub(crate) async fn move_main_merging(
        &self,
        proof: &Allowed<can::MoveMain>,
        writer: &Writer,
        step @ Move { from, to, objects }: Move<'_>,
        mut landed: Vec<Landed>,
    ) -> Result<Vec<String>> {
        const SWAP: Sql = sql!(
            "UPDATE projects SET main_commit = $3
             WHERE project_id = $1 AND main_commit = $2 AND deleted_at IS NULL AND ($4 OR NOT protect_main)"
        );
        let row = self.row(proof.project_id).await?;
        let ProjectRow { project_id, default_branch: ref main, protect_main, .. } = row;
        let overtaken = || {
            Problem::conflict(format!("{main} changed meanwhile. Pull, and try again.")).with_code("main_moved").into()
        };
        if row.main_commit != from {
            return Err(overtaken());
        }
        let is_forward = objects.descends(to, from).await?;
        if protect_main && !is_forward {
            let detail = format!(
                "{main} only moves forward, and this would drop commits from it. Merge or rebase first. \
                 A manager can lift the protection with `beeuni projects set --protect-main false`."
            );
            return Err(Problem::conflict(detail).with_code("not_fast_forward").into());
        }
        let (before, config) = (self.config(&row).await?, objects.config_at(to).await?);
        if !writer.is_by_person() {
            require_policy_intact(&before, &config)?;
        }
        self.find_landed(project_id, &step, &mut landed).await?;
        objects.admit().await?;

        let tx = writer.begin().await?;
        if tx.execute(SWAP, params![project_id, from, to, is_forward]).await? == 0 {
            return Err(overtaken());
        }
        keep_rows(&tx, project_id, &before.connectors, &config, writer.is_by_person()).await?;
        self.mark_merged(&tx, project_id, &landed, to, &Actor::of(proof.caller(), writer)).await?;
        let merged: String = landed.iter().map(|landed| format!(" #{}", landed.number)).collect();
        tx.commit(format!("{main} {from}..{to}{merged}")).await?;

        let warnings = config.warnings();
        self.main_moved(project_id, to.into(), config);
        // The move has happened, whatever becomes of the ref: the next fetch or push tries again.
        if let Err(error) = self.follow_row(project_id).await {
            tracing::warn!("the ref of {main} in {project_id} lags: {error}");
        }
        Ok(warnings)
    }

    pub(crate) fn main_moved(&self, project_id: ProjectId, commit: String, config: Config) {
        self.configs.keep(project_id, commit, config);
        let _ = self.main_moves.send(project_id);
    }

    /// Brings the ref in line with the row. Call it before git reads the ref, since a crash may have parted the two.
    pub(crate) async fn follow_row(&self, project_id: ProjectId) -> Result<()> {
        let (repository, row) = (self.repositories.of(project_id), self.row(project_id).await?);
        if !repository.branch_file_holds(&row.default_branch, &row.main_commit) {
            let _following = self.following.lock().await;
            let row = self.row(project_id).await?;
            repository.write_branch_file(&row.default_branch, &row.main_commit)?;
        }
        Ok(())
    }
}
