//! Adding and removing connectors.

use beeuni_api::{
    ProjectRole,
    connectors::Provider,
    declarations::{AddConnector, RemoveConnector},
    policy::{AddRule, Effect, GetPolicy, Rule},
};
use futures_util::future::try_join_all;
use serde_json::json;

use super::{TRACKER, Workspace};
use crate::support::*;

impl Workspace {
    /// A fresh clone of the default branch.
    pub async fn checkout(&self) -> TestResult<Checkout> {
        Checkout::of(&self.project, &self.ada.token).await
    }

    /// Adds an `openapi` connector.
    pub fn addition(&self, slug: &str, spec: &str, base_url: &str) -> AddConnector {
        let (slug, spec, base_url) = (Some(slug.into()), Some(spec.into()), Some(base_url.into()));
        AddConnector {
            provider: Some(Provider::Openapi),
            slug,
            spec,
            base_url,
            ..AddConnector::to(self.project.project_id)
        }
    }
}

async fn describing() -> TestResult<Service> {
    Service::start(|request| match request.path() {
        "/openapi.yaml" => reply(200, &[], TRACKER),
        "/page.html" => reply(200, &[], "<html>Welcome</html>"),
        "/private.yaml" => reply(401, &[], ""),
        "/down.yaml" => reply(503, &[], ""),
        "/issues" => echo(request),
        _ => reply(404, &[], ""),
    })
    .await
}

#[tokio::test]
async fn an_added_connector_is_a_commit_by_the_caller_and_callable_at_once() -> TestResult {
    let (here, service) = (Workspace::open().await?, describing().await?);
    let before = here.checkout().await?.git("show HEAD:beeuni.yaml").await?;
    let spec = format!("{}/openapi.yaml", service.url);
    let addition = json!({ "provider": "openapi", "slug": "Tracker", "spec": spec, "base_url": service.url });

    let added = here.tool("add_connector", addition.clone()).await?;
    assert_eq!((&added["slug"], &added["action_count"]), (&json!("tracker"), &json!(4)));
    assert_eq!(here.call("tracker.list_issues", json!({})).await?["status"], "ok");
    assert_eq!(service.received().iter().filter(|request| request.path() == "/openapi.yaml").count(), 1);

    // A repeat commits nothing, and another connector does not take its place.
    here.tool("add_connector", addition).await?;
    let other = json!({ "provider": "http", "slug": "tracker", "base_url": service.url });
    assert!(here.tool_error("add_connector", other).await?.contains("Choose another `slug`"));
    let checkout = here.checkout().await?;
    assert_eq!(
        checkout.git("log -1 --format=%ae|%s|%b").await?,
        "ada@example.com|Add the connector tracker|Made through an MCP client."
    );
    let text = checkout.git("show HEAD:beeuni.yaml").await?;
    assert!(text.starts_with(&format!("{before}\nconnectors:\n  tracker:\n    provider: openapi\n")), "{text}");

    assert_eq!(here.tool("remove_connector", json!({ "connector": "tracker" })).await?["removed"], true);
    assert!(here.failed_call("tracker.list_issues", json!({})).await?.contains("has no connector"));
    assert!(here.tool_error("remove_connector", json!({ "connector": "tracker" })).await?.contains("has no connector"));
    let checkout = here.checkout().await?;
    assert_eq!(checkout.git("rev-list --count HEAD").await?, "3");
    checkout.git("fsck --strict").await?;
    here.server.finish().await
}

#[tokio::test]
async fn a_lasting_fault_commits_nothing_and_a_passing_one_is_reported() -> TestResult {
    let (here, service) = (Workspace::open().await?, describing().await?);
    here.push(&[("tracker.yaml", TRACKER)]).await?;
    let at = |path: &str| format!("{}/{path}", service.url);
    for (fields, cause) in [
        (json!({ "spec": at("missing.yaml") }), "404"),
        (json!({ "spec": at("page.html") }), "was not added"),
        (json!({ "spec": "specs/missing.yaml" }), "There is no file"),
        (json!({ "spec": "tracker.yaml" }), "Give a `base_url`"),
        (json!({}), "needs `spec`"),
        (json!({ "spec": "tracker.yaml", "slug": "a.b" }), "cannot be a connector's slug"),
        (json!({ "spec": "tracker.yaml", "slug": " " }), "Give it a `slug`"),
        (json!({ "spec": "tracker.yaml", "endpoint": service.url }), "takes no `endpoint`"),
    ] {
        let mut arguments = json!({ "provider": "openapi", "slug": "tracker" });
        arguments.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let refusal = here.tool_error("add_connector", arguments).await?;
        assert!(refusal.contains(cause), "{fields}: {refusal}");
    }
    assert!(here.tool_error("add_connector", json!({})).await?.contains("Give an `app`"));
    assert_eq!(here.checkout().await?.git("rev-list --count HEAD").await?, "2");

    for (slug, status) in [("down", "503"), ("private", "401")] {
        let added = here.ada.call(here.addition(slug, &at(&format!("{slug}.yaml")), &service.url)).await?;
        assert!(added.action_count == 0 && added.sync_error.is_some_and(|cause| cause.contains(status)));
    }
    here.server.finish().await
}

#[tokio::test]
async fn an_address_that_the_guard_refuses_is_not_added() -> TestResult {
    let (here, service) = (Workspace::on(TestServer::start().await?).await?, describing().await?);
    let spec = format!("{}/openapi.yaml", service.url);
    let refusal = here.ada.call(here.addition("tracker", &spec, &service.url)).await.unwrap_err();
    assert!(refusal.detail.contains("--allow-private-host"), "{refusal}");
    assert!(service.received().is_empty());
    assert_eq!(here.tool("list_connectors", json!({})).await?["connectors"], json!([]));
    here.server.finish().await
}

#[tokio::test]
async fn concurrent_edits_and_pushes_are_all_kept() -> TestResult {
    let service = Service::echoing().await?;
    let here = Workspace::with_tracker(&service, "# A comment").await?;
    let (project_id, checkout) = (here.project.project_id, here.checkout().await?);
    let adding = (0..10).map(|n| here.ada.call(here.addition(&format!("c{n}"), "specs/tracker.yaml", &service.url)));
    let rule = |n| Rule::new(format!("c{n}.*").parse().unwrap(), Effect::Block);
    let ruling = (0..10).map(|n| here.ada.call(AddRule { project_id, rule: rule(n), position: None }));
    let pushing = async {
        for n in 0..3 {
            checkout.commit(&[(&format!("notes/{n}"), "A note")]).await?;
            while checkout.git("push origin HEAD").await.is_err() {
                checkout.git("pull --rebase").await?;
            }
        }
        anyhow::Ok(())
    };
    let (added, ruled, pushed) = tokio::join!(try_join_all(adding), try_join_all(ruling), pushing);
    assert!(added?.iter().all(|connector| connector.action_count == 4) && ruled.is_ok() && pushed.is_ok());

    assert_eq!(here.tool("list_connectors", json!({})).await?["connectors"].as_array().unwrap().len(), 11);
    assert_eq!(here.ada.call(GetPolicy { project_id }).await?.rules.len(), 10);
    checkout.git("pull --ff-only").await?;
    assert_eq!(checkout.git("rev-list --count HEAD").await?, (2 + 10 + 10 + 3).to_string());
    assert!(checkout.git("show HEAD:beeuni.yaml").await?.contains("# A comment"));
    here.server.finish().await
}

#[tokio::test]
async fn an_edit_finds_the_manifest_wherever_it_is_or_makes_one() -> TestResult {
    let (here, service) = (Workspace::open().await?, Service::echoing().await?);
    let checkout = here.checkout().await?;
    let add = async |slug| {
        checkout.commit(&[("tracker.yaml", TRACKER)]).await?;
        checkout.git("push origin HEAD").await?;
        here.ada.call(here.addition(slug, "tracker.yaml", &service.url)).await?;
        checkout.git("pull --ff-only").await?;
        checkout.git("-c core.quotePath=false show --format= --name-only").await
    };
    checkout.git("rm beeuni.yaml").await?;
    assert_eq!(add("a").await?, "beeuni.yaml");
    checkout.git("mv beeuni.yaml Beeuni.yml").await?;
    assert_eq!(add("b").await?, "Beeuni.yml");
    checkout.write("our config/é.yaml", std::fs::read(checkout.path("Beeuni.yml"))?)?;
    checkout.git("rm Beeuni.yml").await?;
    std::os::unix::fs::symlink("our config/é.yaml", checkout.path("beeuni.yaml"))?;
    assert_eq!(add("c").await?, "our config/é.yaml");
    assert_eq!(here.tool("list_connectors", json!({})).await?["connectors"].as_array().unwrap().len(), 3);
    here.server.finish().await
}

#[tokio::test]
async fn a_member_removes_no_connector_and_a_declared_spec_file_cannot_be_pushed_away() -> TestResult {
    let here = Workspace::with_tracker(&Service::echoing().await?, "").await?;
    let omar = here.server.sign_up("omar").await?;
    here.ada.share_project(&here.project, &omar, ProjectRole::Member).await?;
    let removal = RemoveConnector { project_id: here.project.project_id, connector: "tracker".into() };
    assert!(!omar.call(removal).await?.removed);

    let checkout = here.checkout().await?;
    checkout.git("rm specs/tracker.yaml").await?;
    checkout.commit(&[]).await?;
    let refusal = checkout.refused("push origin HEAD").await?;
    assert!(refusal.contains("line 3, column 5: There is no file `specs/tracker.yaml`"), "{refusal}");
    here.server.finish().await
}
