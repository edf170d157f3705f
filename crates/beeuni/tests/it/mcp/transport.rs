//! What both eras share: origins, tokens, HTTP methods and the JSON-RPC envelope.

use std::time::Duration;

use beeuni_api::{Narrowing, users::SESSION_COOKIE, users::SignIn};
use http::Method;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use super::*;

fn ping() -> Value {
    rpc("ping", json!({}))
}

#[tokio::test]
async fn case_01_a_notification_gets_202_and_no_body() -> TestResult {
    let (server, _, mcp) = connected().await?;
    for method in ["notifications/initialized", "notifications/unheard-of", "tools/call"] {
        for client in [mcp.clone(), mcp.with("mcp-protocol-version", MODERN)] {
            let reply = client.post(json!({ "jsonrpc": "2.0", "method": method })).await?;
            assert_eq!((reply.status, &*reply.text), (202, ""));
        }
    }
    server.finish().await
}

#[tokio::test]
async fn case_02_get_with_a_good_token_gets_405() -> TestResult {
    let (server, _, mcp) = connected().await?;
    for method in [Method::GET, Method::DELETE, Method::PUT, Method::HEAD] {
        let reply = mcp.with("accept", "text/event-stream").send(method, "").await?;
        assert_eq!((reply.status, reply.header("allow")), (405, "POST"));
    }
    server.finish().await
}

#[tokio::test]
async fn case_03_any_method_without_a_token_gets_the_challenge() -> TestResult {
    let (server, mira, _) = connected().await?;
    let metadata = format!("{}/.well-known/oauth-protected-resource/v1/mcp", server.url);
    let challenge = format!("Bearer resource_metadata=\"{metadata}\", scope=\"beeuni\"");
    let session = server.anonymous().call(SignIn { email: mira.email.clone(), password: PASSWORD.into() }).await?;
    let stranger = server.mcp("").with("mcp-protocol-version", "2024-11-05").with("host", "forged.example");
    let with_cookie = stranger.with("cookie", &format!("{SESSION_COOKIE}={}", session.token.expose()));

    for method in [Method::GET, Method::DELETE, Method::POST] {
        for client in [&stranger, &with_cookie] {
            let reply = client.send(method.clone(), "").await?;
            assert_eq!((reply.status, reply.header("www-authenticate")), (401, &*challenge));
        }
    }
    let reply = server.mcp("beeuni_pat_unknown").post(ping()).await?;
    assert_eq!(reply.header("www-authenticate"), format!("{challenge}, error=\"invalid_token\""));
    server.finish().await
}

#[tokio::test]
async fn case_06_an_id_comes_back_as_it_was_sent() -> TestResult {
    let (server, _, mcp) = connected().await?;
    for id in [r#""init-1""#, "0", "-7", r#""""#, r#""\u00e9\"""#, "123456789012345678901234567890"] {
        for rest in [r#""method":"initialize""#, r#""method":"nothing""#, r#""method":7"#] {
            let reply = mcp.post(format!(r#"{{"jsonrpc":"2.0", "id" : {id} ,{rest}}}"#)).await?;
            assert_mentions(&reply.text, &[&format!(r#""id":{id},"#)]);
        }
    }
    server.finish().await
}

#[tokio::test]
async fn case_08_any_accept_header_is_served_json() -> TestResult {
    let (server, _, mcp) = connected().await?;
    for accept in ["application/json", "*/*", "text/event-stream", "application/json, text/event-stream"] {
        let reply = mcp.with("accept", accept).post(ping()).await?;
        assert_eq!((reply.codes(), reply.header("content-type")), ((200, 0), "application/json"));
    }
    server.finish().await
}

#[tokio::test]
async fn case_09_an_expired_token_is_a_401_and_not_a_tool_error() -> TestResult {
    let (server, mira, _) = connected().await?;
    let app = server.mcp(&server.approve_app(&mira, "Editor", Narrowing::default()).await?.token);
    app.call("list_projects", json!({})).await?;

    server.advance(Duration::from_secs(3601))?;

    let reply = app.post(rpc("tools/call", json!({ "name": "list_projects" }))).await?;
    assert_eq!(reply.status, 401);
    assert_mentions(reply.header("www-authenticate"), &["error=\"invalid_token\""]);
    server.finish().await
}

#[tokio::test]
async fn case_19_a_preflight_needs_no_token_and_a_page_can_read_the_challenge() -> TestResult {
    let server = TestServer::start().await?;
    let page = server.mcp("").with("origin", "https://claude.ai");

    let preflight = page.send(Method::OPTIONS, "").await?;
    assert_eq!((preflight.status, preflight.header("access-control-allow-origin")), (204, "https://claude.ai"));
    let headers = ["Authorization", "Content-Type", "MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"];
    assert_mentions(preflight.header("access-control-allow-headers"), &headers);

    let refusal = page.post(ping()).await?;
    assert_eq!((refusal.status, refusal.header("access-control-allow-origin")), (401, "https://claude.ai"));
    assert_eq!(refusal.header("access-control-expose-headers"), "WWW-Authenticate");
    assert_eq!(refusal.header("access-control-allow-credentials"), "");
    server.finish().await
}

#[tokio::test]
async fn origins_are_judged_by_the_settings_and_before_the_token() -> TestResult {
    let settings = ["--public-url", "https://hive.example", "--mcp-allow-origin", "https://Tools.example/"];
    let server = TestServer::start_with(move |serve| _ = serve.args(settings)).await?;
    let mcp = server.mcp(&server.sign_up("mira").await?.token);

    let allowed = "https://hive.example https://tools.example https://chatgpt.com http://localhost:6274 \
                   http://127.0.0.1 http://[::1]:80 http://[::1]";
    for origin in allowed.split(' ') {
        assert_eq!(mcp.with("origin", origin).post(ping()).await?.status, 200, "{origin}");
    }
    let refused = "https://evil.example null http://hive.example https://claude.ai.evil.example \
                   http://localhost.evil.example http://app.localhost http://localhost:80@evil.example";
    for origin in refused.split(' ') {
        for method in [Method::POST, Method::OPTIONS] {
            let reply = server.mcp("").with("origin", origin).with("host", "evil.example").send(method, "").await?;
            assert_eq!((reply.status, reply.header("access-control-allow-origin")), (403, ""), "{origin}");
        }
    }
    server.finish().await
}

#[tokio::test]
async fn no_session_is_issued_or_heeded_with_or_without_a_final_slash() -> TestResult {
    let (server, _, mcp) = connected().await?;
    let mut stale = mcp.with("mcp-session-id", "gone").with("last-event-id", "9");
    stale.url.push('/');
    for client in [mcp, stale] {
        let reply = client.post(rpc("initialize", json!({}))).await?;
        assert_eq!((reply.codes(), reply.header("mcp-session-id")), ((200, 0), ""));
    }
    server.finish().await
}

#[tokio::test]
async fn a_body_must_be_declared_as_json_and_within_the_limit() -> TestResult {
    let (server, mira, mcp) = connected().await?;
    for (declared, status) in [("", 415), ("text/plain", 415), ("Application/JSON; charset=utf-8", 200)] {
        assert_eq!(mcp.with("content-type", declared).post(ping()).await?.status, status, "{declared}");
    }
    assert_eq!(mcp.post(format!("\u{feff}\r\n{}\r\n", ping())).await?.codes(), (200, 0));

    // The refusal comes before any of the body is sent.
    let mut connection = TcpStream::connect(server.url.trim_start_matches("http://")).await?;
    let headers = format!("Authorization: Bearer {}\r\nContent-Type: application/json", mira.token);
    let head = format!("POST /v1/mcp HTTP/1.1\r\nHost: h\r\n{headers}\r\nContent-Length: {}\r\n\r\n", (48 << 20) + 1);
    connection.write_all(head.as_bytes()).await?;
    assert_mentions(&BufReader::new(connection).lines().next_line().await?.unwrap_or_default(), &["413"]);
    server.finish().await
}

#[tokio::test]
async fn what_is_not_a_request_gets_400_with_its_code() -> TestResult {
    let (server, _, mcp) = connected().await?;
    for unparsable in [&b""[..], b"{", b"ping", b"[1,", b"{} {}", b"{\"id\":\"\xff\"}", &[b'['; 100_000]] {
        assert_eq!(mcp.send(Method::POST, unparsable.to_vec()).await?.codes(), (400, -32700));
    }
    let ids =
        ["null", "1.5", "true", "{}", "[1]"].map(|id| format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"ping"}}"#));
    let others = [
        "7",
        "null",
        "{}",
        "[]",
        r#"{"id":1,"method":"ping"}"#,
        r#"{"jsonrpc":"1.0","id":1,"method":"ping"}"#,
        r#"{"jsonrpc":"2.0","id":1,"result":{}}"#,
        r#"{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/list"}"#,
    ];
    for invalid in ids.iter().map(String::as_str).chain(others) {
        assert_eq!(mcp.post(invalid).await?.codes(), (400, -32600), "{invalid}");
    }
    server.finish().await
}
