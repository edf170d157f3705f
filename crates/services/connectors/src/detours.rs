//! Keeps a connector that no person has looked at from being a way round the policy on another.
//!
//! The check of a commit sees only declarations. Where requests really go is known once descriptions are read, and
//! a description at a URL can change with no commit at all.

use std::sync::Arc;

use beeuni_actions::Binding;
use beeuni_core::Result;
use beeuni_manifest::{Provider, same_server};
use beeuni_projects::ProjectState;
use url::Url;

use crate::{Connectors, synced::Synced};

impl Synced {
    /// Every address that one of its actions is sent to. One address serves all of Composio's toolkits.
    fn destinations(&self) -> Vec<&Url> {
        let declaration = &self.connector.declaration;
        let own_servers = self.description.actions.iter().filter_map(|action| match &action.binding {
            Binding::Http(operation) if declaration.base_url.is_none() => operation.base_url.as_ref(),
            _ => None,
        });
        let address = self.address().filter(|_| declaration.provider != Provider::Composio);
        let mut destinations: Vec<_> = own_servers.chain(address).collect();
        destinations.sort_unstable();
        destinations.dedup();
        destinations
    }
}

impl Connectors {
    /// The slug of a connector that a rule restricts, and whose service this one reaches too.
    pub(crate) async fn bypassed_by(
        self: &Arc<Self>,
        project: &ProjectState,
        synced: &Synced,
    ) -> Result<Option<String>> {
        if !synced.row.is_unreviewed {
            return Ok(None);
        }
        let policy = &project.config.policy;
        let restricted = self.connectors_of(project, |slug| slug != synced.slug() && policy.restricts(slug)).await?;
        // Of two that rules restrict, the older is the original.
        let mut originals = restricted.iter().filter(|other| other.id < synced.id || !policy.restricts(synced.slug()));
        let shares_a_server = |other: &&Arc<Synced>| {
            let theirs = other.destinations();
            synced.destinations().iter().any(|own| theirs.iter().any(|other| same_server(own, other)))
        };
        Ok(originals.find(shares_a_server).map(|other| other.slug().into()))
    }
}
