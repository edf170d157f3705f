//! Accounts, members, tokens, the audit log and `beeuni api`.

use std::time::Duration;

use beeuni_api::{Narrowing, Timestamp, tokens::ListTokens, users::GetMe};

use super::shell::Shell;
use crate::support::*;

#[tokio::test]
async fn an_operator_makes_an_account_and_manages_its_members() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    let shell = Shell::of(&server, &mira)?.with("NOOR", &noor.token).with("NOOR_ID", noor.user_id);
    assert_prints!(
        shell,
        "members",
        "
        beeuni accounts create Acme
        beeuni accounts ls
        beeuni accounts use nope
        beeuni accounts use acme
        beeuni members add nobody@example.com
        beeuni members add Noor@Example.com --role king
        beeuni members add Noor@Example.com --role admin
        beeuni members add noor@example.com
        beeuni members set-role $NOOR_ID member
        beeuni members ls
        beeuni members ls --account mira@example.com --json
        BEEUNI_TOKEN=$NOOR beeuni members rm mira@example.com --yes
        beeuni members rm noor@example.com
        beeuni members rm noor@example.com --yes
        beeuni members rm mira@example.com -y
        "
    );
    server.finish().await
}

#[tokio::test]
async fn tokens_and_connected_apps_are_listed_and_revoked() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let editor = server.approve_app(&mira, "Editor", Narrowing { read_only: true, project_ids: None }).await?;
    let shell = Shell::of(&server, &mira)?.with("APP", &editor.token);
    assert_prints!(
        shell,
        "tokens",
        "
        beeuni tokens new ci --expires 90d
        beeuni tokens new ci --json
        beeuni tokens new old --expires 2001-01-31
        beeuni tokens new soon --expires 30
        beeuni tokens rm ci --yes
        beeuni tokens new deploy > token; beeuni tokens rm deploy --yes --json; BEEUNI_TOKEN=$(< token) beeuni whoami
        beeuni tokens ls | cut -f 1-4
        BEEUNI_TOKEN=$APP beeuni tokens new forever
        beeuni tokens apps ls | cut -f 1-6
        beeuni tokens apps rm editor --yes
        beeuni tokens apps ls
        beeuni tokens apps ls --json
        "
    );
    assert_eq!(status(editor.call(GetMe {}).await), 401);
    server.finish().await
}

#[tokio::test]
async fn an_expiry_is_a_span_a_date_or_a_time() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let shell = Shell::of(&server, &mira)?;
    let expiry = async |typed: &str| {
        shell.output(&format!("beeuni tokens new ci --expires {typed}")).await.unwrap();
        mira.call(ListTokens {}).await.unwrap().tokens[0].expires_at.unwrap()
    };

    assert_eq!(expiry("2130-01-31").await.to_string(), "2130-01-31T00:00:00Z");
    assert_eq!(expiry("2130-01-31T09:00:00+02:00").await.to_string(), "2130-01-31T07:00:00Z");
    for (typed, hours) in [("12h", 12), ("90d", 90 * 24), ("2w", 14 * 24)] {
        let before = Timestamp::now() - Duration::from_secs(1);
        let start = expiry(typed).await - Duration::from_hours(hours);
        assert!((before..=Timestamp::now()).contains(&start), "{typed}");
    }
    server.finish().await
}

#[tokio::test]
async fn any_route_can_be_called_and_the_audit_log_shows_it() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    let shell = Shell::of(&server, &mira)?.with("NOOR", &noor.token).with("ACCOUNT", mira.account_id);
    assert_prints!(
        shell,
        "api_and_audit",
        r#"
        beeuni api get '/v1/accounts/{accountId}/members'
        beeuni api POST /v1/accounts/tokens --body '{"name": "one"}'
        echo '{"name": "two"}' | beeuni api POST v1/accounts/tokens -d -
        beeuni api POST /v1/accounts/tokens --body '{name: 1}'
        beeuni api GET /v1/nothing
        beeuni api GET https://example.com/v1/me
        BEEUNI_TOKEN=$NOOR beeuni audit ls --account $ACCOUNT
        beeuni audit ls --action token.create --limit 1
        beeuni audit ls --outcome denied
        beeuni audit ls --actor mira@example.com --outcome denied
        beeuni audit ls --action secret.set --json
        "#
    );
    server.finish().await
}
