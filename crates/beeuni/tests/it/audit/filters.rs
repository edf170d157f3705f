//! Lists, streams and exports against a plain filter over the same records.

use beeuni_api::{
    ProjectId, RequestId, Timestamp, UserId,
    audit::{AuditEvent, ExportAudit, ExportFormat},
};
use beeuni_db::{Sql, params};

use super::*;

const ACTIONS: [&str; 5] = ["secret.set", "secret.unset", "secrets.other", "session.start", "zebra.feed"];

/// Seeded, and skewed so that some values are rare.
struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len()).min(self.below(choices.len()))]
    }

    fn maybe<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        (self.below(2) == 0).then(|| choices[self.below(choices.len())])
    }
}

fn passes(filter: &AuditFilter, event: &AuditEvent) -> bool {
    let is_action = |wanted: &String| match wanted.strip_suffix('*') {
        Some(start) => event.action.starts_with(start),
        None => event.action == *wanted,
    };
    filter.action.as_ref().is_none_or(is_action)
        && filter.actor_id.is_none_or(|id| id == event.actor_id)
        && filter.project_id.is_none_or(|id| Some(id) == event.project_id)
        && filter.outcome.is_none_or(|outcome| outcome == event.outcome)
        && filter.since.is_none_or(|since| event.time >= since)
        && filter.until.is_none_or(|until| event.time < until)
}

async fn exported(person: &Person, filter: AuditFilter) -> TestResult<Vec<AuditEvent>> {
    let export = ExportAudit { format: Some(ExportFormat::JsonLines), ..ExportAudit::of(person.account_id, filter) };
    let file = person.call(export).await?.0.bytes(usize::MAX).await?;
    Ok(str::from_utf8(&file)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

#[tokio::test]
async fn any_mix_of_filters_gives_exactly_the_records_that_pass_it() -> TestResult {
    const ADD: Sql = Sql("INSERT INTO audit_events (account_id, time, request_id, actor_id, actor, credential_kind,
                          action, project_id, outcome) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)");
    const RECORDS: usize = 5000;
    let server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    let (actors, projects) = ([(); 4].map(|()| UserId::generate()), [(); 3].map(|()| ProjectId::generate()));
    let (mut dice, start) = (Dice(1), Timestamp::now() - Duration::from_hours(24));
    let at = |second: usize| start + Duration::from_secs(second as u64);

    let rows = (0..RECORDS).map(|number| {
        // A long call is stored well after it began.
        let time = at(if dice.below(700) == 0 { dice.below(number + 1) } else { number });
        let (account_id, actor_id) = (dice.pick(&[mira.account_id, noor.account_id]), dice.pick(&actors));
        let (action, project_id, outcome) = (dice.pick(&ACTIONS), dice.maybe(&projects), dice.pick(Outcome::ALL));
        params![account_id, time, RequestId::generate(), actor_id, "seed", "oauth_app", action, project_id, outcome]
    });
    let db = server.database()?;
    let tx = db.begin().await?;
    tx.insert_all(ADD, rows.collect::<Vec<_>>().into_iter()).await?;
    tx.commit().await?;
    let seeded = |events: Vec<AuditEvent>| events.into_iter().filter(|event| event.actor == "seed").collect::<Vec<_>>();
    let all = seeded(exported(&mira, AuditFilter::default()).await?);
    assert_eq!(all.len() + seeded(exported(&noor, AuditFilter::default()).await?).len(), RECORDS);

    let mut nonempty = 0;
    for _ in 0..60 {
        let (since, length) = (dice.below(RECORDS), dice.below(RECORDS));
        let filter = AuditFilter {
            action: dice.maybe(&["secret.set", "secret.*", "zebra.feed", "s*", "secret"]).map(Into::into),
            actor: None,
            actor_id: dice.maybe(&actors),
            project_id: dice.maybe(&projects),
            outcome: dice.maybe(Outcome::ALL),
            since: dice.maybe(&[at(since)]),
            until: dice.maybe(&[at(since + length / 4)]),
        };
        let expected: Vec<_> = all.iter().filter(|event| passes(&filter, event)).cloned().collect();
        nonempty += usize::from(!expected.is_empty());
        assert!(seeded(exported(&mira, filter.clone()).await?) == expected, "exported with {filter:?}");

        let limit = Some((expected.len() / 4 + 1) as u32);
        let (mut listed, mut request) = (Vec::new(), ListAudit { limit, ..ListAudit::of(mira.account_id, filter) });
        loop {
            let page = mira.call(request.clone()).await?;
            listed.extend(page.events);
            request.cursor = page.next_cursor;
            if request.cursor.is_none() {
                break;
            }
        }
        listed.reverse();
        assert!(seeded(listed) == expected, "listed with {request:?}");
    }
    assert!(nonempty > 40, "only {nonempty} filters matched anything");
    server.finish().await
}

#[tokio::test]
async fn an_actor_is_found_by_address_even_outside_the_account_and_an_unknown_one_matches_nothing() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    assert_eq!(status(noor.call(events_of(mira.account_id)).await), 403);

    let by = |actor: &str| ListAudit { actor: Some(actor.into()), ..events_of(mira.account_id) };
    let events = mira.call(by(" Noor@Example.com")).await?.events;
    assert_eq!(events.iter().map(|event| event.outcome).collect::<Vec<_>>(), [Outcome::Denied]);
    assert_eq!(mira.call(by("nobody@example.com")).await?.events, []);
    let (since, until) = (Some(Timestamp::now()), Some(Timestamp::from_seconds(0)));
    assert_eq!(status(mira.call(ListAudit { since, until, ..events_of(mira.account_id) }).await), 400);
    server.finish().await
}

#[tokio::test]
async fn a_csv_export_reads_back_whole_and_holds_no_formula() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let app = server.approve_app(&mira, "=SUM(1,\"2\");+é", Default::default()).await?;
    app.call(GetMe {}).await?;

    let read = "import csv, json, sys; print(json.dumps(list(csv.DictReader(sys.stdin))))";
    let line = format!("beeuni audit export --action user.read --since 1h | python3 -c '{read}'");
    let rows: Vec<serde_json::Value> = serde_json::from_str(&Shell::of(&server, &mira)?.output(&line).await?)?;
    let (row, event) = (
        rows.iter().find(|row| row["credential_kind"] == "oauth_app").unwrap(),
        exported(&mira, AuditFilter::default()).await?.remove(0),
    );
    assert_eq!(row["app_name"], "'=SUM(1,\"2\");'+é");
    assert!(row.as_object().unwrap().keys().eq(serde_json::to_value(event)?.as_object().unwrap().keys()));
    server.finish().await
}
