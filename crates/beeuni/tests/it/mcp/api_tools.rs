//! `search_api`, `describe_api` and `call_api`.

use beeuni_api::{Narrowing, server::GetOpenApi};
use serde_json::{Value, json};

use super::*;

/// Queries, each with the route that must come first. Model-labelled.
const SEARCHES: &[(&str, &str)] = &[
    ("create a token", "POST /v1/accounts/tokens"),
    ("make a new API key", "POST /v1/accounts/tokens"),
    ("remove one of my tokens", "DELETE /v1/accounts/tokens/{tokenId}"),
    ("who am i", "GET /v1/me"),
    ("whoami", "GET /v1/me"),
    ("audit log", "GET /v1/accounts/{accountId}/audit"),
    ("ListProjects", "GET /v1/projects"),
    ("create a project", "POST /v1/accounts/{accountId}/projects"),
    ("import a git repository", "POST /v1/accounts/{accountId}/projects"),
    ("rename project", "PATCH /v1/projects/{projectId}"),
    ("delete secret", "DELETE /v1/projects/{projectId}/secrets/{name}"),
    ("add a secret", "POST /v1/projects/{projectId}/secrets"),
    ("list secrets", "GET /v1/projects/{projectId}/secrets"),
    ("list sessions", "GET /v1/projects/{projectId}/sessions"),
    ("create session", "POST /v1/projects/{projectId}/sessions"),
    ("stop a session", "POST /v1/sessions/{sessionId}/stop"),
    ("cancel the running turn", "POST /v1/sessions/{sessionId}/interrupt"),
    ("undelete a session", "POST /v1/sessions/{sessionId}/restore"),
    ("delete project", "DELETE /v1/projects/{projectId}"),
    ("list deleted projects", "GET /v1/projects/deleted"),
    ("project details", "GET /v1/projects/{projectId}"),
    ("set an environment variable", "POST /v1/projects/{projectId}/secrets"),
    ("give someone access to a project", "POST /v1/projects/{projectId}/access"),
    ("invite a member", "POST /v1/accounts/{accountId}/invitations"),
    ("upload a file to the sandbox", "PUT /v1/sessions/{sessionId}/files/content"),
    ("read a file from the repo", "GET /v1/projects/{projectId}/files/content"),
    ("how do I start a new session?", "POST /v1/projects/{projectId}/sessions"),
    ("branches", "GET /v1/projects/{projectId}/branches"),
    ("add a model provider", "POST /v1/accounts/{accountId}/providers"),
    ("remove a user from the account", "DELETE /v1/accounts/{accountId}/members/{userId}"),
];

fn route(found: &Value) -> String {
    format!("{} {}", found["method"].as_str().unwrap_or_default(), found["path"].as_str().unwrap_or_default())
}

fn references(node: &Value) -> Vec<&str> {
    match node {
        Value::Object(members) => {
            node["$ref"].as_str().into_iter().chain(members.values().flat_map(references)).collect()
        }
        Value::Array(items) => items.iter().flat_map(references).collect(),
        _ => Vec::new(),
    }
}

/// Those of [`SEARCHES`] that put another route first, and that route.
pub async fn misranked_routes(mcp: &Mcp) -> TestResult<Vec<(&'static str, String)>> {
    let mut misses = Vec::new();
    for (query, expected) in SEARCHES {
        let first = route(&mcp.call("search_api", json!({ "query": query })).await?["routes"][0]);
        misses.extend((first != *expected).then_some((*query, first)));
    }
    Ok(misses)
}

#[tokio::test]
async fn a_search_in_plain_words_puts_the_right_route_first() -> TestResult {
    let (server, _, mcp) = connected().await?;
    assert_eq!(misranked_routes(&mcp).await?, []);

    let two = mcp.call("search_api", json!({ "query": "list", "limit": 2 })).await?;
    assert!(two["routes"].as_array().is_some_and(|routes| routes.len() == 2 && routes[1]["summary"].is_string()));
    assert_eq!(mcp.call("search_api", json!({ "query": "zebra" })).await?, json!({ "routes": [] }));
    assert!(!mcp.text("search_api", json!({ "query": "oauth mcp git connected apps" })).await?.contains("/v1/oauth"));
    server.finish().await
}

#[tokio::test]
async fn every_route_is_described_with_no_dangling_reference() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    let document = mira.call(GetOpenApi {}).await?;
    for (path, operations) in document["paths"].as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/v1/"))
    {
        for method in operations.as_object().unwrap().keys() {
            let description = mcp.call("describe_api", json!({ "method": method, "path": path })).await?;
            assert_eq!(route(&description), format!("{} {path}", method.to_uppercase()));
            assert!(
                references(&description).iter().all(|target| description.pointer(&target[1..]).is_some()),
                "{path}"
            );
        }
    }
    server.finish().await
}

#[tokio::test]
async fn a_route_is_described_from_a_concrete_path_too() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    let describe = |method, path: &str| json!({ "method": method, "path": path });

    let audit =
        mcp.call("describe_api", describe("get", &format!("/v1/accounts/{}/audit?limit=1", mira.account_id))).await?;
    assert_eq!(route(&audit), "GET /v1/accounts/{accountId}/audit");
    assert_eq!((&audit["parameters"][0]["name"], &audit["request_body"]), (&json!("accountId"), &Value::Null));
    assert!(audit["response"]["properties"]["events"]["items"]["properties"]["mcp_tool"].is_object());

    let create = mcp.call("describe_api", describe("POST", "/v1/accounts/tokens")).await?;
    assert_eq!(create["request_body"]["required"], json!(["name"]));
    assert_mentions(&mcp.error("describe_api", describe("GET", "/v1/zebra")).await?, &["/v1/zebra", "search_api"]);
    assert_mentions(&mcp.error("describe_api", describe("PUT", "/v1/me")).await?, &["Use GET"]);
    server.finish().await
}

#[tokio::test]
async fn call_api_acts_as_the_caller_and_no_further() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    let create = json!({ "method": "post", "path": "/v1/accounts/tokens", "body": r#"{"name":"ci"}"#, "query": "" });
    let created = mcp.call("call_api", create.clone()).await?;
    assert_eq!((&created["status"], &created["body"]["name"]), (&json!(200), &json!("ci")));

    let path = format!("/v1/accounts/{}/audit", mira.account_id);
    let read = json!({ "method": "GET", "path": path, "query": { "action": "token.create", "limit": 1 }, "body": {} });
    assert_eq!(mcp.call("call_api", read.clone()).await?["body"]["events"][0]["mcp_tool"], "call_api");

    let app = server.mcp(&server.approve_app(&mira, "Editor", Narrowing::default()).await?.token);
    let outsider = server.mcp(&server.sign_up("noor").await?.token);
    for (client, call) in [(app, create), (outsider, read)] {
        let refusal: Value = serde_json::from_str(&client.error("call_api", call).await?)?;
        assert!(refusal["status"] == 403 && refusal["body"]["detail"].is_string(), "{refusal}");
    }
    server.finish().await
}

#[tokio::test]
async fn a_call_that_cannot_be_sent_says_why() -> TestResult {
    let (server, _, mcp) = connected().await?;
    let mistakes = [
        (json!({ "method": "FETCH", "path": "/v1/me" }), "Use GET, POST"),
        (json!({ "method": "GET", "path": "/settings" }), "Start it with /v1/"),
        (json!({ "method": "GET", "path": format!("{}/v1/me", server.url) }), "leave out the host"),
        (json!({ "method": "GET", "path": "/v1/projects/{projectId}" }), "still holds \"{projectId}\""),
        (json!({ "method": "GET", "path": "/v1/me", "body": { "a": 1 } }), "takes no body"),
        (json!({ "method": "POST", "path": "/v1/accounts/tokens", "query": { "name": "a" } }), "takes no query"),
        (json!({ "method": "GET", "path": format!("/v1/{}", "%25".repeat(9000)) }), "over 4096 bytes"),
        (json!({ "method": "GET", "path": "/v1/zebra" }), "search_api"),
    ];
    for (call, cause) in mistakes {
        assert_mentions(&mcp.error("call_api", call).await?, &[cause]);
    }
    server.finish().await
}

#[tokio::test]
async fn no_spelling_leads_a_tool_to_oauth_or_back_to_mcp() -> TestResult {
    let (server, _, mcp) = connected().await?;
    let paths = format!(
        "/v1/mcp /v1/mcp/ v1/mcp //v1//mcp /v1/./mcp /v1/projects/../mcp /v1/%6dcp /v1/%256dcp /v1/MCP /v1/mcp?a=b \
         /v1/x/%2e%2e/mcp {}/v1/mcp /v1/oauth/grants /v1/oauth/register /v1/oauth%2Ftoken",
        server.url
    );
    for path in paths.split(' ') {
        let direct = mcp.error("call_api", json!({ "method": "GET", "path": path })).await?;
        let by_cli = mcp.error("beeuni", json!({ "args": ["api", "GET", path] })).await?;
        assert_mentions(&direct, &["o tool can call"]);
        assert_mentions(&by_cli, &["o tool can call"]);
    }
    server.finish().await
}
