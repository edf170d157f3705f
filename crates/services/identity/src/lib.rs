//! Users, accounts, roles, tokens and the OAuth server.

mod access;
mod accounts;
mod attempts;
mod browser_sessions;
mod explain;
mod groups;
mod invitations;
mod logins;
mod mail;
mod members;
pub mod membership;
mod oauth;
mod passwords;
mod roles;
mod scim;
mod sealed;
mod security;
mod service_accounts;
mod sign_in;
mod sso;
mod tokens;
mod totp;
mod users;

use std::sync::Arc;

use beeuni_api::Plaintext;
use beeuni_core::{Core, Routes, credentials::random_token};
pub use invitations::Invitations;
pub use mail::MailSettings;
pub use oauth::OAuthSettings;
pub use users::{CreatedUser, create_user_with_token, reset_password};

use crate::attempts::Attempts;

pub struct Identity {
    core: Arc<Core>,
    /// Creates the first user. It is new at each start, and worthless once there is one.
    setup_token: Plaintext,
    /// By email address.
    password_attempts: Attempts,
    /// At the codes of logins and of new authenticators, by user.
    code_attempts: Attempts,
    /// Of the whole server.
    login_starts: Attempts,
}

impl Identity {
    pub fn mount(routes: &mut Routes, core: &Arc<Core>, oauth: OAuthSettings) -> Arc<Self> {
        let identity = Arc::new(Self {
            core: core.clone(),
            setup_token: random_token(""),
            password_attempts: Attempts::at("passwords"),
            code_attempts: Attempts::at("codes"),
            login_starts: logins::start_limit(),
        });
        sign_in::mount(routes, &identity);
        browser_sessions::mount(routes, core);
        security::mount(routes, &identity);
        sso::mount(routes, core);
        logins::mount(routes, &identity);
        tokens::mount(routes, core);
        accounts::mount(routes, core);
        members::mount(routes, core);
        groups::mount(routes, core);
        roles::mount(routes, core);
        access::mount(routes, core);
        explain::mount(routes, core);
        service_accounts::mount(routes, core);
        scim::mount(routes, core);
        oauth::mount(routes, core, oauth);
        identity
    }
}
