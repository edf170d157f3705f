//! Webhooks, and the retention that waits for them.

use std::sync::{
    Arc,
    atomic::{AtomicU16, Ordering},
};

use beeuni_api::audit::{
    AddAuditWebhook, AuditEvent, AuditWebhook, GetAuditRetention, ListAuditWebhooks, RemoveAuditWebhook,
    RetryAuditWebhook, SetAuditRetention,
};
use beeuni_core::MIGRATIONS;
use beeuni_db::{Db, Query, Sql, params};
use serde_json::{Value, json};

use super::*;

const DAY: Duration = Duration::from_hours(24);

struct Receiver {
    service: Service,
    status: Arc<AtomicU16>,
}

impl Receiver {
    async fn answering(status: u16) -> TestResult<(TestServer, Person, Self)> {
        let server = TestServer::start_with(|serve| {
            serve.args(["--allow-private-host", "127.0.0.1"]);
        })
        .await?;
        let (mira, status) = (server.sign_up("mira").await?, Arc::new(AtomicU16::new(status)));
        let answer = status.clone();
        let service = Service::start(move |_| reply(answer.load(Ordering::SeqCst), &[], "")).await?;
        Ok((server, mira, Self { service, status }))
    }

    fn adding(&self, person: &Person) -> AddAuditWebhook {
        AddAuditWebhook { account_id: person.account_id, url: format!("{}/in?key=hush", self.service.url) }
    }

    /// Those of each delivery whose id is new, as a receiver keeps them.
    fn events(&self) -> Vec<AuditEvent> {
        let mut deliveries = self.service.received();
        deliveries.dedup_by(|one, other| one.header("webhook-id") == other.header("webhook-id"));
        let events = |body: Value| serde_json::from_value::<Vec<_>>(body["data"]["events"].clone()).unwrap();
        deliveries.iter().flat_map(|delivery| events(serde_json::from_slice(&delivery.body).unwrap())).collect()
    }

    async fn gets(&self, target: &String) -> TestResult {
        eventually("a delivery", async || Ok(self.events().iter().any(|event| event.target.as_ref() == Some(target))))
            .await
    }
}

async fn failing(person: &Person) -> TestResult<AuditWebhook> {
    let only =
        async || anyhow::Ok(person.call(ListAuditWebhooks { account_id: person.account_id }).await?.webhooks.remove(0));
    eventually("a failure", async || Ok(only().await?.failures > 0)).await?;
    only().await
}

async fn count(person: &Person, action: &str) -> TestResult<usize> {
    Ok(person.call(ListAudit { action: Some(action.into()), ..events_of(person.account_id) }).await?.events.len())
}

#[tokio::test]
async fn a_receiver_that_was_down_gets_every_record_once_in_order_and_signed() -> TestResult {
    const VERIFY: &str = "import base64, hmac, os; key = base64.b64decode(os.environ['SECRET'][6:]); \
                          print('v1,' + base64.b64encode(hmac.digest(key, os.environb[b'SIGNED'], 'sha256')).decode())";
    let (mut server, mira, receiver) = Receiver::answering(503).await?;
    let noor = server.sign_up("noor").await?;
    let webhook = mira.call(receiver.adding(&mira)).await?;
    assert_eq!(failing(&mira).await?.last_error.unwrap(), "The receiver answered 503 Service Unavailable.");
    futures_util::future::try_join_all((0..250).map(|_| mira.call(GetMe {}))).await?;
    make_tokens(&noor, 1).await?;

    server.stop().await?;
    receiver.status.store(204, Ordering::SeqCst);
    server.advance(Duration::from_hours(1))?;
    server.launch().await?;
    receiver.gets(&make_tokens(&mira, 1).await?[0]).await?;

    let mut log = mira.call(ListAudit { limit: Some(1000), ..events_of(mira.account_id) }).await?.events;
    log.reverse();
    let delivered = receiver.events();
    assert!(delivered.len() > 250 && log[1..].starts_with(&delivered[..delivered.len().min(log.len() - 1)]));
    assert_eq!(delivered[0].action, "audit_webhook.add");
    assert!(!json!(log).to_string().contains("hush") && !json!(log).to_string().contains("whsec_"));

    let last = receiver.service.last();
    let signed = format!("{}.{}.{}", last.header("webhook-id"), last.header("webhook-timestamp"), last.text());
    let python = Shell::new()?.with("SECRET", webhook.secret.expose()).with("SIGNED", signed).with("VERIFY", VERIFY);
    assert_eq!(python.output("python3 -c \"$VERIFY\"").await?, last.header("webhook-signature"));
    assert_eq!(last.target, "/in?key=hush");

    let (account_id, webhook_id) = (noor.account_id, webhook.webhook_id);
    assert_eq!(status(noor.call(RemoveAuditWebhook { account_id, webhook_id }).await), 404);
    assert_eq!(status(noor.call(RetryAuditWebhook { account_id, webhook_id, url: None }).await), 404);
    server.finish().await
}

#[tokio::test]
async fn a_call_that_fails_after_its_record_was_sent_is_sent_again_as_failed() -> TestResult {
    let (server, mira, receiver) = Receiver::answering(200).await?;
    mira.call(receiver.adding(&mira)).await?;
    let is_sent =
        |outcome| receiver.events().iter().any(|event| event.action == "provider.test" && event.outcome == outcome);
    let release = Arc::new(tokio::sync::Notify::new());
    let released = release.clone();
    let model = Service::start_async(move |_| {
        let released = released.clone();
        async move {
            released.notified().await;
            reply(401, &[], "")
        }
    })
    .await?;
    let shell = Shell::of(&server, &mira)?;
    shell.output(&format!("beeuni providers add openai --base-url {} --model small", model.url)).await?;

    let (tested, _) = tokio::join!(shell.output("beeuni providers test openai"), async {
        let sent = eventually("the first record", async || Ok(is_sent(Outcome::Ok))).await;
        release.notify_one();
        sent.unwrap();
    });
    assert!(tested.is_err());
    eventually("the second record", async || Ok(is_sent(Outcome::Failed))).await?;
    assert_eq!(count(&mira, "provider.test").await?, 1);
    server.finish().await
}

#[tokio::test]
async fn the_address_guard_holds_for_webhooks_and_bad_addresses_are_refused() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, service) = (server.sign_up("mira").await?, Service::echoing().await?);
    let add = |url: &str| mira.call(AddAuditWebhook { account_id: mira.account_id, url: url.into() });
    for url in ["", "logs", "ftp://127.0.0.1/", &service.url.replace("//", "//user:password@")] {
        assert_eq!(status(add(url).await), 400, "{url}");
    }
    for _ in 0..5 {
        add(&service.url).await?;
    }
    assert_eq!(status(add(&service.url).await), 409);
    assert!(failing(&mira).await?.last_error.unwrap().contains("--allow-private-host"));
    assert!(service.received().is_empty());
    server.finish().await
}

#[tokio::test]
async fn old_records_go_but_not_before_a_webhook_has_them() -> TestResult {
    let (server, mira, receiver) = Receiver::answering(500).await?;
    let (noor, omar, account_id) = (server.sign_up("noor").await?, server.sign_up("omar").await?, mira.account_id);
    assert_eq!(status(mira.call(SetAuditRetention { account_id, days: Some(6) }).await), 400);
    mira.call(SetAuditRetention { account_id, days: Some(30) }).await?;
    omar.call(SetAuditRetention { account_id: omar.account_id, days: None }).await?;
    let webhook_id = mira.call(receiver.adding(&mira)).await?.webhook_id;
    let awaited = make_tokens(&mira, 1).await?.remove(0);
    assert_eq!(noor.call(GetAuditRetention { account_id: noor.account_id }).await?.days, Some(365));

    server.advance(DAY * 31)?;
    eventually("the removal", async || Ok(count(&mira, "user.create").await? == 0)).await?;
    assert_eq!((count(&mira, "token.create").await?, count(&noor, "user.create").await?), (1, 1));

    let moved = Receiver { service: Service::echoing().await?, ..receiver };
    mira.call(RetryAuditWebhook { account_id, webhook_id, url: Some(moved.service.url.clone()) }).await?;
    moved.gets(&awaited).await?;
    moved.gets(&make_tokens(&mira, 1).await?[0]).await?;
    // By the next one, that delivery has been noted.
    mira.call(SetAuditRetention { account_id, days: Some(31) }).await?;
    moved.gets(&"31 days".to_owned()).await?;
    server.advance(DAY * 335)?;
    eventually("the removal", async || {
        Ok(count(&mira, "token.create").await? + count(&noor, "user.create").await? == 0)
    })
    .await?;
    assert_eq!(count(&omar, "user.create").await?, 1);
    server.finish().await
}

#[tokio::test]
async fn an_account_from_before_retention_keeps_its_records_for_ever() -> TestResult {
    let folder = tempfile::tempdir()?;
    let db = Db::open_sqlite(&folder.path().join("old.sqlite"))?;
    db.migrate(&MIGRATIONS[..MIGRATIONS.iter().position(|step| step.name == "0020_audit").unwrap()]).await?;
    let tx = db.begin().await?;
    tx.execute(Sql("INSERT INTO accounts (account_id, name, created_at) VALUES ('old', 'Old', 0)"), params![]).await?;
    tx.commit().await?;

    db.migrate(MIGRATIONS).await?;
    let kept: Vec<(String, Option<u32>)> =
        db.all(Sql("SELECT account_id, days FROM audit_retention"), params![]).await?;
    assert_eq!(kept, [("old".to_owned(), None)]);
    Ok(())
}

#[tokio::test]
async fn the_commands_manage_webhooks_and_retention() -> TestResult {
    let (server, mira, receiver) = Receiver::answering(410).await?;
    let shell = Shell::of(&server, &mira)?.with("URL", format!("{}/in", receiver.service.url));
    assert!(shell.output("beeuni audit webhooks add $URL").await?.starts_with("whsec_"));
    failing(&mira).await?;
    assert!(shell.output("beeuni audit webhooks ls").await?.ends_with("The receiver answered 410 Gone."));
    shell.output("beeuni audit webhooks retry $URL && beeuni audit webhooks rm $URL --yes").await?;
    assert_eq!(shell.output("beeuni audit webhooks ls --json").await?, r#"{"webhooks":[]}"#);

    let kept = shell.output("beeuni audit retention; beeuni audit retention 90d -y; beeuni audit retention forever");
    assert_eq!(kept.await?, "365 days\n90 days\nforever");
    assert!(shell.output("beeuni audit retention 90").await.unwrap_err().to_string().contains("for good"));
    server.finish().await
}
