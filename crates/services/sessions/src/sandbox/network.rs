//! How a session's sandbox reaches the API, as the session, and the network, as its agent may.

use std::sync::Arc;

use beeuni_api::SessionId;
use beeuni_core::Channel;
use beeuni_net::Reach;
use beeuni_sandbox::{Connection, Port};
use beeuni_sandboxes::origin;

use super::Sandboxes;
use crate::outfit::Outfit;

pub(super) fn identity(outfit: &Outfit) -> Vec<(String, String)> {
    let variables = [
        ("BEEUNI_API_URL", &*origin(Port::Api)),
        (beeuni_projects::TOKEN_VARIABLE, outfit.token.expose()),
        ("BEEUNI_PROJECT_ID", outfit.project.project_id.as_str()),
        ("BEEUNI_SESSION_ID", outfit.session_id.as_str()),
        // Git's last resort for the author of a commit.
        ("EMAIL", &outfit.owner_email),
    ];
    variables.map(|(name, value)| (name.into(), value.into())).into()
}

impl Sandboxes {
    pub(super) async fn answer_caller(self: Arc<Self>, session_id: SessionId, port: Port, caller: Connection) {
        match port {
            Port::Api => self.core.clone().serve_connection(caller, Channel::Sandbox(session_id)).await,
            Port::Proxy => {
                let reach = self.outfitter.network(session_id).await.unwrap_or(Reach::Nothing);
                self.host.network.egress.serve_proxy(caller, &reach).await;
            }
        }
    }
}
