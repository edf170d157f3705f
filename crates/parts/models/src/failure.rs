//! Why a model gave no answer.

use http::{HeaderMap, StatusCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// How long the provider asked to be left alone.
    pub retry_after_ms: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The provider is busy or failing, or the answer broke off. The same request may work later.
    Transient,
    /// No connection could be made.
    Unreachable,
    /// The account with the provider has no money left.
    OutOfCredit,
    /// The conversation is longer than the model takes.
    ContextOverflow,
    /// The key is missing or wrong.
    Unauthorized,
    /// Sending the same request again will not help.
    Rejected,
}

/// How Anthropic, OpenAI, Google, OpenRouter, vLLM and llama.cpp each say it, in a message or a code.
const OVERFLOW_SIGNS: &[&str] = &[
    "prompt is too long",
    "exceed context limit",
    "context_length_exceeded",
    "context window",
    "exceeds the maximum number of tokens",
    "maximum context length",
    "context size",
];

/// How OpenAI and Anthropic say it. Others answer 402.
const NO_CREDIT_SIGNS: &[&str] = &["insufficient_quota", "credit balance is too low"];

/// These come with a status that would otherwise mean "try again".
const LASTING_SIGNS: &[&str] = &["is not supported", "--jinja", "invalid_request", "invalid_prompt"];

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after_ms: None }
    }

    pub fn transient(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Transient, message)
    }

    pub(crate) fn stopped_early(reason: &str) -> Self {
        Self::transient(format!("The model stopped early, with the reason \"{reason}\"."))
    }

    /// Reads a response that is not a success.
    pub fn from_response(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let text = String::from_utf8_lossy(body);
        let json = serde_json::from_str(&text).unwrap_or_else(|_| Value::from(text.trim()));
        // Google wraps its error in a list.
        let json = json.get(0).unwrap_or(&json);
        let mut failure = Self::classify(Some(status), json.get("error").unwrap_or(json));
        failure.message = format!("HTTP {}: {}", status.as_u16(), failure.message);

        let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<f64>().ok();
        let delay = number("retry-after-ms").or_else(|| Some(number("retry-after")? * 1000.0));
        Self { retry_after_ms: delay.map(|delay| delay as u64), ..failure }
    }

    /// Reads an error that came in the middle of a stream.
    pub(crate) fn from_event(error: &Value) -> Self {
        let status = error["code"].as_u64().and_then(|code| StatusCode::from_u16(code.try_into().ok()?).ok());
        Self::classify(status, error)
    }

    fn classify(status: Option<StatusCode>, error: &Value) -> Self {
        let whole = error.to_string();
        let lower = whole.to_lowercase();
        let shows = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
        let kind = match status.map(|status| status.as_u16()) {
            Some(401 | 403) => FailureKind::Unauthorized,
            Some(413) => FailureKind::ContextOverflow,
            status if status == Some(402) || shows(NO_CREDIT_SIGNS) => FailureKind::OutOfCredit,
            Some(429) => FailureKind::Transient,
            _ if shows(OVERFLOW_SIGNS) => FailureKind::ContextOverflow,
            None | Some(408 | 409 | 500..) if !shows(LASTING_SIGNS) => FailureKind::Transient,
            _ => FailureKind::Rejected,
        };
        Self::new(kind, error["message"].as_str().or(error.as_str()).unwrap_or(&whole))
    }
}
