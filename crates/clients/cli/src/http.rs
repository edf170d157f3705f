//! Reaches a server over HTTP.

use beeuni_api::{Body, Problem, Request, Response, Transport};
use futures_util::future::BoxFuture;

pub struct HttpTransport {
    http: reqwest::Client,
    base_url: String,
}

impl HttpTransport {
    pub fn new(http: reqwest::Client, base_url: &str) -> Self {
        Self { http, base_url: base_url.trim_end_matches('/').to_owned() }
    }
}

impl Transport for HttpTransport {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Response, Problem>> {
        Box::pin(async move {
            let (head, body) = request.into_parts();
            let sending = self.http.request(head.method, format!("{}{}", self.base_url, head.uri));
            let response =
                sending.headers(head.headers).body(reqwest::Body::wrap(body)).send().await.map_err(|error| {
                    Problem::unavailable(format!(
                        "Cannot reach {} ({error}). Check that Beeuni runs there.",
                        self.base_url
                    ))
                })?;
            Ok(http::Response::from(response).map(Body::from_http))
        })
    }
}
