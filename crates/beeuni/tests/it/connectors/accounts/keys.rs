//! Keys and passwords: where they go, and where they never do.

use base64::prelude::*;

use super::*;

const KEY: &str = "tracker-key-4f9a";

#[tokio::test]
async fn a_connector_runs_nothing_until_it_has_a_key_and_then_never_shows_it() -> TestResult {
    let service = Service::echoing().await?;
    let workspace = Workspace::with_tracker(&service, BEARER).await?;
    assert_eq!(workspace.connector("tracker").await?["connected"], false);
    assert!(workspace.failed_call("tracker.list_issues", json!({})).await?.contains("connect_connector"));
    assert!(service.received().is_empty());

    let link = ConnectConnector {
        project_id: workspace.id(),
        connector: "tracker".into(),
        owner: None,
        label: Some("A & B".parse()?),
    };
    let page = format!("{}/projects/{}/connectors/tracker/connect", workspace.server.url, workspace.id());
    assert_eq!(workspace.ada.call(link).await?.url, format!("{page}?label=A+%26+B"));
    let unsigned = HTTP.get(&page).send().await?;
    assert!(unsigned.headers()["location"].to_str()?.starts_with("/sign-in"), "the link itself gives no access");

    assert_eq!(workspace.ada.call(key(workspace.id(), KEY)).await?.recipient, service.url);
    let result = workspace.call("tracker.list_issues", json!({})).await?;
    assert_eq!(service.last().header("authorization"), format!("Bearer {KEY}"));
    assert_eq!(result["account"], "personal");
    let listed = workspace.connector("tracker").await?;
    assert_eq!((&listed["connected"], &listed["accounts"][0]["owner"]), (&json!(true), &json!("me")));
    assert!(!format!("{result}{listed}").contains(KEY), "{result}");
    workspace.finish_without(&[KEY]).await
}

#[tokio::test]
async fn a_key_goes_where_auth_says_however_it_was_pasted() -> TestResult {
    let service = Service::echoing().await?;
    let workspace = Workspace::open().await?;
    let basic = |pair: &str| format!("Basic {}", BASE64_STANDARD.encode(pair));
    for (auth, pasted, header, expected) in [
        ("", KEY, "authorization", format!("Bearer {KEY}")),
        ("type: bearer", "\u{feff} bearer tracker-key-4f9a \r\n\r\n", "authorization", format!("Bearer {KEY}")),
        ("type: api_key, name: X-Key", KEY, "x-key", KEY.into()),
        (
            "type: api_key, name: Authorization, prefix: Token token=",
            "Token token=abcdef",
            "authorization",
            "Token token=abcdef".into(),
        ),
        ("type: api_key, in: cookie, name: sid", KEY, "cookie", format!("sid={KEY}")),
        ("type: basic", "\u{feff}ada:pass: wörd \r\n", "authorization", basic("ada:pass: wörd ")),
        ("type: basic", "sk_live_123456:", "authorization", basic("sk_live_123456:")),
    ] {
        let auth = if auth.is_empty() { String::new() } else { format!("    auth: {{ {auth} }}") };
        workspace.declare_tracker(&service, &auth).await?;
        workspace.ada.call(key(workspace.id(), pasted)).await?;
        let result = workspace.call("tracker.list_issues", json!({})).await?;
        assert_eq!(service.last().header(header), expected, "{auth}");
        assert!(!result.to_string().contains(&expected), "{result}");
    }
    workspace.declare_tracker(&service, "    auth: { type: api_key, in: query, name: key }").await?;
    workspace.ada.call(key(workspace.id(), "a+b&c=d/e")).await?;
    workspace.call("tracker.list_issues", json!({})).await?;
    assert_eq!(service.last().target, "/issues?key=a%2Bb%26c%3Dd%2Fe");
    workspace.server.finish().await
}

#[tokio::test]
async fn a_key_that_cannot_work_is_refused_and_the_old_one_is_kept() -> TestResult {
    let service = Service::echoing().await?;
    let workspace = Workspace::with_tracker(&service, BEARER).await?;
    let (ada, id) = (&workspace.ada, workspace.id());
    ada.call(key(id, KEY)).await?;
    for (value, status, words) in [
        (" \r\n", 400, "empty"),
        ("first-line\nX-Other: 1", 400, "line break"),
        ("sk-abcd…", 400, "outside ASCII"),
        ("k\0e\0y\0s", 400, "UTF-16"),
        (&"k".repeat(20_000), 413, "16 KiB"),
    ] {
        assert_refused(ada.call(key(id, value)).await, status, words);
    }
    let named = SetConnectorCredential { username: Some("ada".into()), ..key(id, KEY) };
    assert_refused(ada.call(named).await, 400, "type: basic");
    workspace.read_as(ada, None).await?;
    assert_eq!(service.last().header("authorization"), format!("Bearer {KEY}"));

    workspace.declare_tracker(&service, "    auth: { type: basic }").await?;
    assert_refused(ada.call(key(id, KEY)).await, 400, "`user:password`");
    workspace.declare_tracker(&service, "    auth: { type: none }").await?;
    assert_refused(ada.call(key(id, KEY)).await, 409, "needs no account");
    assert_eq!(workspace.read_as(ada, None).await?.account, None);
    assert_eq!(service.last().header("authorization"), "");
    workspace.server.finish().await
}

#[tokio::test]
async fn a_key_follows_no_edit_of_the_connector() -> TestResult {
    let (service, other) = (Service::echoing().await?, Service::echoing().await?);
    let workspace = Workspace::with_tracker(&service, BEARER).await?;
    let (ada, id) = (&workspace.ada, workspace.id());
    let fingerprint = Some(workspace.options("tracker").await?.fingerprint);
    ada.call(SetConnectorCredential { fingerprint: fingerprint.clone(), ..key(id, KEY) }).await?;

    workspace.declare_tracker(&other, BEARER).await?;
    assert_refused(workspace.read_as(ada, None).await, 409, &format!("connected for {}", service.url));
    assert_eq!(workspace.connector("tracker").await?["connected"], false);
    // A page that showed the old address stores nothing for the new one.
    assert_refused(ada.call(SetConnectorCredential { fingerprint, ..key(id, KEY) }).await, 409, "was changed");

    workspace.declare_tracker(&service, "    auth: { type: api_key, in: query, name: title }").await?;
    assert_refused(workspace.read_as(ada, None).await, 409, "`auth` has changed");
    assert!(other.received().is_empty() && service.received().is_empty());

    workspace.declare_tracker(&service, BEARER).await?;
    assert_eq!(workspace.read_as(ada, None).await?.account.as_deref(), Some("personal"));

    workspace.push(&[("beeuni.yaml", "version: 1\n")]).await?;
    workspace.declare_tracker(&service, BEARER).await?;
    assert_eq!(workspace.connector("tracker").await?["accounts"], json!([]));
    workspace.server.finish().await
}

#[tokio::test]
async fn a_description_behind_a_key_is_read_once_the_key_is_given() -> TestResult {
    let description = super::super::TRACKER.replace("paths:", "servers: [{ url: / }]\npaths:");
    let service = Service::start(move |request| match (request.header("authorization"), request.path()) {
        ("", _) => reply(401, &[], ""),
        (_, "/openapi.yaml") => reply(200, &[], description.clone()),
        _ => echo(request),
    });
    let (service, workspace) = (service.await?, Workspace::open().await?);
    let manifest = format!("connectors:\n  tracker: {{ provider: openapi, spec: \"{}/openapi.yaml\" }}\n", service.url);
    workspace.push(&[("beeuni.yaml", &manifest)]).await?;
    assert_eq!(workspace.connector("tracker").await?["connected"], false);

    let connected = workspace.ada.call(key(workspace.id(), KEY)).await?;
    assert_eq!((connected.action_count, connected.sync_error), (4, None));
    assert_eq!(workspace.call("tracker.list_issues", json!({})).await?["status"], "ok");
    workspace
        .ada
        .call(beeuni_api::connectors::SyncConnector { project_id: workspace.id(), connector: "tracker".into() })
        .await?;
    workspace.server.finish().await
}
