//! The inbox: all that waits for the person, in every project.

use askama::Template;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use beeuni_api::{
    Problem,
    review::{ListReview, ReviewKind, ReviewPage, ReviewStatus},
    sessions::{GetSession, SendMessage, WaitKind},
};
use sha2::{Digest, Sha256};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "review.html")]
struct InboxPage {
    visit: Visit,
    frame: Frame,
    is_settled: bool,
    page: ReviewPage,
}

pub async fn show(visit: Visit) -> Result {
    let (is_settled, cursor) = (visit.query.has("show", "settled"), visit.query.filled("cursor").map(str::to_owned));
    let page = visit.call(ListReview { project_id: None, settled: Some(is_settled), limit: None, cursor }).await?;
    render(&InboxPage { frame: Frame::load(&visit).await?, visit, is_settled, page })
}

/// Stands for a question in a form, which would change its line breaks.
fn fingerprint(question: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(question))
}

/// Answers the question that the page showed. A "Yes" from an old page must not go to a later one.
pub async fn answer(visit: Visit) -> Result {
    let (session_id, text) = (visit.form.parse("target")?, visit.form.text("text"));
    let waiting_for = visit.call(GetSession { session_id }).await?.waiting_for;
    let question = waiting_for.iter().find(|waiting| waiting.kind == WaitKind::Question);
    if !question.is_some_and(|question| visit.form.has("question", &fingerprint(&question.text))) {
        return Err(Problem::conflict(format!(
            "That question was answered meanwhile, so “{text}” was not sent. Below is what waits now."
        )));
    }
    visit.call(SendMessage { session_id, text: text.into() }).await?;
    visit.reload()
}
