//! Ends the sessions, and erases the disks, of connectors and accounts that are gone.

use std::{sync::Arc, time::Duration};

use beeuni_api::{ConnectorAccountId, ProjectId};
use beeuni_core::{Error, Result};
use beeuni_db::{Query, Sql, params, sql};
use beeuni_manifest::{Connector, Source};

use super::{disks::DiskName, upstream::Target};
use crate::Connectors;

/// For what goes unannounced, such as the accounts of a member who has left.
const INTERVAL: Duration = Duration::from_secs(60);

impl Connectors {
    /// Call it once an account has been removed, or a disk has come free.
    pub(crate) fn sweep_mcp_soon(&self) {
        self.mcp.sweep_is_due.notify_one();
    }

    pub(crate) async fn keep_sweeping_mcp(self: Arc<Self>) {
        let mut moves = self.projects.main_moves();
        loop {
            tokio::select! {
                _ = moves.recv() => moves = moves.resubscribe(),
                () = self.mcp.sweep_is_due.notified() => {}
                () = tokio::time::sleep(INTERVAL) => {}
            }
            if let Err(error) = self.sweep().await {
                tracing::warn!("cannot clear away what MCP servers have left: {error}");
            }
        }
    }

    async fn sweep(&self) -> Result<()> {
        for kept in self.mcp.all() {
            let target = kept.upstream.target();
            let is_its_own = |connector: &Connector| {
                connector.slug == target.connector.slug && kept.upstream.serves(Target { connector, ..target })
            };
            if !self.still_has(target.project_id, target.account_id(), is_its_own).await? {
                kept.retire();
            }
        }
        for name in self.mcp.disks.names() {
            let Some((project_id, account_id)) = name.ids() else { continue };
            let is_its_own = |connector: &Connector| {
                let Source::Command { command } = &connector.source else { return false };
                account_id.is_some()
                    || DiskName::of(Target { project_id, connector, credential: None }, command) == name
            };
            if !self.still_has(project_id, account_id, is_its_own).await?
                && let Some(disk) = self.mcp.disks.try_claim(&name)
            {
                self.mcp.host.remove(&disk.folder).await?;
            }
        }
        Ok(())
    }

    async fn still_has(
        &self,
        project_id: ProjectId,
        account_id: Option<ConnectorAccountId>,
        is_wanted: impl Fn(&Connector) -> bool,
    ) -> Result<bool> {
        const ACCOUNT: Sql =
            sql!("SELECT connector_account_id FROM connector_accounts WHERE connector_account_id = $1");
        let project = match self.projects.state(project_id).await {
            Err(Error::Problem(problem)) if problem.status == 404 => return Ok(false),
            project => project?,
        };
        let has_account = match account_id {
            Some(_) => self.core.db.by_key().optional(ACCOUNT, params![account_id]).await? == account_id,
            None => true,
        };
        Ok(has_account && !project.is_deleted && project.config.connectors.iter().any(is_wanted))
    }
}
