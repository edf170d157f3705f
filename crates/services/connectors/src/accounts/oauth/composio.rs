//! A sign-in on Composio's page. The app's tokens stay there, under a user id that is made for this one account.

use beeuni_api::{Plaintext, Problem, connections::ComposioOffer};
use beeuni_core::{Result, credentials::random_token};
use beeuni_manifest::Source;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{sign_in::start_again, web_url};
use crate::{
    Connectors,
    accounts::{Binding, login::Login},
    composio::{Link, User},
    exchange::Failure,
    synced::Synced,
};

/// Names the callback.
const SERVICE: &str = "composio";

#[derive(Serialize, Deserialize)]
pub(super) struct ComposioFlow {
    login: Login,
    /// An app that has nobody sign in has none.
    link: Option<Link>,
}

fn problem(failure: Failure) -> Problem {
    match failure {
        Failure::Unauthorized(cause) => start_again(&format!("{cause} Give a key that Composio accepts.")),
        other => Problem::bad_gateway(format!("Nothing was connected. {other}")),
    }
}

impl Connectors {
    pub(in crate::accounts) fn composio_offer(&self, synced: &Synced) -> Option<ComposioOffer> {
        let Source::Composio { app, .. } = &synced.connector.source else { return None };
        Some(ComposioOffer { toolkit: app.clone(), needs_key: self.composio(&synced.connector, None).is_err() })
    }
}

impl ComposioFlow {
    /// With the person's own key, or else the operator's. Gives the page to send them to.
    pub(crate) async fn start(
        service: &Connectors,
        synced: &Synced,
        binding: &Binding,
        own_key: Option<Plaintext>,
        state: &str,
    ) -> Result<(Self, Url)> {
        let user = User { id: random_token("beeuni_").expose().into(), has_operators_key: own_key.is_none() };
        // The operator's key is looked up at each call, so that it can be replaced or withdrawn.
        let secret = own_key.unwrap_or_else(|| user.id.as_str().into());
        let login = Login { composio_user: Some(user.clone()), ..Login::lasting(secret) };

        let (credential, callback_url) =
            (login.trial(binding)?, format!("{}?state={state}", service.callback_url(SERVICE)));
        let composio = service.composio(&synced.connector, Some(&credential)).map_err(problem)?;
        let link = composio.link(&user.id, &callback_url).await.map_err(problem)?;
        let page = web_url(link.as_ref().map_or(&callback_url, |link| &link.redirect_url))?;
        Ok((Self { login, link }, page))
    }

    pub(crate) async fn finish(self, service: &Connectors, synced: &Synced, binding: &Binding) -> Result<Login> {
        let Some(link) = &self.link else { return Ok(self.login) };
        let credential = self.login.trial(binding)?;
        let composio = service.composio(&synced.connector, Some(&credential)).map_err(problem)?;
        match composio.is_active(link).await.map_err(problem)? {
            true => Ok(self.login),
            false => Err(start_again("Composio says that the app gave no access.").into()),
        }
    }
}
