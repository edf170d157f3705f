//! The `mcp` provider: another server's tools, over Streamable HTTP, SSE, or a command's standard streams.
//!
//! The client is our own, since every request has to pass `exchange`, and none may be repeated behind our back.

mod call;
mod disks;
mod link;
mod message;
mod mirror;
mod pool;
mod result;
mod sandbox;
mod session;
mod sweep;
mod tools;
mod upstream;

use std::time::Duration;

pub(crate) use call::ToolCall;
pub(crate) use pool::Pool;
pub(crate) use tools::read;
pub(crate) use upstream::Target;

use self::{message::Fault, pool::Lease, session::Session};

/// How long a caller waits for a session to open. It leaves the request itself some of the time limit.
const OPEN_WAIT: Duration = Duration::from_secs(30);

impl Lease {
    async fn session(&self) -> Result<&Session, Fault> {
        match tokio::time::timeout(OPEN_WAIT, self.session.wait()).await {
            Ok(opened) => opened.as_ref().map_err(Clone::clone),
            Err(_) => Err(self.upstream.not_ready(OPEN_WAIT).await.into()),
        }
    }

    /// Whether a request failed because its session was over, and so did nothing. Such a session is retired.
    async fn was_over(&self, session: &Session, fault: &Fault) -> bool {
        // The protocol asks for 404, and many servers say 400. A tool could say either, so a second request must too.
        let is_turned_away = |fault: &Fault| fault.has_status(&[400, 404]);
        let was_over = matches!(fault, Fault::Closed(_))
            || (is_turned_away(fault) && matches!(session.probe().await, Some(Err(fault)) if is_turned_away(&fault)));
        if was_over {
            self.retire();
        }
        was_over
    }
}
