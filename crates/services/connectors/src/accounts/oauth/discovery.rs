//! Finds an MCP server's authorization server: by its challenge, its resource metadata (RFC 9728), or its origin.

use beeuni_api::excerpt;
use beeuni_manifest::Transport;
use bytes::Bytes;
use http::{Request, header};
use serde::{Deserialize, de::DeserializeOwned};
use url::Url;

use super::{MAX_REPLY_BYTES, Metadata, lists};
use crate::{
    Connectors,
    exchange::{Failure, unsendable},
};

const MAX_ISSUERS_TRIED: usize = 3;

pub(super) struct Found {
    pub metadata: Metadata,
    pub resource: Option<String>,
    pub scopes: Vec<String>,
}

#[derive(Default, Deserialize)]
struct ResourceMetadata {
    resource: Option<String>,
    authorization_servers: Vec<String>,
    scopes_supported: Option<Vec<String>>,
}

/// A parameter of a `WWW-Authenticate` header, quoted or not.
fn parameter<'a>(challenge: &'a str, wanted: &str) -> Option<&'a str> {
    let mut rest = challenge;
    loop {
        let (before, after) = rest.split_once('=')?;
        let (name, after) = (before.trim_end().rsplit([' ', ',']).next()?, after.trim_start());
        let value;
        (value, rest) = match after.strip_prefix('"') {
            Some(quoted) => {
                let mut is_escaped = false;
                quoted.split_once(|letter| {
                    let is_end = letter == '"' && !is_escaped;
                    is_escaped = letter == '\\' && !is_escaped;
                    is_end
                })?
            }
            None => after.split_once([',', ' ']).unwrap_or((after, "")),
        };
        if name.eq_ignore_ascii_case(wanted) {
            return Some(value);
        }
    }
}

/// What a service says that a token lacks (RFC 6750).
pub(crate) fn missing_scope(challenge: &str) -> Option<&str> {
    parameter(challenge, "scope").filter(|_| parameter(challenge, "error") == Some("insufficient_scope"))
}

/// The name goes between the origin and the path.
fn well_known(url: &Url, name: &str) -> String {
    format!("{}/.well-known/{name}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'))
}

fn has_origin_of(text: &str, url: &Url) -> bool {
    Url::parse(text).is_ok_and(|named| named.origin() == url.origin())
}

impl Connectors {
    /// `None` for a server that has no OAuth.
    pub(super) async fn discover(&self, url: &Url, transport: Transport) -> Result<Option<Found>, Failure> {
        let origin = url.origin().ascii_serialization();
        let challenge = self.challenge(url, transport).await?;
        let named = parameter(&challenge, "resource_metadata").and_then(|named| url.join(named).ok()).map(String::from);
        let usual =
            [well_known(url, "oauth-protected-resource"), format!("{origin}/.well-known/oauth-protected-resource")];
        let described: Option<ResourceMetadata> = self.first_document(named.into_iter().chain(usual).collect()).await?;
        let ResourceMetadata { resource, authorization_servers: issuers, scopes_supported } =
            described.unwrap_or_default();
        if let Some(other) = resource.as_ref().filter(|resource| !has_origin_of(resource, url)) {
            let other = excerpt(other);
            return Err(Failure::Refused(format!(
                "{origin} asks for a token that is meant for {other}. Check the address."
            )));
        }

        let metadata = match &issuers[..] {
            // Before resource metadata, an MCP server spoke for its authorization server.
            [] => self.first_document(vec![format!("{origin}/.well-known/oauth-authorization-server")]).await?,
            named => Some(self.first_issuer(named).await?),
        };
        let Some(metadata): Option<Metadata> = metadata else { return Ok(None) };
        // Some that have it list nothing, and it is sent to them all the same.
        let methods = &metadata.code_challenge_methods_supported;
        if methods.is_some() && !lists(methods, "S256") {
            return Err(Failure::Refused(
                "It does not offer PKCE with S256, which MCP requires. Connect with a key.".into(),
            ));
        }
        let demanded = parameter(&challenge, "scope").map(|scope| scope.split_whitespace().map(Into::into).collect());
        Ok(Some(Found { metadata, resource, scopes: demanded.or(scopes_supported).unwrap_or_default() }))
    }

    /// What the server tells a caller with no credential.
    async fn challenge(&self, url: &Url, transport: Transport) -> Result<String, Failure> {
        let (request, body) = match transport {
            Transport::Sse => (Request::get(url.as_str()), ""),
            Transport::Http => (
                Request::post(url.as_str()).header(header::CONTENT_TYPE, "application/json"),
                r#"{"jsonrpc":"2.0","id":0,"method":"ping"}"#,
            ),
        };
        let request = request.header(header::ACCEPT, "application/json, text/event-stream").body(body.into());
        let response = self.open(request.map_err(unsendable)?, None).await?;
        let challenges = response.headers().get_all(header::WWW_AUTHENTICATE).iter();
        Ok(challenges.filter_map(|value| value.to_str().ok()).collect::<Vec<_>>().join(", "))
    }

    async fn first_issuer(&self, issuers: &[String]) -> Result<Metadata, Failure> {
        let mut failure = unsendable("no authorization server is named");
        for issuer in issuers.iter().take(MAX_ISSUERS_TRIED) {
            match self.issuer(issuer).await {
                Ok(metadata) => return Ok(metadata),
                Err(cause) => failure = cause,
            }
        }
        Err(failure)
    }

    async fn issuer(&self, issuer: &str) -> Result<Metadata, Failure> {
        let url = Url::parse(issuer).map_err(unsendable)?;
        let appended = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
        let places =
            vec![well_known(&url, "oauth-authorization-server"), well_known(&url, "openid-configuration"), appended];
        let metadata: Option<Metadata> = self.first_document(places).await?;
        // By origin, since a server of many tenants, such as Entra, gives a template for its path.
        metadata.filter(|metadata| metadata.issuer.as_ref().is_none_or(|own| has_origin_of(own, &url))).ok_or_else(|| {
            Failure::Refused(format!(
                "{} publishes no OAuth metadata in its own name. Give the connector's `auth` an `authorization_url` \
                 and a `token_url`.",
                excerpt(issuer)
            ))
        })
    }

    /// Many servers answer a path that they lack with a page, or with 401.
    async fn first_document<T: DeserializeOwned>(&self, mut places: Vec<String>) -> Result<Option<T>, Failure> {
        places.dedup();
        for place in places {
            let request = Request::get(place).header(header::ACCEPT, "application/json").body(Bytes::new());
            match self.fetch(request.map_err(unsendable)?, None, MAX_REPLY_BYTES).await {
                Ok(reply) if reply.status().is_success() => {
                    if let Ok(document) = serde_json::from_slice(reply.body()) {
                        return Ok(Some(document));
                    }
                }
                Ok(_) | Err(Failure::Unfinished(_)) => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_challenge_is_read_as_servers_write_it() {
        for challenge in [
            r#"Bearer error="invalid_token", scope="a:b""#,
            r#"Basic realm="x", Bearer Scope = a:b,error=none"#,
            r#"Bearer error_description="no \"scope=c\" \\",scope="a:b""#,
            r#"Bearer max_scope="c" scope="a:b""#,
        ] {
            assert_eq!(parameter(challenge, "scope"), Some("a:b"), "{challenge}");
        }
        assert_eq!(parameter(r#"Bearer realm="scope=c"#, "scope"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_quoted_text_hides_or_forges_a_parameter(text in r#"(scope|=|"|\\|,| |é|x){0,12}"#) {
            let quoted = text.replace('\\', r"\\").replace('"', r#"\""#);
            let challenge = format!(r#"Bearer error_description="{quoted}", scope="real""#);
            prop_assert_eq!(parameter(&challenge, "scope"), Some("real"));
        }
    }
}
