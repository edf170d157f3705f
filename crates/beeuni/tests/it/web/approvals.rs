//! The inbox, and the page where an approval is answered.

use beeuni_api::{Narrowing, ProjectRole, attachments::UploadAttachment, connectors::CallAction};
use serde_json::json;

use super::{
    Visitor,
    browser::{HOSTILE, walk},
};
use crate::{connectors::approvals::*, support::*};

#[tokio::test]
async fn a_person_reads_the_real_request_and_answers_on_a_phone() -> TestResult {
    let desk = Desk::open("").await?;
    let editor = desk.server.approve_app(&desk.ada, "Editor", Narrowing::default()).await?;
    let upload = UploadAttachment {
        project_id: desk.project.project_id,
        connector: "tracker".into(),
        filename: "crash.log".into(),
        content_base64: "aGVsbG8=".into(),
        content_type: None,
    };
    let text = "Checkout crashes when the cart is empty.\n\nSeen twice since Monday’s release.";
    let file = editor.call(upload).await?.reference;
    let report = json!({ "body": { "title": "Checkout crashes", "team": "web", "text": text, "file": file } });
    let hostile = json!({ "body": { "title": format!("{HOSTILE}\u{202e}{}", "w".repeat(200)), HOSTILE: [1] } });
    let explained = |args, reason: &str| CallAction { reason: Some(reason.into()), ..desk.creating(args) };
    editor.call(explained(&report, "You asked me to report the crash in today’s log.")).await?;
    let hostile_url = desk.ada.call(explained(&hostile, HOSTILE)).await?.approval_url;
    let routine_url = desk.ada.call(desk.creating(&issue("Routine"))).await?.approval_url;

    let given = json!({ "email": desk.ada.email, "hostile_url": hostile_url, "routine_url": routine_url });
    walk("approvals", &desk.server, given).await?;
    assert_eq!(desk.call(CREATE, issue("Any other")).await?["status"], "ok");
    desk.finish().await
}

#[tokio::test]
async fn the_link_gives_no_authority_and_no_other_site_can_answer() -> TestResult {
    let desk = Desk::open("").await?;
    let (omar, noor) = (desk.join("omar", ProjectRole::Member).await?, desk.join("noor", ProjectRole::Member).await?);
    let path = format!("/approvals/{}", desk.hold(&omar, &issue("Private words")).await?);
    let approve = [("action", "approve")];

    let nobody = Visitor::new(&desk.server);
    let colleague = Visitor::signed_in(&desk.server, &noor).await?;
    for (visitor, status) in [(&nobody, 303), (&colleague, 403)] {
        for reply in [visitor.get(&path).await?, visitor.post(&path, &approve).await?] {
            assert!(reply.status == status && !reply.html.contains("Private words"), "{}", reply.html);
        }
    }
    let owner = Visitor::signed_in(&desk.server, &omar).await?;
    assert_eq!(owner.with_origin("https://other.example").post(&path, &approve).await?.status, 403);
    assert!(!owner.get(&path).await?.html.contains("Always allow"));
    assert_eq!(owner.post(&path, &approve).await?.location(), path);
    owner.post(&path, &[("action", "deny")]).await?.assert_shows(409, "has already approved");
    desk.finish().await
}
