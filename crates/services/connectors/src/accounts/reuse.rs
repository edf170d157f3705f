//! Uses a person's account in another project. Both then share one login, since a refresh token cannot be copied.

use std::sync::Arc;

use beeuni_api::{
    ConnectorAccountId, Problem, can,
    connections::{Connected, ReusableAccount, ReuseConnectorAccount},
};
use beeuni_core::{Allowed, Call, Result, Routes};
use beeuni_db::{Query, Sql, params, sql};

use super::{Account, Binding, lock_accounts};
use crate::{Connectors, synced::Synced};

pub(super) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(reuse_account);
}

impl Connectors {
    /// The caller's working accounts with the same binding, in other projects of the same account.
    pub(super) async fn reusable(
        &self,
        proof: &Allowed<can::UseConnectors>,
        synced: &Synced,
        binding: &Binding,
    ) -> Result<Vec<ReusableAccount>> {
        const ELSEWHERE: Sql = sql!(
            "SELECT connector_account_id, label, p.project_id, p.name, login_id, binding
             FROM connector_accounts AS mine JOIN connectors AS c ON c.connector_id = mine.connector_id
             JOIN projects AS p ON p.project_id = c.project_id
             WHERE mine.user_id = $1 AND p.account_id = $2 AND p.project_id <> $3 AND p.deleted_at IS NULL
               AND lapse IS NULL AND EXISTS (SELECT 1 FROM project_permissions
                                             WHERE user_id = $1 AND project_id = p.project_id
                                               AND permission = 'connectors.use')
             ORDER BY connector_account_id"
        );
        let caller = proof.caller();
        let mut logins: Vec<_> = self.accounts(synced, caller).await?.iter().map(|here| here.login_id).collect();
        let rows: Vec<(_, _, _, _, _, Binding)> =
            self.core.db.all(ELSEWHERE, params![caller.user_id, proof.account_id, proof.project_id]).await?;
        let mut reusable = Vec::new();
        for (id, label, project_id, project_name, login_id, its_binding) in rows {
            if its_binding == *binding && caller.reaches(Some(project_id)) && !logins.contains(&login_id) {
                logins.push(login_id);
                reusable.push(ReusableAccount { id, label, project_name });
            }
        }
        Ok(reusable)
    }
}

async fn reuse_account(
    service: Arc<Connectors>,
    Call { proof, input, writer, .. }: Call<ReuseConnectorAccount>,
) -> Result<Connected> {
    const SOURCE: Sql = sql!("SELECT * FROM connector_accounts WHERE connector_account_id = $1");
    let synced = service.named(&proof, &input.connector).await?;
    let not_reusable = || {
        Problem::not_found(format!(
            "{} is no account of yours for the same service in another project. The connect page lists those that are.",
            input.account
        ))
    };
    if !service.reusable(&proof, &synced, &Binding::of(&synced)?).await?.iter().any(|it| it.id == input.account) {
        return Err(not_reusable().into());
    }

    let tx = writer.begin().await?;
    let source = || async {
        Ok::<Account, beeuni_core::Error>(tx.optional(SOURCE, params![input.account]).await?.ok_or_else(not_reusable)?)
    };
    let owned = lock_accounts(&tx, synced.id, Some(proof.caller().user_id)).await?;
    // Read again under the lock, so that a refresh either is in the copy or reaches it.
    tx.lock(source().await?.login_id.as_str()).await?;
    let source = source().await?;
    // One click must not replace an account that works.
    let is_free = |label: &String| !owned.iter().any(|here| here.has_label(label) && here.problem(&synced).is_none());
    let mut labels = [source.label.clone()].into_iter().chain((2..).map(|number| format!("{} {number}", source.label)));
    let label = labels.find(is_free).unwrap_or_default();
    service
        .add_account(tx, &synced, Account { id: ConnectorAccountId::generate(), label, is_default: false, ..source })
        .await
}
