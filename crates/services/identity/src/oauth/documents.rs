//! Client ID metadata documents: a client's id is an https URL, at which it describes itself.

use std::time::Duration;

use beeuni_api::{Body, Problem, excerpt};
use beeuni_core::{Core, Result};
use beeuni_net::Egress;
use bytes::Bytes;
use http::{HeaderMap, StatusCode, header};
use serde_json::Value;
use tokio::sync::Semaphore;
use url::Url;

use super::{
    client::{self, Client},
    registration::{self, Description},
    wire::fault,
};

const MAX_URL_BYTES: usize = 1000;
const MAX_DOCUMENT_BYTES: usize = 16 * 1024;
const TIMEOUT: Duration = Duration::from_secs(5);
/// Anyone can name a URL, without signing in.
const MAX_FETCHES: usize = 16;

pub(super) struct Documents {
    egress: Egress,
    fetches: Semaphore,
}

fn unusable(url: &str, cause: impl std::fmt::Display) -> Problem {
    fault("invalid_client", format!("The app's description, {}, cannot be used. {cause}", excerpt(url)))
}

/// The URL must be as a parser would write it, so that what is shown, fetched and compared is one text.
fn is_client_id(text: &str) -> bool {
    let is_plain = |url: Url| {
        let has_user = !url.username().is_empty() || url.password().is_some();
        url.as_str() == text && url.scheme() == "https" && url.path() != "/" && url.fragment().is_none() && !has_user
    };
    text.len() <= MAX_URL_BYTES && Url::parse(text).is_ok_and(is_plain)
}

/// As its server says, but for a minute at least and a day at most.
fn lifetime(headers: &HeaderMap) -> Duration {
    let directives = headers.get(header::CACHE_CONTROL).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let max_age = directives.split(',').find_map(|directive| directive.trim().strip_prefix("max-age=")?.parse().ok());
    Duration::from_secs(max_age.unwrap_or(0_u64).clamp(60, 24 * 3600))
}

fn read(url: &str, body: &[u8]) -> Result<Description, Problem> {
    let advice = "Tell the app's makers.";
    let document: Value =
        serde_json::from_slice(body).map_err(|_| unusable(url, format!("It is not JSON. {advice}")))?;
    if document["client_id"] != url {
        return Err(unusable(url, format!("Its `client_id` is not its own URL. {advice}")));
    }
    let methods = document["token_endpoint_auth_methods_supported"].as_array().into_iter().flatten();
    let is_public =
        methods.chain([&document["token_endpoint_auth_method"]]).any(|method| method.is_null() || method == "none");
    if !is_public || document.get("client_secret").is_some() {
        return Err(unusable(url, "It is not of a public client. Have an admin register the app instead."));
    }
    Description::read(body).map_err(|problem| unusable(url, problem))
}

impl Documents {
    pub fn new(egress: Egress) -> Self {
        Self { egress, fetches: Semaphore::new(MAX_FETCHES) }
    }

    /// The client as its document now describes it.
    pub async fn client(&self, core: &Core, url: &str) -> Result<Client> {
        if !is_client_id(url) {
            return Err(
                unusable(url, "Use an https URL with a path, and no fragment, dot segment or user name.").into()
            );
        }
        let now = core.clock.now();
        if let Some(known) = client::find(core, url).await?.filter(|known| known.fresh_until > Some(now)) {
            return Ok(known);
        }
        let busy = |_| Problem::rate_limited("Too many apps are signing in. Try again in a few seconds.");
        let _turn = self.fetches.try_acquire().map_err(busy)?;
        let fetched = tokio::time::timeout(TIMEOUT, self.fetch(url)).await;
        let (body, lifetime) = fetched.map_err(|_| unusable(url, "It took too long to arrive. Try again."))??;
        registration::store(core, &read(url, &body)?, Some((url, now + lifetime))).await?;
        Ok(client::find(core, url).await?.ok_or_else(client::unknown)?)
    }

    async fn fetch(&self, url: &str) -> Result<(Bytes, Duration), Problem> {
        let request =
            http::Request::get(url).header(header::ACCEPT, "application/json").header(header::USER_AGENT, "Beeuni");
        let request = request.body(Bytes::new()).map_err(|error| unusable(url, error))?;
        let (head, body) = self.egress.send(request).await.map_err(|error| unusable(url, error))?.into_parts();
        if head.status != StatusCode::OK {
            return Err(unusable(
                url,
                format!("Its server answered {}. Try again, or tell the app's makers.", head.status),
            ));
        }
        let body = Body::from_http(body).bytes(MAX_DOCUMENT_BYTES).await.map_err(|problem| unusable(url, problem))?;
        Ok((body, lifetime(&head.headers)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_id_is_an_https_url_with_one_spelling() {
        assert!(
            is_client_id("https://app.example/oauth/client.json") && is_client_id("https://app.example:8443/c?v=2")
        );
        let faulty = "http://app.example/c https://app.example https://app.example/ https://app.example/a/../c \
                      https://app.example/c#x https://me@app.example/c https://APP.example/c https://app.example\\c";
        assert_eq!(faulty.split_whitespace().find(|text| is_client_id(text)), None);
    }
}
