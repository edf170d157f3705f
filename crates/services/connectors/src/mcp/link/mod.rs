//! The three ways that messages travel between Beeuni and an MCP server.

mod endpoint;
mod frames;
mod sse;
mod stdio;
mod streamable;
mod switchboard;

pub(super) use endpoint::Endpoint;
use futures_util::{FutureExt, future::BoxFuture};
use http::HeaderMap;
pub(super) use sse::Sse;
pub(super) use stdio::Stdio;
pub(super) use streamable::Streamable;

use super::message::{Fault, Outcome, Outgoing};

pub(super) trait Link: Send + Sync {
    /// Sends a message that has no answer.
    fn tell(&self, message: Outgoing) -> BoxFuture<'_, Result<(), Fault>>;

    /// Sends a request, and meanwhile answers those of the server.
    fn ask(&self, request: Outgoing) -> BoxFuture<'_, Outcome>;

    /// Returns once the server has hung up.
    fn ended(&self) -> BoxFuture<'_, ()> {
        std::future::pending().boxed()
    }

    /// Tells a server that would not otherwise notice.
    fn hang_up(&self, _headers: HeaderMap) -> BoxFuture<'_, ()> {
        async {}.boxed()
    }
}
