//! Where a person approves a run of `beeuni login`.

use askama::Template;
use beeuni_api::logins::{APPROVAL_PATH, AnswerLogin, GetLogin, PendingLogin};

use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render_leading_away},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "device.html")]
struct DevicePage {
    visit: Visit,
    frame: Frame,
    login: Option<PendingLogin>,
}

async fn page(visit: Visit, login: Option<PendingLogin>) -> Result {
    render_leading_away(&DevicePage { frame: Frame::load(&visit).await?, visit, login })
}

pub async fn show(visit: Visit) -> Result {
    let linked = match visit.query.filled("code") {
        Some(code) if visit.refusal.is_none() => Some(visit.call(GetLogin { user_code: code.parse()? }).await?),
        _ => None,
    };
    // Any other could be a stranger's, so its code has to be typed.
    page(visit, linked.filter(|login| login.has_callback)).await
}

pub async fn find(visit: Visit) -> Result {
    let login = visit.call(GetLogin { user_code: visit.form.parse("code")? }).await?;
    page(visit, Some(login)).await
}

pub async fn answer(visit: Visit) -> Result {
    let answer = AnswerLogin { user_code: visit.form.parse("code")?, approve: visit.action() == "approve" };
    let location = visit.call(answer).await?.location;
    redirect(&location.unwrap_or_else(|| format!("{APPROVAL_PATH}?answer={}", visit.action())))
}
