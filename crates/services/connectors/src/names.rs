//! The names that a connector's actions have been given. Policies hold them, so they outlast its descriptions.

use beeuni_actions::{Description, GivenName};
use beeuni_api::{ConnectorId, ProjectId};
use beeuni_core::Result;
use beeuni_db::{Blob, Query, Sql, Tx, params, sql};
use bytes::Bytes;

use crate::Connectors;

impl Connectors {
    pub(crate) async fn given_names(&self, project_id: ProjectId, slug: &str) -> Result<Vec<GivenName>> {
        const NAMES: Sql = sql!(
            "SELECT names FROM action_names AS n JOIN connectors AS c ON c.connector_id = n.connector_id
             WHERE project_id = $1 AND slug = $2"
        );
        let stored: Option<Bytes> = self.core.db.optional(NAMES, params![project_id, slug]).await?;
        Ok(stored.map(|json| serde_json::from_slice(&json)).transpose()?.unwrap_or_default())
    }
}

pub(crate) async fn store(tx: &Tx, connector_id: ConnectorId, description: &Description) -> Result<()> {
    const STORE: Sql = sql!(
        "INSERT INTO action_names (connector_id, names) VALUES ($1, $2)
         ON CONFLICT (connector_id) DO UPDATE SET names = $2"
    );
    let names = serde_json::to_vec(&description.given_names())?;
    tx.execute(STORE, params![connector_id, Blob(&names)]).await?;
    Ok(())
}
