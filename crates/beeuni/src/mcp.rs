//! Mounts the MCP endpoint, which as a client knows nothing of the core.

use std::sync::Arc;

use beeuni_api::{Raw, server::ServeMcp};
use beeuni_core::{Core, PublicCall, Result, Routes};
use beeuni_mcp::Endpoint;
use clap::Args;

use crate::settings::origin;

#[derive(Args)]
pub struct McpSettings {
    /// A further web origin whose pages may call /v1/mcp. Repeatable
    #[arg(long, env = "BEEUNI_MCP_ALLOW_ORIGIN", value_name = "URL", value_delimiter = ',', value_parser = origin)]
    mcp_allow_origin: Vec<String>,
}

struct Mcp {
    core: Arc<Core>,
    endpoint: Endpoint,
}

pub fn mount(routes: &mut Routes, core: &Arc<Core>, settings: &McpSettings) {
    let endpoint = Endpoint::new(&core.public_url, &settings.mcp_allow_origin);
    routes.of(&Arc::new(Mcp { core: core.clone(), endpoint })).add_public(serve_mcp);
}

async fn serve_mcp(mcp: Arc<Mcp>, call: PublicCall<ServeMcp>) -> Result<Raw> {
    let core = mcp.core.clone();
    Ok(Raw(mcp.endpoint.answer(call.request, async move |request| core.client_of_bearer(request).await).await))
}
