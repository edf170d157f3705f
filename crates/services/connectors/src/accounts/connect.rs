//! What all ways of connecting share: the link, the options behind it, and storing the account.

use std::sync::Arc;

use beeuni_api::{
    ConnectorAccountId, Name, Problem, UserId, can,
    connections::{ConnectConnector, ConnectLink, ConnectOptions, Connected, GetConnectOptions},
    connectors::Owner,
};
use beeuni_core::{
    Allowed, Call, Caller, Result, Routes,
    audit::{AuditedTx, Writer},
};
use beeuni_db::{Blob, Json, Query, Sql, params, sql};
use beeuni_manifest::AuthType;
use serde::{Deserialize, Serialize};

use super::{Account, Binding, keys, lock_accounts, login::Login, oauth, target};
use crate::{Connectors, catalogue::app_of, synced::Synced};

/// Of one person, or of the project, for one connector.
const MAX_ACCOUNTS: usize = 50;

pub(super) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(connect_connector).add(get_connect_options);
}

/// Whose a new account is to be, and under which label.
#[derive(Serialize, Deserialize)]
pub(super) struct Slot {
    pub user_id: Option<UserId>,
    pub label: String,
}

impl Connectors {
    /// The connector that a call about its accounts names.
    pub(super) async fn named(
        self: &Arc<Self>,
        proof: &Allowed<can::UseConnectors>,
        slug: &str,
    ) -> Result<Arc<Synced>> {
        self.visible(proof.caller(), &self.projects.state(proof.project_id).await?, slug).await
    }

    pub(super) async fn slot(
        &self,
        proof: &Allowed<can::UseConnectors>,
        owner: Option<Owner>,
        label: Option<Name>,
    ) -> Result<Slot> {
        let owner = owner.unwrap_or(Owner::Me);
        let label = label.as_deref().unwrap_or(owner.default_label()).to_owned();
        Ok(Slot { user_id: self.holder(proof, owner).await?, label })
    }

    pub(super) async fn connect(
        self: &Arc<Self>,
        writer: &Writer,
        synced: &Synced,
        Slot { user_id, label }: Slot,
        binding: Binding,
        login: Login,
    ) -> Result<Connected> {
        let id = ConnectorAccountId::generate();
        // One that no request could carry is refused now, and not at each call.
        login.credential(id, &binding)?;
        let account = Account {
            id,
            label,
            user_id,
            is_default: false,
            login_id: id,
            sealed: login.seal(&self.core.vault, id, &binding)?.into(),
            binding,
            revision: 0,
            refresh_at: login.refresh_at(self.core.clock.now()),
            lapse: None,
            is_withheld: false,
        };
        self.add_account(writer.begin().await?, synced, account).await
    }

    /// Stores it in place of its owner's account of the same label, commits, and then lets it read the actions.
    pub(super) async fn add_account(
        self: &Arc<Self>,
        tx: AuditedTx,
        synced: &Synced,
        mut account: Account,
    ) -> Result<Connected> {
        const INSERT: Sql = sql!(
            "INSERT INTO connector_accounts (connector_account_id, connector_id, user_id, label, is_default, login_id,
                                             binding, sealed, revision, refresh_at, lapse, connected_commit)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"
        );
        const MAIN: Sql = sql!("SELECT main_commit FROM projects WHERE project_id = $1");
        const KEEP_NARROWED: Sql =
            sql!("UPDATE grants SET resource = $2, connector_account_id = $2 WHERE connector_account_id = $1");
        let owned = lock_accounts(&tx, synced.id, account.user_id).await?;
        let replaced = owned.iter().find(|other| other.has_label(&account.label));
        if let Some(replaced) = replaced {
            account.is_default = replaced.is_default;
        } else if owned.len() >= MAX_ACCOUNTS {
            return Err(Problem::too_large(format!(
                "An owner has at most {MAX_ACCOUNTS} accounts for a connector. Remove one with \
                 `beeuni connectors accounts {} --remove <label>`.",
                synced.slug()
            ))
            .into());
        }
        let commit: String = tx.one(MAIN, params![synced.project_id]).await?;
        let Account { id, label, user_id, is_default, login_id, binding, sealed, revision, refresh_at, lapse, .. } =
            &account;
        let (binding, sealed) = (Json(binding), Blob(sealed));
        let row = params![
            id, synced.id, user_id, label, is_default, login_id, binding, sealed, revision, refresh_at, lapse, commit
        ];
        tx.execute(INSERT, row).await?;
        if let Some(replaced) = replaced {
            tx.execute(KEEP_NARROWED, params![replaced.id, id]).await?;
            self.delete_account(&tx, replaced.id).await?;
        }
        tx.commit(target(synced, account.user_id, label)).await?;

        let is_settled = synced.is_same_for_everyone() && synced.row.error.is_none();
        let resynced = if is_settled { None } else { Some(self.sync_as(synced, &account).await?) };
        let synced = resynced.as_deref().unwrap_or(synced);
        Ok(Connected {
            project_id: synced.project_id,
            connector: synced.slug().into(),
            account: account.summary(synced),
            recipient: account.binding.recipient,
            action_count: synced.description.actions.len() as u32,
            sync_error: synced.row.error.clone(),
        })
    }

    /// One of the person's to sync with. All of them would be shown much the same actions.
    pub(crate) async fn working_account(&self, synced: &Synced, caller: &Caller) -> Result<Option<Account>> {
        let working = self.accounts(synced, caller).await?.into_iter().filter(|it| it.problem(synced).is_none());
        Ok(working.min_by_key(|account| (account.owner(), !account.is_default)))
    }

    pub(crate) async fn sync_for(self: &Arc<Self>, synced: &Synced, caller: &Caller) -> Result<Arc<Synced>> {
        match self.working_account(synced, caller).await? {
            Some(account) => self.sync_as(synced, &account).await,
            None => self.sync(synced.project_id, synced.slug(), None).await,
        }
    }

    async fn sync_as(self: &Arc<Self>, synced: &Synced, account: &Account) -> Result<Arc<Synced>> {
        self.sync(synced.project_id, synced.slug(), Some(&*self.credential(synced, account).await?)).await
    }
}

async fn connect_connector(
    service: Arc<Connectors>,
    Call { proof, input, writer, .. }: Call<ConnectConnector>,
) -> Result<ConnectLink> {
    let synced = service.named(&proof, &input.connector).await?;
    writer.name_target(synced.slug());
    Binding::of(&synced)?;
    service.holder(&proof, input.owner.unwrap_or(Owner::Me)).await?;

    let mut url =
        format!("{}/projects/{}/connectors/{}/connect", service.core.public_url, proof.project_id, synced.slug());
    let wishes = [("owner", input.owner.map(Owner::as_str)), ("label", input.label.as_deref())];
    let given = wishes.into_iter().filter_map(|(name, value)| Some((name, value?)));
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    if !query.is_empty() {
        url = format!("{url}?{query}");
    }
    let (connected, _) = service.connection(&synced, proof.caller()).await?;
    Ok(ConnectLink { url, connected })
}

async fn get_connect_options(
    service: Arc<Connectors>,
    Call { proof, input, writer, .. }: Call<GetConnectOptions>,
) -> Result<ConnectOptions> {
    let synced = service.named(&proof, &input.connector).await?;
    writer.name_target(synced.slug());
    let binding = Binding::of(&synced)?;
    let (oauth, oauth_error) = match service.authorization_server(&synced).await {
        Ok(Some(server)) => (Some(service.offer(proof.project_id, &server).await?), None),
        Ok(None)
            if synced.auth().is_some_and(|auth| auth.kind == AuthType::Oauth)
                && oauth::machine_url(&synced).is_none() =>
        {
            (None, Some(oauth::not_offered(&synced).detail))
        }
        Ok(None) => (None, None),
        Err(problem) => (None, Some(problem.detail)),
    };
    let app = app_of(&synced.connector.declaration);
    Ok(ConnectOptions {
        name: synced.name().into(),
        fingerprint: binding.fingerprint(&synced),
        is_required: synced.needs_credential(),
        key: keys::kind(&synced),
        token_url: oauth::machine_url(&synced),
        oauth,
        oauth_error,
        composio: service.composio_offer(&synced),
        steps: app.map(|app| app.setup.clone()).unwrap_or_default(),
        docs_url: app.and_then(|app| app.docs_url.clone()),
        accounts: service.connection(&synced, proof.caller()).await?.1,
        reusable: service.reusable(&proof, &synced, &binding).await?,
        recipient: binding.recipient,
        is_command: binding.is_command,
    })
}
