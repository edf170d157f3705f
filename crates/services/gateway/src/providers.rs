//! An account's providers: their addresses, sealed keys and models.

use std::sync::Arc;

use beeuni_api::{
    AccountId, Done, Plaintext, Problem, Timestamp,
    providers::{
        AddProvider, ListProviders, Model, ModelName, Provider, ProviderKind, ProviderList, RemoveProvider, SetProvider,
    },
};
use beeuni_core::{Call, Core, Result, Routes, Vault};
use beeuni_db::{Blob, Query, Sql, Tx, params, sql};
use bytes::Bytes;
use serde::Deserialize;

use crate::{address::Address, models};

const MAX_MODELS: usize = 500;
const MIN_CONTEXT_WINDOW: u32 = 4096;

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_providers).add(add_provider).add(set_provider).add(remove_provider);
}

#[derive(Deserialize)]
pub(crate) struct Stored {
    account_id: AccountId,
    pub(crate) name: String,
    kind: ProviderKind,
    base_url: String,
    sealed_key: Option<Bytes>,
    pub(crate) is_trusted: bool,
    created_at: Timestamp,
}

async fn list_providers(core: Arc<Core>, Call { proof, .. }: Call<ListProviders>) -> Result<ProviderList> {
    const LIST: Sql = sql!("SELECT * FROM providers WHERE account_id = $1 ORDER BY name");
    let stored: Vec<Stored> = core.db.all(LIST, params![proof.account_id]).await?;
    let models = models::of_account(&core.db, proof.account_id).await?.models;
    Ok(ProviderList { providers: stored.into_iter().map(|provider| provider.with(&models)).collect() })
}

async fn add_provider(core: Arc<Core>, Call { proof, input, writer, .. }: Call<AddProvider>) -> Result<Provider> {
    const ADD: Sql = sql!(
        "INSERT INTO providers (account_id, name, kind, base_url, sealed_key, is_trusted, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING"
    );
    let mut provider = Stored {
        account_id: proof.account_id,
        name: input.name.to_string(),
        kind: input.kind,
        base_url: Address::new(input.kind, input.base_url.as_deref())?.base_url().into(),
        sealed_key: None,
        is_trusted: proof.caller().is_operator,
        created_at: core.clock.now(),
    };
    provider.seal(&core.vault, input.key.as_ref().map_or("", Plaintext::expose))?;

    let tx = writer.begin().await?;
    tx.lock(proof.account_id.as_str()).await?;
    let Stored { account_id, name, kind, base_url, sealed_key, is_trusted, created_at } = &provider;
    let sealed_key = sealed_key.as_deref().map(Blob);
    if tx.execute(ADD, params![account_id, name, kind, base_url, sealed_key, is_trusted, created_at]).await? == 0 {
        let detail = format!("There is already a provider {name}. Change it with `beeuni providers set {name}`.");
        return Err(Problem::conflict(detail).into());
    }
    provider.put_models(&tx, &input.models, input.context_window, input.max_output_tokens).await?;
    let provider = provider.checked(&tx).await?;
    tx.commit(&provider.name).await?;
    Ok(provider)
}

async fn set_provider(core: Arc<Core>, Call { proof, input, writer, .. }: Call<SetProvider>) -> Result<Provider> {
    const SET: Sql = sql!(
        "UPDATE providers SET base_url = $3, sealed_key = $4, is_trusted = $5 WHERE account_id = $1 AND name = $2"
    );
    let tx = writer.begin().await?;
    tx.lock(proof.account_id.as_str()).await?;
    let mut provider = Stored::find(&*tx, proof.account_id, &input.name).await?;

    if let Some(base_url) = &input.base_url {
        let (old, new) = (provider.address()?, Address::new(provider.kind, Some(base_url))?);
        if old.origin() != new.origin() && provider.sealed_key.is_some() && input.key.is_none() {
            let detail = format!("The key was given for {}, and is sent nowhere else. Give a key again.", old.origin());
            return Err(Problem::invalid_input(detail).into());
        }
        provider.is_trusted = proof.caller().is_operator || (provider.is_trusted && old.base_url() == new.base_url());
        provider.base_url = new.base_url().into();
    }
    if let Some(key) = &input.key {
        provider.seal(&core.vault, key.expose())?;
    }
    let Stored { account_id, name, base_url, sealed_key, is_trusted, .. } = &provider;
    tx.execute(SET, params![account_id, name, base_url, sealed_key.as_deref().map(Blob), is_trusted]).await?;

    provider.put_models(&tx, &input.models, input.context_window, input.max_output_tokens).await?;
    provider.remove_models(&tx, &input.remove_models).await?;
    let provider = provider.checked(&tx).await?;
    tx.commit(&provider.name).await?;
    Ok(provider)
}

async fn remove_provider(_: Arc<Core>, Call { proof, input, writer, .. }: Call<RemoveProvider>) -> Result<Done> {
    const REMOVE: Sql = sql!("DELETE FROM providers WHERE account_id = $1 AND name = $2");
    let tx = writer.begin().await?;
    tx.lock(proof.account_id.as_str()).await?;
    if tx.execute(REMOVE, params![proof.account_id, input.name]).await? == 0 {
        return Err(absent(&input.name).into());
    }
    tx.commit(input.name).await?;
    Ok(Done {})
}

fn absent(name: &str) -> Problem {
    Problem::not_found(format!("This account has no provider {name}. List them with `beeuni providers ls`."))
}

impl Stored {
    pub(crate) async fn find(db: &impl Query, account_id: AccountId, name: &str) -> Result<Self> {
        const FIND: Sql = sql!("SELECT * FROM providers WHERE account_id = $1 AND name = $2");
        Ok(db.optional(FIND, params![account_id, name]).await?.ok_or_else(|| absent(name))?)
    }

    pub(crate) fn address(&self) -> Result<Address, Problem> {
        Address::new(self.kind, Some(&self.base_url))
    }

    /// Sealed for its origin too, so that no change of address can carry it elsewhere. An empty key is none.
    fn seal(&mut self, vault: &Vault, key: &str) -> Result<()> {
        let (key, address) = (key.trim_start_matches('\u{feff}').trim(), self.address()?);
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) || key.len() > 8192 {
            return Err(
                Problem::invalid_input("That is not an API key: it has spaces or other lines. Copy it again.").into()
            );
        }
        if key.is_empty() && address.is_vendors_own() {
            let detail = format!("{} needs an API key. Give it with --key-stdin.", address.origin());
            return Err(Problem::invalid_input(detail).into());
        }
        let place = [self.account_id.as_str(), &self.name, &address.origin()];
        self.sealed_key = (!key.is_empty()).then(|| vault.seal(&place, &key.into())).transpose()?.map(Bytes::from);
        Ok(())
    }

    pub(crate) fn key(&self, vault: &Vault) -> Result<Option<Plaintext>> {
        let place = [self.account_id.as_str(), &self.name, &self.address()?.origin()];
        self.sealed_key.as_ref().map(|sealed| vault.open(&place, sealed)).transpose()
    }

    /// Adds the models that are new. The limits go to those named, or to all if none is.
    async fn put_models(&self, tx: &Tx, names: &[ModelName], window: Option<u32>, output: Option<u32>) -> Result<()> {
        const ADD: Sql = sql!(
            "INSERT INTO models (account_id, provider, name, is_chosen, position)
             VALUES ($1, $2, $3, FALSE, (SELECT coalesce(max(position), 0) + 1 FROM models WHERE account_id = $1))
             ON CONFLICT DO NOTHING"
        );
        const LIMIT: Sql = sql!(
            "UPDATE models
             SET context_window = coalesce($4, context_window), max_output_tokens = coalesce($5, max_output_tokens)
             WHERE account_id = $1 AND provider = $2 AND name = coalesce($3, name)"
        );
        if names.len() > MAX_MODELS {
            return Err(too_many_models().into());
        }
        for name in names {
            tx.execute(ADD, params![self.account_id, self.name, name]).await?;
        }
        for name in names.iter().map(Some).chain(names.is_empty().then_some(None)) {
            tx.execute(LIMIT, params![self.account_id, self.name, name, window, output]).await?;
        }
        Ok(())
    }

    async fn remove_models(&self, tx: &Tx, names: &[ModelName]) -> Result<()> {
        const REMOVE: Sql = sql!("DELETE FROM models WHERE account_id = $1 AND provider = $2 AND name = $3");
        for name in names {
            if tx.execute(REMOVE, params![self.account_id, self.name, name]).await? == 0 {
                let detail = format!("{} has no model {name}. List them with `beeuni models ls`.", self.name);
                return Err(Problem::not_found(detail).into());
            }
        }
        Ok(())
    }

    /// The provider as a change has left it, unless that is of no use.
    async fn checked(self, tx: &Tx) -> Result<Provider> {
        let models = models::of_account(tx, self.account_id).await?.models;
        if models.len() > MAX_MODELS {
            return Err(too_many_models().into());
        }
        let provider = self.with(&models);
        if provider.models.is_empty() {
            return Err(Problem::invalid_input("A provider needs at least one model. Name it with --model.").into());
        }
        let is_workable = |model: &&Model| {
            model.context_window >= MIN_CONTEXT_WINDOW
                && (16..=model.context_window / 2).contains(&model.max_output_tokens)
        };
        if let Some(Model { id, context_window, max_output_tokens, .. }) =
            provider.models.iter().find(|model| !is_workable(model))
        {
            return Err(Problem::invalid_input(format!(
                "{id} would have a context window of {context_window} tokens and answers of {max_output_tokens}. \
                 Give a window of at least {MIN_CONTEXT_WINDOW}, and answers from 16 to half of it."
            ))
            .into());
        }
        Ok(provider)
    }

    fn with(self, all_models: &[Model]) -> Provider {
        let Self { name, kind, base_url, sealed_key, created_at, .. } = self;
        let models = all_models.iter().filter(|model| model.provider == name).cloned().collect();
        Provider { name, kind, base_url, has_key: sealed_key.is_some(), models, created_at }
    }
}

fn too_many_models() -> Problem {
    Problem::conflict(format!("An account has at most {MAX_MODELS} models. Remove some first."))
}
