//! Connector accounts: whose credential a call is made with, and how that is given, kept and renewed.

mod binding;
mod choice;
mod connect;
mod keys;
mod login;
mod manage;
mod oauth;
mod refresh;
mod reuse;

use std::sync::Arc;

use beeuni_api::{
    ConnectorAccountId, ConnectorId, Timestamp, UserId, can,
    connectors::{ConnectorAccount, Owner},
    grants::GrantKind,
};
use beeuni_core::{Allowed, Caller, Result, Routes};
use beeuni_db::{Query, Sql, Tx, params, sql};
use bytes::Bytes;
use serde::Deserialize;

use self::binding::Binding;
pub(crate) use self::{choice::how_to_connect, oauth::missing_scope};
use crate::{Connectors, sync::hold_connector, synced::Synced};

/// What is kept in memory about accounts.
#[derive(Default)]
pub(crate) struct Accounts {
    opened: login::Opened,
    refreshing: refresh::Flights,
}

pub(crate) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    connect::mount(routes, connectors);
    keys::mount(routes, connectors);
    manage::mount(routes, connectors);
    oauth::mount(routes, connectors);
    reuse::mount(routes, connectors);
}

/// A row of `connector_accounts`.
#[derive(Clone, Deserialize)]
pub(crate) struct Account {
    /// Connecting again gives a new one, so that nothing approved or opened for the old credential carries over.
    #[serde(rename = "connector_account_id")]
    pub id: ConnectorAccountId,
    pub label: String,
    user_id: Option<UserId>,
    is_default: bool,
    login_id: ConnectorAccountId,
    binding: Binding,
    sealed: Bytes,
    revision: i64,
    refresh_at: Option<Timestamp>,
    lapse: Option<String>,
    /// Whether a grant keeps it from the caller for whom it was read.
    #[serde(default)]
    is_withheld: bool,
}

impl Account {
    fn owner(&self) -> Owner {
        owner_of(self.user_id)
    }

    fn has_label(&self, label: &str) -> bool {
        self.label.to_lowercase() == label.to_lowercase()
    }

    /// Why it cannot be used with the connector as that stands now.
    fn problem(&self, synced: &Synced) -> Option<String> {
        self.binding.objection(synced).or_else(|| self.lapse.clone())
    }

    fn summary(&self, synced: &Synced) -> ConnectorAccount {
        let Self { id, is_default, is_withheld, .. } = *self;
        ConnectorAccount {
            id,
            label: self.label.clone(),
            owner: self.owner(),
            is_default,
            problem: self.problem(synced),
            is_withheld,
        }
    }
}

fn owner_of(user_id: Option<UserId>) -> Owner {
    if user_id.is_some() { Owner::Me } else { Owner::Project }
}

/// The audit log's name for an account.
fn target(synced: &Synced, user_id: Option<UserId>, label: &str) -> String {
    format!("{}: {label} (owner: {})", synced.slug(), owner_of(user_id))
}

impl Connectors {
    /// The person's own, and then the project's. A session to which a second person has written has only the latter.
    async fn offered(&self, synced: &Synced, caller: &Caller) -> Result<Vec<Account>> {
        // One that is narrowed counts as withheld, until the caller's grants have been looked at.
        const OFFERED: Sql = sql!(
            "SELECT *, EXISTS (SELECT 1 FROM grants AS g WHERE g.connector_account_id = a.connector_account_id)
                       AS is_withheld
             FROM connector_accounts AS a
             WHERE connector_id = $1 AND (user_id IS NULL OR user_id = $2 AND NOT EXISTS (
                 SELECT 1 FROM sessions AS own JOIN sessions AS root ON root.session_id = own.root_id
                 WHERE own.session_id = $3 AND root.has_second_writer))
             ORDER BY user_id NULLS LAST, label"
        );
        let asked = params![synced.id, caller.user_id, caller.session_id];
        let mut accounts: Vec<Account> = self.core.db.recall(OFFERED, asked).await?;
        if accounts.iter().any(|account| account.is_withheld) {
            let withheld = self.core.withheld(caller, synced.project_id, GrantKind::Account).await?;
            for account in &mut accounts {
                account.is_withheld = withheld.has(account.id.as_str());
            }
        }
        Ok(accounts)
    }

    /// Those that the caller may use.
    async fn accounts(&self, synced: &Synced, caller: &Caller) -> Result<Vec<Account>> {
        Ok(self.offered(synced, caller).await?.into_iter().filter(|account| !account.is_withheld).collect())
    }

    /// The same, but one who manages the project's accounts sees them all.
    async fn shown_accounts(&self, synced: &Synced, caller: &Arc<Caller>) -> Result<Vec<Account>> {
        let mut accounts = self.offered(synced, caller).await?;
        if accounts.iter().any(|account| account.is_withheld)
            && self.core.check::<can::ManageConnectors>(caller, synced.project_id.as_str()).await.is_err()
        {
            accounts.retain(|account| !account.is_withheld);
        }
        Ok(accounts)
    }

    /// Whether the person can use the connector now, and their accounts for it.
    pub(crate) async fn connection(
        &self,
        synced: &Synced,
        caller: &Arc<Caller>,
    ) -> Result<(bool, Vec<ConnectorAccount>)> {
        let accounts: Vec<_> = self.shown_accounts(synced, caller).await?.iter().map(|it| it.summary(synced)).collect();
        let has_none = accounts.iter().all(|account| account.is_withheld);
        let needs_none = binding::takes_no_credential(synced) || (has_none && !synced.needs_credential());
        Ok((needs_none || accounts.iter().any(|account| !account.is_withheld && account.problem.is_none()), accounts))
    }

    /// Where the default branch stood when the account was connected.
    pub(crate) async fn connected_commit(&self, id: ConnectorAccountId) -> Result<String> {
        const COMMIT: Sql = sql!("SELECT connected_commit FROM connector_accounts WHERE connector_account_id = $1");
        Ok(self.core.db.by_key().optional(COMMIT, params![id]).await?.ok_or_else(|| id.not_found())?)
    }

    /// The `user_id` of the accounts that the caller asks to change, if they may.
    async fn holder(&self, proof: &Allowed<can::UseConnectors>, owner: Owner) -> Result<Option<UserId>> {
        if owner == Owner::Project {
            self.core.check::<can::ManageConnectors>(proof.caller(), proof.project_id.as_str()).await?;
        }
        Ok((owner == Owner::Me).then_some(proof.caller().user_id))
    }
}

/// One owner's accounts, which nobody else changes until the transaction ends.
async fn lock_accounts(tx: &Tx, connector_id: ConnectorId, user_id: Option<UserId>) -> Result<Vec<Account>> {
    const OWNED: Sql =
        sql!("SELECT * FROM connector_accounts WHERE connector_id = $1 AND user_id IS NOT DISTINCT FROM $2");
    if !hold_connector(tx, connector_id).await? {
        return Err(connector_id.not_found().into());
    }
    Ok(tx.all(OWNED, params![connector_id, user_id]).await?)
}
