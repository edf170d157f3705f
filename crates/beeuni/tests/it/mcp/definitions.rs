//! What `tools/list` publishes, and what every tool does alike.

use beeuni_api::{CredentialKind, Narrowing, audit::Outcome};
use serde_json::{Value, json};

use super::*;
use crate::audit::events_of;

/// The contract. `*` marks what is required.
const SIGNATURES: [&str; 23] = [
    "list_projects",
    "start_session project_id* prompt* name agent run_agent",
    "send_message session_id* text*",
    "read_session session_id* limit wait_seconds",
    "list_sessions project_id* limit cursor",
    "run_command session_id* command cwd timeout_seconds job_id cancel",
    "read_file path* session_id project_id ref offset limit column",
    "write_file session_id* path* content* encoding",
    "list_files path session_id project_id ref offset",
    "read_skill name file project_id offset column",
    "list_connectors project_id* connector",
    "search_connector_actions project_id* query connector limit cursor",
    "describe_connector_action project_id* tool*",
    "call_connector project_id* tool* args account reason select",
    "upload_connector_attachment project_id* connector* filename* content_base64 session_id path",
    "connect_connector project_id* connector* owner label",
    "search_connector_apps project_id* query* limit cursor",
    "add_connector project_id* app provider slug name url transport command endpoint spec base_url auth",
    "remove_connector project_id* connector*",
    "beeuni args* project_id session_id",
    "search_api query* limit",
    "describe_api method* path*",
    "call_api method* path* project_id query body",
];

async fn listed(mcp: &Mcp) -> TestResult<Vec<Value>> {
    Ok(serde_json::from_value(mcp.result("tools/list", json!({})).await?["tools"].take())?)
}

fn name(tool: &Value) -> &str {
    tool["name"].as_str().unwrap()
}

fn signature(tool: &Value) -> String {
    let schema = &tool["inputSchema"];
    let is_required = |name: &String| schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
    let parameters = schema["properties"].as_object().unwrap().keys();
    parameters.fold(name(tool).into(), |text, it| format!("{text} {it}{}", if is_required(it) { "*" } else { "" }))
}

fn assert_portable(node: &Value) {
    let allowed = "type description properties required items enum minimum maximum additionalProperties";
    assert!(node.as_object().unwrap().keys().all(|key| allowed.split(' ').any(|it| it == key)), "{node}");
    match node["type"].as_str().unwrap() {
        "object" => node["properties"].as_object().unwrap().values().for_each(assert_portable),
        "array" => assert_portable(&node["items"]),
        "string" => assert!(node["enum"].as_array().into_iter().flatten().all(Value::is_string)),
        other => assert!(matches!(other, "integer" | "boolean") && node.get("enum").is_none()),
    }
}

#[tokio::test]
async fn the_tools_and_their_parameters_are_those_of_the_contract() -> TestResult {
    let (server, _, mcp) = connected().await?;
    let tools = listed(&mcp).await?;
    assert_eq!(tools.iter().map(signature).collect::<Vec<_>>(), SIGNATURES);
    // Every conversation pays for the list.
    let chars = json!(tools).to_string().chars().count();
    assert!(chars < 16_000, "{chars}");
    server.finish().await
}

#[tokio::test]
async fn cases_20_and_21_schemas_are_flat_with_one_type_a_node() -> TestResult {
    let (server, _, mcp) = connected().await?;
    let tools = listed(&mcp).await?;
    for tool in &tools {
        assert_portable(&tool["inputSchema"]);
        assert!(tool["inputSchema"]["type"] == "object" && tool["inputSchema"].to_string().len() < 4000);
        assert!((20..2048).contains(&tool["description"].as_str().unwrap().len()));
        assert!("beeuni".len() + name(tool).len() < 40 && tool.get("outputSchema").is_none());
    }
    let property =
        |tool, property| &tools.iter().find(|it| name(it) == tool).unwrap()["inputSchema"]["properties"][property];
    assert_eq!(property("beeuni", "args")["items"], json!({ "type": "string" }));
    assert_eq!(
        property("call_api", "body"),
        &json!({ "type": "object", "properties": {}, "additionalProperties": true })
    );
    assert_eq!(property("write_file", "encoding")["enum"], json!(["utf8", "base64"]));

    // "One or the other" is checked by the tool.
    assert_mentions(&mcp.error("read_file", json!({ "path": "a" })).await?, &["`session_id`", "`project_id`"]);
    server.finish().await
}

#[tokio::test]
async fn each_tool_has_a_title_and_truthful_hints() -> TestResult {
    let (server, _, mcp) = connected().await?;
    for tool in &listed(&mcp).await? {
        let hints = &tool["annotations"];
        let reads =
            ["list_", "read_", "search_", "describe_", "connect_"].iter().any(|verb| name(tool).starts_with(verb));
        let is = |names: &str| names.split(' ').any(|listed| listed == name(tool));
        let destroys = is("run_command write_file call_connector remove_connector beeuni call_api");
        let repeats = reads || is("write_file remove_connector");
        let is_closed = repeats || is("upload_connector_attachment");
        let expected = json!({
            "readOnlyHint": reads, "destructiveHint": destroys, "idempotentHint": repeats, "openWorldHint": !is_closed,
        });
        assert_eq!((hints, tool["title"].is_string()), (&expected, true), "{}", name(tool));
    }
    server.finish().await
}

#[tokio::test]
async fn case_22_a_failure_is_text_that_names_the_cause_and_the_next_step() -> TestResult {
    let (server, _, mcp) = connected().await?;
    let failure = mcp.post(rpc("tools/call", json!({ "name": "list_sessions" }))).await?.json["result"].take();
    let text = "Bad arguments: missing field `project_id`. Call `list_sessions` with project_id (string, required), \
                limit (integer), cursor (string). `list_projects` gives project ids.";
    assert_eq!(failure, json!({ "content": [{ "type": "text", "text": text }], "isError": true }));

    let deep = format!("{}{}", r#"{"a":"#.repeat(200), "}".repeat(200)).replace(":}", ":1}");
    let mistakes: [(_, _, &[_]); 8] = [
        (
            "list_sessions",
            json!({ "project_id": "my-app" }),
            &["\"my-app\" is not a valid project id", "list_projects"],
        ),
        ("search_api", json!({ "query": "a", "limit": -1 }), &["limit", "-1", "Call `search_api` with"]),
        ("search_api", json!({ "query": "a", "lmit": 1 }), &["unknown field `lmit`", "limit (integer)"]),
        ("search_api", json!({ "query": null }), &["missing field `query`"]),
        ("search_api", json!([1]), &["not an object"]),
        ("search_api", json!({ "query": "a".repeat(3 << 20) }), &["over 2097152 bytes", "write_file"]),
        ("beeuni", json!({ "args": "secrets ls" }), &["args (array, required)"]),
        ("call_api", json!({ "method": "POST", "path": "/v1/me", "body": deep }), &["body", "Call `call_api` with"]),
    ];
    for (tool, arguments, parts) in mistakes {
        assert_mentions(&mcp.error(tool, arguments).await?, parts);
    }
    server.finish().await
}

#[tokio::test]
async fn every_call_leaves_one_record_with_its_tool_and_the_real_credential() -> TestResult {
    let (server, mira, _) = connected().await?;
    let app = server.mcp(&server.approve_app(&mira, "Editor", Narrowing::default()).await?.token);
    let call_api = |path| ("call_api", json!({ "method": "GET", "path": path }));
    let calls = [
        (("list_projects", json!({})), "project.list", Outcome::Ok),
        (("beeuni", json!({ "args": ["accounts", "ls"] })), "account.list", Outcome::Ok),
        (call_api("/v1/accounts/tokens"), "token.list", Outcome::Denied),
        // None of these reaches an operation that is audited.
        (("beeuni", json!({ "args": ["--help"] })), "server.mcp", Outcome::Ok),
        (("beeuni", json!({ "args": ["login"] })), "server.mcp", Outcome::Failed),
        (("read_session", json!({})), "server.mcp", Outcome::Failed),
        (call_api("/v1/health"), "server.mcp", Outcome::Ok),
        (call_api("/v1/nothing"), "server.mcp", Outcome::Failed),
        (call_api("/v1/oauth/grants"), "server.mcp", Outcome::Denied),
    ];
    for ((tool, arguments), ..) in &calls {
        app.with("x-mcp-tool", "forged").outcome(tool, arguments.clone()).await?;
    }

    let mut events = mira.call(events_of(mira.account_id)).await?.events;
    events.retain(|event| event.mcp_tool.is_some());
    assert!(
        events.iter().all(|it| it.credential_kind == CredentialKind::OauthApp && it.app_name == Some("Editor".into()))
    );
    let recorded = events.iter().rev().map(|event| (event.mcp_tool.as_deref().unwrap(), &*event.action, event.outcome));
    assert_eq!(recorded.collect::<Vec<_>>(), calls.map(|((tool, _), action, outcome)| (tool, action, outcome)));
    server.finish().await
}
