//! An account's model providers, and its default model.

use askama::Template;
use beeuni_api::{
    AccountId, AccountRole,
    accounts::{Account, ListAccounts},
    providers::{
        AddProvider, ListModels, ListProviders, ModelList, Provider, ProviderKind, ProviderTest, RemoveProvider,
        SetDefaultModel, TestProvider,
    },
    users::GetMe,
};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "providers.html")]
struct ProvidersPage {
    visit: Visit,
    frame: Frame,
    account_id: AccountId,
    accounts: Vec<Account>,
    providers: Vec<Provider>,
    models: ModelList,
    tested: Option<ProviderTest>,
}

impl ProvidersPage {
    async fn load(visit: Visit) -> Result<Self> {
        let (frame, account_id) = (Frame::load(&visit).await?, account_id(&visit).await?);
        let accounts = visit.call(ListAccounts {}).await?.accounts;
        let providers = visit.call(ListProviders { account_id }).await?.providers;
        let models = visit.call(ListModels { account_id }).await?;
        Ok(Self { visit, frame, account_id, accounts, providers, models, tested: None })
    }

    fn manages_account(&self) -> bool {
        self.accounts.iter().any(|account| account.account_id == self.account_id && account.role >= AccountRole::Admin)
    }

    fn label(kind: &ProviderKind) -> &'static str {
        match kind {
            ProviderKind::Anthropic => "Anthropic",
            ProviderKind::Openai => "OpenAI or compatible",
            ProviderKind::OpenaiResponses => "OpenAI Responses API",
            ProviderKind::Google => "Google",
            ProviderKind::Openrouter => "OpenRouter",
        }
    }
}

/// The one that the query names, or else the person's own.
async fn account_id(visit: &Visit) -> Result<AccountId> {
    match visit.query.parse_filled("account_id")? {
        Some(account_id) => Ok(account_id),
        None => Ok(visit.call(GetMe {}).await?.account_id),
    }
}

pub async fn show(visit: Visit) -> Result {
    render(&ProvidersPage::load(visit).await?)
}

pub async fn add(visit: Visit) -> Result {
    let form = &visit.form;
    let models = form.text("models").split([',', ' ']).filter(|model| !model.is_empty());
    let provider = AddProvider {
        account_id: account_id(&visit).await?,
        kind: form.parse("kind")?,
        name: form.filled("name").unwrap_or(form.text("kind")).parse()?,
        base_url: form.filled("base_url").map(Into::into),
        key: form.filled("key").map(Into::into),
        models: models.map(str::parse).collect::<Result<_>>()?,
        context_window: form.number("context_window")?,
        max_output_tokens: None,
    };
    visit.call(provider).await?;
    visit.reload()
}

pub async fn test(visit: Visit) -> Result {
    let test = TestProvider { account_id: account_id(&visit).await?, name: visit.form.parse("target")?, model: None };
    render(&ProvidersPage { tested: Some(visit.call(test).await?), ..ProvidersPage::load(visit).await? })
}

pub async fn set_default(visit: Visit) -> Result {
    let model = visit.form.text("target").to_owned();
    visit.call(SetDefaultModel { account_id: account_id(&visit).await?, model }).await?;
    visit.reload()
}

pub async fn remove(visit: Visit) -> Result {
    visit.call(RemoveProvider { account_id: account_id(&visit).await?, name: visit.form.parse("target")? }).await?;
    visit.reload()
}
