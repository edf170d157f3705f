//! People, and how they sign in.

use crate::{
    AccountId, Anyone, CredentialKind, Done, Narrowing, Plaintext, SessionId, Timestamp, UserId, can, checked_text,
    excerpt,
    operation::{operation, types},
};

/// The cookie that holds a browser session's token.
pub const SESSION_COOKIE: &str = "beeuni_session";

/// Its name at this public URL. On HTTPS it has the prefix with which no other host, such as a preview's, can set it.
pub fn session_cookie(public_url: &str) -> &'static str {
    if public_url.starts_with("https:") { "__Host-beeuni_session" } else { SESSION_COOKIE }
}

operation! {
    /// Say whether this server still waits for its first user.
    GetSetup: GET "/v1/setup",
    input: {},
    output: Setup,
    requires: Anyone,
    credentials: None,
    audit: "setup.read",

    /// Create the first user, who operates the server, and sign them in.
    CompleteSetup: POST "/v1/setup",
    input: {
        /// The `token` of the link that `beeuni serve` printed.
        token: Plaintext,
        email: Email,
        password: Plaintext,
    },
    output: BrowserSession,
    requires: Anyone,
    credentials: Direct,
    audit: "setup.complete",

    /// Sign in with a password.
    SignIn: POST "/v1/auth/sign-in",
    input: { email: Email, password: Plaintext },
    output: BrowserSession,
    requires: Anyone,
    credentials: Direct,
    audit: "user.sign_in",

    /// End the browser session that makes this call.
    SignOut: POST "/v1/auth/sign-out",
    input: {},
    output: Done,
    requires: can::ManageSelf,
    credentials: Browser,
    audit: "user.sign_out",

    /// Show who the caller is (whoami): the current user and credential.
    GetMe: GET "/v1/me",
    input: {},
    output: Me,
    requires: can::ReadSelf,
    credentials: Any,
    audit: "user.read",
}

checked_text! {
    /// An email address. Letter case does not matter.
    Email,
    |text| {
        let address = text.trim().to_lowercase();
        let is_plain = address.len() <= 254 && !address.contains(|c: char| c.is_whitespace() || c.is_control());
        match address.split_once('@') {
            Some((name, host)) if is_plain && !name.is_empty() && !host.is_empty() && !host.contains('@') => Ok(address),
            _ => Err(format!("{} is not an email address. Write it as name@example.com.", excerpt(text))),
        }
    }
}

types! {
    Setup { needed: bool }

    BrowserSession {
        /// The value for the `beeuni_session` cookie, which on HTTPS is `__Host-beeuni_session`.
        token: Plaintext,
        expires_at: Timestamp,
        /// Then the token is no session yet: `SignInWithCode` takes it, with the second factor.
        #[serde(default)]
        needs_code: bool,
    }

    Me {
        user_id: UserId,
        email: String,
        /// The user's own account, or the one that single sign-on confines this credential to.
        account_id: AccountId,
        /// Whether this credential has the operator's rights.
        is_operator: bool,
        credential_kind: CredentialKind,
        app_name: Option<String>,
        /// The session that calls, for a session's token.
        session_id: Option<SessionId>,
        narrowing: Narrowing,
        /// Whether this credential came through single sign-on, and so reaches only that account.
        #[serde(default)]
        by_sso: bool,
        /// The names of the single sign-ons without which some of the user's accounts turn this credential away.
        #[serde(default)]
        sso_required: Vec<String>,
    }
}
