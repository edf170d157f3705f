//! The rules of the default branch.

use beeuni_api::projects::UpdateProject;

use super::*;

#[tokio::test]
async fn main_only_moves_forward_until_a_manager_lifts_that() -> TestResult {
    let (server, mira, project) = start().await?;
    let local = Checkout::init().await?;
    let commit = local.commit(&[("app.py", "print()")]).await?;
    let remote = project.git_url.replace("://", &format!("://git:{}@", mira.token));
    let force = format!("push --force {remote} trunk:main");
    assert_says(&local.refused(&force).await?, "main only moves forward");

    let project_id = project.project_id;
    mira.call(UpdateProject { project_id, name: None, default_model: None, protect_main: Some(false) }).await?;
    local.git(&force).await?;

    assert_eq!(current(&mira, &project).await?.main_commit, commit);
    assert_says(&local.refused(&format!("push {remote} :main")).await?, "cannot be deleted");
    server.finish().await
}
