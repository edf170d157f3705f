//! The `composio` provider: its tools, whose key and user a call has, and signing in on Composio's page.

use serde_json::Value;

use super::*;
use crate::connectors::{allow_loopback, catalogue::ids};

impl Workspace {
    async fn with_operators_key(composio: &Service) -> TestResult<Self> {
        let url = composio.url.clone();
        let server = TestServer::start_with(move |serve| {
            allow_loopback(serve.args(["--composio-url", &url]).env("BEEUNI_COMPOSIO_API_KEY", OPERATORS_COMPOSIO_KEY));
        });
        Self::on(server.await?).await
    }

    /// Each connector is a slug and its toolkit.
    async fn declare_toolkits(&self, composio: &Service, connectors: &[(&str, &str)]) -> TestResult {
        let line = |(slug, app): &(_, _)| {
            format!("  {slug}: {{ provider: composio, app: {app}, base_url: {} }}\n", composio.url)
        };
        self.push(&[(
            "beeuni.yaml",
            &format!("connectors:\n{}{ALLOW_ALL}\n", String::from_iter(connectors.iter().map(line))),
        )])
        .await
    }

    async fn sign_in_with_own_key(&self, connector: &str, key: &str) -> TestResult<Result<Connected, Problem>> {
        let browser = self.server.browser(&self.ada).await?;
        let start = self.here(json!({ "connector": connector, "composio_key": key }));
        Ok(match browser.call(serde_json::from_value::<StartConnectorOauth>(start)?).await {
            Ok(page) => browser.call(answer(&approved(&page.url).await?)).await,
            Err(problem) => Err(problem),
        })
    }
}

/// The key and the body of the last request.
fn last_call(composio: &Service) -> (String, Value) {
    let request = composio.last();
    (request.header("x-api-key").into(), serde_json::from_slice(&request.body).unwrap())
}

#[tokio::test]
async fn a_key_turns_a_toolkits_pages_of_tools_into_actions_that_run() -> TestResult {
    let (composio, workspace) = (composio().await?, Workspace::open().await?);
    workspace.declare_toolkits(&composio, &[("mail", "gmail")]).await?;
    assert_eq!(workspace.connector("mail").await?["connected"], false);
    assert_eq!(composio.received().len(), 0);

    workspace.set_key("mail", OWN_COMPOSIO_KEY).await?;
    assert_eq!(composio.last().query("toolkit_versions"), "latest");
    let found = workspace.tool("search_connector_actions", json!({})).await?;
    let risks = found["actions"].as_array().unwrap().iter().map(|it| format!("{} {}", it["tool"], it["risk"]));
    let expected = r#""mail.delete_message" "destructive", "mail.fetch" "read", "mail.send_email" "write""#;
    assert_eq!(Vec::from_iter(risks).join(", "), expected);

    let input = json!({ "tool": "mail.send_email", "args": { "to": "bo", "user_id": "me" } });
    let result = workspace.ada.call(serde_json::from_value::<CallAction>(workspace.here(input))?).await?;
    assert!(result.data.as_ref().unwrap().get().contains("18446744073709551617"), "{result:?}");
    assert!(!json!(result).to_string().contains(OWN_COMPOSIO_KEY));
    let body = json!({ "user_id": "default", "version": "latest", "arguments": { "to": "bo", "user_id": "me" } });
    assert_eq!(last_call(&composio), (OWN_COMPOSIO_KEY.into(), body));
    assert_eq!(composio.last().target, "/api/v3/tools/execute/GMAIL_SEND_EMAIL");
    workspace.finish_without(&[OWN_COMPOSIO_KEY]).await
}

#[tokio::test]
async fn a_call_that_fails_says_why_and_one_that_is_wrong_is_never_sent() -> TestResult {
    let (composio, workspace) = (composio().await?, Workspace::open().await?);
    workspace.declare_toolkits(&composio, &[("mail", "gmail")]).await?;
    workspace.set_key("mail", OWN_COMPOSIO_KEY).await?;
    let attached = json!({ "to": "bo", "file": { "$beeuni_attachment": "att_1" } });
    for (tool, args, cause, requests) in [
        ("mail.send_email", json!({ "to": "nobody" }), "No such address", 1),
        ("mail.send_email", json!({ "to": "busy" }), r#""retry_after":"7""#, 1),
        ("mail.send_email", json!({ "to": 1 }), "Nothing was sent", 0),
        ("mail.delete_message", json!({}), "Nothing was sent", 0),
        ("mail.send_email", attached, "takes no attachments", 0),
    ] {
        let before = composio.received().len();
        let failure = workspace.failed_call(tool, args).await?;
        assert!(failure.contains(cause) && composio.received().len() == before + requests, "{failure}");
    }

    let stranger = SetConnectorCredential {
        connector: "mail".into(),
        username: Some("stranger".into()),
        ..key(workspace.id(), OWN_COMPOSIO_KEY)
    };
    workspace.ada.call(stranger).await?;
    let failure = workspace.failed_call("mail.fetch", json!({})).await?;
    assert!(failure.contains("no working connection") && failure.contains("connect_connector"), "{failure}");
    assert_eq!(last_call(&composio).1["user_id"], "stranger");
    workspace.server.finish().await
}

#[tokio::test]
async fn with_the_operators_key_a_toolkit_is_found_added_and_signed_in_to_as_a_user_of_its_own() -> TestResult {
    let composio = composio().await?;
    let mut workspace = Workspace::with_operators_key(&composio).await?;
    assert_eq!(ids(&workspace.search_apps("gmail").await?), ["gmail", "composio:gmail"]);
    assert_eq!(workspace.add_app(json!({ "app": "composio:gmail" })).await?["action_count"], 3);
    let missing = workspace.add_app(json!({ "provider": "composio", "app": "missing" })).await.unwrap_err().to_string();
    assert!(missing.contains("has no toolkit missing"), "{missing}");
    assert!(workspace.failed_call("gmail.fetch", json!({})).await?.contains("connect_connector"));

    let mut users = Vec::new();
    for _ in 0..2 {
        workspace.sign_in_to("gmail").await?;
        assert!(!workspace.call("gmail.fetch", json!({})).await?.to_string().contains(OPERATORS_COMPOSIO_KEY));
        let (key, call) = last_call(&composio);
        assert_eq!(key, OPERATORS_COMPOSIO_KEY);
        users.push(call["user_id"].clone());
    }
    assert_ne!(users[0], users[1]);

    workspace.server.restart_with(allow_loopback).await?;
    let withdrawn = workspace.failed_call("gmail.fetch", json!({})).await?;
    assert!(withdrawn.contains("needs a Composio API key"), "{withdrawn}");
    workspace.finish_without(&[OPERATORS_COMPOSIO_KEY]).await
}

#[tokio::test]
async fn a_sign_in_that_composio_does_not_confirm_connects_nothing() -> TestResult {
    let composio = composio().await?;
    let workspace = Workspace::with_operators_key(&composio).await?;
    workspace.declare_toolkits(&composio, &[("mail", "gmail")]).await?;
    let browser = workspace.server.browser(&workspace.ada).await?;
    workspace.start_sign_in(&browser, "mail").await?;
    let callback_url = format!("{}&status=success", last_call(&composio).1["callback_url"].as_str().unwrap());
    assert_refused(browser.call(answer(&callback_url)).await, 400, "gave no access");
    assert_eq!(workspace.connector("mail").await?["connected"], false);
    workspace.server.finish().await
}

#[tokio::test]
async fn each_kind_of_toolkit_gets_the_auth_config_that_it_needs() -> TestResult {
    let (composio, workspace) = (composio().await?, Workspace::open().await?);
    workspace.declare_toolkits(&composio, &["gmail", "crm", "erp", "news"].map(|app| (app, app))).await?;
    assert!(workspace.options("gmail").await?.composio.unwrap().needs_key);
    let refused = workspace.sign_in_with_own_key("gmail", "ak_mistyped").await?.unwrap_err().detail;
    assert!(refused.contains("Invalid key") && !refused.contains("ak_mistyped"), "{refused}");
    assert_refused(workspace.sign_in_with_own_key("erp", OWN_COMPOSIO_KEY).await?, 502, "creates an auth config");

    for toolkit in ["gmail", "crm"] {
        assert_eq!(workspace.sign_in_with_own_key(toolkit, OWN_COMPOSIO_KEY).await??.action_count, 3);
        workspace.call(&format!("{toolkit}.fetch"), json!({})).await?;
    }
    let made = composio.received().into_iter().filter(|it| it.method == "POST" && it.path() == "/api/v3/auth_configs");
    let made: Vec<_> =
        made.map(|it| serde_json::from_slice::<Value>(&it.body).unwrap()["auth_config"].take()).collect();
    let by_key = json!({ "type": "use_custom_auth", "authScheme": "API_KEY", "credentials": {} });
    assert_eq!(made, [json!({ "type": "use_composio_managed_auth" }), by_key]);

    let browser = workspace.server.browser(&workspace.ada).await?;
    let start = workspace.here(json!({ "connector": "news", "composio_key": OWN_COMPOSIO_KEY }));
    let straight_back = browser.call(serde_json::from_value::<StartConnectorOauth>(start)?).await?.url;
    browser.call(answer(&straight_back)).await?;
    workspace.call("news.fetch", json!({})).await?;
    workspace.finish_without(&[OWN_COMPOSIO_KEY]).await
}

#[tokio::test]
async fn the_operators_key_goes_to_no_other_address_user_or_toolkit_than_it_was_lent_for() -> TestResult {
    let (composio, elsewhere) = (composio().await?, composio().await?);
    let workspace = Workspace::with_operators_key(&composio).await?;
    let browser = workspace.server.browser(&workspace.ada).await?;
    workspace.declare_toolkits(&composio, &[("mail", "gmail"), ("all", "composio")]).await?;
    assert_refused(workspace.start_sign_in(&browser, "all").await, 400, "needs a Composio API key");

    workspace.set_key("mail", "ak_mistyped").await?;
    workspace.failed_call("mail.fetch", json!({})).await?;
    assert_eq!(last_call(&composio).0, "ak_mistyped");

    workspace.sign_in_to("mail").await?;
    for (service, toolkit) in [(&composio, "crm"), (&elsewhere, "gmail")] {
        workspace.declare_toolkits(service, &[("mail", toolkit)]).await?;
        assert_eq!(workspace.connector("mail").await?["connected"], false);
    }
    assert_refused(workspace.start_sign_in(&browser, "mail").await, 400, "needs a Composio API key");
    assert_eq!(elsewhere.received().len(), 0);
    workspace.server.finish().await
}
