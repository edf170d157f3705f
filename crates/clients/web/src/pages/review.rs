//! The inbox: all that waits for the person, in every project.

use askama::Template;
use beeuni_api::{
    review::{ListReview, ReviewKind, ReviewPage, ReviewStatus},
    sessions::AnswerQuestion,
};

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

pub async fn answer(visit: Visit) -> Result {
    let [question, text] = ["question", "text"].map(|name| visit.form.lines(name));
    visit.call(AnswerQuestion { session_id: visit.form.parse("target")?, question, text }).await?;
    visit.reload()
}
