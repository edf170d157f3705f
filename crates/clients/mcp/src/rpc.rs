//! JSON-RPC 2.0. A message's parts stay as the text that they came in, and an answer is spliced around its id.

use std::borrow::Cow;

use http::StatusCode;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, value::RawValue};

pub(crate) const PARSE_ERROR: i32 = -32700;
pub(crate) const INVALID_REQUEST: i32 = -32600;
pub(crate) const METHOD_NOT_FOUND: i32 = -32601;
pub(crate) const INVALID_PARAMS: i32 = -32602;
pub(crate) const INTERNAL_ERROR: i32 = -32603;

pub(crate) struct Call<'a> {
    pub(crate) id: &'a RawValue,
    pub(crate) method: Cow<'a, str>,
    pub(crate) params: Option<&'a RawValue>,
}

pub(crate) struct Answer {
    pub(crate) status: StatusCode,
    pub(crate) json: Vec<u8>,
}

#[derive(Serialize)]
pub(crate) struct Failure {
    #[serde(skip)]
    pub(crate) status: StatusCode,
    pub(crate) code: i32,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) data: Option<Box<Value>>,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    jsonrpc: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_if_null")]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

fn even_if_null<'de, D: Deserializer<'de>>(member: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(member).map(Some)
}

/// A member's text, if it is a string.
pub(crate) fn string(member: Option<&RawValue>) -> Option<Cow<'_, str>> {
    #[derive(Deserialize)]
    struct Text<'a>(#[serde(borrow)] Cow<'a, str>);
    serde_json::from_str(member?.get()).ok().map(|Text(text)| text)
}

/// A member's fields, if it is an object. Serde alone would read an array as one too.
pub(crate) fn object<'a, T: Deserialize<'a>>(member: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(member.map(RawValue::get).filter(|json| json.starts_with('{'))?).ok()
}

fn is_id(member: &RawValue) -> bool {
    let json = member.get();
    json.starts_with('"') || json.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
}

impl<'a> Call<'a> {
    /// Gives `None` for a notification.
    pub(crate) fn parse(message: &'a [u8]) -> Result<Option<Self>, Answer> {
        let envelope = serde_json::from_slice::<Envelope>(message).ok().filter(|_| message.starts_with(b"{"));
        let Some(Envelope { jsonrpc, id, method, params }) = envelope else {
            return Err(match serde_json::from_slice::<&RawValue>(message) {
                Ok(_) => Failure::invalid("A message is one JSON object, which names each member once."),
                Err(error) => Failure::unparsable(&error),
            }
            .answer(None));
        };
        if id.is_some_and(|id| !is_id(id)) {
            return Err(Failure::invalid("An `id` is a string or an integer. A notification has none.").answer(None));
        }
        let Some(method) = string(method).filter(|_| string(jsonrpc).as_deref() == Some("2.0")) else {
            return Err(Failure::invalid("A request needs `\"jsonrpc\":\"2.0\"` and a `method`.").answer(id));
        };
        Ok(id.map(|id| Self { id, method, params }))
    }
}

impl Answer {
    /// `value` is the JSON of the result or the error, in pieces.
    fn spliced(status: StatusCode, id: &str, member: &str, value: &[&str]) -> Self {
        let start = [r#"{"jsonrpc":"2.0","id":"#, id, ",\"", member, "\":"];
        let pieces = start.iter().chain(value).chain(&["}"]);
        let mut json = Vec::with_capacity(pieces.clone().map(|piece| piece.len()).sum());
        pieces.for_each(|piece| json.extend_from_slice(piece.as_bytes()));
        Self { status, json }
    }

    pub(crate) fn success(id: &RawValue, result: &[&str]) -> Self {
        Self::spliced(StatusCode::OK, id.get(), "result", result)
    }

    /// Gives `None` for a batch of notifications.
    pub(crate) fn batch(answers: impl Iterator<Item = Self>) -> Option<Self> {
        let members: Vec<_> = answers.map(|answer| answer.json).collect();
        let json = || [b"[", &members.join(&b',')[..], b"]"].concat();
        (!members.is_empty()).then(|| Self { status: StatusCode::OK, json: json() })
    }
}

impl Failure {
    pub(crate) fn new(status: StatusCode, code: i32, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), data: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, INVALID_REQUEST, message)
    }

    pub(crate) fn unparsable(cause: &serde_json::Error) -> Self {
        Self::new(StatusCode::BAD_REQUEST, PARSE_ERROR, format!("The body is not JSON: {cause}."))
    }

    pub(crate) fn answer(self, id: Option<&RawValue>) -> Answer {
        let error = serde_json::to_string(&self).unwrap_or_default();
        Answer::spliced(self.status, id.map_or("null", RawValue::get), "error", &[&error])
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_damaged_request_is_still_answered_in_json(at in 0..60_usize, cut in 0..4_usize, noise: Option<u8>) {
            let mut message = br#"{"jsonrpc":"2.0","id":"a\"b","method":"ping","params":{"a":[1,2]}}"#.to_vec();
            message.splice(at..at + cut, noise);
            let answer = match Call::parse(&message) {
                Ok(call) => call.map(|call| Answer::success(call.id, &["{}"])),
                Err(answer) => Some(answer),
            };
            prop_assert!(answer.is_none_or(|answer| serde_json::from_slice::<&RawValue>(&answer.json).is_ok()));
        }

        #[test]
        fn any_string_or_integer_comes_back_as_the_id(
            id in prop_oneof![any::<String>().prop_map(Value::from), any::<i64>().prop_map(Value::from)],
        ) {
            let message = serde_json::json!({ "jsonrpc": "2.0", "id": id, "method": "ping" }).to_string();
            let call = Call::parse(message.as_bytes()).ok().flatten().unwrap();
            let answer: Value = serde_json::from_slice(&Answer::success(call.id, &["{}"]).json).unwrap();
            prop_assert_eq!(&answer["id"], &id);
        }
    }
}
