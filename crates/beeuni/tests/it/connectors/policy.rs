//! What a policy does to calls, and how it is edited.

use beeuni_api::{
    ProjectRole,
    policy::{AddRule, Effect, ExplainCall, Fallback, GetPolicy, RemoveRule, Rule, SetPolicy},
};
use serde_json::{Value, json};

use super::Workspace;
use crate::{support::*, web::browser::walk};

const POLICY: &str = r#"policy:
  default: ask_on_write   # for now
  rules:
    - { match: "tracker.delete_*", action: block }   # never
    - { match: tracker.create_issue, action: block, when: { body.team: prod } }
    - { match: tracker.create_issue, action: allow, when: { body.team: "sandbox-*" } }"#;

impl Workspace {
    /// What became of a call, which `explain` must have foretold.
    pub async fn fate(&self, tool: &str, args: Value) -> TestResult<Effect> {
        let project_id = self.project.project_id;
        let foretold =
            self.ada.call(ExplainCall { project_id, tool: tool.into(), args: args.as_object().cloned() }).await?;
        let (text, _) = self.mcp.outcome("call_connector", self.here(json!({ "tool": tool, "args": args }))).await?;
        let result: Value = serde_json::from_str(&text).unwrap_or_default();
        let fate = match (result["status"].as_str(), result["reason"].as_str()) {
            (Some("ok"), _) => Effect::Allow,
            (Some("pending_approval"), _) => Effect::Ask,
            (Some("denied"), Some("policy_block")) => Effect::Block,
            _ => anyhow::bail!("{tool}: {text}"),
        };
        assert_eq!(foretold.action, fate, "{tool} with {args}");
        Ok(fate)
    }
}

#[tokio::test]
async fn only_what_the_policy_allows_reaches_the_service() -> TestResult {
    let service = Service::echoing().await?;
    let here = Workspace::with_tracker(&service, POLICY).await?;
    for tool in ["tracker.delete_issue", "Tracker.DELETE_ISSUE", " tracker.delete_issue "] {
        assert_eq!(here.fate(tool, json!({ "id": "1" })).await?, Effect::Block);
    }
    for (body, expected) in [
        (json!({ "title": "a", "team": "sandbox-1" }), Effect::Allow),
        (json!({ "title": "a", "team": "web" }), Effect::Ask),
        (json!({ "title": "a", "team": "Sandbox-1" }), Effect::Ask),
        (json!({ "title": "a", "team": "prod" }), Effect::Block),
        (json!({ "title": "a", "team": "PROD " }), Effect::Block),
        (json!({ "title": "a", "team": "sandbox-1", "Team": "prod" }), Effect::Block),
        (json!({ "title": "a" }), Effect::Block),
    ] {
        assert_eq!(here.fate("tracker.create_issue", json!({ "body": body })).await?, expected, "{body}");
    }
    assert_eq!(here.fate("tracker.list_issues", json!({})).await?, Effect::Allow);
    let sent: Vec<_> =
        service.received().iter().map(|request| format!("{} {}", request.method, request.text())).collect();
    assert_eq!(sent, [r#"POST {"title":"a","team":"sandbox-1"}"#, "GET "]);
    here.server.finish().await
}

#[tokio::test]
async fn an_edit_counts_from_the_next_call_and_keeps_the_comments() -> TestResult {
    let here = Workspace::with_tracker(&Service::echoing().await?, POLICY).await?;
    let (project_id, draft) = (here.project.project_id, json!({ "id": "draft" }));
    let rule: Rule =
        serde_json::from_value(json!({ "match": "tracker.deleteIssue", "action": "allow", "when": draft }))?;

    let policy = here.ada.call(AddRule { project_id, rule: rule.clone(), position: None }).await?;
    assert_eq!((&policy.rules[0], policy.warnings), (&rule, vec![]));
    assert_eq!(here.fate("tracker.delete_issue", draft.clone()).await?, Effect::Allow);
    assert_eq!(here.fate("tracker.delete_issue", json!({ "id": "1" })).await?, Effect::Block);

    let stale = RemoveRule { project_id, number: 2, r#match: Some(rule.pattern) };
    assert_eq!(here.ada.call(stale.clone()).await.unwrap_err().status(), 409);
    here.ada.call(RemoveRule { number: 1, ..stale }).await?;
    assert_eq!(here.fate("tracker.delete_issue", draft).await?, Effect::Block);
    assert!(here.checkout().await?.git("show HEAD:beeuni.yaml").await?.ends_with(POLICY));

    let rules = Some(here.ada.call(GetPolicy { project_id }).await?.rules[..1].to_vec());
    here.ada.call(SetPolicy { project_id, default: Some(Fallback::Ask), rules }).await?;
    let text = here.checkout().await?.git("show HEAD:beeuni.yaml").await?;
    assert!(text.contains("default: ask   # for now") && text.ends_with("action: block }   # never"), "{text}");
    assert_eq!(here.fate("tracker.list_issues", json!({})).await?, Effect::Ask);
    here.server.finish().await
}

#[tokio::test]
async fn a_manager_writes_and_tries_rules_in_a_browser() -> TestResult {
    let here = Workspace::with_tracker(&Service::echoing().await?, "").await?;
    let mira = here.server.sign_up("mira").await?;
    let viewed = here.ada.create_project("Billing").await?;
    here.ada.share_project(&here.project, &mira, ProjectRole::Manager).await?;
    here.ada.share_project(&viewed, &mira, ProjectRole::Viewer).await?;
    let project_id = here.project.project_id;
    walk("policy", &here.server, json!({ "managed": project_id, "viewed": viewed.project_id })).await?;

    let policy = here.ada.call(GetPolicy { project_id }).await?;
    assert_eq!((policy.default, policy.rules.len()), (Fallback::Ask, 2));
    here.server.finish().await
}
