//! How each real client is made to list and call tools.

use std::{fs, time::Duration};

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::programs::{Dialogue, Home};
use crate::support::{TestResult, test_tool};

pub trait RealClient {
    async fn tool_names(&mut self) -> TestResult<Vec<String>>;

    async fn call_tool(&mut self, name: &str, arguments: Value) -> TestResult<Value>;

    /// The JSON in a result's text.
    async fn call(&mut self, name: &str, arguments: Value) -> TestResult<Value> {
        let result = self.call_tool(name, arguments).await?;
        ensure!(result["isError"] != true, "{name}: {result}");
        Ok(serde_json::from_str(result["content"][0]["text"].as_str().with_context(|| result.to_string())?)?)
    }
}

fn names(listing: &Value) -> TestResult<Vec<String>> {
    let tools = listing["tools"].as_array().with_context(|| format!("no tools in {listing}"))?;
    Ok(tools.iter().filter_map(|tool| tool["name"].as_str().map(str::to_owned)).collect())
}

/// An official SDK, behind a script of this folder.
pub struct Sdk(Dialogue);

impl Sdk {
    pub fn python(home: &Home, url: &str, token: &str, mode: &str) -> TestResult<Self> {
        Dialogue::start(home.command("python", &["-Ic", include_str!("python_sdk.py"), url, token, mode])).map(Self)
    }

    pub fn typescript(home: &Home, url: &str, token: &str) -> TestResult<Self> {
        fs::write(home.folder.path().join("relay.mjs"), include_str!("typescript_sdk.mjs"))?;
        let installed = test_tool("clients").display().to_string();
        Dialogue::start(home.command("node", &["relay.mjs", &installed, url, token])).map(Self)
    }
}

impl RealClient for Sdk {
    async fn tool_names(&mut self) -> TestResult<Vec<String>> {
        names(&self.0.ask(Value::Null, |_| true).await?)
    }

    async fn call_tool(&mut self, name: &str, arguments: Value) -> TestResult<Value> {
        self.0.ask(json!({ "name": name, "arguments": arguments }), |_| true).await
    }
}

pub struct Inspector {
    home: Home,
    connection: Vec<String>,
}

impl Inspector {
    pub fn new(url: &str, token: &str, era: &str) -> TestResult<Self> {
        let header = format!("Authorization: Bearer {token}");
        let connection = ["--cli", url, "--transport", "http", "--protocol-era", era, "--header", &header];
        Ok(Self { home: Home::new()?, connection: connection.map(str::to_owned).into() })
    }

    async fn run(&self, method: &[&str]) -> TestResult<Value> {
        let mut arguments: Vec<_> = self.connection.iter().map(String::as_str).collect();
        arguments.extend(["--stored-auth-only", "--format", "json", "--method"].iter().chain(method));
        Ok(serde_json::from_str(&self.home.run("mcp-inspector", &arguments).await?)?)
    }
}

impl RealClient for Inspector {
    async fn tool_names(&mut self) -> TestResult<Vec<String>> {
        let listing = self.run(&["tools/list", "--strict"]).await?;
        ensure!(listing["schemaFindings"].as_array().is_none_or(Vec::is_empty), "{}", listing["schemaFindings"]);
        names(&listing["result"])
    }

    async fn call_tool(&mut self, name: &str, arguments: Value) -> TestResult<Value> {
        let call = ["tools/call", "--tool-name", name, "--tool-args-json", &arguments.to_string()];
        Ok(self.run(&call).await?["result"].take())
    }
}

/// Driven through its control channel, as an editor would.
pub struct ClaudeCode(Dialogue);

impl ClaudeCode {
    pub async fn add_server(home: &Home, url: &str, flags: &[&str]) -> TestResult {
        home.run("claude", &[&["mcp", "add", "--transport", "http", "beeuni", url], flags].concat()).await.map(drop)
    }

    pub async fn start(home: &Home) -> TestResult<Self> {
        let streams = ["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"];
        let mut claude = Self(Dialogue::start(home.command("claude", &streams))?);
        claude.control(json!({ "subtype": "initialize" })).await?;
        Ok(claude)
    }

    async fn control(&mut self, request: Value) -> TestResult<Value> {
        let id = self.0.heard.len().to_string();
        let request = json!({ "type": "control_request", "request_id": id, "request": request });
        let mut answer = self.0.ask(request, |answer| answer["response"]["request_id"] == id).await?;
        ensure!(answer["response"]["subtype"] == "success", "{answer}");
        Ok(answer["response"]["response"].take())
    }
}

impl RealClient for ClaudeCode {
    async fn tool_names(&mut self) -> TestResult<Vec<String>> {
        loop {
            let status = self.control(json!({ "subtype": "mcp_status" })).await?;
            if status["mcpServers"][0]["status"] != "pending" && !status["mcpServers"][0].is_null() {
                return names(&status["mcpServers"][0]);
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    async fn call_tool(&mut self, name: &str, arguments: Value) -> TestResult<Value> {
        self.control(json!({ "subtype": "mcp_call", "tool": format!("mcp__beeuni__{name}"), "arguments": arguments }))
            .await
    }
}

/// Driven through its app server.
pub struct Codex {
    dialogue: Dialogue,
    thread: Value,
}

impl Codex {
    /// `server_settings` are further lines under `[mcp_servers.beeuni]`.
    pub fn configure(home: &Home, url: &str, server_settings: &str, is_modern: bool) -> TestResult {
        let model_url = home.model_url();
        let settings = format!(
            r#"check_for_update_on_startup = false
            cli_auth_credentials_store = "file"
            mcp_oauth_credentials_store = "file"
            analytics.enabled = false
            feedback.enabled = false
            otel.metrics_exporter = "none"
            model_provider = "absent"
            model_providers.absent = {{ name = "absent", base_url = "{model_url}" }}
            [features]
            api_key_model_discovery = false
            apps = false
            daemon_auto_start = false
            daemon_updates = false
            plugins = false
            remote_plugin = false
            shell_snapshot = false
            mcp_2026_07_28 = {is_modern}
            [mcp_servers.beeuni]
            url = "{url}"
            startup_timeout_sec = 120
            {server_settings}"#
        );
        Ok(fs::write(home.folder.path().join("config.toml"), settings)?)
    }

    pub async fn start(home: &Home) -> TestResult<Self> {
        let dialogue = Dialogue::start(home.command("codex", &["app-server", "--strict-config"]))?;
        let mut codex = Self { dialogue, thread: Value::Null };
        codex.request("initialize", json!({ "clientInfo": { "name": "tests", "version": "1" } })).await?;
        codex.dialogue.say(json!({ "method": "initialized" })).await?;
        codex.thread = codex.request("thread/start", json!({ "ephemeral": true })).await?["thread"]["id"].take();
        Ok(codex)
    }

    async fn request(&mut self, method: &str, params: Value) -> TestResult<Value> {
        let request = json!({ "id": method, "method": method, "params": params });
        let mut answer = self.dialogue.ask(request, |answer| answer["id"] == method).await?;
        ensure!(answer["error"].is_null(), "{answer}");
        Ok(answer["result"].take())
    }
}

impl RealClient for Codex {
    async fn tool_names(&mut self) -> TestResult<Vec<String>> {
        let status = self.request("mcpServerStatus/list", json!({ "threadId": self.thread })).await?;
        Ok(status["data"][0]["tools"].as_object().with_context(|| status.to_string())?.keys().cloned().collect())
    }

    async fn call_tool(&mut self, name: &str, arguments: Value) -> TestResult<Value> {
        let call = json!({ "threadId": self.thread, "server": "beeuni", "tool": name, "arguments": arguments });
        self.request("mcpServer/tool/call", call).await
    }
}
