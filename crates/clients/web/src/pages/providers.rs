//! An account's model providers, and its default model.

use askama::Template;
use beeuni_api::{
    Permission,
    providers::{
        AddProvider, ListModels, ListProviders, ModelList, Provider, ProviderKind, ProviderTest, RemoveProvider,
        SetDefaultModel, TestProvider,
    },
};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "providers.html")]
struct ProvidersPage {
    visit: Visit,
    frame: Frame,
    providers: Vec<Provider>,
    models: ModelList,
    tested: Option<ProviderTest>,
}

impl ProvidersPage {
    async fn load(visit: Visit) -> Result<Self> {
        let frame = Frame::load(&visit).await?;
        let account_id = frame.account_id;
        let providers = visit.call(ListProviders { account_id }).await?.providers;
        let models = visit.call(ListModels { account_id }).await?;
        Ok(Self { visit, frame, providers, models, tested: None })
    }

    fn manages_account(&self) -> bool {
        self.frame.can(Permission::ManageProviders)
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

pub async fn show(visit: Visit) -> Result {
    render(&ProvidersPage::load(visit).await?)
}

pub async fn add(visit: Visit) -> Result {
    let form = &visit.form;
    let models = form.text("models").split([',', ' ']).filter(|model| !model.is_empty());
    let provider = AddProvider {
        account_id: visit.account_id().await?,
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
    let test = TestProvider { account_id: visit.account_id().await?, name: visit.form.parse("target")?, model: None };
    render(&ProvidersPage { tested: Some(visit.call(test).await?), ..ProvidersPage::load(visit).await? })
}

pub async fn set_default(visit: Visit) -> Result {
    let model = visit.form.text("target").to_owned();
    visit.call(SetDefaultModel { account_id: visit.account_id().await?, model }).await?;
    visit.reload()
}

pub async fn remove(visit: Visit) -> Result {
    visit.call(RemoveProvider { account_id: visit.account_id().await?, name: visit.form.parse("target")? }).await?;
    visit.reload()
}
