//! One server as one account reaches it, and how a session with it is opened.

use std::{sync::Arc, time::Duration};

use beeuni_api::{ConnectorAccountId, ProjectId};
use beeuni_manifest::{Connector, Source, Transport};
use bytes::Bytes;
use http::Request;
use tokio::{sync::OnceCell, time::timeout};
use url::Url;

use super::{
    link::{Endpoint, Sse, Streamable},
    message::Fault,
    sandbox::Sandbox,
    session::{Era, Session},
};
use crate::{
    Connectors,
    credential::Credential,
    exchange::{Failure, TIME_LIMIT},
    provider::with_declared_headers,
};

/// A command may first have to install itself.
const COMMAND_START_LIMIT: Duration = Duration::from_secs(300);

/// What a caller asks for.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub(crate) project_id: ProjectId,
    pub(crate) connector: &'a Connector,
    pub(crate) credential: Option<&'a Credential>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key(ProjectId, String, Option<ConnectorAccountId>);

impl<'a> Target<'a> {
    pub(super) fn key(self) -> Key {
        Key(self.project_id, self.connector.slug.clone(), self.account_id())
    }

    pub(super) fn account_id(self) -> Option<ConnectorAccountId> {
        self.credential.map(|credential| credential.account_id)
    }

    /// A command has none.
    pub(super) fn url(self) -> Option<&'a Url> {
        if let Source::Mcp { url, .. } = &self.connector.source { Some(url) } else { None }
    }
}

pub(super) struct Upstream {
    pub(super) connectors: Arc<Connectors>,
    project_id: ProjectId,
    connector: Connector,
    /// A server may keep the credential that a session began with, so another credential gets another session.
    credential: Option<Arc<Credential>>,
    pub(super) sandbox: OnceCell<Sandbox>,
}

impl Upstream {
    pub(super) fn new(connectors: &Arc<Connectors>, Target { project_id, connector, credential }: Target) -> Self {
        let (connectors, credential) = (connectors.clone(), credential.cloned().map(Arc::new));
        Self { connectors, project_id, connector: connector.clone(), credential, sandbox: OnceCell::new() }
    }

    pub(super) fn target(&self) -> Target<'_> {
        Target { project_id: self.project_id, connector: &self.connector, credential: self.credential.as_deref() }
    }

    pub(super) fn serves(&self, target: Target) -> bool {
        self.connector.source == target.connector.source
            && self.connector.declaration.headers == target.connector.declaration.headers
            && self.credential.as_deref() == target.credential
    }

    pub(super) async fn open(&self) -> Result<Session, Fault> {
        let limit = if self.target().url().is_some() { TIME_LIMIT } else { COMMAND_START_LIMIT };
        let opening = async {
            match &self.connector.source {
                Source::Mcp { url, transport } => self.dial(url, *transport).await,
                Source::Command { command } => {
                    let launch = || Sandbox::launch(&self.connectors, self.target(), command);
                    let link = self.sandbox.get_or_try_init(launch).await?.run(command).await?;
                    // Some crash on a first message that they do not know, and a link that lasts needs no other era.
                    Session::open(link, Era::Legacy).await
                }
                _ => Err(Failure::Refused("This connector is no MCP server.".into()).into()),
            }
        };
        match timeout(limit, opening).await {
            Ok(opened) => opened,
            Err(_) => Err(self.not_ready(limit).await.into()),
        }
    }

    /// Servers seldom say which transport their URL is for, so the other is tried where one finds nothing.
    async fn dial(&self, url: &Url, transport: Transport) -> Result<Session, Fault> {
        let headers = with_declared_headers(&self.connector, Request::new(Bytes::new()))?.into_parts().0.headers;
        let (connectors, credential) = (self.connectors.clone(), self.credential.clone());
        let endpoint = Endpoint { connectors, url: url.clone(), headers, credential };
        let by = async |is_sse| match is_sse {
            true => Session::open(Sse::open(&endpoint).await?, Era::Legacy).await,
            false => Session::open(Streamable::new(&endpoint), Era::Modern).await,
        };
        match by(transport == Transport::Sse).await {
            Err(first) if first.has_status(&[400, 404, 405]) => by(transport != Transport::Sse)
                .await
                .map_err(|other| if other.has_status(&[401]) { other } else { first }),
            opened => opened,
        }
    }

    pub(super) async fn not_ready(&self, waited: Duration) -> Failure {
        let seconds = waited.as_secs();
        Failure::Unreachable(match self.sandbox.get() {
            Some(sandbox) => format!(
                "The command has not answered in {seconds} s. It may still be installing itself, or may not speak MCP \
                 on its standard input and output.{}",
                sandbox.errors_so_far().await
            ),
            None => format!("The server has not answered in {seconds} s."),
        })
    }
}
