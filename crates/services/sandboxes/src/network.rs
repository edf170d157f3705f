//! A sandbox's only ways out: a port to the API, and a port to the proxy.

use std::sync::Arc;

use beeuni_net::{Egress, HostRule};
use beeuni_sandbox::{Connection, Guest, HOST_NAME, Port};
use tokio::task::JoinSet;

/// For one sandbox. More wait their turn, so that it cannot use up the server's descriptors.
const MAX_CONNECTIONS: usize = 256;

pub struct Network {
    pub egress: Egress,
    /// The variables that point commands to the proxy.
    pub variables: Vec<(String, String)>,
}

pub fn origin(port: Port) -> String {
    format!("http://{}", port.address())
}

impl Network {
    pub(crate) fn new(allowed: &[HostRule]) -> Self {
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

pub(crate) fn git_config(public_url: &str) -> String {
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

/// Gives `answer` each connection that a command makes to a port, until the guest has ended.
/// Dropping it closes every connection.
pub async fn answer_callers<Answering: Future<Output = ()> + Send>(
    guest: &Arc<Guest>,
    answer: impl FnOnce(Port, Connection) -> Answering + Clone + Send + 'static,
) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            has_caller = guest.has_caller(), if connections.len() < MAX_CONNECTIONS => {
                if !has_caller {
                    return;
                }
                let (guest, answer) = (guest.clone(), answer.clone());
                connections.spawn(async move {
                    match guest.accept().await {
                        Ok((port, caller)) => answer(port, caller).await,
                        Err(error) => tracing::debug!("a sandbox's connection was lost: {error}"),
                    }
                });
            }
        }
    }
}
