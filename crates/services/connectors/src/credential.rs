//! A credential that is ready for use. It goes to one origin alone, and is hidden wherever it comes back.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::{ConnectorAccountId, Plaintext, Problem, json};
use beeuni_core::Result;
use beeuni_manifest::{Auth, AuthType, KeyPlace};
use beeuni_projects::Masker;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, header};
use url::{Origin, Url};

use crate::{composio, exchange::Failure};

const LABEL: &str = "CREDENTIAL";

#[derive(Clone)]
pub(crate) struct Credential {
    pub account_id: ConnectorAccountId,
    pub(crate) composio_user: Option<composio::User>,
    /// That of a `command` has none.
    origin: Option<Origin>,
    placement: Placement,
    masker: Arc<Masker>,
}

impl PartialEq for Credential {
    fn eq(&self, other: &Self) -> bool {
        (self.account_id, &self.origin, &self.placement) == (other.account_id, &other.origin, &other.placement)
    }
}

#[derive(Clone, PartialEq)]
enum Placement {
    Header(HeaderName, HeaderValue),
    Query(String, Plaintext),
    Cookie(HeaderValue),
    Variable(String, Plaintext),
}

fn sensitive(text: String) -> Result<HeaderValue, Problem> {
    let unsendable = "The credential has a line break or another character that no header can carry. Copy it again.";
    let mut value = HeaderValue::try_from(text).map_err(|_| Problem::invalid_input(unsendable))?;
    value.set_sensitive(true);
    Ok(value)
}

impl Placement {
    fn of(auth: &Auth, secret: &str, is_for_command: bool) -> Result<Self, Problem> {
        let key = format!("{}{secret}", auth.prefix.as_deref().unwrap_or_default());
        let name = |default: &str| auth.name.as_deref().unwrap_or(default).to_owned();
        Ok(match (auth.kind, auth.place.unwrap_or_default()) {
            _ if is_for_command => Self::Variable(name("API_KEY"), key.into()),
            (AuthType::ApiKey, KeyPlace::Query) => Self::Query(name("api_key"), key.into()),
            (AuthType::ApiKey, KeyPlace::Cookie) => Self::Cookie(sensitive(format!("{}={key}", name("api_key")))?),
            (AuthType::ApiKey, _) => {
                let unnamed = "The connector's `auth.name` cannot name a header. Correct it in beeuni.yaml.";
                let name = HeaderName::try_from(name("x-api-key")).map_err(|_| Problem::invalid_input(unnamed))?;
                Self::Header(name, sensitive(key)?)
            }
            (AuthType::Basic, _) => {
                Self::Header(header::AUTHORIZATION, sensitive(format!("Basic {}", BASE64_STANDARD.encode(secret)))?)
            }
            _ => Self::Header(header::AUTHORIZATION, sensitive(format!("Bearer {secret}"))?),
        })
    }
}

impl Credential {
    /// `secret` is a key, a token, or `user:password`. `related` is masked too: a password alone, a refresh token.
    pub(crate) fn new(
        account_id: ConnectorAccountId,
        origin: Option<Origin>,
        auth: &Auth,
        secret: &Plaintext,
        related: &[&str],
    ) -> Result<Self> {
        let placement = Placement::of(auth, secret.expose(), origin.is_none())?;
        let masker = Masker::new(related.iter().copied().chain([secret.expose()]).map(|secret| (LABEL, secret)))?;
        Ok(Self { account_id, composio_user: None, origin, placement, masker: masker.into() })
    }

    /// Puts it on a request to its own origin, in place of any argument of its name. Any other is left as it is.
    pub(crate) fn present(&self, url: &mut Url, headers: &mut HeaderMap) {
        if self.origin != Some(url.origin()) {
            return;
        }
        match &self.placement {
            Placement::Header(name, value) => drop(headers.insert(name, value.clone())),
            Placement::Query(name, key) => {
                let is_other = |pair: &&str| url::form_urlencoded::parse(pair.as_bytes()).any(|(own, _)| own != *name);
                let others = url.query().unwrap_or_default().split('&').filter(is_other).collect::<Vec<_>>().join("&");
                url.set_query(Some(&others));
                url.query_pairs_mut().append_pair(name, key.expose());
            }
            Placement::Cookie(cookie) => {
                let others = headers.get(header::COOKIE).map(HeaderValue::as_bytes);
                let all = [cookie.as_bytes()].into_iter().chain(others).collect::<Vec<_>>().join(&b"; "[..]);
                headers.insert(header::COOKIE, HeaderValue::from_bytes(&all).unwrap_or_else(|_| cookie.clone()));
            }
            Placement::Variable(..) => {}
        }
    }

    /// The name and value that a `command` gets in its environment.
    pub(crate) fn variable(&self) -> Option<(&str, &Plaintext)> {
        let Placement::Variable(name, key) = &self.placement else { return None };
        Some((name, key))
    }

    pub(crate) fn appears_in(&self, text: &str) -> bool {
        !self.masker.find(text).is_empty()
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        self.masker.mask(text)
    }

    /// A description is shown to a whole project, and so is the cause of a failure to get one.
    pub(crate) fn mask_fetched(&self, fetched: Result<Bytes, Failure>) -> Result<Bytes, Failure> {
        let bytes = fetched.map_err(|failure| failure.reworded(|cause| self.mask(cause)))?;
        let revealing = str::from_utf8(&bytes).ok().filter(|text| self.appears_in(text));
        Ok(revealing.map(|text| self.mask(text).into()).unwrap_or(bytes))
    }

    /// Keeps the JSON valid, and sees through every escape. `None` where there is nothing to hide.
    pub(crate) fn mask_json(&self, json: &str) -> Option<String> {
        let reveals = |token: &str| self.appears_in(&json::text(token));
        if !self.appears_in(json) && !json::tokens(json).any(|token| token.contains('\\') && reveals(token)) {
            return None;
        }
        let masked = |token| if reveals(token) { json::quote(&self.mask(&json::text(token))) } else { token.into() };
        Some(json::tokens(json).map(masked).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key_in(place: KeyPlace, secret: &str) -> Credential {
        let auth = Auth { kind: AuthType::ApiKey, place: Some(place), name: Some("key".into()), ..Auth::default() };
        let origin = Url::parse("https://api.example.com").unwrap().origin();
        Credential::new(ConnectorAccountId::generate(), Some(origin), &auth, &secret.into(), &[]).unwrap()
    }

    fn presented(place: KeyPlace, url: &str) -> String {
        let (mut url, mut headers) = (Url::parse(url).unwrap(), HeaderMap::new());
        key_in(place, "s3cret+key").present(&mut url, &mut headers);
        format!("{url} {:?}", headers.values().map(|value| value.to_str().unwrap()).collect::<Vec<_>>())
    }

    #[test]
    fn it_goes_to_its_own_scheme_host_and_port_alone() {
        for place in [KeyPlace::Header, KeyPlace::Query, KeyPlace::Cookie] {
            assert!(presented(place, "https://API.example.com:443/a").contains("s3cret"));
            for other in ["http://api.example.com/", "https://api.example.com:8443/", "https://example.com/"] {
                assert_eq!(presented(place, other), format!("{other} []"));
            }
        }
    }

    #[test]
    fn it_replaces_an_argument_of_its_name_and_respells_no_other() {
        let sent = presented(KeyPlace::Query, "https://api.example.com/?k%65y=mine&a=1,2%20");
        assert_eq!(sent, "https://api.example.com/?a=1,2%20&key=s3cret%2Bkey []");
    }

    #[test]
    fn masked_json_stays_valid_however_the_secret_was_written() {
        let masked = |secret, json| key_in(KeyPlace::Header, secret).mask_json(json).unwrap();
        let label = key_in(KeyPlace::Header, "12345678").mask("12345678");
        assert_eq!(masked("12345678", r#"{"n": 12345678}"#), format!(r#"{{"n":"{label}"}}"#));
        assert_eq!(masked("s3cret+key", r#"["\u00733cret\u002Bkey!"]"#), format!(r#"["{label}!"]"#));
    }
}
