//! What neither a connected app nor a session can do, by any road.

use beeuni_api::{Body, Narrowing, SessionId, server::GetOpenApi};
use serde_json::{Value, json};

use super::*;

/// Whatever makes, shows or ends a credential that could outlive the caller's, or changes sign-in or the audit log.
const BANNED: &str = "ListTokens CreateToken DeleteToken ListGrants RevokeGrant \
    ListProjectTokens CreateProjectToken ListScimTokens CreateScimToken DeleteScimToken \
    ListOauthClients CreateOauthClient RotateOauthClientSecret DeleteOauthClient \
    ListServiceAccounts CreateServiceAccount DeleteServiceAccount ListServiceTokens CreateServiceToken DeleteServiceToken \
    ChangePassword StartTotp ConfirmTotp DisableTotp RenewRecoveryCodes SetSso RemoveSso UnlinkSso \
    ListAuditWebhooks AddAuditWebhook RetryAuditWebhook RemoveAuditWebhook SetAuditRetention";

/// The two tool calls that make a request.
fn tool_calls(method: &str, path: &str, body: &Value) -> [Value; 2] {
    let mut args = json!(["api", method, path]);
    args.as_array_mut().unwrap().extend((!body.is_null()).then(|| json!(format!("--body={body}"))));
    [
        json!({ "name": "call_api", "arguments": { "method": method, "path": path, "body": body } }),
        json!({ "name": "beeuni", "arguments": { "args": args } }),
    ]
}

async fn curl(owner: &Person, session_id: SessionId, method: &str, path: &str, body: &Value) -> TestResult<Value> {
    let command = format!(
        "curl -s -X {method} -d '{body}' -H 'content-type: application/json' \
         -H \"Authorization: Bearer $BEEUNI_TOKEN\" \"$BEEUNI_API_URL{path}\""
    );
    Ok(serde_json::from_str(&owner.run(session_id, &command).await?.stdout)?)
}

#[tokio::test]
async fn no_app_or_session_makes_a_lasting_credential_directly_or_through_a_tool() -> TestResult {
    let (server, mira, _) = connected().await?;
    let project = mira.create_project("shop").await?;
    let session_id = mira.open_sandbox(&project).await?.session_id;
    let app = server.approve_app(&mira, "Editor", Narrowing::default()).await?;

    let document = server.anonymous().call(GetOpenApi {}).await?;
    let routes = document["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods.as_object().unwrap().iter().map(move |(method, operation)| (&operation["operationId"], method, path))
    });
    // With no mail, it would show the link.
    let invitation = ("InviteMember", json!({ "email": "noor@example.com", "role": "admin" }));
    for (name, body) in BANNED.split_whitespace().map(|name| (name, Value::Null)).chain([invitation]) {
        let (_, method, path) = routes.clone().find(|(id, ..)| *id == name).unwrap_or_else(|| panic!("no {name}"));
        let path = path.replace("{accountId}", mira.account_id.as_str());
        let path = path.replace("{projectId}", project.project_id.as_str()).replace(['{', '}'], "");
        let method = method.to_uppercase();
        let request = || http::Request::builder().method(&*method).uri(&path).body(Body::from(body.to_string()));

        assert_ne!(mira.send(request()?).await?.status(), 403, "{name} is refused even to its person");
        assert_eq!(app.send(request()?).await?.status(), 403, "{name}");
        assert_eq!(curl(&mira, session_id, &method, &path, &body).await?["status"], 403, "{name}");
        for call in tool_calls(&method, &path, &body) {
            let by_app = server.mcp(&app.token).result("tools/call", call.clone()).await?;
            let by_session = curl(&mira, session_id, "POST", "/v1/mcp", &rpc("tools/call", call)).await?;
            for result in [&by_app, &by_session["result"]] {
                let text = result["content"][0]["text"].as_str().unwrap_or_default();
                let is_forbidden = text.contains(r#""status":403"#) || text.contains("(403 ");
                // The tools refuse these paths before they send anything, so there is no status.
                let is_unsent = path.starts_with("/v1/oauth/") && text.contains("No tool can call");
                assert!(result["isError"] == true && (is_forbidden || is_unsent), "{name}: {by_app}, {by_session}");
            }
        }
    }
    server.finish().await
}
