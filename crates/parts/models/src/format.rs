//! The wire formats, and what their requests have in common.

use bytes::Bytes;
use http::{Request, header};
use serde_json::{Map, Value};

use crate::{Answer, Conversation, Dialect, Image, Part, Signature, ToolCall, anthropic, chat, responses};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Anthropic's Messages API.
    Anthropic,
    /// OpenAI's Responses API, which its current models need in order to reason and call tools at once.
    Responses,
    /// OpenAI's Chat Completions, which nearly every other server speaks.
    Chat(Dialect),
}

/// The model that a request is for.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// As in [`Answer::model`].
    pub id: &'a str,
    /// As the provider names it.
    pub name: &'a str,
    pub max_output_tokens: u32,
    /// The same for all requests of one conversation, so that they meet the same cache.
    pub cache_key: &'a str,
}

impl Format {
    /// What follows the base URL. Anthropic's own clients count `/v1` as part of the path, and OpenAI's do not.
    pub const fn path(self) -> &'static str {
        match self {
            Self::Anthropic => "/v1/messages",
            Self::Responses => "/responses",
            Self::Chat(_) => "/chat/completions",
        }
    }

    /// A request for a streamed answer.
    pub fn request(
        self,
        base_url: &str,
        key: Option<&str>,
        target: Target<'_>,
        conversation: &Conversation,
    ) -> http::Result<Request<Bytes>> {
        let mut request = Request::post(format!("{base_url}{}", self.path()))
            .header(header::CONTENT_TYPE, "application/json")
            .header(header::USER_AGENT, concat!("beeuni/", env!("CARGO_PKG_VERSION")))
            .header(header::ACCEPT, "text/event-stream");
        if self == Self::Anthropic {
            request = request.header("anthropic-version", "2023-06-01");
        }
        request = match (self, key) {
            (_, None) => request,
            (Self::Anthropic, Some(key)) => request.header("x-api-key", key),
            (_, Some(key)) => request.header(header::AUTHORIZATION, format!("Bearer {key}")),
        };
        let body = match self {
            Self::Anthropic => anthropic::request(conversation, target),
            Self::Responses => responses::request(conversation, target),
            Self::Chat(dialect) => chat::request(conversation, target, dialect),
        };
        request.body(body.to_string().into())
    }
}

impl Target<'_> {
    /// A field of a signature, if this model is the one that signed.
    pub(crate) fn signed<'a>(&self, answer: &Answer, signature: &'a Signature, field: &str) -> Option<&'a Value> {
        signature.as_ref().filter(|_| answer.model == self.id)?.get(field)
    }
}

impl Answer {
    /// The parts to send back. Vendors refuse blank text, and reasoning that led to nothing.
    pub(crate) fn replayed_parts(&self) -> impl Iterator<Item = &Part> {
        let is_blank = |part: &Part| matches!(part, Part::Text { text, .. } if text.trim().is_empty());
        let last = self.parts.iter().rposition(|part| !is_blank(part) && !matches!(part, Part::Reasoning { .. }));
        self.parts.iter().take(last.map_or(0, |last| last + 1)).filter(move |part| !is_blank(part))
    }
}

impl ToolCall {
    /// Servers refuse a history with broken JSON in it, even their own model's. The call's result says what was wrong.
    pub(crate) fn replayed_arguments(&self) -> Value {
        serde_json::from_str::<Map<String, Value>>(&self.arguments).unwrap_or_default().into()
    }
}

impl Image {
    pub(crate) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }
}

/// A call's name or id in the characters that every vendor takes, whichever model made it up.
pub(crate) fn identifier(text: &str) -> String {
    let plain = text.chars().take(64).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    if text.is_empty() { "_".to_owned() } else { plain.collect() }
}
