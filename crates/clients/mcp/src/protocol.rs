//! MCP's methods, in both eras. A modern request carries its version in `_meta`; a legacy one had a handshake.

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::excerpt;
use futures_util::future::join_all;
use http::{HeaderMap, HeaderName, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::{
    rpc::{self, Answer, Call, Failure, INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND},
    tool::{Caller, Tool},
};

const MODERN: &str = "2026-07-28";
/// Newest first.
const LEGACY: [&str; 3] = ["2025-11-25", "2025-06-18", WITH_BATCHES];
const WITH_BATCHES: &str = "2025-03-26";
const MAX_BATCH: usize = 32;
const CACHE_MILLISECONDS: u32 = 300_000;

const VERSION_HEADER: HeaderName = HeaderName::from_static("mcp-protocol-version");
const METHOD_HEADER: HeaderName = HeaderName::from_static("mcp-method");
const NAME_HEADER: HeaderName = HeaderName::from_static("mcp-name");
const HEADER_MISMATCH: i32 = -32020;
const UNSUPPORTED_VERSION: i32 = -32022;

const INSTRUCTIONS: &str = "Beeuni hosts git projects and runs AI agents on them. A session is a conversation with an \
    agent, a Linux sandbox, and a git branch of its own. You act as the signed-in person, and every call is audited. \
    Begin with list_projects. To delegate work: start_session, then read_session with wait_seconds. To do it yourself: \
    start_session with run_agent false, then run_command, read_file and write_file. For all else (making projects, \
    secrets, model providers, people) use the beeuni tool, or search_api and call_api. read_skill has guides.";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Params<'a> {
    name: Option<&'a RawValue>,
    arguments: Option<&'a RawValue>,
    protocol_version: Option<&'a RawValue>,
    #[serde(rename = "_meta")]
    meta: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Meta<'a> {
    #[serde(borrow, rename = "io.modelcontextprotocol/protocolVersion")]
    version: Option<&'a RawValue>,
    #[serde(borrow, rename = "io.modelcontextprotocol/clientCapabilities")]
    capabilities: Option<&'a RawValue>,
}

/// The results that never change are written once, each as an object's members without the braces.
pub(crate) struct Protocol {
    tools: Vec<Tool>,
    tool_list: String,
    server_info: String,
    offer: String,
    /// What every modern result starts with.
    modern_members: String,
    cache_hints: String,
}

fn members(object: &Value) -> String {
    let json = object.to_string();
    json[1..json.len() - 1].to_owned()
}

fn header<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<Cow<'a, str>> {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes().trim_ascii()))
}

impl Protocol {
    pub(crate) fn new(tools: Vec<Tool>) -> Self {
        let server = json!({ "name": "beeuni", "version": env!("CARGO_PKG_VERSION") });
        let modern = json!({ "resultType": "complete", "_meta": { "io.modelcontextprotocol/serverInfo": server } });
        Self {
            tool_list: members(&json!({ "tools": tools.iter().map(Tool::definition).collect::<Value>() })),
            tools,
            server_info: members(&json!({ "serverInfo": server })),
            offer: members(&json!({ "capabilities": { "tools": {} }, "instructions": INSTRUCTIONS })),
            modern_members: members(&modern),
            cache_hints: members(&json!({ "ttlMs": CACHE_MILLISECONDS, "cacheScope": "public" })),
        }
    }

    /// Gives `None` if the body holds only notifications.
    pub(crate) async fn answer(&self, headers: &HeaderMap, body: &[u8], caller: &Caller) -> Option<Answer> {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii_start();
        if !body.starts_with(b"[") {
            return self.answer_message(headers, body, caller).await;
        }
        let messages = match batch(headers, body) {
            Ok(messages) => messages,
            Err(failure) => return Some(failure.answer(None)),
        };
        let answers = messages.iter().map(|message| self.answer_message(headers, message.get().as_bytes(), caller));
        Answer::batch(join_all(answers).await.into_iter().flatten())
    }

    async fn answer_message(&self, headers: &HeaderMap, message: &[u8], caller: &Caller) -> Option<Answer> {
        Some(match Call::parse(message).transpose()? {
            Ok(call) => self.dispatch(headers, &call, caller).await.unwrap_or_else(|it| it.answer(Some(call.id))),
            Err(answer) => answer,
        })
    }

    async fn dispatch(&self, headers: &HeaderMap, call: &Call<'_>, caller: &Caller) -> Result<Answer, Failure> {
        let params: Params = rpc::object(call.params).unwrap_or_default();
        let meta: Meta = rpc::object(params.meta).unwrap_or_default();
        let method = &*call.method;
        // The handshake is where a legacy client learns the version, so there its header means nothing yet.
        let version = header(headers, &VERSION_HEADER).filter(|_| method != "initialize");
        let is_modern = meta.version.is_some() || method == "server/discover" || version.as_deref() == Some(MODERN);
        if is_modern {
            check_modern(headers, method, &params, &meta)?;
        } else if let Some(unknown) = version.filter(|version| !LEGACY.contains(&&**version)) {
            return Err(unsupported(&unknown, &[&[MODERN], &LEGACY[..]].concat()));
        }

        let Self { tool_list, server_info, offer, modern_members, cache_hints, .. } = self;
        let result = |pieces: &[&str]| Ok(Answer::success(call.id, pieces));
        match (method, is_modern) {
            ("tools/call", true) => result(&["{", modern_members, ",", &self.call_tool(&params, caller).await?, "}"]),
            ("tools/call", false) => result(&["{", &self.call_tool(&params, caller).await?, "}"]),
            ("tools/list", true) => result(&["{", modern_members, ",", cache_hints, ",", tool_list, "}"]),
            ("tools/list", false) => result(&["{", tool_list, "}"]),
            ("server/discover", true) => {
                let versions = members(&json!({ "supportedVersions": [MODERN] }));
                result(&["{", modern_members, ",", cache_hints, ",", &versions, ",", offer, "}"])
            }
            ("initialize", false) => {
                let asked = rpc::string(params.protocol_version);
                let version = LEGACY.into_iter().find(|known| asked.as_deref() == Some(known)).unwrap_or(LEGACY[0]);
                result(&["{", &members(&json!({ "protocolVersion": version })), ",", server_info, ",", offer, "}"])
            }
            ("ping", false) => result(&["{}"]),
            _ => {
                // To a legacy client, a 404 says that its session is gone.
                let status = if is_modern { StatusCode::NOT_FOUND } else { StatusCode::OK };
                let message = format!("There is no method {}. Use tools/list and tools/call.", excerpt(method));
                Err(Failure::new(status, METHOD_NOT_FOUND, message))
            }
        }
    }

    async fn call_tool(&self, params: &Params<'_>, caller: &Caller) -> Result<String, Failure> {
        let name = rpc::string(params.name).unwrap_or_default();
        let tool = self.tools.iter().find(|tool| tool.name() == name).ok_or_else(|| {
            let message = format!("There is no tool {}. Give a `name` from tools/list.", excerpt(&name));
            Failure::new(StatusCode::OK, INVALID_PARAMS, message)
        })?;
        let output = tool.call(params.arguments, caller).await.ok_or_else(|| {
            Failure::new(StatusCode::OK, INTERNAL_ERROR, "The tool failed. The server's log has the cause.")
        })?;
        Ok(output.into_members())
    }
}

fn batch<'a>(headers: &HeaderMap, body: &'a [u8]) -> Result<Vec<&'a RawValue>, Failure> {
    // Counted first, in no memory, since a long array of small values would take far more than its text.
    let length =
        serde_json::from_slice::<Vec<serde::de::IgnoredAny>>(body).map_err(|it| Failure::unparsable(&it))?.len();
    if header(headers, &VERSION_HEADER).is_some_and(|version| version != WITH_BATCHES) {
        return Err(Failure::invalid(format!("Only version {WITH_BATCHES} has batches. Send one message a request.")));
    }
    if !(1..=MAX_BATCH).contains(&length) {
        return Err(Failure::invalid(format!("A batch holds 1 to {MAX_BATCH} messages, and this one has {length}.")));
    }
    serde_json::from_slice(body).map_err(|error| Failure::unparsable(&error))
}

/// The headers repeat the body for proxies, so the two must agree.
fn check_modern(headers: &HeaderMap, method: &str, params: &Params, meta: &Meta) -> Result<(), Failure> {
    let has_capabilities = meta.capabilities.is_some_and(|capabilities| capabilities.get().starts_with('{'));
    let version = rpc::string(meta.version).filter(|_| has_capabilities).ok_or_else(|| {
        let message = "`params._meta` needs io.modelcontextprotocol/protocolVersion and \
                       io.modelcontextprotocol/clientCapabilities.";
        Failure::new(StatusCode::BAD_REQUEST, INVALID_PARAMS, message)
    })?;
    let require = |name: &str, found: Option<Cow<str>>, expected: &str| {
        let message = || format!("The header {name} must be {}, as in the body.", excerpt(expected));
        let agrees = found.is_some_and(|found| found == expected);
        if agrees { Ok(()) } else { Err(Failure::new(StatusCode::BAD_REQUEST, HEADER_MISMATCH, message())) }
    };
    require("MCP-Protocol-Version", header(headers, &VERSION_HEADER), &version)?;
    if version != MODERN {
        return Err(unsupported(&version, &[MODERN]));
    }
    require("Mcp-Method", header(headers, &METHOD_HEADER), method)?;
    if method == "tools/call" {
        let name = header(headers, &NAME_HEADER).and_then(decode_header);
        require("Mcp-Name", name, &rpc::string(params.name).unwrap_or_default())?;
    }
    Ok(())
}

fn decode_header(value: Cow<str>) -> Option<Cow<str>> {
    match value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => Some(String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?.into()),
        None => Some(value),
    }
}

fn unsupported(requested: &str, supported: &[&str]) -> Failure {
    let message = format!("Version {} is not served this way. Use {}.", excerpt(requested), supported.join(" or "));
    let data = Some(json!({ "supported": supported, "requested": requested }).into());
    Failure { data, ..Failure::new(StatusCode::BAD_REQUEST, UNSUPPORTED_VERSION, message) }
}

#[cfg(test)]
mod tests;
