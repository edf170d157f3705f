//! The audit log.

mod filters;
mod following;
mod webhooks;

use std::time::Duration;

use beeuni_api::{
    AccountId, CredentialKind,
    accounts::ListMembers,
    audit::{AuditFilter, ListAudit, Outcome},
    tokens::CreateToken,
    users::GetMe,
};

use crate::{
    cli::shell::Shell,
    support::*,
    web::browser::{HOSTILE, walk},
};

pub fn events_of(account_id: AccountId) -> ListAudit {
    ListAudit::of(account_id, AuditFilter::default())
}

/// Makes records of `token.create`, and returns their targets.
async fn make_tokens(person: &Person, count: usize) -> TestResult<Vec<String>> {
    let mut ids = Vec::new();
    for _ in 0..count {
        ids.push(person.call(CreateToken { name: "ci".parse()?, expires_at: None }).await?.token_id.to_string());
    }
    Ok(ids)
}

#[tokio::test]
async fn each_call_has_one_record_and_no_secret_enters_it() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);

    let token = mira.call(CreateToken { name: "ci".parse()?, expires_at: None }).await?;
    mira.clone().with_header("x-mcp-tool".parse()?, "forged".parse()?).call(GetMe {}).await?;
    assert_eq!(status(noor.call(ListMembers::of(mira.account_id)).await), 403);

    let events = mira.call(events_of(mira.account_id)).await?.events;
    let summary: Vec<_> = events.iter().map(|event| (&*event.actor, &*event.action, event.outcome)).collect();
    assert_eq!(
        summary,
        [
            ("noor@example.com", "member.list", Outcome::Denied),
            ("mira@example.com", "user.read", Outcome::Ok),
            ("mira@example.com", "token.create", Outcome::Ok),
            ("mira@example.com", "user.create", Outcome::Ok),
        ]
    );
    assert_eq!(events[2].target, Some(token.token_id.to_string()));
    assert_eq!((events[1].credential_kind, &events[1].mcp_tool), (CredentialKind::PersonalAccessToken, &None));
    assert!(!serde_json::to_string(&events)?.contains("beeuni_pat_"));
    server.finish().await
}

#[tokio::test]
async fn pages_of_a_filtered_log_hold_each_record_once() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    futures_util::future::try_join_all((0..25).map(|_| mira.call(GetMe {}))).await?;

    let reads = ListAudit { action: Some("user.read".into()), limit: Some(10), ..events_of(mira.account_id) };
    let (mut pages, mut cursor) = (Vec::new(), None);
    while pages.is_empty() || cursor.is_some() {
        let page = mira.call(ListAudit { cursor, ..reads.clone() }).await?;
        cursor = page.next_cursor;
        pages.push(page.events);
    }

    assert_eq!(pages.iter().map(Vec::len).collect::<Vec<_>>(), [10, 10, 5]);
    assert!(pages.concat().is_sorted_by(|newer, older| newer.event_id > older.event_id));
    server.finish().await
}

#[tokio::test]
async fn an_admin_reads_and_exports_the_log_and_sets_where_it_goes_in_a_browser() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    make_tokens(&mira, 55).await?;
    mira.create_project("Storefront").await?;
    server.approve_app(&mira, HOSTILE, Default::default()).await?.call(GetMe {}).await?;
    assert_eq!(status(noor.call(events_of(mira.account_id)).await), 403);

    walk("audit", &server, serde_json::json!({ "receiver": Service::echoing().await?.url })).await?;
    let retention = beeuni_api::audit::GetAuditRetention { account_id: mira.account_id };
    assert_eq!(mira.call(retention).await?.days, Some(90));
    server.finish().await
}
