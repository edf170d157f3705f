//! The `http` provider.

use super::*;

async fn api(service: &Service) -> TestResult<Workspace> {
    workspace_with(json!({ "api": { "provider": "http", "base_url": format!("{}/v1", service.url) } }), "").await
}

#[tokio::test]
async fn each_method_is_an_action_with_its_risk() -> TestResult {
    let service = Service::start(|_| reply(200, &[("etag", "\"7\""), ("content-type", "text/plain")], "abc")).await?;
    let workspace = api(&service).await?;
    assert_eq!(workspace.connector("api").await?["action_count"], 6);

    for (name, risk) in [
        ("get", "read"),
        ("post", "write"),
        ("put", "write"),
        ("patch", "write"),
        ("delete", "destructive"),
        ("head", "read"),
    ] {
        let (tool, method) = (format!("api.{name}"), name.to_uppercase());
        let described = workspace.tool("describe_connector_action", json!({ "tool": tool })).await?;
        assert_eq!([&described["risk"], &described["method"]], [risk, &method]);
        workspace.call(&tool, json!({ "path": "/notes" })).await?;
        assert_eq!([service.last().method, service.last().target], [&method, "/v1/notes"]);
    }
    let head = workspace.call("api.head", json!({})).await?;
    assert_eq!(service.last().target, "/v1");
    assert_eq!([&head["data"]["etag"], &head["data"]["content-length"]], ["\"7\"", "3"]);
    workspace.server.finish().await
}

#[tokio::test]
async fn a_path_is_taken_as_people_write_it() -> TestResult {
    let service = Service::echoing().await?;
    let workspace = api(&service).await?;
    for (args, target) in [
        (json!({ "path": "notes/é {1}/100%" }), "/v1/notes/%C3%A9%20%7B1%7D/100%25"),
        (json!({ "path": "/projects/a%2fb:run/" }), "/v1/projects/a%2Fb:run/"),
        (json!({ "path": "/a?b=1+2&b=%26", "query": { "c": true } }), "/v1/a?c=true&b=1%202&b=%26"),
        (json!({ "path": format!("{}/v1/notes?page=2", service.url) }), "/v1/notes?page=2"),
        (json!({ "path": "/", "query": { "a": [1, 2], "f": { "b": "c" } } }), "/v1/?a=1&a=2&f%5Bb%5D=c"),
        (json!({ "path": "@other.example" }), "/v1/@other.example"),
    ] {
        assert_eq!(workspace.call("api.get", args).await?["data"]["target"], target);
    }
    workspace.server.finish().await
}

#[tokio::test]
async fn a_body_is_json_unless_the_call_says_otherwise() -> TestResult {
    let service = Service::echoing().await?;
    let workspace = api(&service).await?;
    let file = attach(&workspace, "api", "a.csv", b"1,2").await?;
    let form = "application/x-www-form-urlencoded";
    for (body, stated, content_type, content) in [
        (json!({ "a": [1], "f": file }), None, "application/json", r#"{"a":[1],"f":"MSwy"}"#),
        (json!(r#"{"n": 1e400}"#), None, "application/json", r#"{"n": 1e400}"#),
        (json!("Hi"), None, "text/plain; charset=utf-8", "Hi"),
        (json!("<a/>"), Some("application/xml"), "application/xml", "<a/>"),
        (json!({ "a": "b c", "m": { "k": 1 } }), Some(form), form, "a=b%20c&m%5Bk%5D=1"),
        (file.clone(), None, "text/csv", "1,2"),
    ] {
        let headers = stated.map_or(json!({}), |stated| json!({ "content-type": stated }));
        workspace.call("api.post", json!({ "path": "/a", "headers": headers, "body": body })).await?;
        assert_eq!([service.last().header("content-type"), &service.last().text()], [content_type, content]);
    }
    let upload = json!({ "path": "/a", "headers": { "Content-Type": "multipart/form-data" }, "body": { "f": file } });
    workspace.call("api.post", upload).await?;
    assert!(service.last().header("content-type").starts_with("multipart/form-data; boundary="));
    assert!(service.last().text().contains("filename=\"a.csv\"\r\nContent-Type: text/csv\r\n\r\n1,2\r\n"));
    workspace.server.finish().await
}

#[tokio::test]
async fn a_call_stays_below_the_base_url_with_its_own_method() -> TestResult {
    let (service, other) = (Service::echoing().await?, Service::echoing().await?);
    let workspace = api(&service).await?;
    let form = json!({ "Content-Type": "application/x-www-form-urlencoded" });
    for (args, cause) in [
        (json!({ "path": "/../admin" }), "another path"),
        (json!({ "path": "/a/%2E%2e/%2e./admin" }), "another path"),
        (json!({ "path": "/..%5cadmin" }), "another path"),
        (json!({ "path": other.url.trim_start_matches("http:") }), "another path"),
        (json!({ "path": format!("{}/v1/a", other.url) }), "is outside"),
        (json!({ "path": format!("{}/v10", service.url) }), "is outside"),
        (json!({ "path": format!("{}/v1/../admin", service.url) }), "is outside"),
        (json!({ "path": "/a#b" }), "never sent"),
        (json!({ "path": "/a?_method=DELETE" }), "another method"),
        (json!({ "body": "a=1&%5Fmethod=delete", "headers": form }), "another method"),
        (json!({ "body": r#"{"\u005fmethod": "DELETE"}"# }), "another method"),
        (json!({ "headers": { "X-HTTP-Method-Override": "DELETE" } }), "cannot set the header"),
        (json!({ "headers": { "Host": "other.example" } }), "cannot set the header"),
        (json!({ "headers": { "Accept": "a\nHost: b" } }), "line break"),
    ] {
        let refusal = workspace.failed_call("api.post", args.clone()).await?;
        assert!(refusal.contains(cause), "{args}: {refusal}");
    }
    assert!(service.received().is_empty() && other.received().is_empty());
    workspace.server.finish().await
}

#[tokio::test]
async fn a_rule_on_the_path_or_query_holds_however_they_are_spelled() -> TestResult {
    let service = Service::echoing().await?;
    let workspace = api(&service).await?;
    let manifest = json!({
        "connectors": { "api": { "provider": "http", "base_url": service.url } },
        "policy": { "rules": [{ "match": "api.get", "when": { "path": "/admin" }, "action": "block" }] },
    });
    workspace.push(&[("beeuni.yaml", &manifest.to_string())]).await?;

    for path in ["/admin", "admin", "/%61dmin", " /admin?x=1", &format!("{}/admin", service.url)] {
        assert!(workspace.failed_call("api.get", json!({ "path": path })).await?.contains("policy_block"), "{path}");
    }
    assert_eq!(workspace.call("api.get", json!({ "path": "/notes" })).await?["status"], "ok");
    assert_eq!(service.received().len(), 1);
    workspace.server.finish().await
}
