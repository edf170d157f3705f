//! An operation's output on the wire: JSON, a stream of events, a file, or another protocol's own response.

use std::{io, time::Duration};

use bytes::Bytes;
use eventsource_stream::Eventsource;
use futures_util::{Stream, StreamExt, stream, stream::BoxStream};
use http::{HeaderValue, header};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Body, Kind, Problem, Response, operation::types};

/// Proxies close a stream that stays silent for long.
const HEARTBEAT: Duration = Duration::from_secs(20);

pub trait Reply: Sized + Send + 'static {
    const KIND: Kind;

    fn into_response(self) -> Response;

    /// Reads a successful response.
    fn from_response(response: Response) -> impl Future<Output = Result<Self, Problem>> + Send;

    fn schema(_: &mut SchemaGenerator) -> Option<Schema> {
        None
    }
}

fn typed(content_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Problem> {
    serde_json::from_slice(json).map_err(|error| {
        Problem::bad_gateway(format!("The answer is not what was expected ({error}). Check the server's address."))
    })
}

impl<T: Serialize + DeserializeOwned + JsonSchema + Send + 'static> Reply for T {
    const KIND: Kind = Kind::Json;

    fn into_response(self) -> Response {
        match serde_json::to_vec(&self) {
            Ok(json) => typed("application/json", json.into()),
            Err(error) => Problem::internal(error.to_string()).to_response(),
        }
    }

    async fn from_response(response: Response) -> Result<Self, Problem> {
        parse(&response.into_body().bytes(usize::MAX).await?)
    }

    fn schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        Some(generator.subschema_for::<T>())
    }
}

types! {
    /// The operation took effect, and has nothing more to say.
    Done {}
}

pub struct Event<T> {
    /// Sent back as `Last-Event-ID`, it resumes the stream after this event.
    pub id: Option<String>,
    pub data: T,
}

/// Server-sent events. A failure is the last event, named `problem`.
pub struct Events<T>(pub BoxStream<'static, Result<Event<T>, Problem>>);

impl<T> Events<T> {
    pub fn new(events: impl Stream<Item = Result<Event<T>, Problem>> + Send + 'static) -> Self {
        Self(events.boxed())
    }
}

fn frame<T: Serialize>(event: Result<Event<T>, Problem>) -> io::Result<Bytes> {
    let text = match event {
        Ok(Event { id: Some(id), data }) => format!("id: {id}\ndata: {}\n\n", serde_json::to_string(&data)?),
        Ok(Event { id: None, data }) => format!("data: {}\n\n", serde_json::to_string(&data)?),
        Err(problem) => format!("event: problem\ndata: {}\n\n", serde_json::to_string(&problem)?),
    };
    Ok(text.into())
}

impl<T: Serialize + DeserializeOwned + JsonSchema + Send + 'static> Reply for Events<T> {
    const KIND: Kind = Kind::Events;

    fn into_response(self) -> Response {
        let frames = stream::unfold(self.0, |mut events| async {
            match tokio::time::timeout(HEARTBEAT, events.next()).await {
                Ok(event) => Some((frame(event?), events)),
                Err(_) => Some((Ok(Bytes::from_static(b":\n\n")), events)),
            }
        });
        let mut response = typed("text/event-stream", Body::from_stream(frames));
        response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
        response
    }

    async fn from_response(response: Response) -> Result<Self, Problem> {
        Ok(Self::new(response.into_body().into_stream().eventsource().map(|event| match event {
            Ok(event) if event.event == "problem" => Err(parse(event.data.as_bytes())?),
            Ok(event) => {
                Ok(Event { data: parse(event.data.as_bytes())?, id: Some(event.id).filter(|id| !id.is_empty()) })
            }
            Err(error) => Err(Problem::unavailable(format!("The stream broke off ({error}). Try again."))),
        })))
    }

    fn schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        Some(generator.subschema_for::<T>())
    }
}

/// A file's bytes. It is never given a type that a browser would run.
pub struct Download(pub Body);

impl Reply for Download {
    const KIND: Kind = Kind::Download;

    fn into_response(self) -> Response {
        let mut response = typed("application/octet-stream", self.0);
        response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        response
    }

    async fn from_response(response: Response) -> Result<Self, Problem> {
        Ok(Self(response.into_body()))
    }
}

macro_rules! whole_responses {
    ($($(#[$doc:meta])* $name:ident: $kind:ident;)*) => {$(
        $(#[$doc])*
        pub struct $name(pub Response);

        impl Reply for $name {
            const KIND: Kind = Kind::$kind;

            fn into_response(self) -> Response {
                self.0
            }

            async fn from_response(response: Response) -> Result<Self, Problem> {
                Ok(Self(response))
            }
        }
    )*};
}

whole_responses! {
    /// The response of another protocol.
    Raw: Raw;
    /// A response of git's smart HTTP.
    GitReply: Git;
}
