//! Asking for a link that resets a password, and where that link leads.

use askama::Template;
use beeuni_api::invitations::{RESET_PATH, RequestPasswordReset, ResetPassword};

use crate::{
    Result,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "reset_password.html")]
struct ResetPage {
    visit: Visit,
}

pub async fn show(visit: Visit) -> Result {
    render(&ResetPage { visit })
}

pub async fn request(visit: Visit) -> Result {
    visit.call(RequestPasswordReset { email: visit.form.parse("email")? }).await?;
    redirect(&format!("{RESET_PATH}?step=mailed"))
}

pub async fn reset(visit: Visit) -> Result {
    let (token, password) = (visit.query.text("token").into(), visit.form.text("password").into());
    visit.call(ResetPassword { token, password }).await?;
    redirect(&format!("{RESET_PATH}?step=done"))
}
