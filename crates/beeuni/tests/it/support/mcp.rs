//! An MCP client that shows all that is on the wire.

use anyhow::{Context, ensure};
use http::{HeaderMap, Method};
use serde_json::{Value, json};

use super::{HTTP, TestResult, TestServer};

pub const MODERN: &str = "2026-07-28";

#[derive(Clone)]
pub struct Mcp {
    pub url: String,
    headers: HeaderMap,
}

#[derive(Debug)]
pub struct McpReply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null if the body is not JSON.
    pub json: Value,
}

impl McpReply {
    /// The HTTP status, and the code of the JSON-RPC error or else 0.
    pub fn codes(&self) -> (u16, i64) {
        (self.status, self.json["error"]["code"].as_i64().unwrap_or(0))
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

pub fn rpc(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

pub fn modern_rpc(method: &str, mut params: Value) -> Value {
    params["_meta"] =
        json!({ "io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {} });
    rpc(method, params)
}

impl TestServer {
    /// With an empty token, it sends none.
    pub fn mcp(&self, token: &str) -> Mcp {
        let mcp = Mcp { url: format!("{}/v1/mcp", self.url), headers: HeaderMap::new() };
        let authorization = if token.is_empty() { String::new() } else { format!("Bearer {token}") };
        mcp.with("content-type", "application/json").with("authorization", &authorization)
    }
}

impl Mcp {
    /// Sets a header, or with an empty value removes it.
    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut mcp = self.clone();
        mcp.headers.remove(name);
        if !value.is_empty() {
            mcp.headers.insert(name, value.parse().unwrap());
        }
        mcp
    }

    /// Sets the headers that repeat a modern request's body.
    pub fn announcing(&self, method: &str, tool: &str) -> Self {
        self.with("mcp-protocol-version", MODERN).with("mcp-method", method).with("mcp-name", tool)
    }

    pub async fn send(&self, method: Method, body: impl Into<reqwest::Body>) -> TestResult<McpReply> {
        let response = HTTP.request(method, &self.url).headers(self.headers.clone()).body(body).send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await?;
        Ok(McpReply { status, headers, json: serde_json::from_str(&text).unwrap_or_default(), text })
    }

    pub async fn post(&self, message: impl ToString) -> TestResult<McpReply> {
        self.send(Method::POST, message.to_string()).await
    }

    /// The result of a request in the modern era.
    pub async fn result(&self, method: &str, params: Value) -> TestResult<Value> {
        let announcing = self.announcing(method, params["name"].as_str().unwrap_or_default());
        let mut reply = announcing.post(modern_rpc(method, params)).await?;
        ensure!(reply.codes() == (200, 0), "{}: {}", reply.status, reply.text);
        Ok(reply.json["result"].take())
    }

    /// A tool's one block of text, and whether it is an error.
    pub async fn outcome(&self, tool: &str, arguments: Value) -> TestResult<(String, bool)> {
        let result = self.result("tools/call", json!({ "name": tool, "arguments": arguments })).await?;
        ensure!(result["content"].as_array().is_some_and(|blocks| blocks.len() == 1), "{result}");
        let text = result["content"][0]["text"].as_str().context("the result is not text")?;
        Ok((text.to_owned(), result["isError"] == true))
    }

    pub async fn text(&self, tool: &str, arguments: Value) -> TestResult<String> {
        let (text, is_error) = self.outcome(tool, arguments).await?;
        ensure!(!is_error, "{tool} failed: {text}");
        Ok(text)
    }

    /// The JSON of a call that must work.
    pub async fn call(&self, tool: &str, arguments: Value) -> TestResult<Value> {
        Ok(serde_json::from_str(&self.text(tool, arguments).await?)?)
    }

    /// The text of a call that must fail.
    pub async fn error(&self, tool: &str, arguments: Value) -> TestResult<String> {
        let (text, is_error) = self.outcome(tool, arguments).await?;
        ensure!(is_error, "{tool} did not fail: {text}");
        Ok(text)
    }
}
