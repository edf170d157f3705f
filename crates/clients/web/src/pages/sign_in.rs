//! Signing in with a password, and signing out.

use askama::Template;
use beeuni_api::{
    Timestamp,
    security::SignInWithCode,
    sso::{ListSsoDoors, SsoDoor},
    users::{BrowserSession, GetMe, GetSetup, SignIn, SignOut, session_cookie},
};
use cookie::time::Duration;

use super::error::needs_sign_in;
use crate::{
    Result,
    respond::{redirect, render_leading_away},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage {
    visit: Visit,
    doors: Vec<SsoDoor>,
}

#[derive(Template)]
#[template(path = "sign_in_code.html")]
struct CodePage {
    visit: Visit,
    token: String,
}

/// `page` with where it leads on to.
pub fn leading(page: &str, next: &str) -> String {
    match next {
        "/" => page.into(),
        _ => format!("{page}?next={}", form_urlencoded::byte_serialize(next.as_bytes()).collect::<String>()),
    }
}

pub fn path_leading_to(next: &str) -> String {
    leading("/sign-in", next)
}

pub fn next(visit: &Visit) -> String {
    let asked = visit.form.filled("next").or(visit.query.filled("next"));
    asked.and_then(|target| visit.address.own_path(target)).unwrap_or_else(|| "/".into())
}

pub async fn show(visit: Visit) -> Result {
    if visit.call(GetSetup {}).await?.needed {
        return redirect("/setup");
    }
    if visit.call(GetMe {}).await.is_ok() {
        return redirect(&next(&visit));
    }
    if visit.action() == "code" && visit.refusal.as_ref().is_some_and(|it| it.problem.code != "sign_in_expired") {
        return render_leading_away(&CodePage { token: visit.form.text("token").into(), visit });
    }
    render_leading_away(&SignInPage { doors: visit.call(ListSsoDoors {}).await?.doors, visit })
}

pub async fn sign_in(visit: Visit) -> Result {
    let attempt = SignIn { email: visit.form.parse("email")?, password: visit.form.text("password").into() };
    let session = visit.call(attempt).await?;
    if session.needs_code {
        return render_leading_away(&CodePage { token: session.token.expose().into(), visit });
    }
    enter(&visit, &session, &next(&visit))
}

pub async fn give_code(visit: Visit) -> Result {
    let attempt = SignInWithCode { token: visit.form.text("token").into(), code: visit.form.text("code").into() };
    enter(&visit, &visit.call(attempt).await?, &next(&visit))
}

pub async fn sign_out(visit: Visit) -> Result {
    match visit.call(SignOut {}).await {
        Err(problem) if !needs_sign_in(&problem) => Err(problem),
        _ => redirect_with_cookie(&visit, "", Duration::ZERO, &path_leading_to(&next(&visit))),
    }
}

pub fn enter(visit: &Visit, session: &BrowserSession, next: &str) -> Result {
    let lifetime = session.expires_at.since(Timestamp::now()).try_into().unwrap_or_default();
    redirect_with_cookie(visit, session.token.expose(), lifetime, next)
}

fn redirect_with_cookie(visit: &Visit, token: &str, lifetime: Duration, location: &str) -> Result {
    visit.with_cookie(redirect(location), session_cookie(visit.address.origin()), token, lifetime)
}
