//! A server's URL, with what each request to it carries.

use std::sync::Arc;

use beeuni_net::Incoming;
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, Response, header};
use url::Url;

use crate::{
    Connectors,
    credential::Credential,
    exchange::{MAX_REPLY_BYTES, read_whole, unsendable},
    mcp::message::{Fault, Outgoing},
};

const EVENT_STREAM: &str = "text/event-stream";

#[derive(Clone)]
pub(in crate::mcp) struct Endpoint {
    pub(in crate::mcp) connectors: Arc<Connectors>,
    pub(in crate::mcp) url: Url,
    pub(in crate::mcp) headers: HeaderMap,
    pub(in crate::mcp) credential: Option<Arc<Credential>>,
}

impl Endpoint {
    /// Gives only a reply that is a success.
    pub(super) async fn send(
        &self,
        method: Method,
        headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response<Incoming>, Fault> {
        let mut request = Request::builder().method(method).uri(self.url.as_str()).body(body).map_err(unsendable)?;
        *request.headers_mut() = self.headers.clone();
        request.headers_mut().extend(headers);
        let reply = self.connectors.open(request, self.credential.as_deref()).await?;
        if reply.status().is_success() {
            return Ok(reply);
        }
        Err(Fault::Status(read_whole(reply, MAX_REPLY_BYTES).await?.into()))
    }

    pub(super) async fn post(&self, Outgoing { mut headers, line, .. }: Outgoing) -> Result<Response<Incoming>, Fault> {
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        self.send(Method::POST, headers, line).await
    }

    pub(super) async fn listen(&self, mut headers: HeaderMap) -> Result<Response<Incoming>, Fault> {
        headers.insert(header::ACCEPT, HeaderValue::from_static(EVENT_STREAM));
        self.send(Method::GET, headers, Bytes::new()).await
    }
}

pub(super) fn has_events<Body>(reply: &Response<Body>) -> bool {
    let media_type = reply.headers().get(header::CONTENT_TYPE).map(HeaderValue::as_bytes).unwrap_or_default();
    media_type.to_ascii_lowercase().starts_with(EVENT_STREAM.as_bytes())
}
