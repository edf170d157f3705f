//! Lists, renames and removes accounts.

use std::sync::Arc;

use beeuni_api::{
    ConnectorAccountId, Done, Problem, can,
    connections::{ConnectorAccountList, ListConnectorAccounts, RemoveConnectorAccount, UpdateConnectorAccount},
    connectors::ConnectorAccount,
    excerpt,
};
use beeuni_core::{ACCESS_CHANGED, Allowed, Call, Job, Result, Routes};
use beeuni_db::{Sql, Tx, params, sql};

use super::{Account, choice::find, lock_accounts, target};
use crate::{Connectors, synced::Synced};

pub(super) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(list_accounts).add(update_account).add(remove_account);
    connectors.core.jobs.work(ACCESS_CHANGED, 1, connectors, follow_leaver);
}

impl Connectors {
    /// An account that the caller may change.
    async fn changeable(&self, proof: &Allowed<can::UseConnectors>, synced: &Synced, name: &str) -> Result<Account> {
        let account = find(synced, &self.shown_accounts(synced, proof.caller()).await?, name.trim())?.clone();
        self.holder(proof, account.owner()).await?;
        Ok(account)
    }

    pub(super) async fn delete_account(&self, tx: &Tx, id: ConnectorAccountId) -> Result<()> {
        const DELETE: Sql = sql!("DELETE FROM connector_accounts WHERE connector_account_id = $1");
        tx.execute(DELETE, params![id]).await?;
        self.accounts.opened.lock().remove(&id);
        Ok(())
    }
}

async fn list_accounts(
    service: Arc<Connectors>,
    Call { proof, input, .. }: Call<ListConnectorAccounts>,
) -> Result<ConnectorAccountList> {
    let project = service.projects.state(proof.project_id).await?;
    let synced = service.visible(proof.caller(), &project, &input.connector).await?;
    Ok(ConnectorAccountList { accounts: service.connection(&synced, proof.caller()).await?.1 })
}

async fn update_account(
    service: Arc<Connectors>,
    Call { proof, input, writer, .. }: Call<UpdateConnectorAccount>,
) -> Result<ConnectorAccount> {
    const UPDATE: Sql =
        sql!("UPDATE connector_accounts SET label = $2, is_default = $3 WHERE connector_account_id = $1");
    let synced = service.named(&proof, &input.connector).await?;
    let Account { id, user_id, is_withheld, .. } = service.changeable(&proof, &synced, &input.account).await?;

    let tx = writer.begin().await?;
    let mut others = lock_accounts(&tx, synced.id, user_id).await?;
    let mut account = others.extract_if(.., |account| account.id == id).next().ok_or_else(|| id.not_found())?;
    account.label = input.label.map_or(account.label, |label| label.to_string());
    account.is_default = input.is_default.unwrap_or(account.is_default);
    if others.iter().any(|other| other.has_label(&account.label)) {
        let detail = format!("Another account has the label {}. Choose a different one.", excerpt(&account.label));
        return Err(Problem::conflict(detail).into());
    }
    for former in others.iter().filter(|other| other.is_default && account.is_default) {
        tx.execute(UPDATE, params![former.id, former.label, false]).await?;
    }
    tx.execute(UPDATE, params![id, account.label, account.is_default]).await?;
    tx.commit(target(&synced, account.user_id, &account.label)).await?;
    Ok(Account { is_withheld, ..account }.summary(&synced))
}

async fn remove_account(
    service: Arc<Connectors>,
    Call { proof, input, writer, .. }: Call<RemoveConnectorAccount>,
) -> Result<Done> {
    let synced = service.named(&proof, &input.connector).await?;
    let account = service.changeable(&proof, &synced, &input.account).await?;
    let tx = writer.begin().await?;
    service.delete_account(&tx, account.id).await?;
    tx.commit(target(&synced, account.user_id, &account.label)).await?;
    service.sweep_mcp_soon();
    Ok(Done {})
}

/// Deletes a person's own accounts in the projects that they have left. What they connected for a project stays.
async fn follow_leaver(service: Arc<Connectors>, job: Job) -> Result<()> {
    const DELETE: Sql = sql!(
        "DELETE FROM connector_accounts WHERE user_id = $1 AND NOT EXISTS (
             SELECT 1 FROM connectors AS c WHERE c.connector_id = connector_accounts.connector_id
             AND EXISTS (SELECT 1 FROM project_roles WHERE project_id = c.project_id AND user_id = $1))"
    );
    let tx = service.core.db.begin().await?;
    tx.execute(DELETE, params![job.key]).await?;
    Ok(tx.commit().await?)
}
