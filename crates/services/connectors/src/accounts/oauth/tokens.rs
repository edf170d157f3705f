//! Asks a token URL for tokens, and reads its answer as real services give it.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::{Plaintext, Problem, ProjectId, disturbs_a_line, keep_start};
use beeuni_core::Result;
use beeuni_projects::Masker;
use bytes::Bytes;
use http::{Request, Response, header};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::{MAX_REPLY_BYTES, TIME_LIMIT, machine_url, not_offered, resource_of, settings, web_url};
use crate::{
    Connectors,
    accounts::login::Login,
    exchange::{Failure, unsendable, within},
    synced::Synced,
};

/// The standard word for a grant that is gone, and GitHub's, Slack's and others' own.
const GRANT_IS_GONE: [&str; 6] =
    ["invalid_grant", "bad_refresh_token", "invalid_refresh_token", "invalid_token", "token_revoked", "access_denied"];
const CLIENT_IS_UNKNOWN: [&str; 2] = ["invalid_client", "unauthorized_client"];

/// A token URL, and who Beeuni is there. It is sealed with the tokens, so no edit can send them elsewhere.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Client {
    pub token_url: Url,
    pub id: String,
    pub secret: Option<Plaintext>,
    /// Whether the secret goes in a header and not in the form, once that is known.
    pub uses_basic: Option<bool>,
    /// For one that a person registered: the project in which to look for a newer secret.
    pub registered_in: Option<ProjectId>,
    pub resource: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::accounts) struct Renewal {
    pub(super) client: Client,
    grant: Grant,
}

#[derive(Clone, Serialize, Deserialize)]
enum Grant {
    RefreshToken(Plaintext),
    ClientCredentials { scope: String },
}

impl Renewal {
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        let refresh_token = if let Grant::RefreshToken(token) = &self.grant { Some(token) } else { None };
        self.client.secret.iter().chain(refresh_token).map(Plaintext::expose)
    }
}

pub(in crate::accounts) struct Refusal {
    pub cause: String,
    /// Whether only connecting again can help.
    pub is_final: bool,
}

impl From<Refusal> for beeuni_core::Error {
    fn from(Refusal { cause, .. }: Refusal) -> Self {
        Problem::bad_gateway(format!("Nothing was connected. {cause} Check the client's id and secret, and try again."))
            .into()
    }
}

impl Client {
    fn request(&self, grant: &[(&str, &str)], uses_basic: bool) -> Result<Request<Bytes>, Failure> {
        let mut request = Request::post(self.token_url.as_str())
            .header(header::CONTENT_TYPE, "application/x-www-form-urlencoded")
            .header(header::ACCEPT, "application/json");
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.extend_pairs(grant.iter().filter(|(_, value)| !value.is_empty())).append_pair("client_id", &self.id);
        form.extend_pairs(self.resource.iter().map(|resource| ("resource", resource)));
        match self.secret.as_ref().map(Plaintext::expose) {
            Some(secret) if uses_basic => {
                let escaped = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
                let pair = BASE64_STANDARD.encode(format!("{}:{}", escaped(&self.id), escaped(secret)));
                request = request.header(header::AUTHORIZATION, format!("Basic {pair}"));
            }
            secret => drop(form.extend_pairs(secret.map(|secret| ("client_secret", secret)))),
        }
        request.body(form.finish().into()).map_err(unsendable)
    }

    /// A service may repeat what it was sent.
    fn refusal(&self, reply: &Response<Bytes>, fields: &Value, grant: &[(&str, &str)]) -> Refusal {
        let sent = grant.iter().filter(|(name, _)| matches!(*name, "code" | "code_verifier" | "refresh_token"));
        let secrets = sent.map(|(_, value)| *value).chain(self.secret.iter().map(Plaintext::expose));
        let masker = Masker::new(secrets.map(|secret| ("CREDENTIAL", secret)));
        let words = masker.map(|masker| quoted(masker.mask(&error_words(fields)))).unwrap_or_default();
        let code = fields["error"].as_str().unwrap_or_default();
        // A manager can repair a client that they registered, with no new sign-in.
        let is_final =
            GRANT_IS_GONE.contains(&code) || (CLIENT_IS_UNKNOWN.contains(&code) && self.registered_in.is_none());
        let cause = format!("{} answered {} with no token{words}.", self.token_url, reply.status());
        Refusal { cause, is_final: is_final && !reply.status().is_server_error() }
    }
}

/// JSON, or the form that some older services send.
pub(super) fn fields_of(body: &[u8]) -> Value {
    serde_json::from_slice(body).unwrap_or_else(|_| form_urlencoded::parse(body).collect())
}

pub(super) fn error_words(fields: &Value) -> String {
    ["error", "error_description", "message"]
        .iter()
        .filter_map(|name| fields[name].as_str())
        .collect::<Vec<_>>()
        .join(": ")
}

/// A service's own words, fit to follow a clause.
pub(super) fn quoted(mut words: String) -> String {
    keep_start(&mut words, 300);
    if words.is_empty() { words } else { format!(" (“{}”)", words.replace(disturbs_a_line, " ")) }
}

struct Issued {
    access_token: Plaintext,
    refresh_token: Option<Plaintext>,
    lifetime: Option<Duration>,
}

impl Issued {
    fn of(fields: &Value) -> Option<Self> {
        // Slack puts a person's token a level down.
        let fields = if fields["access_token"].is_string() { fields } else { &fields["authed_user"] };
        let token = |name: &str| fields[name].as_str().filter(|token| !token.is_empty()).map(Plaintext::from);
        let seconds = fields["expires_in"].as_f64().or_else(|| fields["expires_in"].as_str()?.parse().ok());
        let lifetime = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).filter(|it| !it.is_zero());
        // Some write "never" as a number that no date can hold.
        let lifetime = lifetime.filter(|lifetime| *lifetime < Duration::from_hours(100 * 365 * 24));
        Some(Self { access_token: token("access_token")?, refresh_token: token("refresh_token"), lifetime })
    }
}

impl Connectors {
    pub(super) async fn redeem(
        &self,
        client: Client,
        code: &str,
        verifier: &str,
        callback_url: &str,
    ) -> Result<Login, Refusal> {
        let grant = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", verifier),
            ("redirect_uri", callback_url),
        ];
        self.obtain(client, &grant, None).await
    }

    pub(in crate::accounts) async fn renew(&self, Renewal { client, grant }: Renewal) -> Result<Login, Refusal> {
        let form = match &grant {
            Grant::RefreshToken(token) => [("grant_type", "refresh_token"), ("refresh_token", token.expose())],
            Grant::ClientCredentials { scope } => [("grant_type", "client_credentials"), ("scope", scope)],
        };
        self.obtain(client, &form, Some(grant.clone())).await
    }

    pub(in crate::accounts) async fn sign_in_as_client(
        &self,
        synced: &Synced,
        id: &str,
        secret: &str,
    ) -> Result<Login> {
        let client = Client {
            token_url: web_url(&machine_url(synced).ok_or_else(|| not_offered(synced))?)?,
            id: id.into(),
            secret: Some(secret.into()),
            uses_basic: None,
            registered_in: None,
            resource: resource_of(synced),
        };
        let grant = Grant::ClientCredentials { scope: settings(synced).scopes.join(" ") };
        Ok(self.renew(Renewal { client, grant }).await?)
    }

    /// `kept` buys the next token, unless the answer has a refresh token that takes its place.
    async fn obtain(&self, mut client: Client, form: &[(&str, &str)], kept: Option<Grant>) -> Result<Login, Refusal> {
        let asked_at = self.core.clock.now();
        let Issued { access_token, refresh_token, lifetime } = self.ask(&mut client, form).await?;
        let grant = match kept {
            Some(Grant::ClientCredentials { .. }) => kept,
            _ => refresh_token.map(Grant::RefreshToken).or(kept),
        };
        let (expires_at, renewal) = (lifetime.map(|it| asked_at + it), grant.map(|grant| Renewal { client, grant }));
        Ok(Login { expires_at, renewal, ..Login::lasting(access_token) })
    }

    /// Some services take the secret only in the form and some only in a header, and few say which.
    async fn ask(&self, client: &mut Client, form: &[(&str, &str)]) -> Result<Issued, Refusal> {
        loop {
            let uses_basic = client.uses_basic.unwrap_or(false);
            let exchange = async { self.fetch(client.request(form, uses_basic)?, None, MAX_REPLY_BYTES).await };
            let reply = within(TIME_LIMIT, exchange).await;
            let reply = reply.map_err(|failure| Refusal { cause: failure.to_string(), is_final: false })?;
            let fields = fields_of(reply.body());
            if let Some(issued) = Issued::of(&fields).filter(|_| reply.status().is_success()) {
                client.uses_basic = Some(uses_basic);
                return Ok(issued);
            }
            let may_want_basic =
                client.uses_basic.is_none() && client.secret.is_some() && fields["error"] != "invalid_grant";
            if !may_want_basic || !reply.status().is_client_error() {
                return Err(client.refusal(&reply, &fields, form));
            }
            client.uses_basic = Some(true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_read_however_its_service_writes_it() {
        for (body, seconds) in [
            (r#"{"access_token":"t/1","expires_in":3600}"#, Some(3600)),
            (r#"{"access_token":"t/1","expires_in":"3599","refresh_token":null}"#, Some(3599)),
            (r#"{"access_token":"t/1","expires_in":59.5}"#, Some(59)),
            (r#"{"access_token":"t/1","expires_in":0}"#, None),
            (r#"{"access_token":"t/1","expires_in":-1,"refresh_token":""}"#, None),
            (r#"{"access_token":"t/1","expires_in":9223372036854775807}"#, None),
            (r#"{"ok":true,"authed_user":{"access_token":"t/1","expires_in":60}}"#, Some(60)),
            ("access_token=t%2F1&scope=repo&token_type=bearer", None),
        ] {
            let issued = Issued::of(&fields_of(body.as_bytes())).expect(body);
            let read =
                (issued.access_token.expose(), issued.lifetime.map(|it| it.as_secs()), issued.refresh_token.is_some());
            assert_eq!(read, ("t/1", seconds, false), "{body}");
        }
        for body in [r#"{"ok":false,"error":"invalid_code"}"#, "[]", "<html>", "", r#"{"access_token":""}"#] {
            assert!(Issued::of(&fields_of(body.as_bytes())).is_none(), "{body}");
        }
    }
}
