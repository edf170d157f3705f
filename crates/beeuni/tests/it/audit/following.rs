use std::process::Stdio;

use beeuni_api::{
    AccountRole, RequestId, Timestamp,
    accounts::{RemoveMember, SetMember},
    audit::FollowAudit,
    sessions::LAST_EVENT_ID,
};
use beeuni_db::{Sql, params};
use futures_util::TryStreamExt;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::*;

fn follow(account_id: AccountId, action: &str) -> FollowAudit {
    FollowAudit::of(account_id, AuditFilter { action: Some(action.into()), ..AuditFilter::default() })
}

#[tokio::test]
async fn a_stream_resumes_where_it_broke_and_ends_when_its_reader_is_removed() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    let account_id = mira.account_id;
    mira.call(SetMember { account_id, email: noor.email.clone(), role: AccountRole::Admin }).await?;
    make_tokens(&mira, 1).await?;

    let opening = noor.call(follow(account_id, "token.create")).await?.0.try_next().await?.unwrap();
    assert_eq!(opening.data.events, []);
    let missed = make_tokens(&mira, 3).await?;
    let resuming = noor.clone().with_header(LAST_EVENT_ID, opening.id.unwrap().parse()?);
    let (mut stream, mut seen) = (resuming.call(follow(account_id, "token.create")).await?.0, Vec::new());
    let live = make_tokens(&mira, 2).await?;
    while seen.len() < 5 {
        seen.extend(stream.try_next().await?.unwrap().data.events.into_iter().flat_map(|event| event.target));
    }
    assert_eq!(seen, [missed, live].concat());

    mira.call(RemoveMember { account_id, user_id: noor.user_id }).await?;
    make_tokens(&mira, 1).await?;
    assert_eq!(status(stream.try_next().await), 403);
    assert_eq!(status(mira.call(FollowAudit { after: Some(i64::MAX), ..follow(account_id, "*") }).await), 400);
    server.finish().await
}

#[tokio::test]
async fn a_record_that_commits_after_a_later_one_is_not_missed() -> TestResult {
    const ADD: Sql = Sql("INSERT INTO audit_events (account_id, time, request_id, actor_id, actor, credential_kind,
                          action, target, outcome) VALUES ($1, $2, $3, $4, '', 'oauth_app', 'token.create', 'slow', 'ok')");
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let mut stream = mira.call(follow(mira.account_id, "token.create")).await?.0;

    let db = server.database()?;
    let slow = db.begin().await?;
    slow.execute(ADD, params![mira.account_id, Timestamp::now(), RequestId::generate(), mira.user_id]).await?;
    let late_commit = async {
        tokio::time::sleep(Duration::from_secs(2)).await;
        slow.commit().await
    };
    let reading = async {
        let mut seen = Vec::new();
        while seen.len() < 2 {
            seen.extend(stream.try_next().await?.unwrap().data.events.into_iter().flat_map(|event| event.target));
        }
        anyhow::Ok(seen)
    };
    let (quick, committed, seen) =
        tokio::join!(make_tokens(&mira, 1), late_commit, tokio::time::timeout(Duration::from_secs(60), reading));
    committed?;
    assert_eq!(seen??, ["slow".to_owned(), quick?.remove(0)]);
    server.finish().await
}

#[tokio::test]
async fn the_command_follows_through_a_restart() -> TestResult {
    let mut server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let earlier = make_tokens(&mira, 3).await?;
    let shell = Shell::of(&server, &mira)?;
    let mut command = shell.line("exec beeuni audit ls --follow --limit 2 --action token.create");
    let mut process = command.stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
    let mut target = async || anyhow::Ok(lines.next_line().await?.unwrap().rsplit('\t').next().unwrap().to_owned());
    assert_eq!([target().await?, target().await?, target().await?], ["TARGET", &earlier[1], &earlier[2]]);

    server.stop().await?;
    server.launch().await?;
    let later = make_tokens(&mira, 2).await?;
    assert_eq!(later, [target().await?, target().await?]);
    server.finish().await
}
