//! A sandbox's only ways out: a port to the API, and a port to the proxy.

use std::sync::Arc;

use beeuni_api::SessionId;
use beeuni_core::Channel;
use beeuni_net::{Egress, HostRule, Reach};
use beeuni_sandbox::{HOST_NAME, Port};
use tokio::task::JoinSet;

use super::{Sandboxes, life::Running};
use crate::outfit::Outfit;

/// For one sandbox. More wait their turn, so that it cannot use up the server's descriptors.
const MAX_CONNECTIONS: usize = 256;

pub(super) struct Network {
    egress: Egress,
    /// The variables that point commands to the proxy.
    pub(super) variables: Vec<(String, String)>,
}

pub(super) fn origin(port: Port) -> String {
    format!("http://{}", port.address())
}

impl Network {
    pub(super) fn new(allowed: &[HostRule]) -> Self {
        // A name for loopback means the sandbox itself, unless the operator has opened the host's under that name.
        let own = ["localhost", "127.0.0.1", "::1", "0.0.0.0", "::", HOST_NAME]
            .into_iter()
            .filter(|host| !allowed.iter().any(|rule| rule.names(host)));
        let direct = own.fold(Port::Api.address().ip().to_string(), |hosts, host| format!("{hosts},{host}"));

        let mut variables = vec![("NODE_USE_ENV_PROXY".into(), "1".into())];
        let proxy = origin(Port::Proxy);
        for (name, value) in [("HTTP_PROXY", &proxy), ("HTTPS_PROXY", &proxy), ("NO_PROXY", &direct)] {
            variables.extend([name.to_owned(), name.to_lowercase()].map(|name| (name, value.clone())));
        }
        Self { egress: Egress::guarded(allowed.to_vec(), "--sandbox-allow-private-host"), variables }
    }
}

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

pub(super) fn git_config(public_url: &str) -> String {
    let api = origin(Port::Api);
    format!(
        r#"[credential "{api}"]
    helper = "!f() {{ echo username=session; echo password=$BEEUNI_TOKEN; }}; f"
[url "{api}/v1/git/"]
    insteadOf = {public_url}/v1/git/
[push]
    default = current
    autoSetupRemote = true
[init]
    defaultBranch = main
"#
    )
}

impl Sandboxes {
    /// Returns once the guest has ended. Dropping it closes every connection.
    pub(super) async fn answer_callers(self: &Arc<Self>, session_id: SessionId, running: &Arc<Running>) {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                Some(_) = connections.join_next() => {}
                has_caller = running.guest.has_caller(), if connections.len() < MAX_CONNECTIONS => {
                    if !has_caller {
                        return;
                    }
                    connections.spawn(self.clone().answer_caller(session_id, running.clone()));
                }
            }
        }
    }

    async fn answer_caller(self: Arc<Self>, session_id: SessionId, running: Arc<Running>) {
        match running.guest.accept().await {
            Ok((Port::Api, caller)) => self.core.clone().serve_connection(caller, Channel::Sandbox(session_id)).await,
            Ok((Port::Proxy, caller)) => {
                let reach = self.outfitter.network(session_id).await.unwrap_or(Reach::Nothing);
                self.network.egress.serve_proxy(caller, &reach).await;
            }
            Err(error) => tracing::debug!("a sandbox's connection was lost: {error}"),
        }
    }
}
