//! A conversation with one server, in whichever era of the protocol it speaks.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{
    link::Link,
    message::{Fault, Outcome, Outgoing},
};
use crate::exchange::Failure;

const MODERN: &str = "2026-07-28";
const LEGACY: &str = "2025-11-25";
/// For a request that some servers leave unanswered.
const PROBE_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Era {
    /// Each request stands alone.
    Modern,
    /// A handshake comes first.
    Legacy,
}

pub(super) struct Session {
    link: Box<dyn Link>,
    era: Era,
    /// Absent until it is agreed.
    version: Option<HeaderValue>,
    last_id: AtomicU64,
}

fn client_info() -> Value {
    json!({ "name": "beeuni", "version": env!("CARGO_PKG_VERSION") })
}

impl Session {
    /// If the server turns down the `first` era, the other is tried.
    pub(super) async fn open(link: impl Link + 'static, first: Era) -> Result<Self, Fault> {
        let mut session = Self { link: Box::new(link), era: first, version: None, last_id: AtomicU64::new(0) };
        if first == Era::Modern && session.discover().await? {
            return Ok(session);
        }
        match session.initialize().await {
            Ok(()) => Ok(session),
            Err(Fault::Rpc(_)) if first == Era::Legacy && matches!(session.discover().await, Ok(true)) => Ok(session),
            Err(fault) => Err(fault),
        }
    }

    /// Older servers turn this down in every way there is, so only a plain yes counts.
    async fn discover(&mut self) -> Result<bool, Fault> {
        (self.era, self.version) = (Era::Modern, Some(HeaderValue::from_static(MODERN)));
        match timeout(PROBE_LIMIT, self.request("server/discover", json!({}))).await {
            Ok(Ok(result)) => {
                let result: Value = serde_json::from_str(result.get()).unwrap_or_default();
                Ok(result["supportedVersions"].as_array().is_some_and(|versions| versions.contains(&MODERN.into())))
            }
            Ok(Err(fault @ Fault::Failed(Failure::Refused(_) | Failure::Unreachable(_)))) => Err(fault),
            _ => Ok(false),
        }
    }

    async fn initialize(&mut self) -> Result<(), Fault> {
        (self.era, self.version) = (Era::Legacy, None);
        let offer = json!({ "protocolVersion": LEGACY, "capabilities": {}, "clientInfo": client_info() });
        let result: Value = serde_json::from_str(self.request("initialize", offer).await?.get()).unwrap_or_default();
        // Tools are listed and called alike in every version that has this handshake.
        self.version = result["protocolVersion"].as_str().and_then(|version| version.parse().ok());
        self.link.tell(self.message(None, "notifications/initialized", json!({}))).await
    }

    fn headers(&self) -> HeaderMap {
        self.version.iter().map(|version| (HeaderName::from_static("mcp-protocol-version"), version.clone())).collect()
    }

    fn message(&self, id: Option<u64>, method: &'static str, mut params: Value) -> Outgoing {
        let mut headers = self.headers();
        if self.era == Era::Modern {
            headers.insert("mcp-method", HeaderValue::from_static(method));
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client_info(),
            });
        }
        Outgoing { headers, ..Outgoing::request(id, method, params) }
    }

    pub(super) fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub(super) async fn request(&self, method: &'static str, params: Value) -> Outcome {
        self.link.ask(self.message(Some(self.next_id()), method, params)).await
    }

    /// `mirrored` are the headers that repeat the tool's name and arguments.
    pub(super) async fn call(&self, id: u64, params: Value, mirrored: &HeaderMap) -> Outcome {
        let mut request = self.message(Some(id), "tools/call", params);
        if self.era == Era::Modern {
            request.headers.extend(mirrored.clone());
        }
        self.link.ask(request).await
    }

    pub(super) async fn cancel(&self, id: u64) {
        let cancel = self.message(None, "notifications/cancelled", json!({ "requestId": id, "reason": "Timed out." }));
        let _ = timeout(PROBE_LIMIT, self.link.tell(cancel)).await;
    }

    /// How the server takes a request that it has answered before. `None` if it does not answer.
    pub(super) async fn probe(&self) -> Option<Outcome> {
        timeout(PROBE_LIMIT, self.request("tools/list", json!({}))).await.ok()
    }

    pub(super) async fn ended(&self) {
        self.link.ended().await;
    }

    pub(super) async fn hang_up(&self) {
        let _ = timeout(PROBE_LIMIT, self.link.hang_up(self.headers())).await;
    }
}
