//! Reaches a server over HTTP.

use std::{error::Error, time::Duration};

use beeuni_api::{Body, Problem, Request, Response, Transport};
use futures_util::future::BoxFuture;

use crate::saved::Host;

/// The code of a problem that no server gave.
pub(crate) const UNREACHABLE: &str = "unreachable";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Whether the same request may well work a moment later, as after a restart or a dropped connection.
pub(crate) fn is_passing(problem: &Problem) -> bool {
    matches!(&*problem.code, UNREACHABLE | "unavailable")
        || (problem.code == "unexpected_reply" && problem.status().is_server_error())
}

pub struct HttpTransport {
    http: reqwest::Client,
    base_url: String,
}

impl HttpTransport {
    pub fn new(http: reqwest::Client, base_url: &str) -> Self {
        Self { http, base_url: base_url.trim_end_matches('/').to_owned() }
    }

    pub(crate) fn to(host: &Host) -> Result<Self, Problem> {
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("beeuni/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            // Only there can a request become a WebSocket.
            .http1_only()
            .connect_timeout(CONNECT_TIMEOUT);
        if host.is_loopback() {
            http = http.no_proxy();
        }
        if host.as_str().starts_with("http://") {
            // Loading the system's certificates takes longer than the rest of a command.
            http = http.tls_certs_only([]);
        }
        Ok(Self::new(http.build().map_err(|error| unreachable(host.as_str(), &error))?, host.as_str()))
    }
}

impl Transport for HttpTransport {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Response, Problem>> {
        Box::pin(async move {
            let (head, body) = request.into_parts();
            let sending = self.http.request(head.method, format!("{}{}", self.base_url, head.uri));
            let response = sending.headers(head.headers).body(reqwest::Body::wrap(body)).send().await;
            Ok(http::Response::from(response.map_err(|error| unreachable(&self.base_url, &error))?)
                .map(Body::from_http))
        })
    }
}

fn unreachable(base_url: &str, error: &(dyn Error + 'static)) -> Problem {
    let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    Problem::unavailable(format!("Cannot reach {base_url}: {cause}. Check that Beeuni runs there."))
        .with_code(UNREACHABLE)
}
