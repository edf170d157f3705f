//! Connect MCP: the URL, and how to give it to each client.

use askama::Template;
use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::{Operation, server::ServeMcp};
use serde_json::json;

use crate::{Result, frame::Frame, respond::render, visit::Visit};

/// Cursor's desktop app waits for its sign-in on this port of `localhost`, and on no other.
const CURSOR_CALLBACK_PORT: u16 = 8787;

#[derive(Template)]
#[template(path = "connect.html")]
struct ConnectPage {
    visit: Visit,
    frame: Frame,
    url: String,
}

impl ConnectPage {
    /// The server's entry in `mcp.json`, as Cursor's install links carry it.
    fn cursor_config(&self) -> String {
        BASE64_STANDARD.encode(json!({ "url": self.url }).to_string())
    }

    fn cursor_file(&self) -> String {
        format!("{:#}", json!({ "mcpServers": { "beeuni": { "url": self.url } } }))
    }

    fn vs_code_file(&self) -> String {
        format!("{:#}", json!({ "servers": { "beeuni": { "type": "http", "url": self.url } } }))
    }

    fn has_cursors_port(&self) -> bool {
        self.visit.address.loopback_port() == Some(CURSOR_CALLBACK_PORT)
    }
}

pub async fn show(visit: Visit) -> Result {
    let url = format!("{}{}", visit.address.origin(), ServeMcp::SPEC.path());
    render(&ConnectPage { frame: Frame::load(&visit).await?, visit, url })
}
