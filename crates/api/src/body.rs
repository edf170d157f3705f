use std::{
    io,
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream::BoxStream};
use http_body::{Frame, SizeHint};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use sync_wrapper::SyncWrapper;

use crate::Problem;

pub type Request = http::Request<Body>;
pub type Response = http::Response<Body>;

/// The body of a request or a response, whether it crosses a socket or stays in the process.
pub struct Body(Content);

enum Content {
    Whole(Bytes),
    Streamed { chunks: SyncWrapper<BoxStream<'static, io::Result<Bytes>>>, declared_length: u64 },
}

impl Body {
    pub fn empty() -> Self {
        Bytes::new().into()
    }

    pub fn from_stream(chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static) -> Self {
        Self(Content::Streamed { chunks: SyncWrapper::new(chunks.boxed()), declared_length: 0 })
    }

    /// Wraps a body that arrives over HTTP.
    pub fn from_http<B>(body: B) -> Self
    where
        B: http_body::Body<Data = Bytes> + Send + 'static,
        B::Error: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        if body.is_end_stream() {
            return Self::empty();
        }
        let declared_length = body.size_hint().lower();
        let chunks = SyncWrapper::new(body.into_data_stream().map_err(|error| io::Error::other(error.into())).boxed());
        Self(Content::Streamed { chunks, declared_length })
    }

    pub fn into_stream(self) -> impl Stream<Item = io::Result<Bytes>> + Send + Unpin + 'static {
        self.into_data_stream()
    }

    /// Reads the whole body, and refuses one of more than `limit` bytes.
    pub async fn bytes(self, limit: usize) -> Result<Bytes, Problem> {
        let too_large =
            || Problem::too_large(format!("The body is over the limit of {limit} bytes. Send less at once."));
        match self.0 {
            Content::Whole(bytes) if bytes.len() <= limit => Ok(bytes),
            Content::Streamed { declared_length, .. } if declared_length > limit as u64 => Err(too_large()),
            _ => match Limited::new(self, limit).collect().await {
                Ok(collected) => Ok(collected.to_bytes()),
                Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
                Err(error) => Err(Problem::invalid_input(format!("The body was cut off ({error}). Try again."))),
            },
        }
    }
}

impl<T: Into<Bytes>> From<T> for Body {
    fn from(content: T) -> Self {
        Self(Content::Whole(content.into()))
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        match &mut self.0 {
            Content::Whole(bytes) if bytes.is_empty() => Poll::Ready(None),
            Content::Whole(bytes) => Poll::Ready(Some(Ok(Frame::data(std::mem::take(bytes))))),
            Content::Streamed { chunks, .. } => chunks.get_mut().poll_next_unpin(context).map_ok(Frame::data),
        }
    }

    fn is_end_stream(&self) -> bool {
        matches!(&self.0, Content::Whole(bytes) if bytes.is_empty())
    }

    fn size_hint(&self) -> SizeHint {
        match &self.0 {
            Content::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Content::Streamed { .. } => SizeHint::default(),
        }
    }
}
