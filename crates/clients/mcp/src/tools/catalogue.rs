//! Finding apps to add as connectors.

use std::num::NonZeroU32;

use beeuni_api::{Client, Problem, ProjectId, catalogue};

use crate::{
    output::{Output, count_to_drop},
    tool::{Hints, tool},
};

tool! {
    /// Search the catalogue of apps that add_connector can add to a project, such as GitHub, Gmail or Stripe.
    SearchConnectorApps: "search_connector_apps", "Search connector apps", Hints::READS,
    arguments: {
        project_id: ProjectId,
        /// An app's name, or what it should do. Empty lists them all.
        query: String,
        limit: Option<NonZeroU32>,
        cursor: Option<String>,
    },
}

pub(super) async fn search_connector_apps(client: Client, arguments: SearchConnectorApps) -> Result<Output, Problem> {
    let SearchConnectorApps { project_id, query, limit, cursor } = arguments;
    let start: usize = cursor.as_deref().and_then(|cursor| cursor.parse().ok()).unwrap_or(0);
    let (query, limit) = (Some(query), limit.map(u32::from));
    let found =
        client.call(catalogue::SearchConnectorApps { project_id, query, category: None, limit, cursor }).await?;
    Ok(Output::fitted(found, |found, excess| {
        found.apps.truncate(found.apps.len() - count_to_drop(found.apps.iter().rev(), excess));
        found.next_cursor = Some((start + found.apps.len()).to_string());
    }))
}
