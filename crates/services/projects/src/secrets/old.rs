//! Values that were replaced or unset. They may still be valid, and still lie in a sandbox's files, so they stay masked.

use beeuni_api::{Plaintext, ProjectId};
use beeuni_core::Result;
use beeuni_db::{Blob, Query, Sql, Tx, params, sql};
use bytes::Bytes;

use super::{MAX_SECRETS, MAX_TOTAL_KIB, place};
use crate::Projects;

impl Projects {
    /// Keeps the value that `name` has now, if it has one and `next` is another.
    pub(super) async fn retire(&self, tx: &Tx, project_id: ProjectId, name: &str, next: Option<&str>) -> Result<()> {
        const CURRENT: Sql = sql!("SELECT sealed FROM secrets WHERE project_id = $1 AND name = $2");
        const KEEP: Sql = sql!(
            "INSERT INTO old_secrets (project_id, revision, name, sealed)
             VALUES ($1, (SELECT secrets_revision FROM projects WHERE project_id = $1), $2, $3)"
        );
        // As much is kept as a project can hold, so that all of its secrets can be changed at once.
        const FORGET_OLDEST: Sql = sql!(
            "DELETE FROM old_secrets WHERE project_id = $1 AND (revision, name) IN (
                 SELECT revision, name FROM (
                     SELECT revision, name, count(*) OVER newer AS number, sum(length(sealed)) OVER newer AS bytes
                     FROM old_secrets WHERE project_id = $1 WINDOW newer AS (ORDER BY revision DESC, name)
                 ) AS kept WHERE number > $2 OR bytes > $3)"
        );
        let Some::<Bytes>(sealed) = tx.optional(CURRENT, params![project_id, name]).await? else { return Ok(()) };
        if Some(self.core.vault.open(&place(&project_id, name), &sealed)?.expose()) != next {
            tx.execute(KEEP, params![project_id, name, Blob(&sealed)]).await?;
            tx.execute(FORGET_OLDEST, params![project_id, MAX_SECRETS, MAX_TOTAL_KIB << 10]).await?;
        }
        Ok(())
    }

    /// Each is named `NAME:old`, since `$NAME` no longer gives it.
    pub(super) async fn old_secrets(&self, project_id: ProjectId) -> Result<Vec<(String, Plaintext)>> {
        const ALL: Sql = sql!("SELECT name, sealed FROM old_secrets WHERE project_id = $1 ORDER BY revision, name");
        let sealed: Vec<(String, Bytes)> = self.core.db.by_key().all(ALL, params![project_id]).await?;
        let open = |(name, sealed): (String, Bytes)| {
            Ok((format!("{name}:old"), self.core.vault.open(&place(&project_id, &name), &sealed)?))
        };
        sealed.into_iter().map(open).collect()
    }
}
