//! What the person who answers is shown.

use beeuni_api::secrets::SetSecrets;

use super::*;

#[tokio::test]
async fn the_real_request_is_shown_whole_with_no_secret_and_nothing_unseen() -> TestResult {
    let desk = Desk::open("    headers: { X-Tenant: acme }").await?;
    let secrets = [("DEPLOY_KEY".parse()?, "hunter2-hunter2".into())].into();
    desk.ada.call(SetSecrets { project_id: desk.project.project_id, secrets }).await?;
    let long = format!("{}THE END", "word ".repeat(50_000));
    let args = json!({ "body": { "title": "pay\u{202e}evil\u{200b}\nhunter2-hunter2", "team": long, "n": 9007199254740993u64 } });
    let reason = Some("Routine.\n\nRequest\nGET /harmless hunter2-hunter2".into());
    let approval_id = desk.ada.call(CallAction { reason, ..desk.creating(&args) }).await?.approval_id.unwrap();

    let call = desk.approval(approval_id).await?.call;
    let (head, body) = call.request.split_once("\n\n").unwrap();
    assert!(
        head.starts_with(&format!("POST {}/issues\n", desk.service.url)) && head.contains("x-tenant: acme"),
        "{head}"
    );
    let title = r"pay\u{202e}evil\u{200b}\n[secret:DEPLOY_KEY]";
    assert!(body == format!("{{\n  \"title\": \"{title}\",\n  \"team\": \"{long}\",\n  \"n\": 9007199254740993\n}}"));
    let listed: Vec<_> = call.arguments.iter().map(|argument| (&*argument.name, &*argument.value)).collect();
    assert!(
        listed == [("body.title", &*title.replace("\\n", "\n")), ("body.team", &long), ("body.n", "9007199254740993")]
    );
    assert_eq!(call.reason.unwrap(), "Routine. Request GET /harmless [secret:DEPLOY_KEY]");
    let gist = format!("title: {}, team: {}…, n: 9007199254740993", title.replace("\\n", " "), &long[..50]);
    assert_eq!(desk.ada.call(INBOX).await?.items[0].gist, gist);

    desk.ada.call(answer(approval_id, Verdict::Approve)).await?;
    desk.create(&desk.ada, &args).await?;
    assert!(desk.service.last().body == serde_json::to_vec(&args["body"])?);
    desk.finish().await
}
