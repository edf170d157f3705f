//! OAuth's sign-in, and the clients that it needs.

use std::time::Duration;

use super::{choice::project_with_tracker, issuer::client, *};

#[tokio::test]
async fn a_person_signs_in_once_a_manager_has_registered_a_client() -> TestResult {
    let issuer = Issuer::start().await?;
    let auth = issuer.auth("scopes: [read, write], params: { access_type: offline }");
    let workspace =
        Workspace::with_tracker(&issuer.api, &auth.replace("/authorize", "/authorize?tenant=7&redirect_uri=x")).await?;
    let browser = workspace.server.browser(&workspace.ada).await?;
    assert_eq!(workspace.options("tracker").await?.oauth.unwrap().client, ClientSource::Missing);
    assert_refused(workspace.start_sign_in(&browser, "tracker").await, 409, "beeuni connectors oauth-client tracker");

    let offer = workspace.ada.call(client(workspace.id(), CLIENT_SECRET)).await?;
    let url = workspace.start_sign_in(&browser, "tracker").await?;
    let asked = query_of(&url);
    let expected =
        [("scope", "read write"), ("access_type", "offline"), ("tenant", "7"), ("redirect_uri", &offer.callback_url)];
    assert!(expected.iter().all(|(name, value)| asked[*name] == *value) && !url.contains(CLIENT_SECRET), "{url}");

    let callback_url = approved(&url).await?;
    assert_eq!(browser.call(answer(&callback_url)).await?.account.label, "personal");
    assert_refused(browser.call(answer(&callback_url)).await, 400, "This sign-in is over");
    let result = workspace.call("tracker.list_issues", json!({})).await?;
    assert!(result["status"] == "ok" && !result.to_string().contains("access-token"), "{result}");
    workspace.finish_without(&[CLIENT_SECRET, "access-token-1", "refresh-token-1"]).await
}

#[tokio::test]
async fn an_answer_counts_only_for_the_person_the_service_and_the_connector_that_it_was_asked_for() -> TestResult {
    let (issuer, other) = (Issuer::start().await?, Service::echoing().await?);
    let workspace = issuer.workspace().await?;
    let bo = workspace.person("bo", ProjectRole::Member).await?;
    let (adas, bos) = (workspace.server.browser(&workspace.ada).await?, workspace.server.browser(&bo).await?);
    let fresh = async || approved(&workspace.start_sign_in(&adas, "tracker").await?).await;

    assert_refused(bos.call(answer(&fresh().await?)).await, 400, "started by someone else");
    let elsewhere = FinishConnectorOauth { service: "0123".into(), ..answer(&fresh().await?) };
    assert_refused(adas.call(elsewhere).await, 400, "from another service");
    let denied = fresh().await?.replace("code=", "error=access_denied&error_description=");
    assert_refused(adas.call(answer(&denied)).await, 400, "gave no access (“access_denied");

    let late = fresh().await?;
    workspace.server.advance(Duration::from_mins(31))?;
    assert_refused(adas.call(answer(&late)).await, 400, "has expired");

    let overtaken = fresh().await?;
    workspace.declare_tracker(&other, &issuer.auth("")).await?;
    assert_refused(adas.call(answer(&overtaken)).await, 409, "was changed");
    assert_eq!(issuer.grants("authorization_code"), []);
    workspace.server.finish().await
}

#[tokio::test]
async fn a_clients_secret_goes_in_a_header_where_the_service_wants_it_and_is_never_repeated() -> TestResult {
    let issuer = Issuer::start().await?;
    let workspace = issuer.workspace().await?;
    issuer.ways.lock().secret = "another-secret";
    let refusal = workspace.sign_in_to("tracker").await.unwrap_err().to_string();
    assert!(
        refusal.contains("invalid_client") && !refusal.contains(CLIENT_SECRET) && !refusal.contains("=code-"),
        "{refusal}"
    );

    issuer.ways.lock().secret = CLIENT_SECRET;
    issuer.ways.lock().wants_basic = true;
    workspace.sign_in_to("tracker").await?;
    workspace.server.advance(Duration::from_hours(1))?;
    assert_eq!(workspace.call("tracker.list_issues", json!({})).await?["status"], "ok");
    assert_eq!(issuer.grants("refresh_token").len(), 1);
    workspace.server.finish().await
}

#[tokio::test]
async fn the_operators_client_serves_every_project_but_only_its_own_token_url() -> TestResult {
    let (issuer, other) = (Issuer::start().await?, Issuer::start().await?);
    let workspace = Workspace::with_tracker(&issuer.api, &issuer.auth("")).await?;
    let (ada, bo) = (&workspace.ada, workspace.server.sign_up("bo").await?);
    let (same, changed) = (
        project_with_tracker(&bo, &issuer.api, &issuer.auth("")).await?.project_id,
        project_with_tracker(&bo, &other.api, &other.auth("")).await?.project_id,
    );
    let everywhere = |project_id| SetConnectorClient { everywhere: true, ..client(project_id, CLIENT_SECRET) };
    let remove = |project_id, everywhere| RemoveConnectorClient { project_id, connector: "tracker".into(), everywhere };
    let source = async |project_id| {
        let options = bo.call(GetConnectOptions { project_id, connector: "tracker".into() }).await;
        options.map(|options| options.oauth.unwrap().client)
    };
    assert_refused(bo.call(everywhere(same)).await, 403, "instance.operate");
    ada.call(everywhere(workspace.id())).await?;
    assert_eq!((source(same).await?, source(changed).await?), (ClientSource::Operator, ClientSource::Missing));

    let shown = SetConnectorClient { token_url: Some(format!("{}/token", issuer.service.url)), ..client(changed, "s") };
    assert_refused(bo.call(shown).await, 409, "The token URL is now");
    assert_eq!(bo.call(client(same, "bos-own-secret")).await?.client, ClientSource::Project);
    bo.call(remove(same, false)).await?;
    assert_refused(bo.call(remove(same, false)).await, 404, "no OAuth client");
    assert_refused(bo.call(remove(same, true)).await, 403, "instance.operate");
    ada.call(remove(workspace.id(), true)).await?;
    assert_eq!(source(same).await?, ClientSource::Missing);
    workspace.server.finish().await
}

#[tokio::test]
async fn a_service_with_only_a_token_url_is_connected_with_a_clients_own_credentials() -> TestResult {
    let issuer = Issuer::start().await?;
    let token_url = format!("{}/token", issuer.service.url);
    let auth = format!("    auth: {{ type: oauth, token_url: \"{token_url}\" }}");
    let workspace = Workspace::with_tracker(&issuer.api, &auth).await?;
    assert_eq!(workspace.options("tracker").await?.token_url.as_ref(), Some(&token_url));

    // The same, where only the description says so.
    let scheme = json!({ "type": "oauth2", "flows": { "clientCredentials": { "tokenUrl": token_url, "scopes": {} } } });
    let security = format!("security: [{{ app: [a, b] }}]\ncomponents: {{ securitySchemes: {{ app: {scheme} }} }}\n");
    workspace.declare_tracker(&issuer.api, "").await?;
    workspace.push(&[("specs/tracker.yaml", &format!("{}{security}", super::super::TRACKER))]).await?;
    assert_eq!(workspace.options("tracker").await?.key, KeyKind::ClientSecret);
    assert_refused(workspace.ada.call(key(workspace.id(), "someone:wrong-secret")).await, 502, "invalid_client");

    workspace.ada.call(key(workspace.id(), &format!("{CLIENT_ID}:{CLIENT_SECRET}\r\n"))).await?;
    workspace.server.advance(Duration::from_hours(1))?;
    workspace.call("tracker.list_issues", json!({})).await?;
    assert_eq!(issuer.api.last().header("authorization"), "Bearer access-token-2");
    assert_eq!(issuer.grants("client_credentials").pop().unwrap()["scope"], "a b");
    workspace.finish_without(&[CLIENT_SECRET]).await
}
