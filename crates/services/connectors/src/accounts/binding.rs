//! Who may be sent a credential, and how. It is fixed when an account is connected, and no edit to the connector moves it.

use beeuni_api::{Problem, excerpt};
use beeuni_manifest::{Auth, AuthType, Source, Spec};
use serde::{Deserialize, Serialize};
use url::{Origin, Url};

use super::oauth;
use crate::{digest::short_digest, synced::Synced};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Binding {
    /// An origin, or a command.
    pub recipient: String,
    pub is_command: bool,
    /// Only where the credential goes on a request. Moved into a field that the service stores, it could be read back.
    pub placement: Auth,
}

impl Binding {
    /// What an account that is connected now would be bound to.
    pub(crate) fn of(synced: &Synced) -> Result<Self, Problem> {
        let slug = synced.slug();
        if takes_no_credential(synced) {
            return Err(Problem::conflict(format!(
                "{slug} is declared with `auth: {{type: none}}`, so it needs no account. To give it one, change its `auth`."
            )));
        }
        let origin_of = |url: &Url| url.origin().ascii_serialization();
        let (recipient, is_command) = match (&synced.connector.source, synced.address()) {
            (Source::Command { command }, _) => (command.clone(), true),
            (_, Some(address)) => (origin_of(address), false),
            // The description is itself behind the credential.
            (Source::Openapi { spec: Spec::Url(url), .. }, None) if synced.row.needs_credential => {
                (origin_of(url), false)
            }
            _ => {
                return Err(Problem::conflict(format!(
                    "{slug} has no address yet. Give it a `base_url` in beeuni.yaml."
                )));
            }
        };
        let Auth { kind, place, name, prefix, .. } = synced.auth().cloned().unwrap_or_default();
        let kind = if matches!(kind, AuthType::None | AuthType::Oauth) { AuthType::Bearer } else { kind };
        // One address serves all of Composio's toolkits, and an account is given for one.
        let scopes = synced.connector.declaration.app.iter().map(|toolkit| toolkit.trim().to_lowercase()).collect();
        Ok(Self { recipient, is_command, placement: Auth { kind, place, name, prefix, scopes, ..Auth::default() } })
    }

    /// The same, provided that it is still what the person was shown.
    pub(crate) fn as_shown(synced: &Synced, fingerprint: Option<&str>) -> Result<Self, Problem> {
        let binding = Self::of(synced)?;
        if fingerprint.is_some_and(|shown| shown != binding.fingerprint(synced)) {
            return Err(Problem::conflict(format!(
                "{} was changed just now, so nothing was stored. Check where the credential would go, and try again.",
                synced.slug()
            )));
        }
        Ok(binding)
    }

    pub(crate) fn fingerprint(&self, synced: &Synced) -> String {
        short_digest(&serde_json::to_string(&(synced.id, self, oauth::settings(synced))).unwrap_or_default())
    }

    pub(crate) fn origin(&self) -> Option<Origin> {
        let parsed = || Url::parse(&self.recipient).map_or_else(|_| Origin::new_opaque(), |url| url.origin());
        (!self.is_command).then(parsed)
    }

    /// Why the connector, as it stands now, may not have the credential.
    pub(crate) fn objection(&self, synced: &Synced) -> Option<String> {
        match Self::of(synced) {
            Ok(now) if now == *self => None,
            Ok(now) if (&now.recipient, now.is_command) != (&self.recipient, self.is_command) => {
                Some(format!("It was connected for {}, and the connector now uses {}.", self.name(), now.name()))
            }
            _ => Some("The connector's address, `app` or `auth` has changed since it was connected.".into()),
        }
    }

    fn name(&self) -> String {
        if self.is_command { format!("the command {}", excerpt(&self.recipient)) } else { self.recipient.clone() }
    }
}

/// Only a declaration settles that: descriptions often leave out a credential that their service takes.
pub(super) fn takes_no_credential(synced: &Synced) -> bool {
    synced.connector.declaration.auth.as_ref().is_some_and(|auth| auth.kind == AuthType::None)
}
