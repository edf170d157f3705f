//! Reads a streamed answer. Only the format's own closing event makes one complete.

use std::{io, time::Duration};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::{
    codec::{FramedRead, LinesCodec, LinesCodecError},
    io::StreamReader,
};

use crate::{Answer, Delta, Failure, FailureKind, Format, anthropic, chat, responses};

/// A hundred thousand tokens, each in an event of its own, come to about half of this.
const MAX_STREAM_BYTES: usize = 64 << 20;

/// Any number of deltas, and then an answer or a failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ModelEvent {
    Delta(Delta),
    Answer(Answer),
    Failure(Failure),
}

/// Builds an answer from one format's events.
pub(crate) trait Reader: Send {
    fn read(&mut self, event: &Value) -> Result<Vec<Delta>, Failure>;

    /// Whether no more events are worth waiting for.
    fn is_closed(&self) -> bool;

    /// The answer, unless the model had not finished it.
    fn finish(self: Box<Self>) -> Option<Answer>;
}

impl Format {
    /// Reads the body of a successful response. It fails if no event comes for as long as `patience`.
    pub fn read_answer(
        self,
        body: impl Stream<Item = io::Result<Bytes>> + Send + Unpin + 'static,
        patience: Duration,
    ) -> impl Stream<Item = ModelEvent> + Send + 'static {
        let reader: Box<dyn Reader> = match self {
            Self::Anthropic => Box::new(anthropic::Reading::default()),
            Self::Responses => Box::new(responses::Reading::default()),
            Self::Chat(_) => Box::new(chat::Reading::default()),
        };
        let lines = FramedRead::new(StreamReader::new(body), LinesCodec::new_with_max_length(MAX_STREAM_BYTES));
        let events = Events { lines, bytes_read: 0, patience };
        let batches = stream::unfold(Some((events, reader)), |state| async move {
            let (mut events, mut reader) = state?;
            let last = match events.next().await.and_then(|event| event.map(|event| reader.read(&event)).transpose()) {
                Ok(Some(deltas)) if !reader.is_closed() => {
                    return Some((deltas.into_iter().map(ModelEvent::Delta).collect(), Some((events, reader))));
                }
                Ok(_) => reader.finish().ok_or_else(|| Failure::transient("The answer ended before it was complete.")),
                Err(failure) => Err(failure),
            };
            Some((vec![last.map_or_else(ModelEvent::Failure, ModelEvent::Answer)], None))
        });
        batches.flat_map(stream::iter)
    }
}

/// The JSON data of server-sent events. Each format names an event's type inside its data.
struct Events<L> {
    lines: L,
    bytes_read: usize,
    patience: Duration,
}

impl<L: Stream<Item = Result<String, LinesCodecError>> + Unpin> Events<L> {
    async fn next(&mut self) -> Result<Option<Value>, Failure> {
        let patience = self.patience;
        let stalled = |_| Failure::transient(format!("The answer stalled: nothing came for {patience:?}."));
        let data = tokio::time::timeout(patience, self.next_data()).await.map_err(stalled)??;
        let event = data.filter(|data| data.trim() != "[DONE]").map(|data| serde_json::from_str(&data));
        event.transpose().map_err(|error| Failure::transient(format!("An event of the answer is not JSON: {error}.")))
    }

    async fn next_data(&mut self) -> Result<Option<String>, Failure> {
        let mut data = String::new();
        while let Some(line) = self.lines.next().await {
            let line = line.map_err(|error| Failure::transient(format!("The answer broke off: {error}.")))?;
            self.bytes_read += line.len() + 1;
            if self.bytes_read > MAX_STREAM_BYTES {
                return Err(Failure::new(FailureKind::Rejected, "The answer is over the limit of 64 MiB."));
            }
            match line.strip_prefix("data:") {
                Some(more) => data.push_str(more),
                None if line.is_empty() && !data.trim().is_empty() => return Ok(Some(data)),
                None => {}
            }
        }
        Ok(None)
    }
}

/// Servers differ in whether they leave a field out or make it null, so both read as empty.
pub(crate) trait Lenient {
    fn text(&self) -> &str;
    fn count(&self) -> u64;
    fn items(&self) -> &[Value];
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn count(&self) -> u64 {
        self.as_u64().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}
