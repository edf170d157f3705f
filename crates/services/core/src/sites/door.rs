//! Who may visit a site. Beeuni's cookie never reaches one, so a signed-in browser gets a one-time ticket from the API,
//! and trades it at the site for a pass: a cookie for that host alone, which lasts as long as the sign-in.

use std::{collections::VecDeque, ops::ControlFlow, sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use beeuni_api::{Body, CredentialId, Kind, Permit, Problem, Response, Timestamp, ports::Ticket};
use http::{HeaderMap, StatusCode, header};
use parking_lot::Mutex;
use url::{Url, form_urlencoded};

use super::{Visit, is_foreign, text, wants_page};
use crate::{Allowed, Caller, Core, Error, Result, authenticate::cookies, credentials};

const ENTRANCE: &str = "/.beeuni/enter";
const TICKET_LIFETIME: Duration = Duration::from_secs(60);
/// A browser spends its ticket at once, so the oldest of so many is not missed.
const MAX_TICKETS: usize = 4096;
/// Part of the name of every pass.
pub(super) const PASS: &str = "beeuni_pass";
/// The pass of a frame whose page is on another site, where browsers keep only partitioned cookies.
pub(super) const FRAMED_PASS: &str = "__Host-beeuni_pass_framed";

#[derive(Default)]
pub(crate) struct Tickets(Mutex<VecDeque<Issued>>);

struct Issued {
    hash: [u8; 32],
    label: String,
    credential_id: CredentialId,
    expires_at: Timestamp,
}

impl Core {
    /// Lets the browser of a caller who has been found to have access into a site, at `path`.
    pub fn ticket(&self, caller: &Caller, label: String, path: &str) -> Result<Ticket> {
        let credential_id = caller.credential_id.ok_or_else(|| Error::internal("a ticket needs a credential"))?;
        let secret = credentials::random_token("");
        let entrance = self.sites.origin(&label) + ENTRANCE;
        let url = with_query(&entrance, &[("ticket", secret.expose()), ("path", path)])?;

        let (hash, expires_at) = (credentials::hash(secret.expose()), self.clock.now() + TICKET_LIFETIME);
        let mut tickets = self.tickets.0.lock();
        tickets.truncate(MAX_TICKETS);
        tickets.push_front(Issued { hash, label, credential_id, expires_at });
        Ok(Ticket { url: url.into() })
    }
}

impl Visit {
    /// Gives proof that the visitor holds `P` on `target`, or the response that leads a browser on its way in.
    /// `sign_in_url` is a page of Beeuni's that takes a `path`, and redirects to a ticket for it.
    pub async fn admit<P: Permit>(&self, target: &str, sign_in_url: &str) -> Result<ControlFlow<Response, Allowed<P>>> {
        let (request, headers) = (&self.request, self.request.headers());
        let is_entering = request.uri().path() == ENTRANCE;
        if is_foreign(request, &self.origin, if is_entering { &["document", "iframe"] } else { &["document"] }) {
            let detail = "A preview answers only its own pages. Have the dev server pass such requests on, or use \
                          `beeuni sessions forward`.";
            return Err(Problem::forbidden(detail).with_code("wrong_origin").into());
        }
        // One would read the next ticket, and go on answering for the site after its visitor has lost access.
        if headers.contains_key("service-worker") {
            return Err(
                Problem::forbidden("A preview cannot have a service worker. Use `beeuni sessions forward`.").into()
            );
        }
        if is_entering {
            return self.enter().await.map(ControlFlow::Break);
        }
        match self.visitor().await? {
            Some(caller) => self.core.admit_to::<P>(caller, target, &self.writer).await.map(ControlFlow::Continue),
            None if request.method().is_safe() && wants_page(headers) && !is_in_frame(headers) => {
                let path = request.uri().path_and_query().map_or("/", |target| target.as_str());
                redirect(&with_query(sign_in_url, &[("path", path)])?).map(ControlFlow::Break)
            }
            None => Err(Problem::unauthenticated(
                "This preview is private. Open it from its session's page, or send a token as `Authorization: Bearer …`.",
            )
            .into()),
        }
    }

    async fn visitor(&self) -> Result<Option<Arc<Caller>>> {
        let headers = self.request.headers();
        if has_own_token(headers) {
            return Ok(Some(self.core.authenticate(&self.request, Kind::Raw).await?));
        }
        // The site's scripts, and its neighbours', can add cookies of such a name. Theirs do not open.
        let passes = cookies(headers).filter(|cookie| cookie.name().contains(PASS));
        let holders: Vec<_> = passes.filter_map(|pass| self.holder_of(pass.value())).collect();
        for credential_id in holders {
            if let Some(caller) = self.core.holder_of(credential_id).await? {
                return Ok(Some(caller));
            }
        }
        Ok(None)
    }

    fn holder_of(&self, pass: &str) -> Option<CredentialId> {
        let sealed = BASE64_URL_SAFE_NO_PAD.decode(pass).ok()?;
        self.core.vault.open(&[PASS, &self.label], &sealed).ok()?.expose().parse().ok()
    }

    /// Takes two requests, so that a browser that keeps no cookie is told so, and is not sent round in circles.
    async fn enter(&self) -> Result<Response> {
        let query = form_urlencoded::parse(self.request.uri().query().unwrap_or_default().as_bytes());
        let field = |name| query.clone().find(|(field, _)| field == name).map(|(_, value)| value);
        let path = field("path").unwrap_or_default();
        match field("ticket").map(|ticket| self.spend(&ticket)) {
            Some(Some(credential_id)) => {
                let mut response = redirect(&with_query(&format!("{}{ENTRANCE}", self.origin), &[("path", &path)])?)?;
                let pass = self.pass(credential_id)?.try_into().map_err(http::Error::from)?;
                response.headers_mut().insert(header::SET_COOKIE, pass);
                Ok(response)
            }
            None if self.visitor().await?.is_none() => Err(Problem::unauthenticated(
                "This browser keeps no cookie for the preview here. Open it in a tab of its own, with cookies allowed.",
            )
            .into()),
            // A spent ticket is no better than none.
            _ => self.lead_in(&path),
        }
    }

    /// A frame goes on from a page of the site's own, which loads only within Beeuni's. So no other can ask for a path.
    fn lead_in(&self, path: &str) -> Result<Response> {
        let url = with_query(&format!("{}/{}", self.origin, path.strip_prefix('/').unwrap_or(path)), &[])?;
        if !is_in_frame(self.request.headers()) {
            return redirect(&url);
        }
        let page = http::Response::builder().header(header::CONTENT_TYPE, "text/html");
        Ok(page.header(header::REFRESH, format!("0; url={url}")).body("<!doctype html>".into())?)
    }

    fn spend(&self, ticket: &str) -> Option<CredentialId> {
        let (hash, mut tickets) = (credentials::hash(ticket), self.core.tickets.0.lock());
        let position = tickets.iter().position(|issued| issued.hash == hash)?;
        let issued = tickets.remove(position)?;
        (issued.label == self.label && issued.expires_at > self.core.clock.now()).then_some(issued.credential_id)
    }

    fn pass(&self, credential_id: CredentialId) -> Result<String> {
        let sealed = self.core.vault.seal(&[PASS, &self.label], &credential_id.as_str().into())?;
        let (value, headers) = (BASE64_URL_SAFE_NO_PAD.encode(sealed), self.request.headers());
        Ok(if is_in_frame(headers) && text(headers, "sec-fetch-site") == Some("cross-site") {
            format!("{FRAMED_PASS}={value}; Path=/; HttpOnly; Secure; SameSite=None; Partitioned")
        } else if self.core.sites.is_https() {
            format!("__Host-{PASS}={value}; Path=/; HttpOnly; Secure; SameSite=Lax")
        } else {
            format!("{PASS}={value}; Path=/; HttpOnly; SameSite=Lax")
        })
    }
}

/// Any other `Authorization` is meant for the site.
pub(super) fn has_own_token(headers: &HeaderMap) -> bool {
    let mut values = headers.get_all(header::AUTHORIZATION).iter();
    values.any(|value| value.as_bytes().split(|byte| *byte == b' ').any(|word| word.starts_with(b"beeuni_")))
}

fn is_in_frame(headers: &HeaderMap) -> bool {
    text(headers, "sec-fetch-dest") == Some("iframe")
}

fn with_query(url: &str, fields: &[(&str, &str)]) -> Result<String> {
    let mut url = Url::parse(url).map_err(Error::internal)?;
    for (name, value) in fields {
        url.query_pairs_mut().append_pair(name, value);
    }
    Ok(url.into())
}

fn redirect(location: &str) -> Result<Response> {
    Ok(http::Response::builder().status(StatusCode::SEE_OTHER).header(header::LOCATION, location).body(Body::empty())?)
}
