//! Connects a person to an app, on a page that Composio hosts.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Composio, Page};
use crate::exchange::Failure;

/// Those where all that is needed is typed by the person who connects.
const TYPED_SCHEMES: [&str; 3] = ["API_KEY", "BEARER_TOKEN", "BASIC"];

/// A connection that a person has yet to approve.
#[derive(Serialize, Deserialize)]
pub(crate) struct Link {
    pub redirect_url: String,
    connected_account_id: String,
}

#[derive(Deserialize)]
struct AuthConfig {
    id: String,
    status: Option<String>,
    is_composio_managed: Option<bool>,
}

#[derive(Deserialize)]
struct Created {
    auth_config: AuthConfig,
}

#[derive(Deserialize)]
struct Toolkit {
    composio_managed_auth_schemes: Option<Vec<String>>,
    auth_config_details: Option<Vec<Scheme>>,
}

#[derive(Deserialize)]
struct Scheme {
    mode: String,
}

impl Composio<'_> {
    /// `None` for an app that has nobody sign in.
    pub(crate) async fn link(&self, user_id: &str, callback_url: &str) -> Result<Option<Link>, Failure> {
        let Some(config) = self.auth_config().await? else { return Ok(None) };
        let body = json!({ "auth_config_id": config.id, "user_id": user_id, "callback_url": callback_url });
        self.post(&["connected_accounts", "link"], body).await.map(Some)
    }

    /// Asks Composio, since anyone can write the query that a browser comes back with.
    pub(crate) async fn is_active(&self, link: &Link) -> Result<bool, Failure> {
        let account: Value = self.get(&["connected_accounts", &link.connected_account_id], &[]).await?;
        Ok(account["status"] == "ACTIVE")
    }

    /// How people sign in to the app: as the key's owner has set it up, or else in Composio's own way.
    async fn auth_config(&self) -> Result<Option<AuthConfig>, Failure> {
        let toolkit = self.toolkit;
        let configs: Page<AuthConfig> = self.get(&["auth_configs"], &[("toolkit_slug", toolkit)]).await?;
        let enabled = configs.items.into_iter().filter(|config| config.status.as_deref() == Some("ENABLED"));
        if let Some(config) = enabled.min_by_key(|config| config.is_composio_managed) {
            return Ok(Some(config));
        }

        let Toolkit { composio_managed_auth_schemes, auth_config_details } =
            self.get(&["toolkits", toolkit], &[]).await?;
        let offers = |mode: &str| auth_config_details.iter().flatten().any(|it| it.mode.eq_ignore_ascii_case(mode));
        let config = match TYPED_SCHEMES.into_iter().find(|scheme| offers(scheme)) {
            _ if offers("NO_AUTH") => return Ok(None),
            _ if composio_managed_auth_schemes.is_some_and(|schemes| !schemes.is_empty()) => {
                json!({ "type": "use_composio_managed_auth" })
            }
            Some(scheme) => json!({ "type": "use_custom_auth", "authScheme": scheme, "credentials": {} }),
            None => {
                return Err(Failure::Refused(format!(
                    "Composio has no OAuth client of its own for {toolkit}. Whoever owns the Composio key creates an \
                     auth config for it in Composio's dashboard."
                )));
            }
        };
        let body = json!({ "toolkit": { "slug": toolkit }, "auth_config": config });
        Ok(Some(self.post::<Created>(&["auth_configs"], body).await?.auth_config))
    }
}
