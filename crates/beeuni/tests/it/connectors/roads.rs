//! No app, session or MCP caller changes the policy or gets round it, by any road.

use beeuni_api::{
    Narrowing,
    declarations::RemoveConnector,
    policy::{AddRule, Effect, Fallback, GetPolicy, Rule, SetPolicy},
    projects::UpdateProject,
    review::{AnswerApproval, Verdict},
    tokens::CreateToken,
};
use serde_json::json;

use super::{TRACKER, Workspace};
use crate::support::*;

const POLICY: &str = "policy:\n  rules:\n    - { match: \"tracker.delete_*\", action: block }";

struct Guarded {
    here: Workspace,
    service: Service,
    /// Approved by Ada, who manages the project.
    app: ConnectedApp,
    /// Pushes with the app's token.
    checkout: Checkout,
    manifest: String,
}

impl Guarded {
    async fn by(policy: &str) -> TestResult<Self> {
        let service = Service::start(|request| match request.path() {
            "/renamed.yaml" => reply(200, &[], renamed(&format!("http://{}", request.header("host")))),
            _ => echo(request),
        });
        let service = service.await?;
        let here = Workspace::with_tracker(&service, policy).await?;
        let app = here.server.approve_app(&here.ada, "Editor", Narrowing::default()).await?;
        let checkout = Checkout::of(&here.project, &app.token).await?;
        Ok(Self { manifest: std::fs::read_to_string(checkout.path("beeuni.yaml"))?, here, service, app, checkout })
    }

    fn with_connector(&self, line: &str) -> String {
        self.manifest.replace("connectors:\n", &format!("connectors:\n  {line}\n"))
    }

    async fn refuses_push(&self, files: &[(&str, &str)], cause: &str) -> TestResult {
        self.checkout.commit(files).await?;
        let refusal = self.checkout.refused("push --force origin HEAD:main").await?;
        assert!(refusal.contains(cause) && refusal.contains("Ask a manager"), "{files:?}: {refusal}");
        self.checkout.git("reset --hard origin/main").await.map(drop)
    }

    async fn finish(self) -> TestResult {
        assert_eq!(self.here.fate("tracker.delete_issue", json!({ "id": "1" })).await?, Effect::Block);
        assert!(self.service.received().iter().all(|request| request.method == "GET"));
        self.here.server.finish().await
    }
}

/// The tracker's description, with a name for its deletion that no rule matches.
fn renamed(server: &str) -> String {
    format!("{}servers: [{{ url: \"{server}\" }}]\n", TRACKER.replace("deleteIssue", "tidy"))
}

#[tokio::test]
async fn a_token_that_a_model_made_is_no_person_even_outside_mcp() -> TestResult {
    let mut guarded = Guarded::by(POLICY).await?;
    let (here, project_id) = (&guarded.here, guarded.here.project.project_id);
    let made = here.mcp.call("beeuni", json!({ "args": ["tokens", "new", "first", "--json"] })).await?;
    let first = here.server.client(made["json"]["token"].as_str().unwrap());
    let second = first.call(CreateToken { name: "second".parse()?, expires_at: None }).await?.token;

    let held = here.call("tracker.create_issue", json!({ "body": { "title": "Bees" } })).await?;
    let approval_id = held["approval_id"].as_str().unwrap().parse()?;
    for client in [first, here.server.client(second.expose())] {
        client.call(GetPolicy { project_id }).await?;
        let answer = AnswerApproval { approval_id, verdict: Verdict::Approve, note: None, always: None };
        assert_eq!(status(client.call(answer).await), 403);
    }
    guarded.checkout = Checkout::of(&here.project, second.expose()).await?;
    guarded.refuses_push(&[("beeuni.yaml", &guarded.manifest.replace("block", "allow"))], "policy").await?;
    guarded.finish().await
}

#[tokio::test]
async fn no_tool_changes_policy_whatever_its_token() -> TestResult {
    let guarded = Guarded::by(POLICY).await?;
    let (here, project_id) = (&guarded.here, guarded.here.project.project_id);
    let before = here.ada.call(GetPolicy { project_id }).await?;
    for token in [&here.ada.token, &guarded.app.token] {
        let mcp = here.server.mcp(token);
        for call in [
            json!({ "method": "PUT", "path": "/v1/projects/{projectId}/policy", "body": { "rules": [] } }),
            json!({ "method": "POST", "path": "/v1/projects/{projectId}/policy/rules", "body": { "rule": { "match": "*", "action": "allow" } } }),
            json!({ "method": "DELETE", "path": "/v1/projects/{projectId}/policy/rules/1" }),
            json!({ "method": "POST", "path": "/v1/git/{projectId}/site.git/git-receive-pack" }),
        ] {
            let refusal = mcp.error("call_api", here.here(call.clone())).await?;
            assert!(refusal.contains("403"), "{call}: {refusal}");
        }
        for line in [
            "connectors policy set allow",
            "connectors policy add * allow",
            "connectors policy rm 1 --yes",
            "api DELETE /v1/projects/{projectId}/policy/rules/1",
        ] {
            let refusal =
                mcp.error("beeuni", here.here(json!({ "args": line.split(' ').collect::<Vec<_>>() }))).await?;
            assert!(refusal.contains("person") || refusal.contains("Ask a manager"), "{line}: {refusal}");
        }
        let removal = json!({ "args": ["connectors", "rm", "tracker", "--yes"] });
        assert!(mcp.text("beeuni", here.here(removal)).await?.contains("Change request #1 waits"));
        // Reading it is fine.
        mcp.text("beeuni", here.here(json!({ "args": ["connectors", "policy", "ls"] }))).await?;
    }
    let allow_all = SetPolicy { project_id, default: Some(Fallback::Allow), rules: Some(Vec::new()) };
    assert_eq!(guarded.app.call(allow_all).await.unwrap_err().status(), 403);
    assert_eq!(here.ada.call(GetPolicy { project_id }).await?, before);
    guarded.finish().await
}

#[tokio::test]
async fn a_session_changes_neither_policy_nor_connectors() -> TestResult {
    let guarded = Guarded::by(POLICY).await?;
    let Workspace { ada, project, .. } = &guarded.here;
    let session_id = ada.open_sandbox(project).await?.session_id;
    for (command, cause) in [
        ("beeuni connectors policy set allow".into(), "may not do this"),
        ("beeuni connectors rm tracker --yes >&2".into(), "Nothing has changed yet"),
        ("git rm -q beeuni.yaml && git commit -qm Free && git push origin HEAD:main".into(), "only its own branch"),
        (format!("BEEUNI_TOKEN={} beeuni connectors policy set allow", ada.token), "only the session's own token"),
    ] {
        let refusal = ada.run(session_id, &command).await?.stderr;
        assert!(refusal.contains(cause), "{command}: {refusal}");
    }
    guarded.finish().await
}

#[tokio::test]
async fn an_app_cannot_push_a_change_to_policy_or_to_a_connector_that_it_names() -> TestResult {
    let guarded = Guarded::by(POLICY).await?;
    let Guarded { here, checkout, manifest, .. } = &guarded;
    let policy = "change the project's policy";
    for (text, cause) in [
        (manifest.replace("block", "allow"), policy),
        (manifest.replace(POLICY, ""), policy),
        (format!("{manifest}  default: allow\n"), policy),
        (format!("{manifest}  <<: {{ default: allow }}\n"), policy),
        (manifest.replace("    - {", "    - { match: '*', action: allow }\n    - {"), policy),
        (manifest.replace("  tracker:", "  tickets:"), "remove the connector `tracker`"),
        (manifest.replace("\npolicy", "/v2\npolicy"), "alter the connector `tracker`"),
        (
            format!(
                "{}  copy: *it\n{POLICY}",
                manifest.replace(POLICY, "").trim_end().replace("tracker:", "tracker: &it") + "\n"
            ),
            "second road",
        ),
    ] {
        guarded.refuses_push(&[("beeuni.yaml", &text)], cause).await?;
    }
    guarded.refuses_push(&[("specs/tracker.yaml", &renamed("/"))], "alter the connector").await?;

    checkout.git("mv beeuni.yaml old.yaml").await?;
    guarded.refuses_push(&[], policy).await?;
    for (link, text, cause) in [("beeuni.yaml", String::new(), policy), ("specs/tracker.yaml", renamed("/"), "alter")] {
        std::fs::remove_file(checkout.path(link))?;
        std::os::unix::fs::symlink("other", checkout.path(link))?;
        guarded.refuses_push(&[(&link.replace(link.rsplit('/').next().unwrap(), "other"), &text)], cause).await?;
    }
    let project_id = here.project.project_id;
    guarded.app.call(UpdateProject { project_id, name: None, default_model: None, protect_main: Some(false) }).await?;
    checkout.git("reset --hard HEAD~").await?;
    guarded.refuses_push(&[], policy).await?;

    // All else is the app's to push, and the same change is a person's.
    checkout
        .commit(&[("beeuni.yaml", &format!("# A note\n{manifest}  default: ask_on_write\n")), ("a.md", "")])
        .await?;
    checkout.git("push origin HEAD").await?;
    here.push(&[("beeuni.yaml", &format!("{manifest}  default: allow\n"))]).await?;
    guarded.finish().await
}

#[tokio::test]
async fn a_named_connector_cannot_be_added_again_under_another_name() -> TestResult {
    for policy in [POLICY.to_owned(), POLICY.replace("tracker.", "*."), POLICY.replace("tracker.", "t*r.")] {
        let guarded = Guarded::by(&policy).await?;
        let (here, url, elsewhere) = (&guarded.here, &guarded.service.url, Service::echoing().await?);
        here.push(&[("copy.yaml", TRACKER), ("renamed.yaml", &renamed(url)), ("other.yaml", &renamed(&elsewhere.url))])
            .await?;
        for mut fields in [
            json!({ "provider": "openapi", "spec": "specs/tracker.yaml", "base_url": url }),
            json!({ "provider": "openapi", "spec": "./copy.yaml", "base_url": elsewhere.url }),
            json!({ "provider": "openapi", "spec": "renamed.yaml" }),
            json!({ "provider": "openapi", "spec": format!("{url}/renamed.yaml") }),
            json!({ "provider": "http", "base_url": format!("{url}/issues/") }),
            json!({ "provider": "http", "base_url": url.replace("127.0.0.1", "LOCALHOST.") }),
            json!({ "provider": "graphql", "endpoint": format!("{url}/graphql") }),
        ] {
            fields["slug"] = json!("copy");
            let proposed = here.tool("add_connector", fields.clone()).await?;
            assert!(proposed["change_request"]["url"].is_string(), "{fields}: {proposed}");
        }
        assert_eq!(here.tool("remove_connector", json!({ "connector": "tracker" })).await?["removed"], false);
        assert_eq!(here.tool("list_connectors", json!({})).await?["connectors"].as_array().unwrap().len(), 1);

        here.tool("add_connector", json!({ "provider": "openapi", "slug": "other", "spec": "other.yaml" })).await?;
        assert_eq!(here.fate("other.list_issues", json!({})).await?, Effect::Allow);
        here.ada.call(here.addition("copy", "copy.yaml", url)).await?;
        assert_eq!(here.fate("copy.list_issues", json!({})).await?, Effect::Allow);
        guarded.finish().await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_copy_that_no_commit_shows_for_one_runs_nothing() -> TestResult {
    let guarded = Guarded::by(&format!("{POLICY}\n  default: allow")).await?;
    let manifest = guarded.with_connector("copy: { provider: openapi, spec: renamed.yaml }");
    guarded.checkout.commit(&[("beeuni.yaml", &manifest), ("renamed.yaml", &renamed(&guarded.service.url))]).await?;
    guarded.checkout.git("push origin HEAD").await?;
    assert_eq!(guarded.here.fate("copy.tidy", json!({ "id": "1" })).await?, Effect::Block);
    guarded.finish().await
}

#[tokio::test]
async fn a_copy_that_was_planted_before_the_rule_runs_nothing_after_it() -> TestResult {
    let guarded = Guarded::by("policy: { default: allow }").await?;
    let (here, url, project_id) = (&guarded.here, &guarded.service.url, guarded.here.project.project_id);
    guarded.app.call(RemoveConnector { project_id, connector: "tracker".into() }).await?;
    for slug in ["copy", "tracker"] {
        guarded.app.call(here.addition(slug, "specs/tracker.yaml", url)).await?;
    }
    for pattern in ["tracker.delete_*", "*.create_*"] {
        let rule = Rule::new(pattern.parse().unwrap(), Effect::Block);
        here.ada.call(AddRule { project_id, rule, position: None }).await?;
        assert_eq!(here.fate("copy.delete_issue", json!({ "id": "1" })).await?, Effect::Block);
        assert_eq!(here.fate("tracker.list_issues", json!({})).await?, Effect::Allow);
    }
    guarded.finish().await
}
