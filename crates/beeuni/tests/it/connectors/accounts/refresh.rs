//! Tokens are renewed without anyone noticing, for as long as the service lets them be.

use std::time::Duration;

use beeuni_api::connectors::CallStatus;
use futures_util::future::try_join_all;

use super::{choice::project_with_tracker, issuer::client, *};

const NEARLY_AN_HOUR: Duration = Duration::from_secs(3600 - 59);

async fn signed_in() -> TestResult<(Issuer, Workspace)> {
    let issuer = Issuer::start().await?;
    let workspace = issuer.workspace().await?;
    workspace.sign_in_to("tracker").await?;
    Ok((issuer, workspace))
}

impl Workspace {
    async fn assert_reads(&self) -> TestResult {
        let result = self.read_as(&self.ada, None).await?;
        assert_eq!(result.status, CallStatus::Ok, "{result:?}");
        Ok(())
    }
}

#[tokio::test]
async fn fifty_calls_in_two_projects_share_one_refresh_both_early_and_after_a_401() -> TestResult {
    let (issuer, mut workspace) = signed_in().await?;
    let (first, second) =
        (workspace.id(), project_with_tracker(&workspace.ada, &issuer.api, &issuer.auth("")).await?.project_id);
    let account = workspace.options("tracker").await?.accounts[0].id;
    workspace.ada.call(ReuseConnectorAccount { project_id: second, connector: "tracker".into(), account }).await?;
    let crowd = async |ada: &Person| {
        let results =
            try_join_all([first, second].repeat(25).into_iter().map(|project| read(ada, project, None))).await?;
        assert!(results.iter().all(|result| result.status == CallStatus::Ok), "{results:?}");
        TestResult::Ok(issuer.grants("refresh_token").len())
    };
    assert_eq!(crowd(&workspace.ada).await?, 0);

    workspace.server.advance(NEARLY_AN_HOUR)?;
    assert_eq!(crowd(&workspace.ada).await?, 1);
    assert_eq!(issuer.api.received().len(), 100, "no call was sent with the old token");

    workspace.server.kill().await?;
    workspace.server.launch().await?;
    issuer.ways.lock().access = 0;
    assert_eq!(crowd(&workspace.ada).await?, 2);
    workspace.finish_without(&["access-token-", "refresh-token-"]).await
}

#[tokio::test]
async fn a_write_that_was_turned_away_for_its_token_takes_effect_once() -> TestResult {
    let (issuer, workspace) = signed_in().await?;
    issuer.ways.lock().access = 0;
    assert_eq!(workspace.call("tracker.create_issue", json!({ "body": { "title": "One" } })).await?["status"], "ok");
    let tokens: Vec<_> = issuer.api.received().iter().map(|it| it.header("authorization").to_owned()).collect();
    assert_eq!(tokens, ["Bearer access-token-1", "Bearer access-token-2"]);
    workspace.server.finish().await
}

#[tokio::test]
async fn trouble_at_the_token_url_costs_nobody_their_account() -> TestResult {
    let (issuer, workspace) = signed_in().await?;
    issuer.ways.lock().is_down = true;
    workspace.server.advance(NEARLY_AN_HOUR)?;
    workspace.assert_reads().await?;
    workspace.server.advance(Duration::from_mins(2))?;
    assert_refused(workspace.read_as(&workspace.ada, None).await, 502, "503 Service Unavailable");

    issuer.ways.lock().is_down = false;
    issuer.ways.lock().secret = "a-newer-secret";
    assert_refused(workspace.read_as(&workspace.ada, None).await, 502, "invalid_client");
    workspace.ada.call(client(workspace.id(), "a-newer-secret")).await?;
    workspace.assert_reads().await?;
    workspace.server.finish().await
}

#[tokio::test]
async fn an_account_whose_access_has_ended_says_so_until_it_is_connected_again() -> TestResult {
    let (issuer, workspace) = signed_in().await?;
    workspace.give_key(&workspace.ada, Owner::Project, "team", "the-teams").await?;
    issuer.ways.lock().refresh = 0;
    workspace.server.advance(NEARLY_AN_HOUR)?;
    for _ in 0..2 {
        assert_refused(workspace.read_as(&workspace.ada, None).await, 409, "must be connected again");
    }
    assert_eq!((issuer.grants("refresh_token").len(), issuer.api.received().len()), (1, 0));
    let problem = workspace.connector("tracker").await?["accounts"][0]["problem"].to_string();
    assert!(
        problem.contains("invalid_grant") && !problem.contains("refresh-token-1") && !problem.contains(CLIENT_SECRET),
        "{problem}"
    );

    issuer.ways.lock().gives_refresh_tokens = false;
    workspace.sign_in_to("tracker").await?;
    workspace.assert_reads().await?;
    workspace.server.advance(Duration::from_hours(1))?;
    assert_refused(workspace.read_as(&workspace.ada, None).await, 409, "no way to renew it");
    workspace.server.finish().await
}

#[tokio::test]
async fn a_refresh_token_follows_no_edit_of_the_token_url() -> TestResult {
    let ((issuer, workspace), other) = (signed_in().await?, Issuer::start().await?);
    workspace.declare_tracker(&issuer.api, &other.auth("")).await?;
    workspace.server.advance(NEARLY_AN_HOUR)?;
    workspace.assert_reads().await?;
    assert_eq!((issuer.grants("refresh_token").len(), other.service.received().len()), (1, 0));
    workspace.server.finish().await
}
