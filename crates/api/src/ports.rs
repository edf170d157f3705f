//! What listens in a session's sandbox: previews for a browser, and connections for any program.
//!
//! None of these starts a stopped sandbox, where nothing would listen.

use std::num::NonZeroU16;

use crate::{
    Anyone, Plaintext, Raw, SessionId, Socket, can,
    operation::{operation, types},
};

operation! {
    /// List the ports that programs listen on in a session's sandbox, each with the URL of its preview.
    ListPorts: GET "/v1/sessions/{sessionId}/ports",
    input: { session_id: SessionId },
    output: PortList,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "port.list",

    /// Get the link (URL) that previews a port of a session's sandbox, such as a dev server's, in a browser. The link
    /// gives no access by itself: whoever opens it signs in.
    GetPreview: GET "/v1/sessions/{sessionId}/ports/{port}",
    input: { session_id: SessionId, port: NonZeroU16 },
    output: Preview,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "port.get",

    /// Get a link that lets this browser into a preview. It works once, within a minute.
    GetPreviewTicket: GET "/v1/sessions/{sessionId}/ports/{port}/ticket",
    input: {
        session_id: SessionId,
        port: NonZeroU16,
        /// Where in the preview it leads. Without it, `/`.
        path: Option<String>,
    },
    output: Ticket,
    requires: can::UseSandbox,
    credentials: Browser,
    audit: "port.ticket",

    /// Open a TCP connection to a port in a session's sandbox. Binary messages carry its bytes both ways, and an empty
    /// one says that its sender has no more.
    ConnectPort: GET "/v1/sessions/{sessionId}/ports/{port}/socket",
    input: { session_id: SessionId, port: NonZeroU16 },
    output: Socket,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "port.connect",

    /// Answer a request to a preview. Every request to a host name under `--apps-domain` comes here, whatever its
    /// path, and no other request is answered.
    ServeSite: GET | ANY "/v1/site",
    input: {},
    output: Raw,
    requires: Anyone,
    credentials: Direct,
    audit: "port.visit",
}

types! {
    Preview {
        port: NonZeroU16,
        url: String,
        is_listening: bool,
        /// The name of the program that listens.
        program: Option<String>,
        /// Why the link may not work from another machine.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    }

    PortList {
        /// Lowest first.
        ports: Vec<Preview>,
    }

    Ticket { url: Plaintext }
}
