//! Composio's toolkits, as apps.

use beeuni_api::catalogue::{AppSource, SignIn};
use beeuni_manifest::{COMPOSIO_URL, Declaration, Provider, check_slug};
use serde_json::Value;

use super::{App, MAX_FROM_SOURCE};
use crate::{Connectors, composio::Page, exchange::Failure};

pub(super) const PREFIX: &str = "composio";

impl Connectors {
    /// In Composio's order, the most used first. There are none unless the operator has given a key.
    pub(super) async fn search_toolkits(&self, query: &str) -> Result<Vec<App>, Failure> {
        let Some(composio) = self.operators_composio() else { return Ok(Vec::new()) };
        let limit = MAX_FROM_SOURCE.to_string();
        let query = [("search", query), ("sort_by", "usage"), ("limit", &limit)];
        let page: Page<Value> = composio.get(&["toolkits"], &query).await?;
        let app = |toolkit: &Value| {
            let about = toolkit["meta"]["description"].as_str().unwrap_or_default();
            self.toolkit(toolkit["slug"].as_str()?, toolkit["name"].as_str(), about)
        };
        Ok(page.items.iter().filter_map(app).collect())
    }

    /// Whether Composio has it shows at the connector's first sync.
    pub(super) fn toolkit(&self, toolkit: &str, name: Option<&str>, about: &str) -> Option<App> {
        let toolkit = toolkit.trim().to_ascii_lowercase();
        // Those that would start with a digit start with an underscore.
        let slug = check_slug(toolkit.trim_start_matches('_')).ok()?;
        let id = format!("{PREFIX}:{toolkit}");
        let base_url = Some(self.catalogue.composio_url.as_str().trim_end_matches('/').to_owned())
            .filter(|url| url != COMPOSIO_URL);
        let declaration = Declaration { app: Some(toolkit), base_url, ..Declaration::new(Provider::Composio) };
        let app = App::new(AppSource::Composio, id, &slug, name.unwrap_or(&slug), about, declaration);
        Some(App { sign_in: if self.composio_key.is_some() { SignIn::Oauth } else { SignIn::Key }, ..app })
    }
}
