//! The apps that can be added by their id alone: those in the binary, and those of the sources that the operator
//! has turned on.

mod app;
mod built_in;
mod ranking;
mod registry;
mod toolkits;

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    Plaintext, Problem,
    catalogue::{ConnectorAppList, SearchConnectorApps},
    excerpt, page_size,
};
use beeuni_core::{Call, Result, Routes};
use url::Url;

pub(crate) use self::{app::App, built_in::app_of};
use crate::{
    Connectors,
    exchange::{Failure, within},
};

const MAX_QUERY_BYTES: usize = 200;
/// A source is asked once for each search, and for no more than this many apps.
const MAX_FROM_SOURCE: usize = 100;
const SOURCE_TIME_LIMIT: Duration = Duration::from_secs(8);

#[derive(clap::Args)]
pub struct CatalogueSettings {
    /// Also search an MCP registry for apps, which anyone can publish to. With no URL, the official one
    #[arg(long, env = "BEEUNI_MCP_REGISTRY", value_name = "URL")]
    #[arg(num_args = 0..=1, default_missing_value = "https://registry.modelcontextprotocol.io")]
    pub mcp_registry: Option<Url>,

    /// Also search Composio's toolkits, and let people connect them with no Composio key of their own
    #[arg(long, env = "BEEUNI_COMPOSIO_API_KEY", value_name = "KEY", hide_env_values = true)]
    pub composio_api_key: Option<Plaintext>,

    /// The only address that gets the Composio key
    #[arg(long, env = "BEEUNI_COMPOSIO_URL", value_name = "URL", default_value = beeuni_manifest::COMPOSIO_URL)]
    pub composio_url: Url,
}

pub(crate) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(search_apps);
}

async fn search_apps(service: Arc<Connectors>, call: Call<SearchConnectorApps>) -> Result<ConnectorAppList> {
    let SearchConnectorApps { query, category, limit, cursor, .. } = call.input;
    let query = query.as_deref().unwrap_or_default().trim();
    let query = &query[..query.floor_char_boundary(MAX_QUERY_BYTES)];
    let start = cursor.filter(|cursor| !cursor.is_empty()).map_or(Ok(0), |cursor| cursor.parse::<u16>());
    let bad_cursor = |_| Problem::invalid_input("`cursor` is not a `next_cursor` of this search. Start without one.");
    let start = usize::from(start.map_err(bad_cursor)?);
    let end = start + page_size(limit, 20, 100) as usize;

    let mut found = built_in::search(query);
    found.retain(|app| category.is_none() || app.category == category);
    let (others, warnings) = match !query.is_empty() && category.is_none() && end >= found.len() {
        true => service.search_sources(query).await,
        false => Default::default(),
    };
    found.extend(others.iter().filter(|app| app_of(&app.declaration).is_none()));

    let project = service.projects.state(call.proof.project_id).await?;
    let page = found.iter().take(end).skip(start).map(|app| app.listed(&project.config.connectors));
    Ok(ConnectorAppList { apps: page.collect(), next_cursor: (end < found.len()).then(|| end.to_string()), warnings })
}

impl Connectors {
    /// A source that fails costs only its own apps, and a warning.
    async fn search_sources(&self, query: &str) -> (Vec<App>, Vec<String>) {
        let (servers, toolkits) = tokio::join!(
            within(SOURCE_TIME_LIMIT, self.search_registry(query)),
            within(SOURCE_TIME_LIMIT, self.search_toolkits(query)),
        );
        let (mut apps, mut warnings) = (Vec::new(), Vec::new());
        for (source, outcome) in [("The MCP registry", servers), ("Composio", toolkits)] {
            match outcome {
                Ok(found) => apps.extend(found.into_iter().take(MAX_FROM_SOURCE)),
                Err(failure) => warnings.push(format!("{source} was not searched. {failure}")),
            }
        }
        (apps, warnings)
    }

    /// By its id, or a built-in one also by its name.
    pub(crate) async fn find_app(&self, id: &str) -> Result<App, Problem> {
        let id = id.trim();
        let found = match id.split_once(':').map(|(source, name)| (source.to_ascii_lowercase(), name)) {
            Some((source, name)) if source == registry::PREFIX => {
                within(SOURCE_TIME_LIMIT, self.find_server(name)).await
            }
            Some((source, toolkit)) if source == toolkits::PREFIX => Ok(self.toolkit(toolkit, None, "")),
            _ => return built_in::find(id).cloned().ok_or_else(|| unknown(id, &built_in::suggestion(id))),
        };
        let found = found.map_err(|failure| match failure {
            Failure::Refused(cause) => Problem::invalid_input(cause),
            passing => Problem::bad_gateway(format!("The MCP registry gave no answer. {passing} Try again later.")),
        });
        found?.ok_or_else(|| unknown(id, ""))
    }
}

fn unknown(id: &str, suggestion: &str) -> Problem {
    Problem::not_found(format!(
        "The catalogue has no app {}.{suggestion} Find one with `search_connector_apps` or `beeuni connectors apps`, \
         or give a `provider` and a `slug` for a service of your own.",
        excerpt(id)
    ))
}
