//! Signing in and out.

use askama::Template;
use beeuni_api::{
    Timestamp,
    users::{BrowserSession, GetMe, GetSetup, SignIn, SignOut, session_cookie},
};
use cookie::{Cookie, SameSite, time::Duration};
use http::header;

use super::error::needs_sign_in;
use crate::{
    Result,
    respond::{header_value, redirect, render_leading_away},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage {
    visit: Visit,
}

pub fn path_leading_to(next: &str) -> String {
    match next {
        "/" => "/sign-in".into(),
        _ => format!("/sign-in?next={}", form_urlencoded::byte_serialize(next.as_bytes()).collect::<String>()),
    }
}

fn next(visit: &Visit) -> String {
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
    render_leading_away(&SignInPage { visit })
}

pub async fn sign_in(visit: Visit) -> Result {
    let attempt = SignIn { email: visit.form.parse("email")?, password: visit.form.text("password").into() };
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
    let cookie = Cookie::build((session_cookie(visit.address.origin()), token)).path("/").max_age(lifetime);
    // Lax, since an app sends a person here for consent, and they should arrive signed in.
    let cookie = cookie.http_only(true).same_site(SameSite::Lax).secure(visit.address.is_https());
    let mut response = redirect(location)?;
    response.headers_mut().insert(header::SET_COOKIE, header_value(&cookie.to_string())?);
    Ok(response)
}
