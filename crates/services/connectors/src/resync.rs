//! The sync after an edit has no credential. The first caller who has an account gets the actions that it missed.

use std::{sync::Arc, time::Duration};

use beeuni_core::{Caller, Result};

use crate::{Connectors, accounts::Account, sync::declared, synced::Synced};

impl Synced {
    fn may_lack_actions(&self) -> bool {
        let has_none = self.row.described.is_none() && self.row.synced_at.is_some();
        has_none || (self.was_asked_anonymously && !self.is_same_for_everyone())
    }

    fn awaits(&self, account: &Account) -> bool {
        self.may_lack_actions() && !self.tried_accounts.lock().contains(&account.id)
    }
}

impl Connectors {
    /// Where that fails, or takes longer than `patience`, the connector is as it was.
    pub(crate) async fn completed_for(
        self: &Arc<Self>,
        synced: Arc<Synced>,
        caller: &Caller,
        patience: Duration,
    ) -> Result<Arc<Synced>> {
        if !synced.may_lack_actions() {
            return Ok(synced);
        }
        let Some(account) = self.working_account(&synced, caller).await?.filter(|it| synced.awaits(it)) else {
            return Ok(synced);
        };
        // In a task of its own, so that it is finished for the next caller if this one gives up.
        let resyncing = tokio::spawn(self.clone().resync(synced.clone(), account));
        Ok(match tokio::time::timeout(patience, resyncing).await {
            Ok(Ok(Ok(resynced))) => resynced,
            _ => synced,
        })
    }

    async fn resync(self: Arc<Self>, synced: Arc<Synced>, account: Account) -> Result<Arc<Synced>> {
        let turn = self.shelf.turn(synced.project_id, synced.slug()).await;
        let project = self.projects.state(synced.project_id).await?;
        let latest = self.shelf.get(synced.project_id, synced.slug()).filter(|it| it.connector == synced.connector);
        let latest = latest.unwrap_or(synced);
        if !latest.awaits(&account) || *declared(&project, latest.slug())? != latest.connector {
            return Ok(latest);
        }
        let credential = self.credential(&latest, &account).await?;
        self.sync_in_turn(&turn, &project, &latest.connector, Some(&credential)).await
    }
}
