//! One kept-alive HTTP connection, as an MCP client holds.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{HeaderMap, Request, client::conn::http1, header};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpStream;

use crate::beeuni::{EMAIL, PASSWORD};

pub struct Connection {
    sender: http1::SendRequest<Full<Bytes>>,
    pub headers: HeaderMap,
}

pub fn rpc(method: &str, params: Value) -> Bytes {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string().into()
}

impl Connection {
    pub async fn open(port: u16, token: &str) -> Result<Self> {
        let stream = TcpStream::connect(("127.0.0.1", port)).await?;
        stream.set_nodelay(true)?;
        let (sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        let mut headers = HeaderMap::new();
        headers.insert(header::HOST, format!("127.0.0.1:{port}").parse()?);
        headers.insert(header::AUTHORIZATION, format!("Bearer {token}").parse()?);
        headers.insert(header::CONTENT_TYPE, "application/json".parse()?);
        headers.insert(header::ACCEPT, "application/json, text/event-stream".parse()?);
        // The newest that every peer speaks.
        headers.insert("mcp-protocol-version", "2025-11-25".parse()?);
        Ok(Self { sender, headers })
    }

    pub async fn send(&mut self, method: &str, path: &str, body: Bytes) -> Result<Bytes> {
        let mut request = Request::builder().method(method).uri(path).body(Full::new(body))?;
        request.headers_mut().clone_from(&self.headers);
        self.sender.ready().await?;
        let (head, body) = self.sender.send_request(request).await?.into_parts();
        let body = body.collect().await?.to_bytes();
        ensure!(head.status.is_success(), "{method} {path}: {} {}", head.status, String::from_utf8_lossy(&body));
        Ok(body)
    }

    pub async fn post(&mut self, path: &str, body: Value) -> Result<Value> {
        Ok(serde_json::from_slice(&self.send("POST", path, body.to_string().into()).await?)?)
    }

    pub async fn mcp(&mut self, message: Bytes) -> Result<Value> {
        let mut answer: Value = serde_json::from_slice(&self.send("POST", "/v1/mcp", message).await?)?;
        ensure!(answer["result"].is_object() && answer["result"]["isError"] != true, "{answer}");
        Ok(answer["result"].take())
    }

    pub async fn tool(&mut self, name: &str, arguments: Value) -> Result<Value> {
        let result = self.mcp(rpc("tools/call", json!({ "name": name, "arguments": arguments }))).await?;
        Ok(serde_json::from_str(result["content"][0]["text"].as_str().context("no text")?)?)
    }

    /// Returns the value of the browser's cookie.
    pub async fn sign_in(&mut self) -> Result<String> {
        text(&self.post("/v1/auth/sign-in", json!({ "email": EMAIL, "password": PASSWORD })).await?["token"])
    }

    /// Starts a session with no turn, and returns its id.
    pub async fn start_session(&mut self, project_id: &str) -> Result<String> {
        let arguments = json!({ "project_id": project_id, "prompt": "Wait.", "run_agent": false });
        text(&self.tool("start_session", arguments).await?["session_id"])
    }

    pub async fn run(&mut self, session_id: &str, command: &str, expected_output: &str) -> Result<()> {
        let job = self.tool("run_command", json!({ "session_id": session_id, "command": command })).await?;
        ensure!(job["exit_code"] == 0 && job["stdout"] == expected_output, "{job}");
        Ok(())
    }
}

pub fn text(value: &Value) -> Result<String> {
    value.as_str().map(str::to_owned).with_context(|| format!("expected text, found {value}"))
}
