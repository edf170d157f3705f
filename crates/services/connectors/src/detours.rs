//! Keeps a connector that no person has looked at from being a way round the policy on another.
//!
//! The check of a commit sees only declarations. Where requests really go is known once descriptions are read, and
//! a description at a URL can change with no commit at all.

use std::sync::Arc;

use beeuni_actions::{Binding, Description};
use beeuni_core::Result;
use beeuni_manifest::{Connector, Provider, same_server};
use beeuni_projects::ProjectState;
use url::Url;

use crate::{Connectors, synced::Synced};

/// Every address that one of a connector's actions is sent to. One address serves all of Composio's toolkits.
pub(crate) fn destinations<'a>(connector: &'a Connector, description: &'a Description) -> Vec<&'a Url> {
    if let Some(declared) = connector.address() {
        return if connector.declaration.provider == Provider::Composio { Vec::new() } else { vec![declared] };
    }
    let own_servers = description.actions.iter().filter_map(|action| match &action.binding {
        Binding::Http(operation) => operation.base_url.as_ref(),
        _ => None,
    });
    let mut destinations: Vec<_> = own_servers.chain(&description.base_url).collect();
    destinations.sort_unstable();
    destinations.dedup();
    destinations
}

impl Synced {
    pub(crate) fn reaches_any(&self, addresses: &[&Url]) -> bool {
        let own = destinations(&self.connector, &self.description);
        own.iter().any(|own| addresses.iter().any(|address| same_server(own, address)))
    }
}

impl Connectors {
    /// Why its calls are blocked, if it reaches the service of another connector that a rule restricts.
    pub(crate) async fn detour(self: &Arc<Self>, project: &ProjectState, synced: &Synced) -> Result<Option<String>> {
        if !synced.row.is_unreviewed {
            return Ok(None);
        }
        let (policy, slug) = (&project.config.policy, synced.slug());
        let restricted = self.connectors_of(project, |other| other != slug && policy.restricts(other)).await?;
        // Of two that rules restrict, the original is the one that they restrict more, or else the older.
        let is_original = |other: &Synced| {
            policy.is_stricter_on(other.slug(), slug)
                || (other.id < synced.id && !policy.is_stricter_on(slug, other.slug()))
        };
        let own = destinations(&synced.connector, &synced.description);
        let original = restricted.iter().find(|other| is_original(other) && other.reaches_any(&own));
        Ok(original.map(|original| original.slug()).map(|original| {
            format!(
                "{slug} leads to the service of {original}, which the policy restricts, and no person declared it. \
                 Use {original}, or ask a manager to check {slug} and edit it in beeuni.yaml (a new `name` will do)."
            )
        }))
    }
}
