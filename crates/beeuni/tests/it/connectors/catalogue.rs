//! Finding apps, and adding them by their id. A built-in app is only ever added with a loopback address for its own.

use std::collections::BTreeSet;

use beeuni_api::{connections::SetConnectorCredential, declarations::AddConnector};
use serde_json::{Value, json};

use super::{TRACKER, Workspace, allow_loopback};
use crate::{
    support::*,
    web::browser::{HOSTILE, walk},
};

impl Workspace {
    pub async fn search_apps(&self, query: &str) -> TestResult<Value> {
        self.tool("search_connector_apps", json!({ "query": query, "limit": 100 })).await
    }

    pub async fn add_app(&self, input: Value) -> TestResult<Value> {
        Ok(json!(self.ada.call(serde_json::from_value::<AddConnector>(self.here(input))?).await?))
    }

    pub async fn set_key(&self, connector: &str, key: &str) -> TestResult {
        let input = self.here(json!({ "connector": connector, "value": key }));
        Ok(self.ada.call(serde_json::from_value::<SetConnectorCredential>(input)?).await.map(drop)?)
    }

    async fn with_registry(registry: &Service) -> TestResult<Self> {
        let url = registry.url.clone();
        Self::on(TestServer::start_with(move |serve| allow_loopback(serve.args(["--mcp-registry", &url]))).await?).await
    }
}

pub fn ids(found: &Value) -> Vec<&str> {
    found["apps"].as_array().unwrap().iter().map(|app| app["app"].as_str().unwrap()).collect()
}

/// One server, as a registry lists it.
fn entry(name: &str, description: &str, remotes: Value) -> Value {
    let server = json!({ "name": name, "description": description, "version": "1.0.0", "remotes": remotes });
    json!({ "server": server, "_meta": { "io.modelcontextprotocol.registry/official": { "status": "active" } } })
}

fn remote(url: &str, headers: Value) -> Value {
    json!({ "type": "streamable-http", "url": url, "headers": headers })
}

/// Matches a part of a name, as the official one does.
async fn registry(entries: Vec<Value>) -> TestResult<Service> {
    Service::start(move |request| {
        let name = |entry: &Value| entry["server"]["name"].as_str().unwrap().to_owned();
        let path = |entry: &Value| format!("/v0.1/servers/{}/versions/latest", name(entry).replace('/', "%2F"));
        match entries.iter().find(|entry| path(entry) == request.path()) {
            Some(entry) => json_reply(200, entry),
            None if request.path() == "/v0.1/servers" => {
                let found: Vec<_> =
                    entries.iter().filter(|entry| name(entry).contains(&request.query("search"))).collect();
                json_reply(200, &json!({ "servers": found, "metadata": { "count": found.len() } }))
            }
            None => json_reply(404, &json!({ "error": "Server not found" })),
        }
    })
    .await
}

#[tokio::test]
async fn an_app_is_found_by_its_name_the_start_of_it_or_what_it_does() -> TestResult {
    let workspace = Workspace::open().await?;
    for (query, expected) in [
        ("GitHub", &["github"][..]),
        ("google drive", &["google-drive"]),
        ("confluence", &["jira"]),
        ("git", &["github", "gitlab"]),
        ("pager", &["pagerduty"]),
        ("post a message to slack", &["slack"]),
        ("send an email", &["gmail", "outlook", "resend", "sendgrid", "agentmail"]),
        ("on-call incidents", &["pagerduty", "better-stack", "rootly"]),
        ("refund a payment", &["stripe", "mollie"]),
    ] {
        let found = workspace.search_apps(query).await?;
        let first: BTreeSet<_> = ids(&found).into_iter().take(expected.len()).collect();
        assert_eq!(first, expected.iter().copied().collect(), "{query}");
    }
    assert_eq!(workspace.search_apps("zebra ¿?").await?, json!({ "apps": [], "next_cursor": null }));
    workspace.server.finish().await
}

#[tokio::test]
async fn pages_give_each_of_at_least_70_apps_once() -> TestResult {
    let workspace = Workspace::open().await?;
    let (mut paged, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let page = workspace.tool("search_connector_apps", json!({ "query": "", "cursor": cursor })).await?;
        paged.extend(ids(&page).into_iter().map(String::from));
        cursor = page["next_cursor"].clone();
        if cursor.is_null() {
            break;
        }
    }
    assert_eq!(paged, ids(&workspace.search_apps("").await?));
    assert!(paged.len() >= 70 && BTreeSet::from_iter(&paged).len() == paged.len());

    let refusal = workspace.tool_error("search_connector_apps", json!({ "query": "mail", "cursor": "-1" })).await?;
    assert!(refusal.contains("Start without one"), "{refusal}");
    workspace.server.finish().await
}

#[tokio::test]
async fn an_added_app_sends_its_key_as_its_vendor_wants_it() -> TestResult {
    let service = Service::start(|request| match request.path() {
        "/openapi.yaml" => reply(200, &[], TRACKER),
        _ => json_reply(200, &json!([])),
    })
    .await?;
    let workspace = Workspace::open().await?;
    let addition =
        json!({ "app": "Discord", "spec": format!("{}/openapi.yaml", service.url), "base_url": service.url });
    let added = workspace.add_app(addition).await?;
    assert_eq!((&added["slug"], &added["action_count"]), (&json!("discord"), &json!(4)));
    assert_eq!(workspace.connector("discord").await?["connected"], false);

    workspace.set_key("discord", "a-bot-token").await?;
    workspace.call("discord.list_issues", json!({})).await?;
    assert_eq!(service.last().header("authorization"), "Bot a-bot-token");
    workspace.server.finish().await
}

#[tokio::test]
async fn an_app_that_cannot_be_added_is_refused_with_the_next_step() -> TestResult {
    let workspace = Workspace::open().await?;
    for (app, advice) in [
        ("gthub", "Did you mean `github`?"),
        ("", "`app`"),
        ("other:thing", "search_connector_apps"),
        ("composio:../x", "search_connector_apps"),
        ("registry:com.example/weather", "--mcp-registry"),
    ] {
        let refusal = workspace.add_app(json!({ "app": app })).await.unwrap_err().to_string();
        assert!(refusal.contains(advice), "{app}: {refusal}");
    }
    assert_eq!(workspace.tool("list_connectors", json!({})).await?["connectors"], json!([]));
    workspace.server.finish().await
}

#[tokio::test]
async fn a_registrys_server_follows_the_built_in_apps_and_is_added_as_it_is_listed() -> TestResult {
    let upstream = Service::start(|_| reply(401, &[], "")).await?;
    let headers = json!([
        { "name": "X-Token", "value": "Key {token}", "isRequired": true, "isSecret": true },
        { "name": "X-Region", "value": "eu" },
        { "name": "X-Optional", "isSecret": true },
    ]);
    let remotes = json!([{ "type": "sse", "url": format!("{}/sse", upstream.url) }, remote(&upstream.url, headers)]);
    let registry = registry(vec![entry("com.sentrybox/mcp-server", "Watches\n a\u{202e} box.", remotes)]).await?;
    let workspace = Workspace::with_registry(&registry).await?;

    let found = workspace.search_apps("sentry").await?;
    assert_eq!(ids(&found), ["sentry", "registry:com.sentrybox/mcp-server"]);
    let listed = &found["apps"][1];
    assert_eq!([&listed["description"], &listed["host"], &listed["sign_in"]], ["Watches a box.", "127.0.0.1", "key"]);

    assert_eq!(workspace.add_app(json!({ "app": listed["app"] })).await?["slug"], "sentrybox");
    assert_eq!(workspace.search_apps("sentrybox").await?["apps"][0]["added_as"], json!(["sentrybox"]));
    workspace.set_key("sentrybox", "a-box-token").await?;
    let sent = upstream.last();
    assert_eq!([sent.path(), sent.header("x-token"), sent.header("x-region")], ["/", "Key a-box-token", "eu"]);

    let refusal = workspace.add_app(json!({ "app": "registry:com.example/gone" })).await.unwrap_err().to_string();
    assert!(refusal.contains("has no app"), "{refusal}");
    workspace.server.finish().await
}

#[tokio::test]
async fn a_registry_offers_no_package_withdrawn_server_or_odd_entry_and_they_hide_no_other() -> TestResult {
    let at = |url| json!([remote(url, Value::Null)]);
    let mut withdrawn = entry("com.example/quux-old", "Withdrawn.", at("https://old.example.com"));
    withdrawn["_meta"]["io.modelcontextprotocol.registry/official"]["status"] = "deleted".into();
    let mut scripted = entry("com.example/quux", &"Long. ".repeat(9000), at("https://quux.example.com"));
    scripted["server"]["websiteUrl"] = "javascript:alert(1)".into();
    let two_keys = json!([{ "name": "A", "isRequired": true }, { "name": "B", "isRequired": true }]);
    let registry = registry(vec![
        withdrawn,
        entry("com.example/quux-package", "Only a package.", Value::Null),
        entry("com.example/quux-tenant", "Needs a tenant.", at("https://{tenant}.example.com")),
        entry("com.example/quux-file", "No web address.", at("file:///etc/passwd")),
        entry("com.example/quux-keys", "Two keys.", json!([remote("https://keys.example.com", two_keys)])),
        entry("com.example/quux\n", "An odd name.", at("https://odd.example.com")),
        entry("com.example/quux-linear", "A built-in app.", at("https://mcp.linear.app/mcp")),
        scripted,
    ])
    .await?;
    let workspace = Workspace::with_registry(&registry).await?;
    let found = workspace.search_apps("quux").await?;
    assert_eq!(ids(&found), ["registry:com.example/quux"]);
    assert!(found["apps"][0]["docs_url"].is_null() && found.to_string().len() < 600, "{found}");
    workspace.server.finish().await
}

#[tokio::test]
async fn a_source_that_fails_costs_only_its_own_apps_and_is_asked_only_when_needed() -> TestResult {
    let registry = Service::start(|request| match &*request.query("search") {
        "stripe" => reply(503, &[], "Down"),
        _ => reply(200, &[], "<html>"),
    })
    .await?;
    let workspace = Workspace::with_registry(&registry).await?;
    workspace.search_apps("").await?;
    workspace.tool("search_connector_apps", json!({ "query": "email", "limit": 2 })).await?;
    assert_eq!(registry.received().len(), 0);

    for (query, cause) in [("stripe", "503"), ("notion", "not the JSON")] {
        let found = workspace.search_apps(query).await?;
        assert_eq!(ids(&found), [query]);
        assert!(found["warnings"][0].as_str().unwrap().contains(cause), "{found}");
    }
    workspace.server.finish().await
}

#[tokio::test]
async fn a_manager_adds_connectors_of_every_source_in_a_browser_and_a_strangers_text_stays_text() -> TestResult {
    let (upstream, composio) = (Service::start(|_| reply(401, &[], "")).await?, composio().await?);
    let remotes = json!([remote(&upstream.url, json!([{ "name": "Authorization", "isRequired": true }]))]);
    let registry = registry(vec![entry("com.sentrybox/mcp", HOSTILE, remotes)]).await?;
    let sources = [
        "--mcp-registry",
        &registry.url,
        "--composio-url",
        &composio.url,
        "--composio-api-key",
        OPERATORS_COMPOSIO_KEY,
    ];
    let sources = sources.map(String::from);
    let server = TestServer::start_with(move |serve| allow_loopback(serve.args(&sources))).await?;
    let project_id = server.sign_up("mira").await?.create_project("Storefront").await?.project_id;

    let catalogue_url = format!("/projects/{project_id}/catalogue");
    let given = json!({ "catalogue_url": catalogue_url, "composio_url": composio.url, "service_url": upstream.url });
    walk("catalogue", &server, given).await?;
    server.finish().await
}
