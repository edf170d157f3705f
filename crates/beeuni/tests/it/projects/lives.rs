//! Creating, changing, deleting and restoring a project.

use beeuni_api::{
    ProjectRole,
    projects::{CreateProject, DeleteProject, ListDeletedProjects, ListProjects, RestoreProject},
};

use super::*;

const DAY: Duration = Duration::from_secs(24 * 3600);

#[tokio::test]
async fn a_member_manages_the_project_that_they_create_and_names_stay_apart() -> TestResult {
    let (server, mira, shared) = start().await?;
    let noor = server.sign_up("noor").await?;
    mira.share_project(&shared, &noor, ProjectRole::Viewer).await?;
    let create = |name: &str| {
        noor.call(CreateProject { account_id: mira.account_id, name: name.parse().unwrap(), from: None, token: None })
    };

    let (first, second) = tokio::join!(create("Été"), create("éTÉ"));
    let (own, refused) = if first.is_ok() { (first?, second) } else { (second?, first) };

    assert_refused(refused, 409, "already has a project named");
    let listed = noor.call(ListProjects {}).await?.projects;
    let roles: Vec<_> = listed.iter().map(|project| (project.project_id, project.role)).collect();
    assert_eq!(roles, [(shared.project_id, ProjectRole::Viewer), (own.project_id, ProjectRole::Manager)]);
    noor.push_files(&own, &[("a.txt", "one")]).await?;
    assert_refused(
        noor.call(UpdateProject { name: Some("web site".parse()?), ..no_change(&own) }).await,
        409,
        "Web Site",
    );
    server.finish().await
}

#[tokio::test]
async fn a_setting_changes_alone_and_a_rename_breaks_no_remote() -> TestResult {
    let (server, mira, project) = start().await?;
    let set_model = |id: &str| mira.call(UpdateProject { default_model: Some(id.into()), ..no_change(&project) });
    assert_refused(set_model("sonnet").await, 400, "<provider>/<model>");
    set_model("local/qwen3:8b").await?;

    let renamed = mira.call(UpdateProject { name: Some("Shop".parse()?), ..no_change(&project) }).await?;

    assert_eq!((&*renamed.name, renamed.default_model.as_deref()), ("Shop", Some("local/qwen3:8b")));
    assert!(renamed.protect_main && renamed.git_url.ends_with("/shop.git"));
    mira.push_files(&project, &[("a.txt", "by the old address")]).await?;
    assert_eq!(set_model("").await?.default_model, None);
    server.finish().await
}

#[tokio::test]
async fn a_deleted_project_can_be_restored_for_thirty_days_and_then_goes() -> TestResult {
    let (mut server, mira, project) = start().await?;
    let project_id = project.project_id;
    let checkout = Checkout::of(&project, &mira.token).await?;
    mira.call(DeleteProject { project_id }).await?;

    assert_refused(mira.call(GetProject { project_id }).await, 404, "beeuni projects restore");
    assert_says(&checkout.refused("fetch").await?, "This project was deleted");
    assert_eq!(mira.call(ListProjects {}).await?.projects, []);
    server.advance(29 * DAY)?;
    let [deleted] = &mira.call(ListDeletedProjects {}).await?.projects[..] else { panic!("not one") };
    assert_eq!((deleted.project_id, deleted.purge_at.since(deleted.deleted_at)), (project_id, 30 * DAY));
    let namesake = mira.create_project(&project.name).await?;
    assert_refused(mira.call(RestoreProject { project_id }).await, 409, "Rename one");
    mira.call(DeleteProject { project_id: namesake.project_id }).await?;
    assert_eq!(mira.call(RestoreProject { project_id }).await?, project);

    server.kill().await?;
    server.advance(31 * DAY)?;
    server.launch().await?;
    eventually("the purge", async || Ok(!repository(&server, &namesake).exists())).await?;
    assert_refused(mira.call(RestoreProject { project_id: namesake.project_id }).await, 404, "There is no project");
    assert_eq!(mira.call(ListDeletedProjects {}).await?.projects, []);
    checkout.git("fetch").await?;
    server.finish().await
}
