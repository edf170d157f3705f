//! What a move of the default branch means for connectors: who may make it, and which rows stand after it.

use beeuni_api::{ConnectorId, Problem, ProjectId};
use beeuni_core::Result;
use beeuni_db::{Sql, Tx, params, sql};
use beeuni_manifest::{Config, Connector};

use crate::Projects;

impl Projects {
    /// The bytes of a connector's `Spec::File`, by its `version`.
    pub async fn spec_file(&self, project_id: ProjectId, version: &str) -> Result<Vec<u8>> {
        self.repositories.of(project_id).blob(version).await
    }
}

/// The refusal of a change that only a person may make. `change` goes on from "This would".
fn needs_a_person(change: &str) -> Problem {
    Problem::forbidden(format!(
        "This would {change}, which no app, session or MCP client may do. Ask a manager of the project to do it \
         themselves: in the web app, or with `beeuni connectors` or git in their own terminal."
    ))
    .with_code("needs_a_person")
}

/// Compares what two commits mean, so no alias, link, rename or rewritten history hides a change.
pub fn require_policy_intact(before: &Config, after: &Config) -> Result<(), Problem> {
    if before.policy != after.policy {
        return Err(needs_a_person("change the project's policy"));
    }
    let is_named = |connector: &&Connector| before.policy.names(&connector.slug);
    // Removing one counts, or it could then be added under another name.
    if let Some(old) = before.connectors.iter().filter(is_named).find(|old| !after.connectors.contains(old)) {
        let verb = if after.connector(&old.slug).is_some() { "alter" } else { "remove" };
        return Err(needs_a_person(&format!("{verb} the connector `{}` that the policy names", old.slug)));
    }
    for new in after.connectors.iter().filter(|new| !before.connectors.contains(new)) {
        if let Some(old) = before.connectors.iter().filter(is_named).find(|old| old.duplicates(new)) {
            return Err(duplicate(&new.slug, &old.slug));
        }
    }
    Ok(())
}

pub fn duplicate(slug: &str, named: &str) -> Problem {
    needs_a_person(&format!("make `{slug}` a second road to the service of `{named}` that the policy names"))
}

/// A removed connector's row takes its accounts and its stored description with it.
pub(crate) async fn keep_rows(
    tx: &Tx,
    project_id: ProjectId,
    before: &[Connector],
    after: &Config,
    is_by_person: bool,
) -> Result<()> {
    const REMOVE: Sql = sql!("DELETE FROM connectors WHERE project_id = $1 AND slug = $2");
    const PUT: Sql = sql!(
        "INSERT INTO connectors (connector_id, project_id, slug, is_unreviewed) VALUES ($1, $2, $3, $4)
         ON CONFLICT (project_id, slug) DO UPDATE SET is_unreviewed = $4"
    );
    for removed in before.iter().filter(|old| after.connector(&old.slug).is_none()) {
        tx.execute(REMOVE, params![project_id, removed.slug]).await?;
    }
    for changed in after.connectors.iter().filter(|new| !before.contains(new)) {
        tx.execute(PUT, params![ConnectorId::generate(), project_id, changed.slug, !is_by_person]).await?;
    }
    Ok(())
}
