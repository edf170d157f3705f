//! Finds out who makes a request. No answer outlives a commit, so a revoked credential fails on its next one.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::{
    AccountId, CredentialId, CredentialKind, Kind, Narrowing, Problem, ProjectId, Request, SessionId, Timestamp,
    UserId, users::session_cookie,
};
use beeuni_db::{Blob, Query, Sql, params, sql};
use cookie::Cookie;
use http::{HeaderMap, HeaderValue, header};
use serde::Deserialize;

use crate::{Channel, Core, Result, credentials};

pub(crate) const LAST_USE_PRECISION: Duration = Duration::from_secs(60);
const MAX_COOKIES: usize = 8;

/// A person, and the credential that acts for them.
#[derive(Debug, Deserialize)]
pub struct Caller {
    pub user_id: UserId,
    pub email: String,
    /// The user's own account, or else `only_account_id`.
    pub account_id: AccountId,
    pub is_operator: bool,
    pub kind: CredentialKind,
    pub credential_id: Option<CredentialId>,
    /// The session whose token this is.
    pub session_id: Option<SessionId>,
    /// The account through whose provider the credential was got, and the only one that it reaches.
    pub sso_account_id: Option<AccountId>,
    /// That account, or the one that registered the app whose token this is. It reaches no other.
    pub only_account_id: Option<AccountId>,
    /// The accounts that require single sign-on of this user, with the name of each one's.
    pub(crate) requiring_sso: Option<BTreeMap<AccountId, String>>,
    name: Option<String>,
    project_ids: Option<Vec<ProjectId>>,
    pub(crate) read_only: bool,
    pub(crate) is_model_made: bool,
    expires_at: Option<Timestamp>,
    last_used_at: Option<Timestamp>,
}

impl Caller {
    /// A user who has proved who they are and has no credential yet, for the audit record of getting one.
    pub async fn obtaining(
        db: &impl Query,
        user_id: UserId,
        kind: CredentialKind,
        app_name: Option<&str>,
    ) -> Result<Arc<Self>> {
        const USER: Sql = sql!(
            "SELECT user_id, email, account_id, is_operator, CAST($2 AS TEXT) AS kind, CAST($3 AS TEXT) AS name,
                    TRUE AS read_only, FALSE AS is_model_made
             FROM users WHERE user_id = $1"
        );
        Ok(Arc::new(db.one(USER, params![user_id, kind, app_name]).await?))
    }

    pub fn app_name(&self) -> Option<&str> {
        self.name.as_deref().filter(|_| self.kind == CredentialKind::OauthApp)
    }

    pub fn narrowing(&self) -> Narrowing {
        Narrowing { project_ids: self.project_ids.clone(), read_only: self.read_only }
    }

    /// Whether the credential reaches a project, or with `None` what lies outside every project.
    pub fn reaches(&self, project_id: Option<ProjectId>) -> bool {
        self.project_ids.as_ref().is_none_or(|reached| project_id.is_some_and(|id| reached.contains(&id)))
    }
}

/// Owners are spared required single sign-on, so that a broken provider locks no account. So is a session's token, which
/// only someone who was let in can put to use. An id and a sign-in name need no escapes in JSON.
macro_rules! select_callers {
    ($condition:literal) => {
        sql!(concat!(
            r#"SELECT user_id, email, coalesce(sso_account_id, only_account_id, account_id) AS account_id,
                    is_operator AND coalesce(sso_account_id, only_account_id) IS NULL AS is_operator, kind, name,
                    coalesce(sso_account_id, only_account_id) AS only_account_id, credential_id, session_id,
                    project_ids, read_only, is_model_made, expires_at, last_used_at, sso_account_id,
                    (SELECT '{' || string_agg('"' || sso.account_id || '":"' || sso.name || '"', ',') || '}'
                     FROM account_members AS member CROSS JOIN sso_providers AS sso
                     WHERE member.user_id = users.user_id AND member.role <> 'owner' AND credentials.session_id IS NULL
                       AND sso.account_id = member.account_id AND sso.is_required) AS requiring_sso
             FROM credentials JOIN users USING (user_id) WHERE "#,
            $condition
        ))
    };
}

pub(crate) fn cookies(headers: &HeaderMap) -> impl Iterator<Item = Cookie<'_>> {
    let lines = headers.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    lines.flat_map(Cookie::split_parse).flatten()
}

pub(crate) fn token(authorization: &HeaderValue, kind: Kind) -> Option<Cow<'_, str>> {
    let (scheme, value) = authorization.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(value.trim().into());
    }
    // Only for git: a browser would send a remembered password along with another site's requests.
    let pair = BASE64_STANDARD.decode(value).ok().filter(|_| kind == Kind::Git && scheme == "Basic")?;
    Some(str::from_utf8(&pair).ok()?.split_once(':')?.1.to_owned().into())
}

impl Core {
    pub(crate) async fn authenticate(&self, request: &Request, kind: Kind) -> Result<Arc<Caller>, Problem> {
        let authorization = request.headers().get(header::AUTHORIZATION);
        let presented: Vec<Cow<str>> = match authorization {
            Some(authorization) => token(authorization, kind).into_iter().collect(),
            None if matches!(kind, Kind::Git | Kind::Raw) => Vec::new(),
            None => cookies(request.headers())
                .filter(|cookie| cookie.name() == session_cookie(&self.public_url))
                .map(|cookie| cookie.value().to_owned().into())
                .collect(),
        };
        if presented.is_empty() {
            return Err(Problem::unauthenticated(
                "Sign in, or send a token as `Authorization: Bearer …`. `beeuni tokens new <name>` makes one.",
            ));
        }

        // Over plain HTTP a neighbouring host can add cookies of this name, with rubbish or with someone else's sign-in.
        let mut callers = Vec::new();
        for token in presented.iter().take(MAX_COOKIES) {
            callers.extend(self.find_credential(token).await?);
        }
        callers.retain(|caller| authorization.is_none() == (caller.kind == CredentialKind::BrowserSession));
        if callers.len() > 1 || presented.len() > MAX_COOKIES {
            return Err(Problem::forbidden("Another page has added a sign-in to yours. Clear this site's cookies."));
        }
        let unknown = || Problem::invalid_token("This token is unknown or revoked. Sign in again, or make another.");
        let (caller, now) = (callers.pop().ok_or_else(unknown)?, self.clock.now());
        if caller.expires_at.is_some_and(|expiry| expiry <= now) {
            return Err(Problem::invalid_token("This token has expired. Sign in again, or make another."));
        }
        if caller.session_id != Channel::of(request).session_id() {
            return Err(Problem::invalid_token(match caller.session_id {
                Some(_) => "A session's token works only inside its own sandbox. Elsewhere, use a personal one.",
                None => "Inside a sandbox only the session's own token works. Use the one in BEEUNI_TOKEN.",
            }));
        }
        if caller.last_used_at.is_none_or(|last| now.since(last) > LAST_USE_PRECISION) {
            self.audit.note_use(caller.credential_id, now);
        }
        Ok(caller)
    }

    /// Who has this credential, while it is good.
    pub(crate) async fn holder_of(&self, credential_id: CredentialId) -> Result<Option<Arc<Caller>>> {
        const FIND: Sql = select_callers!("credential_id = $1");
        let found: Option<Arc<Caller>> = self.db.recall(FIND, params![credential_id]).await?.pop();
        Ok(found.filter(|caller| caller.expires_at.is_none_or(|expiry| expiry > self.clock.now())))
    }

    async fn find_credential(&self, token: &str) -> Result<Option<Arc<Caller>>, Problem> {
        const FIND: Sql = select_callers!("token_hash = $1");
        let found = self.db.recall(FIND, params![Blob(&credentials::hash(token))]).await;
        found.map(|mut callers| callers.pop()).map_err(|error| {
            tracing::error!("cannot look up a token: {error}");
            // A 401 would make clients throw a good token away.
            Problem::unavailable("The database cannot be reached. Keep your token, and try again shortly.")
        })
    }
}
