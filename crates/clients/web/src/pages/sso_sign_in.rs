//! Signing in through an account's provider.

use askama::Template;
use beeuni_api::{
    Problem,
    sso::{FinishSso, GetSsoDoor, LINK_NEEDED, SsoDoor, SsoName, StartSso, StartSsoLink},
    users::{GetMe, Me},
};
use cookie::time::Duration;

use super::sign_in::{self, leading, next};
use crate::{
    Result,
    fields::Fields,
    respond::{redirect, render, render_leading_away},
    visit::Visit,
};

/// Longer than the flow itself lasts, so that a late return can still be led back to its start.
const COOKIE_LIFETIME: Duration = Duration::DAY;

#[derive(Template)]
#[template(path = "sso/find.html")]
struct FindPage {
    visit: Visit,
}

#[derive(Template)]
#[template(path = "sso/door.html")]
struct DoorPage {
    visit: Visit,
    door: SsoDoor,
    linker: Option<Me>,
}

#[derive(Template)]
#[template(path = "sso/refused.html")]
struct RefusedPage {
    problem: Problem,
    /// The page where this sign-in began.
    start: String,
}

fn flow_cookie(visit: &Visit) -> &'static str {
    if visit.address.is_https() { "__Host-beeuni_sso" } else { "beeuni_sso" }
}

/// Who is signed in with a password.
async fn linker(visit: &Visit) -> Option<Me> {
    visit.call(GetMe {}).await.ok().filter(|me| !me.by_sso)
}

fn door_of(name: &str, visit: &Visit) -> String {
    leading(&format!("/sso/{name}"), &next(visit))
}

pub async fn ask_name(visit: Visit) -> Result {
    match linker(&visit).await.as_ref().map(|me| &me.sso_required[..]) {
        Some([only]) if visit.refusal.is_none() => redirect(&door_of(only, &visit)),
        _ => render(&FindPage { visit }),
    }
}

pub async fn find(visit: Visit) -> Result {
    redirect(&door_of(&visit.call(GetSsoDoor { name: visit.form.parse("name")? }).await?.name, &visit))
}

/// It takes a click. Were the link enough, any site could have a provider of its own sign a visitor in as someone else.
pub async fn show(visit: Visit) -> Result {
    let door = visit.call(GetSsoDoor { name: visit.path.parse("name")? }).await?;
    render_leading_away(&DoorPage { door, linker: linker(&visit).await, visit })
}

pub async fn start(visit: Visit) -> Result {
    let (name, next): (SsoName, _) = (visit.path.parse("name")?, Some(next(&visit)));
    let started = match visit.action() {
        "link" => visit.call(StartSsoLink { name: name.clone(), next }).await?,
        _ => visit.call(StartSso { name: name.clone(), next }).await?,
    };
    let kept = format!("name={name}&flow={}", started.flow.expose());
    visit.with_cookie(redirect(&started.url), flow_cookie(&visit), &kept, COOKIE_LIFETIME)
}

pub async fn call_back(visit: Visit) -> Result {
    let kept = Fields::decode(visit.cookie(flow_cookie(&visit)).unwrap_or_default().as_bytes());
    let (account_id, query) = (visit.path.parse("accountId")?, visit.uri.query().unwrap_or_default().into());
    match visit.call(FinishSso { account_id, query, flow: kept.text("flow").into() }).await {
        Ok(finished) => {
            let next = finished.next.and_then(|next| visit.address.own_path(&next));
            let entered = sign_in::enter(&visit, &finished.session, next.as_deref().unwrap_or("/"));
            visit.with_cookie(entered, flow_cookie(&visit), "", Duration::ZERO)
        }
        Err(problem) => {
            let start = kept.parse::<SsoName>("name").map_or_else(|_| "/sso".into(), |name| format!("/sso/{name}"));
            let status = problem.status();
            let mut page = render(&RefusedPage { problem, start })?;
            *page.status_mut() = status;
            Ok(page)
        }
    }
}

impl RefusedPage {
    fn needs_link(&self) -> bool {
        self.problem.code == LINK_NEEDED
    }
}
