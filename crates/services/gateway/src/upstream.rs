//! One exchange with a provider. Whatever goes wrong in it ends the stream as a failure, with no key in its words.

use std::time::Duration;

use beeuni_api::{Body, Plaintext, providers::Model};
use beeuni_core::Result;
use beeuni_models::{Answer, Conversation, Failure, FailureKind, ModelEvent, Target};
use beeuni_net::Egress;
use bytes::Bytes;
use futures_util::{FutureExt, Stream, StreamExt, stream};
use http::{Request, header};
use tokio::time::timeout;

use crate::address::Address;

/// A model may reason in silence, and a local one reads a long prompt slowly.
const PATIENCE: Duration = Duration::from_secs(600);
const MAX_ERROR_BYTES: usize = 256 << 10;
const MAX_ERROR_CHARS: usize = 600;

pub(crate) struct Upstream {
    pub(crate) egress: Egress,
    pub(crate) address: Address,
    pub(crate) key: Option<Plaintext>,
    pub(crate) model: Model,
}

impl Upstream {
    /// Nothing is sent until the stream is read, and dropping it hangs up.
    pub(crate) fn ask(
        self,
        conversation: &Conversation,
        cache_key: &str,
    ) -> Result<impl Stream<Item = ModelEvent> + Send + use<>> {
        let Model { id, name, max_output_tokens, .. } = &self.model;
        let target = Target { id, name, max_output_tokens: *max_output_tokens, cache_key };
        let (format, key) = (self.address.format(), self.key.as_ref().map(Plaintext::expose));
        let request = format.request(self.address.base_url(), key, target, conversation)?;

        let opening = timeout(PATIENCE, open(self.egress.clone(), request)).map(move |opened| {
            match opened.unwrap_or_else(|_| Err(Failure::transient(format!("No response came in {PATIENCE:?}.")))) {
                Ok(body) => format.read_answer(body.into_stream(), PATIENCE).left_stream(),
                Err(failure) => stream::iter([ModelEvent::Failure(failure)]).right_stream(),
            }
        });
        Ok(opening.flatten_stream().map(move |event| match event {
            ModelEvent::Answer(answer) => ModelEvent::Answer(Answer { model: self.model.id.clone(), ..answer }),
            ModelEvent::Failure(failure) => ModelEvent::Failure(self.explain(failure)),
            delta => delta,
        }))
    }

    fn explain(&self, failure: Failure) -> Failure {
        let Model { id, provider, .. } = &self.model;
        let said = self.key.iter().fold(failure.message, |said, key| said.replace(key.expose(), "[the key]"));
        let said: String = said.chars().take(MAX_ERROR_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect();
        let next_step = match failure.kind {
            FailureKind::Transient => "If this lasts, check the provider's status.".into(),
            FailureKind::Unreachable => "Check that it is running, and its base URL in `beeuni providers ls`.".into(),
            FailureKind::OutOfCredit => "Add credit to your account with the provider, or use another model.".into(),
            FailureKind::Unauthorized => {
                format!("Give it a new key with `beeuni providers set {provider} --key-stdin`.")
            }
            FailureKind::ContextOverflow => {
                format!("Send less, or state its real size with `beeuni providers set {provider} --context-window N`.")
            }
            FailureKind::Rejected => "Check its base URL and model name in `beeuni providers ls`.".into(),
        };
        Failure { message: format!("{id} failed. {}. {next_step}", said.trim_end_matches(['.', ' '])), ..failure }
    }
}

async fn open(egress: Egress, request: Request<Bytes>) -> Result<Body, Failure> {
    let response = egress.send(request).await.map_err(|error| match error {
        beeuni_net::Error::Refused(why) => Failure::new(FailureKind::Rejected, why),
        beeuni_net::Error::Unreachable { .. } => Failure::new(FailureKind::Unreachable, error.to_string()),
        beeuni_net::Error::Lost { .. } => Failure::transient(error.to_string()),
    })?;
    let (head, body) = response.map(Body::from_http).into_parts();
    let content_type = head.headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if !head.status.is_success() {
        let body = body.bytes(MAX_ERROR_BYTES).await.unwrap_or_default();
        Err(Failure::from_response(head.status, &head.headers, &body))
    } else if ["text/html", "application/json"].iter().any(|other| content_type.starts_with(other)) {
        Err(Failure::new(FailureKind::Rejected, format!("It answered with {content_type}, and not with a stream.")))
    } else {
        Ok(body)
    }
}
