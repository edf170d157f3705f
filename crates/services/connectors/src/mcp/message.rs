//! JSON-RPC, as far as a client of tools needs it.

use std::sync::Arc;

use beeuni_api::clip;
use bytes::Bytes;
use http::{HeaderMap, Response};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use url::Url;

use crate::exchange::Failure;

pub(super) const GARBLED: &str = "What the server answered is not MCP.";

/// A request's result, with every digit of its numbers.
pub(super) type Outcome = Result<Box<RawValue>, Fault>;

#[derive(Clone, Debug)]
pub(super) enum Fault {
    /// The server's JSON-RPC error.
    Rpc(Box<RawValue>),
    /// An HTTP reply that is no success.
    Status(Arc<Response<Bytes>>),
    /// The link had ended, so nothing was sent.
    Closed(String),
    /// A reply that is a success, and no MCP.
    Garbled,
    Failed(Failure),
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl Fault {
    pub(super) fn has_status(&self, statuses: &[u16]) -> bool {
        matches!(self, Self::Status(reply) if statuses.contains(&reply.status().as_u16()))
    }

    /// For a request that changes nothing: a handshake, or a listing. A command has no `url`.
    pub(super) fn into_failure(self, url: Option<&Url>) -> Failure {
        let words = |error: &Value| error["message"].as_str().map(|words| format!(" It says: {}", clip(words, 500)));
        match (self, url) {
            (Self::Status(reply), Some(url)) => {
                let body: Value = serde_json::from_slice(reply.body()).unwrap_or_default();
                let words = words(&body["error"]).unwrap_or_default();
                Failure::of_status(url, reply.status()).reworded(|cause| format!("{cause}{words}"))
            }
            (Self::Rpc(error), _) => {
                let words = words(&serde_json::from_str(error.get()).unwrap_or_default()).unwrap_or_default();
                Failure::Refused(format!("The server does not offer its tools.{words}"))
            }
            (Self::Garbled | Self::Status(_), _) => {
                Failure::Refused(format!("{GARBLED} Check its `url` or `command`."))
            }
            (Self::Closed(cause) | Self::Failed(Failure::Unfinished(cause)), Some(_)) => Failure::Unreachable(cause),
            (Self::Closed(cause) | Self::Failed(Failure::Unfinished(cause)), None) => Failure::Refused(cause),
            (Self::Failed(failure), _) => failure,
        }
    }
}

pub(super) struct Outgoing {
    /// That of a request, whose answer is awaited.
    pub(super) id: Option<u64>,
    pub(super) is_handshake: bool,
    /// For a link over HTTP.
    pub(super) headers: HeaderMap,
    /// One line of JSON, with its line break.
    pub(super) line: Bytes,
}

impl Outgoing {
    fn new(id: Option<u64>, mut message: Value) -> Self {
        message["jsonrpc"] = "2.0".into();
        let mut line = serde_json::to_vec(&message).unwrap_or_default();
        line.push(b'\n');
        Self { id, is_handshake: message["method"] == "initialize", headers: HeaderMap::new(), line: line.into() }
    }

    /// Without an id, a notification.
    pub(super) fn request(id: Option<u64>, method: &str, params: Value) -> Self {
        let mut message = id.map_or(json!({ "method": method }), |id| json!({ "id": id, "method": method }));
        message["params"] = params;
        Self::new(id, message)
    }
}

/// The result for a request of the server's own. No person or model is at hand to give it more.
pub(super) fn stock_result(method: &str) -> Option<Value> {
    match method {
        "ping" => Some(json!({})),
        "roots/list" => Some(json!({ "roots": [] })),
        "elicitation/create" => Some(json!({ "action": "decline" })),
        _ => None,
    }
}

pub(super) enum Incoming {
    /// An error may have no id.
    Answer { id: Option<u64>, outcome: Outcome },
    /// A request of the server's own, with what to send back.
    Question { reply: Outgoing },
}

#[derive(Deserialize)]
struct Envelope {
    id: Option<Value>,
    method: Option<String>,
    result: Option<Box<RawValue>>,
    error: Option<Box<RawValue>>,
}

impl Incoming {
    /// One message or a batch. Notifications are passed over, and so is whatever else a server prints.
    pub(super) fn read(bytes: &[u8]) -> impl Iterator<Item = Self> + use<> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches(['\u{feff}', ' ', '\r', '\n', '\t']);
        let envelopes = match text.starts_with('[') {
            true => serde_json::from_str(text).unwrap_or_default(),
            false => Vec::from_iter(serde_json::from_str(text).ok()),
        };
        envelopes.into_iter().filter_map(Self::of)
    }

    fn of(Envelope { id, method, result, error }: Envelope) -> Option<Self> {
        if let Some(method) = method {
            let reply = match stock_result(&method) {
                Some(result) => json!({ "id": id?, "result": result }),
                None => json!({ "id": id?, "error": { "code": -32601, "message": "Beeuni does not offer this." } }),
            };
            return Some(Self::Question { reply: Outgoing::new(None, reply) });
        }
        let id = id.and_then(|id| id.as_u64().or_else(|| id.as_str()?.parse().ok()));
        Some(Self::Answer { id, outcome: error.map(|error| Err(Fault::Rpc(error))).or(result.map(Ok))? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let shown = |message| match message {
            Incoming::Answer { id, outcome } => {
                format!("{id:?} {:?}", outcome.as_ref().map(|result| result.get()).ok())
            }
            Incoming::Question { reply } => String::from_utf8_lossy(&reply.line).trim().into(),
        };
        Incoming::read(text.as_bytes()).map(shown).collect()
    }

    #[test]
    fn a_request_is_not_taken_for_the_answer_of_the_same_id() {
        let batch = r#"[{"id":1,"method":"ping"}, {"id":"1","result":18446744073709551617,"error":null}]"#;
        assert_eq!(read(batch), [r#"{"id":1,"result":{},"jsonrpc":"2.0"}"#, r#"Some(1) Some("18446744073709551617")"#]);
    }

    #[test]
    fn notifications_and_log_lines_are_no_messages() {
        for noise in [r#"{"method":"notifications/progress"}"#, "[INFO] up", r#"{"id":1,"level":30}"#, "[1]", "7", ""] {
            assert!(read(noise).is_empty(), "{noise}");
        }
    }
}
