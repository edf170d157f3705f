//! The Rust SDK's stateless server, with no authentication: `rmcp-peer PORT TOOLS.json`. Every tool does nothing.

use std::sync::Arc;

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, PaginatedRequestParams,
        ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};

struct Peer(Arc<Vec<Tool>>);

impl ServerHandler for Peer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.to_vec()))
    }

    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        Ok(CallToolResult::success(vec![ContentBlock::text(r#"{"projects":[]}"#)]).into())
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let argument = |position| std::env::args().nth(position).context("usage: rmcp-peer PORT TOOLS.json");
    let tools = Arc::new(serde_json::from_slice::<Vec<Tool>>(&std::fs::read(argument(2)?)?)?);
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
    let service =
        StreamableHttpService::new(move || Ok(Peer(tools.clone())), Arc::new(NeverSessionManager::default()), config);
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{}", argument(1)?)).await?;
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    Ok(axum::serve(listener, axum::Router::new().route_service("/v1/mcp", service)).await?)
}
