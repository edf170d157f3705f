//! A connector as it stands now: what the default branch declares, and what its last sync found.

use std::{collections::HashSet, sync::Arc};

use beeuni_actions::{Action, Description};
use beeuni_api::{AccountId, ConnectorAccountId, ConnectorId, Problem, ProjectId, Timestamp, excerpt};
use beeuni_manifest::{Auth, AuthType, Connector, Provider, Source, did_you_mean};
use beeuni_projects::ProjectState;
use bytes::Bytes;
use parking_lot::Mutex;
use serde::Deserialize;
use url::Url;

use crate::{composio, index::ActionIndex};

/// What the database knows of a connector. Before its first sync, that is only its identity.
#[derive(Clone, Deserialize, PartialEq)]
pub(crate) struct Row {
    pub connector_id: ConnectorId,
    /// Whether an app or an MCP caller last added or changed it.
    pub is_unreviewed: bool,
    /// A hash of the declaration that was synced.
    pub declared: Option<Bytes>,
    /// A hash of the stored description.
    pub described: Option<Bytes>,
    pub needs_credential: bool,
    pub error: Option<String>,
    pub synced_at: Option<Timestamp>,
}

pub(crate) struct Synced {
    pub id: ConnectorId,
    pub project_id: ProjectId,
    pub account_id: AccountId,
    pub connector: Connector,
    pub row: Row,
    /// Empty until a sync has worked.
    pub description: Arc<Description>,
    pub index: ActionIndex,
    /// Whether its actions were just now fetched with no credential.
    pub was_asked_anonymously: bool,
    /// Those that this declaration has been synced with, so that one which fails is not tried at every call.
    pub tried_accounts: Arc<Mutex<HashSet<ConnectorAccountId>>>,
}

impl Synced {
    pub(crate) fn new(project: &ProjectState, connector: &Connector, row: Row, description: Arc<Description>) -> Self {
        Self {
            id: row.connector_id,
            project_id: project.project_id,
            account_id: project.account_id,
            connector: connector.clone(),
            row,
            description,
            index: Default::default(),
            was_asked_anonymously: false,
            tried_accounts: Arc::default(),
        }
    }

    pub(crate) fn slug(&self) -> &str {
        &self.connector.slug
    }

    pub(crate) fn name(&self) -> &str {
        self.connector.declaration.name.as_deref().unwrap_or(self.slug())
    }

    /// The credential that the declaration asks for, or else the description. `None` where neither says.
    pub(crate) fn auth(&self) -> Option<&Auth> {
        match self.connector.declaration.provider {
            Provider::Composio => Some(&composio::AUTH),
            _ => self.connector.declaration.auth.as_ref().or(self.description.auth.as_ref()),
        }
    }

    /// Whether it runs nothing without an account.
    pub(crate) fn needs_credential(&self) -> bool {
        self.auth().map_or(self.row.needs_credential, |auth| auth.kind != AuthType::None)
    }

    /// A document is, whereas a server may show more to someone that it knows.
    pub(crate) fn is_same_for_everyone(&self) -> bool {
        matches!(self.connector.source, Source::Openapi { .. } | Source::Http { .. })
    }

    /// Where its requests go. A `command` has none, nor has a description that names no server.
    pub(crate) fn address(&self) -> Option<&Url> {
        self.connector.address().or(self.description.base_url.as_ref())
    }

    /// An action's full name.
    pub(crate) fn tool(&self, action: &Action) -> String {
        format!("{}.{}", self.slug(), action.name)
    }

    pub(crate) fn action(&self, name: &str) -> Result<&Action, Problem> {
        let actions = &self.description.actions;
        actions.iter().find(|action| action.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let slug = self.slug();
            if let Some(cause) = self.row.error.as_ref().filter(|_| actions.is_empty()) {
                let next_step = match self.needs_credential() {
                    true => {
                        format!("Connect an account, with `connect_connector` or `beeuni connectors connect {slug}`.")
                    }
                    false => format!("Fix that, and run `beeuni connectors sync {slug}`."),
                };
                let detail = format!("The connector {slug} has no actions yet. {cause} {next_step}");
                return Problem::conflict(detail).with_code("not_synced");
            }
            let suggestion = did_you_mean(name, actions.iter().map(|action| &*action.name));
            Problem::not_found(format!(
                "The connector {slug} has no action {}.{suggestion} Find one with `search_connector_actions` or \
                 `beeuni connectors search`.",
                excerpt(name)
            ))
        })
    }
}

/// The slug and the action of `<connector>.<action>`.
pub(crate) fn split_tool(tool: &str) -> Result<(&str, &str), Problem> {
    tool.trim().split_once('.').ok_or_else(|| {
        Problem::invalid_input(format!(
            "{} is not an action's name, which is <connector>.<action>. Find one with `search_connector_actions` or \
             `beeuni connectors search`.",
            excerpt(tool)
        ))
    })
}
