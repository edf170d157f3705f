//! Sites: what a sandbox serves to browsers, each on a host name of its own under `--apps-domain`.
//!
//! A site's content is hostile to Beeuni and to every other site, though a browser may count them all as one "site".

mod domain;
mod door;
mod notice;
mod proxy;

use std::sync::Arc;

use beeuni_api::{Problem, Raw, Request, Response, ports::ServeSite};
pub use domain::{AppsDomain, Sites};
pub(crate) use door::Tickets;
use http::{HeaderMap, header};

use crate::{Core, PublicCall, Result, audit::Writer};

/// A request to a site.
pub struct Visit {
    /// The part of the host name before the domain.
    pub label: String,
    pub writer: Writer,
    core: Arc<Core>,
    origin: String,
    request: Request,
}

/// The code of [`unknown`].
pub const UNKNOWN: &str = "unknown_site";

pub fn unknown() -> Problem {
    Problem::not_found("No preview has this address. `beeuni sessions preview` lists a session's.").with_code(UNKNOWN)
}

impl Core {
    /// Has `serve` answer the request. A browser is shown its failure as a page.
    pub async fn serve_site<F: Future<Output = Result<Response>>>(
        self: &Arc<Self>,
        PublicCall { request, writer, .. }: PublicCall<ServeSite>,
        serve: impl FnOnce(Visit) -> F,
    ) -> Result<Raw> {
        let label = self.sites.label_of(request.headers()).ok_or_else(unknown)?;
        let (wants_page, request_id) = (wants_page(request.headers()), writer.request_id());
        let visit = Visit { origin: self.sites.origin(&label), label, writer, core: self.clone(), request };
        let served = serve(visit).await.map_err(|error| error.into_problem(request_id));
        let mut response = served.unwrap_or_else(|problem| notice::of(&problem, wants_page));

        let policy = format!("frame-ancestors 'self' {}", self.public_url);
        let headers = response.headers_mut();
        headers.append(header::CONTENT_SECURITY_POLICY, policy.try_into().map_err(http::Error::from)?);
        headers.insert("cross-origin-resource-policy", header::HeaderValue::from_static("same-origin"));
        Ok(Raw(response))
    }
}

fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn wants_page(headers: &HeaderMap) -> bool {
    text(headers, header::ACCEPT).is_some_and(|types| types.contains("text/html"))
}

/// Whether a page of another origin makes the request, other than by opening a link in one of `windows`.
pub(crate) fn is_foreign(request: &Request, own_origin: &str, windows: &[&str]) -> bool {
    let headers = request.headers();
    match text(headers, "sec-fetch-site") {
        Some("same-origin" | "none") => false,
        Some(_) => {
            let is_link = text(headers, "sec-fetch-dest").is_some_and(|window| windows.contains(&window));
            !(is_link && request.method().is_safe())
        }
        // Browsers say no more than this over plain HTTP, and of a WebSocket.
        None => headers.get(header::ORIGIN).is_some_and(|origin| origin != own_origin),
    }
}
