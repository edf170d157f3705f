//! OAuth's consent page: a person lets an app act for them, with all of their access or a part of it.

use askama::Template;
use beeuni_api::{
    Narrowing,
    oauth::{AnswerAuthorization, App, Review, ReviewAuthorization},
};

use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render_leading_away},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "consent.html")]
struct ConsentPage {
    visit: Visit,
    frame: Frame,
    app: App,
}

fn query(visit: &Visit) -> String {
    visit.uri.query().unwrap_or_default().to_owned()
}

pub async fn show(visit: Visit) -> Result {
    match visit.call(ReviewAuthorization { query: query(&visit) }).await? {
        Review::Ask(app) => {
            let mut frame = Frame::load(&visit).await?;
            frame.projects.retain(|project| app.account_id.is_none_or(|only| only == project.account_id));
            render_leading_away(&ConsentPage { visit, frame, app })
        }
        Review::SendBack(back) => redirect(&back.location),
    }
}

pub async fn approve(visit: Visit) -> Result {
    let form = &visit.form;
    let chosen = form.has("projects", "chosen").then(|| form.all("project_id").map(str::parse).collect());
    let narrowing = Narrowing { project_ids: chosen.transpose()?, read_only: form.has("access", "read") };
    redirect(&visit.call(AnswerAuthorization { query: query(&visit), approve: true, narrowing }).await?.location)
}

pub async fn deny(visit: Visit) -> Result {
    let answer = AnswerAuthorization { query: query(&visit), approve: false, narrowing: Narrowing::default() };
    redirect(&visit.call(answer).await?.location)
}
