//! The apps that a project can add as connectors.

use askama::Template;
use beeuni_api::{
    catalogue::{AppSource, Category, ConnectorApp, ConnectorAppList, SearchConnectorApps, SignIn},
    declarations::AddConnector,
};

use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render},
    visit::Visit,
};

const PAGE_SIZE: u32 = 100;

#[derive(Template)]
#[template(path = "catalogue.html")]
struct CataloguePage {
    visit: Visit,
    frame: Frame,
    category: Option<Category>,
    found: ConnectorAppList,
}

impl CataloguePage {
    /// Each under its heading: a search's by source, in the order of their ranking, and otherwise by category.
    fn groups(&self) -> Vec<(&'static str, &[ConnectorApp])> {
        let is_search = self.visit.query.filled("query").is_some();
        let heading = |app: &ConnectorApp| match (app.source, app.category.filter(|_| !is_search)) {
            (_, Some(category)) => Self::label(&category),
            (AppSource::BuiltIn, _) => "Built in",
            (AppSource::McpRegistry, _) => "From the MCP registry",
            (AppSource::Composio, _) => "Through Composio",
        };
        let groups = self.found.apps.chunk_by(|left, right| heading(left) == heading(right));
        groups.map(|apps| (heading(&apps[0]), apps)).collect()
    }

    fn label(category: &Category) -> &'static str {
        match category {
            Category::Code => "Code",
            Category::Trackers => "Trackers",
            Category::Chat => "Chat",
            Category::Mail => "Mail",
            Category::Calendars => "Calendars",
            Category::Documents => "Documents",
            Category::Design => "Design",
            Category::Payments => "Payments",
            Category::Monitoring => "Monitoring",
            Category::Analytics => "Analytics",
            Category::Hosting => "Hosting",
            Category::Databases => "Databases",
            Category::Customers => "Customers",
            Category::Web => "Web",
        }
    }

    fn needs(app: &ConnectorApp) -> Option<&'static str> {
        match app.sign_in {
            SignIn::None => Some("No account needed"),
            SignIn::Oauth => Some("OAuth"),
            SignIn::OauthClient => Some("OAuth, with a client to set up"),
            SignIn::Key => Some("API key"),
            SignIn::Unknown => None,
        }
    }
}

pub async fn show(visit: Visit) -> Result {
    let [query, cursor] = ["query", "cursor"].map(|name| visit.query.filled(name).map(String::from));
    let category = visit.query.parse_filled("category")?;
    let search =
        SearchConnectorApps { project_id: visit.project_id()?, query, category, limit: Some(PAGE_SIZE), cursor };
    let found = visit.call(search).await?;
    render(&CataloguePage { frame: Frame::load(&visit).await?, visit, category, found })
}

pub async fn add(visit: Visit) -> Result {
    let app = Some(visit.form.text("target").to_owned());
    add_and_connect(&visit, AddConnector { app, ..AddConnector::to(visit.project_id()?) }).await
}

/// Goes on to the next step: connecting an account, or where none is needed, the connector's page.
pub async fn add_and_connect(visit: &Visit, addition: AddConnector) -> Result {
    let connector = visit.call(addition).await?;
    let next_step = if connector.connected { "" } else { "/connect" };
    let page = format!("/projects/{}/connectors/{}{next_step}", visit.project_id()?, connector.slug);
    visit.after_edit(&connector.change_request, || redirect(&page))
}
