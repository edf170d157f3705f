//! The modern era (2026-07-28), and the three legacy versions.

use serde_json::{Value, json};

use super::*;

const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

#[tokio::test]
async fn case_04_modern_results_have_the_fields_that_clients_demand() -> TestResult {
    let (server, _, mcp) = connected().await?;
    let list = mcp.result("tools/list", json!({})).await?;
    let discovery = mcp.result("server/discover", json!({})).await?;
    let call = mcp.result("tools/call", json!({ "name": "list_projects" })).await?;

    for result in [&list, &discovery, &call] {
        assert_eq!(result["resultType"], "complete");
        assert_eq!(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "beeuni");
    }
    for cacheable in [&list, &discovery] {
        assert!(cacheable["ttlMs"].is_u64() && cacheable["cacheScope"] == "public");
    }
    assert_eq!(keys(&list), ["resultType", "_meta", "ttlMs", "cacheScope", "tools"]);
    assert_eq!(
        (&discovery["supportedVersions"], &discovery["capabilities"]),
        (&json!([MODERN]), &json!({ "tools": {} }))
    );
    assert!(discovery["instructions"].as_str().is_some_and(|text| text.len() < 2048));
    server.finish().await
}

#[tokio::test]
async fn case_05_initialize_repeats_a_legacy_version_and_otherwise_offers_the_newest() -> TestResult {
    let (server, _, mcp) = connected().await?;
    let repeated = ["2025-03-26", "2025-06-18", "2025-11-25"].map(|version| (version, version));
    for (asked, answered) in repeated.into_iter().chain([(MODERN, "2025-11-25"), ("2024-11-05", "2025-11-25")]) {
        for client in [mcp.clone(), mcp.with("mcp-protocol-version", asked)] {
            let reply = client.post(rpc("initialize", json!({ "protocolVersion": asked }))).await?;
            assert_eq!((reply.status, &reply.json["result"]["protocolVersion"]), (200, &json!(answered)));
            assert_eq!(keys(&reply.json["result"]), ["protocolVersion", "serverInfo", "capabilities", "instructions"]);
        }
    }
    server.finish().await
}

#[tokio::test]
async fn case_07_a_call_needs_no_arguments_and_no_handshake() -> TestResult {
    let (server, _, mcp) = connected().await?;
    let expected = json!({ "content": [{ "type": "text", "text": r#"{"projects":[]}"# }] });
    let nothings = [Value::Null, json!({}), json!(""), json!("{}"), json!({ "random_string": "x" })];
    let with_arguments = nothings.map(|arguments| json!({ "name": "list_projects", "arguments": arguments }));
    for params in
        with_arguments.into_iter().chain([json!({ "name": "list_projects", "_meta": { "progressToken": 1 } })])
    {
        assert_eq!(mcp.post(rpc("tools/call", params)).await?.json["result"], expected);
    }
    server.finish().await
}

#[tokio::test]
async fn a_legacy_client_gets_no_modern_fields_and_never_a_404() -> TestResult {
    let (server, _, mcp) = connected().await?;
    for version in ["", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let client = mcp.with("mcp-protocol-version", version);
        assert_eq!(client.post(rpc("ping", Value::Null)).await?.json["result"], json!({}));
        assert_eq!(keys(&client.post(rpc("tools/list", json!({}))).await?.json["result"]), ["tools"]);
        assert_eq!(client.post(rpc("resources/list", json!({}))).await?.codes(), (200, -32601));
    }
    let unknown = mcp.with("mcp-protocol-version", "2024-11-05").post(rpc("ping", json!({}))).await?;
    assert_eq!((unknown.codes(), &unknown.json["error"]["data"]["requested"]), ((400, -32022), &json!("2024-11-05")));
    server.finish().await
}

#[tokio::test]
async fn an_unknown_tool_is_a_protocol_error_in_both_eras() -> TestResult {
    let (server, _, mcp) = connected().await?;
    let params = json!({ "name": "fly" });
    let modern = mcp.announcing("tools/call", "fly").post(modern_rpc("tools/call", params.clone())).await?;
    assert_eq!(modern.codes(), (200, -32602));
    for params in [params, json!({}), json!(["list_projects"]), json!({ "name": 7 })] {
        assert_eq!(mcp.post(rpc("tools/call", params)).await?.codes(), (200, -32602));
    }
    server.finish().await
}

#[tokio::test]
async fn a_modern_request_needs_its_meta() -> TestResult {
    let (server, _, mcp) = connected().await?;
    let announced = mcp.announcing("tools/list", "");
    for meta in [Value::Null, json!({}), json!({ VERSION: MODERN }), json!({ CAPABILITIES: {} }), json!([MODERN, {}])] {
        assert_eq!(announced.post(rpc("tools/list", json!({ "_meta": meta }))).await?.codes(), (400, -32602), "{meta}");
    }
    // Either of these makes a request modern, with no header.
    for request in [rpc("server/discover", json!({})), rpc("tools/list", json!({ "_meta": { VERSION: MODERN } }))] {
        assert_eq!(mcp.post(request).await?.codes(), (400, -32602));
    }
    server.finish().await
}

#[tokio::test]
async fn modern_headers_must_agree_with_the_body() -> TestResult {
    let (server, _, mcp) = connected().await?;
    let (client, call) =
        (mcp.announcing("tools/call", "list_projects"), modern_rpc("tools/call", json!({ "name": "list_projects" })));
    let mismatches = [
        ("mcp-protocol-version", ""),
        ("mcp-protocol-version", "2025-11-25"),
        ("mcp-method", ""),
        ("mcp-method", "Tools/Call"),
        ("mcp-name", ""),
        ("mcp-name", "read_file"),
        ("mcp-name", "=?base64?!?="),
    ];
    for (header, value) in mismatches {
        let reply = client.with(header, value).post(&call).await?;
        assert_eq!((reply.codes(), &reply.json["id"]), ((400, -32020), &json!(1)), "{header}: {value}");
    }
    assert_eq!(client.with("mcp-name", "=?base64?bGlzdF9wcm9qZWN0cw==?=").post(&call).await?.codes(), (200, 0));
    server.finish().await
}

#[tokio::test]
async fn the_modern_era_has_one_version_and_three_methods() -> TestResult {
    let (server, _, mcp) = connected().await?;
    for version in ["2099-01-01", "2025-11-25"] {
        let request = rpc("tools/list", json!({ "_meta": { VERSION: version, CAPABILITIES: {} } }));
        let reply = mcp.with("mcp-protocol-version", version).post(request).await?;
        assert_eq!(reply.codes(), (400, -32022));
        assert_eq!(reply.json["error"]["data"], json!({ "supported": [MODERN], "requested": version }));
    }
    for method in ["initialize", "ping", "subscriptions/listen", "resources/list"] {
        assert_eq!(mcp.announcing(method, "").post(modern_rpc(method, json!({}))).await?.codes(), (404, -32601));
    }
    server.finish().await
}

#[tokio::test]
async fn only_the_oldest_version_has_batches() -> TestResult {
    let (server, _, mcp) = connected().await?;
    let (ping, notification) =
        (rpc("ping", json!({})), json!({ "jsonrpc": "2.0", "method": "notifications/cancelled" }));
    let call = json!({ "jsonrpc": "2.0", "id": "b", "method": "tools/call", "params": { "name": "list_projects" } });
    let batch = json!([ping, notification, call, ["2.0", 3, "ping", {}]]);

    for version in ["", "2025-03-26"] {
        let answers = mcp.with("mcp-protocol-version", version).post(&batch).await?.json;
        let summary = answers.as_array().unwrap().iter().map(|answer| json!([answer["id"], answer["error"]["code"]]));
        assert_eq!(summary.collect::<Value>(), json!([[1, null], ["b", null], [null, -32600]]));
    }
    assert_eq!(mcp.post(json!([notification])).await?.status, 202);
    assert_eq!(mcp.post(json!(vec![&ping; 32])).await?.status, 200);
    assert_eq!(mcp.post(json!(vec![&ping; 33])).await?.codes(), (400, -32600));
    for version in ["2025-06-18", "2025-11-25", MODERN] {
        assert_eq!(mcp.with("mcp-protocol-version", version).post(&batch).await?.codes(), (400, -32600));
    }
    server.finish().await
}
