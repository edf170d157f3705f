//! The browsers where a person is signed in.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    AccountId, CredentialId, CredentialKind, Done, Problem, Request, Timestamp, UserId,
    security::{BrowserList, ListBrowsers, SignOutBrowser, SignOutOtherBrowsers},
    users::{BrowserSession, SignOut},
};
use beeuni_core::{Call, Core, Result, Routes, credentials::NewCredential};
use beeuni_db::{Query, Sql, Tx, params, sql};
use http::header::USER_AGENT;

pub(crate) const KIND: CredentialKind = CredentialKind::BrowserSession;
const LIFETIME: Duration = Duration::from_hours(30 * 24);
/// Short, so that someone whom only the provider has turned away does not stay long.
const SSO_LIFETIME: Duration = Duration::from_hours(24);
const MAX_KEPT: u32 = 100;

/// In each, a name comes before those that it also claims to be.
const BROWSERS: &[(&str, &str)] = &[
    ("Edg", "Edge"),
    ("OPR/", "Opera"),
    ("Firefox/", "Firefox"),
    ("FxiOS/", "Firefox"),
    ("Chrome/", "Chrome"),
    ("CriOS/", "Chrome"),
    ("Safari/", "Safari"),
];
const SYSTEMS: &[(&str, &str)] = &[
    ("Android", "Android"),
    ("iPhone", "iPhone"),
    ("iPad", "iPad"),
    ("CrOS", "ChromeOS"),
    ("Windows", "Windows"),
    ("Macintosh", "macOS"),
    ("Linux", "Linux"),
];

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(sign_out).add(list_browsers).add(sign_out_browser).add(sign_out_other_browsers);
}

fn browser_name(request: &Request) -> Option<String> {
    let agent = request.headers().get(USER_AGENT)?.to_str().ok()?;
    let find = |names: &[(&str, &'static str)]| names.iter().find(|(mark, _)| agent.contains(mark)).map(|it| it.1);
    Some(format!("{} on {}", find(BROWSERS)?, find(SYSTEMS)?))
}

/// `sso_account_id` is the account through whose provider the user came, if they did.
pub(crate) async fn open(
    tx: &Tx,
    user_id: UserId,
    sso_account_id: Option<AccountId>,
    request: &Request,
    now: Timestamp,
) -> Result<BrowserSession> {
    // Each way in is counted apart, so that a provider cannot push out the sessions of another.
    const DROP_OLD: Sql = sql!(
        "DELETE FROM credentials WHERE user_id = $1 AND kind = $2 AND (expires_at <= $3 OR credential_id <= (
             SELECT credential_id FROM credentials
             WHERE user_id = $1 AND kind = $2 AND sso_account_id IS NOT DISTINCT FROM $4
             ORDER BY credential_id DESC LIMIT 1 OFFSET $5
         ) AND sso_account_id IS NOT DISTINCT FROM $4)"
    );
    tx.execute(DROP_OLD, params![user_id, KIND, now, sso_account_id, MAX_KEPT - 1]).await?;
    let expires_at = now + if sso_account_id.is_some() { SSO_LIFETIME } else { LIFETIME };
    let name = browser_name(request);
    let session = NewCredential {
        name: name.as_deref(),
        expires_at: Some(expires_at),
        sso_account_id,
        ..NewCredential::of(KIND, user_id)
    };
    Ok(BrowserSession { token: session.issue(tx, now).await?.1, expires_at, needs_code: false })
}

/// Ends a user's browser sessions but `kept`. With `sso_account_id`, only those that came through its provider.
pub(crate) async fn end_all(
    tx: &Tx,
    user_id: UserId,
    sso_account_id: Option<AccountId>,
    kept: Option<CredentialId>,
) -> Result<()> {
    const END: Sql = sql!(
        "DELETE FROM credentials WHERE user_id = $1 AND kind = $2 AND (sso_account_id = $3 OR $3 IS NULL)
                                   AND credential_id IS DISTINCT FROM $4"
    );
    tx.execute(END, params![user_id, KIND, sso_account_id, kept]).await?;
    Ok(())
}

/// Says whether there was such a session.
pub(crate) async fn end(
    tx: &Tx,
    user_id: UserId,
    sso_account_id: Option<AccountId>,
    credential_id: Option<CredentialId>,
) -> Result<bool> {
    const END: Sql = sql!(
        "DELETE FROM credentials WHERE user_id = $1 AND kind = $2 AND (sso_account_id = $3 OR $3 IS NULL)
                                   AND credential_id = $4"
    );
    Ok(tx.execute(END, params![user_id, KIND, sso_account_id, credential_id]).await? > 0)
}

async fn sign_out(_: Arc<Core>, Call { proof, writer, .. }: Call<SignOut>) -> Result<Done> {
    let (caller, tx) = (proof.caller(), writer.begin().await?);
    end(&tx, caller.user_id, None, caller.credential_id).await?;
    tx.commit(&caller.email).await?;
    Ok(Done {})
}

async fn list_browsers(core: Arc<Core>, Call { proof, .. }: Call<ListBrowsers>) -> Result<BrowserList> {
    const LIST: Sql = sql!(
        "SELECT credential_id AS browser_id, name, credential_id = $4 AS is_current,
                sso_account_id IS NOT NULL AS by_sso, created_at, last_used_at
         FROM credentials
         WHERE user_id = $1 AND kind = $2 AND (sso_account_id = $3 OR $3 IS NULL) AND expires_at > $5
         ORDER BY is_current DESC, credential_id DESC"
    );
    let caller = proof.caller();
    let whose = params![caller.user_id, KIND, caller.sso_account_id, caller.credential_id, core.clock.now()];
    Ok(BrowserList { browsers: core.db.all(LIST, whose).await? })
}

async fn sign_out_browser(_: Arc<Core>, Call { proof, input, writer, .. }: Call<SignOutBrowser>) -> Result<Done> {
    let (caller, tx) = (proof.caller(), writer.begin().await?);
    if !end(&tx, caller.user_id, caller.sso_account_id, Some(input.browser_id)).await? {
        return Err(Problem::not_found("That browser is not signed in as you. List those that are again.").into());
    }
    tx.commit(input.browser_id).await?;
    Ok(Done {})
}

async fn sign_out_other_browsers(_: Arc<Core>, call: Call<SignOutOtherBrowsers>) -> Result<Done> {
    let (caller, tx) = (call.proof.caller(), call.writer.begin().await?);
    end_all(&tx, caller.user_id, caller.sso_account_id, caller.credential_id).await?;
    tx.commit(&caller.email).await?;
    Ok(Done {})
}
