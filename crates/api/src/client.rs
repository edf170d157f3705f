use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use futures_util::future::BoxFuture;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};

use crate::{Body, Operation, Problem, Reply, Request, Response, audit::Outcome, input};

/// Carries a request to the server: over HTTP, or within the process. The request's URI is a path and a query.
pub trait Transport: Send + Sync {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Response, Problem>>;

    /// Records an MCP tool's call that reached no operation. Only a transport within the server can.
    fn audit_tool_call(&self, _tool: &'static str, _: Outcome) {}
}

/// One call of an MCP tool. It travels beside the requests that it makes, so no header can forge it.
#[derive(Clone, Debug)]
pub struct McpTool {
    pub name: &'static str,
    is_audited: Arc<AtomicBool>,
}

impl McpTool {
    /// Says that an audit record will name this call.
    pub fn note_audited(&self) {
        self.is_audited.store(true, Ordering::Relaxed);
    }
}

/// The one way in, for the CLI, MCP, the web app and the agent alike.
#[derive(Clone)]
pub struct Client {
    transport: Arc<dyn Transport>,
    headers: Arc<HeaderMap>,
    mcp_tool: Option<McpTool>,
}

impl Client {
    pub fn new(transport: Arc<dyn Transport>) -> Self {
        Self { transport, headers: Arc::default(), mcp_tool: None }
    }

    #[must_use]
    pub fn with_header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        Arc::make_mut(&mut self.headers).insert(name, value);
        self
    }

    pub fn with_token(self, token: &str) -> Result<Self, Problem> {
        let value = HeaderValue::try_from(format!("Bearer {}", token.trim()))
            .map_err(|_| Problem::invalid_token("The token has characters that no token has. Copy it again, whole."))?;
        Ok(self.with_header(header::AUTHORIZATION, value))
    }

    #[must_use]
    pub fn for_mcp_tool(self, name: &'static str) -> Self {
        Self { mcp_tool: Some(McpTool { name, is_audited: Arc::default() }), ..self }
    }

    pub fn mcp_tool(&self) -> Option<&'static str> {
        self.mcp_tool.as_ref().map(|tool| tool.name)
    }

    /// Ends a tool's call, which leaves an audit record even if it was refused before any operation.
    pub fn conclude_mcp_tool(self, outcome: Outcome) {
        if let Some(tool) = self.mcp_tool.filter(|tool| !tool.is_audited.load(Ordering::Relaxed)) {
            self.transport.audit_tool_call(tool.name, outcome);
        }
    }

    pub async fn call<O: Operation>(&self, input: O) -> Result<O::Output, Problem> {
        O::Output::from_response(self.call_undecoded(input).await?).await
    }

    /// The successful response as it came, for a client that only passes it on.
    pub async fn call_undecoded<O: Operation>(&self, input: O) -> Result<Response, Problem> {
        self.exchange(input::encode(O::SPEC, serde_json::to_value(input))?).await
    }

    /// Calls an operation whose body is a file's bytes.
    pub async fn upload<O: Operation>(&self, input: O, content: Body) -> Result<O::Output, Problem> {
        let request = input::encode(O::SPEC, serde_json::to_value(input))?.map(|_| content);
        O::Output::from_response(self.exchange(request).await?).await
    }

    async fn exchange(&self, request: Request) -> Result<Response, Problem> {
        let response = self.send(request).await?;
        let has_worked = response.status().is_success() || response.status() == StatusCode::SWITCHING_PROTOCOLS;
        if has_worked { Ok(response) } else { Err(Problem::from_response(response).await) }
    }

    /// Sends any request as this client's caller, and returns the response whatever its status.
    pub async fn send(&self, mut request: Request) -> Result<Response, Problem> {
        for (name, value) in &*self.headers {
            request.headers_mut().insert(name, value.clone());
        }
        if let Some(tool) = &self.mcp_tool {
            request.extensions_mut().insert(tool.clone());
        }
        self.transport.send(request).await
    }
}
