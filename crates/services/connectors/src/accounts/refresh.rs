//! Keeps an access token fresh. A refresh token may work only once, so all who need a new token share one request.

use std::{collections::HashMap, sync::Arc, time::Duration};

use beeuni_api::{ConnectorAccountId, Problem, RequestId, Timestamp};
use beeuni_core::Result;
use beeuni_db::{Blob, Query, Sql, params, sql};
use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use parking_lot::Mutex;

use super::{Account, login::Login};
use crate::{Connectors, credential::Credential, synced::Synced};

/// Longer than a call may take, so that no token expires during one.
const EARLY_BY: Duration = Duration::from_secs(60);

/// The refreshes that are under way, by login.
pub(super) type Flights = Mutex<HashMap<ConnectorAccountId, Shared<BoxFuture<'static, Result<(), Problem>>>>>;

impl Login {
    pub(super) fn refresh_at(&self, now: Timestamp) -> Option<Timestamp> {
        let expires_at = self.expires_at?;
        Some(if self.renewal.is_some() { expires_at - EARLY_BY.min(expires_at.since(now) / 2) } else { expires_at })
    }
}

impl Connectors {
    /// The credential of an account that was chosen for `synced`.
    pub(crate) async fn credential(self: &Arc<Self>, synced: &Synced, account: &Account) -> Result<Arc<Credential>> {
        if account.refresh_at.is_none_or(|due| self.core.clock.now() < due) {
            return self.stored_credential(account);
        }
        if let Err(problem) = self.refresh_once(account).await {
            // While the old token lasts, the token service's trouble need not be the caller's.
            if Login::of(account, &self.core.vault)?.expires_at <= Some(self.core.clock.now()) {
                return Err(problem.into());
            }
        }
        self.latest_credential(synced, account.id).await
    }

    /// Another to try, once the service has answered 401. A key has none.
    pub(crate) async fn renewed_credential(
        self: &Arc<Self>,
        synced: &Synced,
        account: &Account,
    ) -> Result<Option<Arc<Credential>>> {
        if Login::of(account, &self.core.vault)?.renewal.is_none() {
            return Ok(None);
        }
        self.refresh_once(account).await?;
        self.latest_credential(synced, account.id).await.map(Some)
    }

    async fn latest_credential(&self, synced: &Synced, id: ConnectorAccountId) -> Result<Arc<Credential>> {
        const ONE: Sql = sql!("SELECT * FROM connector_accounts WHERE connector_account_id = $1");
        let account: Account = self.core.db.by_key().optional(ONE, params![id]).await?.ok_or_else(|| id.not_found())?;
        match &account.lapse {
            Some(lapse) => Err(account.unusable(synced.slug(), lapse).into()),
            None => self.stored_credential(&account),
        }
    }

    fn refresh_once(self: &Arc<Self>, account: &Account) -> impl Future<Output = Result<(), Problem>> + use<> {
        let (service, login_id, revision) = (self.clone(), account.login_id, account.revision);
        let start = || {
            // A task of its own stores the new refresh token even if every caller hangs up.
            let task = tokio::spawn(async move {
                let outcome = service.refresh(login_id, revision).await;
                service.accounts.refreshing.lock().remove(&login_id);
                outcome
            });
            let told = |outcome: Result<()>| outcome.map_err(|error| error.into_problem(RequestId::generate()));
            async move { told(task.await.unwrap_or_else(|error| Err(error.into()))) }.boxed().shared()
        };
        self.accounts.refreshing.lock().entry(login_id).or_insert_with(start).clone()
    }

    /// Does nothing if the login has moved on from `revision`.
    async fn refresh(&self, login_id: ConnectorAccountId, revision: i64) -> Result<()> {
        const STALE: Sql = sql!("SELECT * FROM connector_accounts WHERE login_id = $1 AND revision = $2 LIMIT 1");
        const STORE: Sql = sql!(
            "UPDATE connector_accounts SET sealed = $2, refresh_at = $3, lapse = $4, revision = revision + 1
             WHERE login_id = $1"
        );
        let core = &self.core;
        let Some(account) = core.db.by_key().optional(STALE, params![login_id, revision]).await? else { return Ok(()) };
        let old = Login::of(&account, &core.vault)?;
        let (login, lapse) = match old.renewal.clone() {
            None => (old, Some("Its token has expired, and the service gave no way to renew it.".to_owned())),
            Some(renewal) => match self.renew(self.with_current_secret(renewal).await?).await {
                Ok(login) => (login, None),
                Err(refusal) if refusal.is_final => (old, Some(refusal.cause)),
                Err(refusal) => {
                    let detail = format!(
                        "Nothing was done, since the token could not be renewed. {} Try again later.",
                        refusal.cause
                    );
                    return Err(Problem::bad_gateway(detail).into());
                }
            },
        };
        let (sealed, refresh_at) =
            (login.seal(&core.vault, login_id, &account.binding)?, login.refresh_at(core.clock.now()));
        let tx = core.db.begin().await?;
        tx.lock(login_id.as_str()).await?;
        tx.execute(STORE, params![login_id, Blob(&sealed), refresh_at, lapse]).await?;
        Ok(tx.commit().await?)
    }
}
