use beeuni_api::{
    ProjectRole,
    projects::{GetProject, ListProjects},
    providers::ListProviders,
    secrets::ListSecrets,
};

use super::Visitor;
use crate::support::{ScriptedModel, TestResult, TestServer};

#[tokio::test]
async fn a_page_shows_and_changes_no_more_than_the_persons_role_allows() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    let project = mira.create_project("Storefront").await?;
    let _model = ScriptedModel::of(&mira).await?;
    let visitor = Visitor::signed_in(&server, &omar).await?;
    let secrets = format!("/projects/{}/secrets", project.project_id);
    let settings = format!("/projects/{}/settings", project.project_id);
    let providers = format!("/settings/providers?account_id={}", mira.account_id);

    for path in [&secrets, &settings, &providers] {
        let page = visitor.get(path).await?;
        assert!(page.status == 403 && !page.html.contains("Storefront") && !page.html.contains("scripted"), "{path}");
    }

    mira.share_project(&project, &omar, ProjectRole::Viewer).await?;
    visitor.get(&secrets).await?.assert_shows(200, "Only a manager");
    visitor.get(&providers).await?.assert_shows(200, "scripted");
    let set = [("action", "set"), ("name", "TOKEN"), ("value", "a value")];
    visitor.post(&secrets, &set).await?.assert_shows(403, "secrets.manage");
    visitor.post(&settings, &[("action", "delete")]).await?.assert_shows(403, "project.manage");
    let remove = [("action", "remove"), ("target", "scripted")];
    visitor.post(&providers, &remove).await?.assert_shows(403, "providers.manage");
    assert_eq!(mira.call(ListSecrets { project_id: project.project_id }).await?.secrets, []);

    let owner = Visitor::signed_in(&server, &mira).await?;
    assert_eq!(owner.post(&providers, &remove).await?.location(), providers);
    assert_eq!(mira.call(ListProviders { account_id: mira.account_id }).await?.providers, []);
    server.finish().await
}

#[tokio::test]
async fn a_private_repository_is_imported_from_its_url() -> TestResult {
    let server = TestServer::start_with(|serve| _ = serve.args(["--allow-private-host", "127.0.0.1"])).await?;
    let mira = server.sign_up("mira").await?;
    let source = mira.create_project("Source").await?;
    let commit = mira.push_files(&source, &[("hello.txt", "Hello")]).await?;

    let pasted = format!(" {} ", source.git_url);
    let form = [
        ("action", "create"),
        ("account_id", mira.account_id.as_str()),
        ("name", "Copy"),
        ("source", "import"),
        ("from", &pasted),
        ("token", &mira.token),
    ];
    let visitor = Visitor::signed_in(&server, &mira).await?;
    visitor.post("/projects/new", &form[..4]).await?.assert_shows(400, "The git URL is empty");
    let created = visitor.post("/projects/new", &form).await?;
    let project_id = created.location().trim_start_matches("/projects/").parse()?;
    assert_eq!(mira.call(GetProject { project_id }).await?.main_commit, commit);
    assert_eq!(mira.call(ListProjects {}).await?.projects.len(), 2);
    server.finish().await
}

#[tokio::test]
async fn long_lists_lead_on_to_their_older_part() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let project = mira.create_project("Storefront").await?;
    let model = ScriptedModel::of(&mira).await?;
    let oldest = mira.start_session(&project, "The oldest").await?;
    model.says("Answer 0.");
    for number in 1..=25 {
        model.says(&format!("Answer {number}."));
        mira.say(oldest.session_id, "Go on").await?;
        mira.settled(oldest.session_id).await?;
    }
    for _ in 0..20 {
        mira.open_sandbox(&project).await?;
    }

    let visitor = Visitor::signed_in(&server, &mira).await?;
    let project_path = format!("/projects/{}", project.project_id);
    let session_path = oldest.url.strip_prefix(&server.url).unwrap();
    for (path, older) in [(&*project_path, "The oldest"), (session_path, "Answer 0.")] {
        let newest = visitor.get(path).await?.html;
        assert!(!newest.contains(older));
        let query =
            newest.split('"').find(|text| text.starts_with("?cursor=") || text.starts_with("?before=")).unwrap();
        visitor.get(&format!("{path}{query}")).await?.assert_shows(200, older);
    }
    server.finish().await
}

#[tokio::test]
async fn a_sandbox_cannot_open_the_web_app() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let session = mira.open_sandbox(&mira.create_project("Storefront").await?).await?;
    let job = mira.run(session.session_id, "curl --silent \"$BEEUNI_API_URL/sign-in\"").await?;
    assert!(job.stdout.contains("No tool or sandbox can sign in or open the web app"), "{job:?}");
    server.finish().await
}
