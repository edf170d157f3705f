//! What differs between providers: how actions are found, and how a call of one is written and sent.

use std::{sync::Arc, time::Duration};

use beeuni_actions::{Action, Binding, Description, Files, openapi, reply, request, undescribed};
use beeuni_manifest::{Connector, Source, Spec};
use beeuni_projects::ProjectState;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, Method, Request, Response, StatusCode, header};
use serde_json::{Map, Value, value::RawValue};
use url::Url;

use crate::{
    Connectors, composio,
    credential::Credential,
    exchange::{Failure, MAX_REPLY_BYTES, unsendable, within},
    graphql,
    mcp::{self, Target, ToolCall},
    synced::Synced,
};

pub(crate) const MAX_DESCRIPTION_BYTES: usize = beeuni_manifest::MAX_SPEC_BYTES as usize;
/// A `command` may first have to install itself.
const DESCRIBE_LIMIT: Duration = Duration::from_secs(180);

#[derive(Clone)]
pub(crate) struct Described {
    /// What is stored: the document, or the list of tools, as the service gave it.
    pub bytes: Bytes,
    pub description: Arc<Description>,
}

/// A call exactly as it will be sent, but for the credential.
#[derive(Clone)]
pub(crate) enum Prepared {
    Http(Box<Request<Bytes>>),
    Mcp(Box<ToolCall>),
}

/// A call as a person reads it. An approval covers exactly this, so it says all of where and how the call is sent.
pub(crate) struct Outline {
    pub head: String,
    pub body: Bytes,
}

impl Prepared {
    pub(crate) fn outline(self, synced: &Synced) -> Outline {
        match self {
            Self::Http(request) => (*request).into(),
            Self::Mcp(call) => call.outline(&synced.connector.declaration),
        }
    }
}

impl From<Request<Bytes>> for Outline {
    fn from(request: Request<Bytes>) -> Self {
        let (parts, body) = request.into_parts();
        let line =
            |(name, value): (_, &http::HeaderValue)| format!("\n{name}: {}", String::from_utf8_lossy(value.as_bytes()));
        Self {
            head: format!("{} {}{}", parts.method, parts.uri, String::from_iter(parts.headers.iter().map(line))),
            body,
        }
    }
}

/// What a service said to a call.
pub(crate) struct Answer {
    pub is_error: bool,
    /// A sentence on what is wrong, where the status does not say.
    pub complaint: Option<String>,
    /// It failed, but only after it had begun to act.
    pub is_partial: bool,
    pub http_status: Option<StatusCode>,
    pub headers: HeaderMap,
    pub data: Box<RawValue>,
}

impl From<Response<Bytes>> for Answer {
    fn from(response: Response<Bytes>) -> Self {
        let (http::response::Parts { status, headers, .. }, body) = response.into_parts();
        let is_done = status.is_success() || matches!(status, StatusCode::SEE_OTHER | StatusCode::NOT_MODIFIED);
        let data = reply::decode(&headers, body);
        Self { is_error: !is_done, complaint: None, is_partial: false, http_status: Some(status), headers, data }
    }
}

/// Adds the `headers` of a connector's declaration, where the request has none of that name.
pub(crate) fn with_declared_headers(
    connector: &Connector,
    mut request: Request<Bytes>,
) -> Result<Request<Bytes>, Failure> {
    for (name, value) in &connector.declaration.headers {
        let name = HeaderName::try_from(name).map_err(unsendable)?;
        request.headers_mut().entry(name).or_insert(value.parse().map_err(unsendable)?);
    }
    Ok(request)
}

impl Connectors {
    pub(crate) async fn describe(
        self: &Arc<Self>,
        project: &ProjectState,
        connector: &Connector,
        credential: Option<&Credential>,
    ) -> Result<Described, Failure> {
        let fetching = async {
            match &connector.source {
                Source::Openapi { spec: Spec::Url(url), .. } => self.download(url, credential).await,
                Source::Openapi { spec: Spec::File { version, .. }, .. } => {
                    let read = self.projects.spec_file(project.project_id, version).await;
                    read.map(Bytes::from).map_err(|error| Failure::Refused(error.to_string()))
                }
                Source::Graphql { endpoint } => self.introspect(connector, endpoint, credential).await,
                Source::Http { .. } => Ok(Bytes::new()),
                Source::Mcp { .. } | Source::Command { .. } => {
                    self.list_tools(project, Target { project_id: project.project_id, connector, credential }).await
                }
                Source::Composio { .. } => self.composio(connector, credential)?.list_tools().await,
            }
        };
        let fetched = within(DESCRIBE_LIMIT, fetching).await;
        let bytes = match credential {
            Some(credential) => credential.mask_fetched(fetched)?,
            None => fetched?,
        };
        self.import(project, connector, bytes).await
    }

    async fn download(&self, url: &Url, credential: Option<&Credential>) -> Result<Bytes, Failure> {
        let request = Request::get(url.as_str()).body(Bytes::new()).map_err(unsendable)?;
        let response = self.fetch(request, credential, MAX_DESCRIPTION_BYTES).await?;
        match response.status() {
            status if status.is_success() => Ok(response.into_body()),
            status => Err(Failure::of_status(url, status)),
        }
    }

    pub(crate) async fn import(
        &self,
        project: &ProjectState,
        connector: &Connector,
        bytes: Bytes,
    ) -> Result<Described, Failure> {
        let unread = |_| Failure::Refused("Its description could not be read.".into());
        let earlier = self.given_names(project.project_id, &connector.slug).await.map_err(unread)?;
        let connector = connector.clone();
        let imported = self.heavy(move || {
            let mut description = read(&connector, &bytes)?;
            description.keep_names(&earlier);
            Ok(Described { description: description.into(), bytes })
        });
        imported.await.map_err(unread)?.map_err(Failure::Refused)
    }

    pub(crate) async fn perform(
        self: &Arc<Self>,
        synced: &Synced,
        prepared: Prepared,
        credential: Option<&Credential>,
    ) -> Result<Answer, Failure> {
        match prepared {
            Prepared::Http(request) if matches!(synced.connector.source, Source::Composio { .. }) => {
                self.composio(&synced.connector, credential)?.execute(*request).await
            }
            Prepared::Http(request) => {
                let is_head = request.method() == Method::HEAD;
                let response = self.fetch(*request, credential, MAX_REPLY_BYTES).await?;
                Ok(match synced.connector.source {
                    Source::Graphql { .. } => graphql::answer(response),
                    _ if is_head => Answer { data: reply::of_head(response.headers()), ..response.into() },
                    _ => response.into(),
                })
            }
            Prepared::Mcp(call) => {
                let Synced { project_id, connector, .. } = synced;
                self.call_tool(Target { project_id: *project_id, connector, credential }, &call).await
            }
        }
    }
}

fn read(connector: &Connector, bytes: &[u8]) -> Result<Description, String> {
    match &connector.source {
        Source::Openapi { spec, .. } => {
            let spec_url = if let Spec::Url(url) = spec { Some(url) } else { None };
            openapi::import(bytes, openapi::Source { spec_url, declaration: &connector.declaration })
        }
        Source::Graphql { .. } => beeuni_actions::graphql::import(bytes),
        Source::Composio { app, .. } => composio::read(app, bytes),
        Source::Http { base_url } => Ok(undescribed::describe(base_url)),
        Source::Mcp { .. } | Source::Command { .. } => mcp::read(bytes),
    }
}

fn base(synced: &Synced) -> Result<&Url, String> {
    let slug = synced.slug();
    synced
        .address()
        .ok_or_else(|| format!("The description of {slug} names no server. Give it a `base_url` in beeuni.yaml."))
}

/// Checks the arguments, and leaves them as policy and approvers must see them.
pub(crate) fn settle(synced: &Synced, action: &Action, args: &mut Map<String, Value>) -> Result<(), String> {
    synced.description.check(action, args)?;
    match action.binding {
        Binding::Method(_) => undescribed::normalize(base(synced)?, args),
        _ => Ok(()),
    }
}

/// The error is for the caller, and says what to change.
pub(crate) fn prepare(
    synced: &Synced,
    action: &Action,
    args: &Map<String, Value>,
    files: &Files,
) -> Result<Prepared, String> {
    let request = match &action.binding {
        Binding::Http(operation) => {
            // A declared `base_url` stands for every server that the description names.
            let own_server = operation.base_url.as_ref().filter(|_| synced.connector.declaration.base_url.is_none());
            let mut request = request::build(operation, own_server.map_or_else(|| base(synced), Ok)?, args, files)?;
            // The description's is only a guess at what is wanted.
            if synced.connector.declaration.headers.keys().any(|name| name.eq_ignore_ascii_case("accept")) {
                request.headers_mut().remove(header::ACCEPT);
            }
            request
        }
        Binding::Method(method) => undescribed::build(method, base(synced)?, args, files)?,
        Binding::Graphql(operation) => operation.request(base(synced)?, args, files)?,
        Binding::Tool(tool) if matches!(synced.connector.source, Source::Composio { .. }) => {
            composio::request(base(synced)?, tool, args)?
        }
        Binding::Tool(name) => return Ok(Prepared::Mcp(ToolCall::new(action, name, files.inline(args)?).into())),
    };
    let request = with_declared_headers(&synced.connector, request).map_err(|failure| failure.to_string())?;
    Ok(Prepared::Http(request.into()))
}
