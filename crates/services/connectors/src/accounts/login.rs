//! The secret part of an account: sealed at rest, and opened only to be put on a request.

use std::{collections::HashMap, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::{ConnectorAccountId, Plaintext, Timestamp};
use beeuni_core::{Result, Vault};
use beeuni_manifest::AuthType;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Account, Binding, oauth::Renewal};
use crate::{Connectors, composio, credential::Credential};

const MAX_OPENED: usize = 1024;
/// What services ask for as the password, where their key is the user name.
const FILLER_PASSWORDS: [&str; 4] = ["", "x", "api_token", "x-oauth-basic"];

#[derive(Serialize, Deserialize)]
pub(super) struct Login {
    /// A key, an access token, or `user:password`.
    pub secret: Plaintext,
    pub expires_at: Option<Timestamp>,
    pub renewal: Option<Renewal>,
    pub composio_user: Option<composio::User>,
}

/// Credentials by account, each with its revision. Building one's masker costs more than the rest of a call.
pub(super) type Opened = Mutex<HashMap<ConnectorAccountId, (i64, Arc<Credential>)>>;

/// With the recipient in it, a row whose binding was altered does not open.
fn place<'a>(login_id: &'a ConnectorAccountId, binding: &'a Binding) -> [&'a str; 3] {
    ["connector login", login_id.as_str(), &binding.recipient]
}

impl Login {
    pub(crate) fn lasting(secret: Plaintext) -> Self {
        Self { secret, expires_at: None, renewal: None, composio_user: None }
    }

    pub(crate) fn seal(&self, vault: &Vault, login_id: ConnectorAccountId, binding: &Binding) -> Result<Vec<u8>> {
        vault.seal(&place(&login_id, binding), &serde_json::to_string(self)?.into())
    }

    pub(crate) fn of(account: &Account, vault: &Vault) -> Result<Self> {
        let opened = vault.open(&place(&account.login_id, &account.binding), &account.sealed)?;
        Ok(serde_json::from_str(opened.expose())?)
    }

    pub(crate) fn credential(&self, account_id: ConnectorAccountId, binding: &Binding) -> Result<Credential> {
        let encoded = BASE64_STANDARD.encode(self.secret.expose());
        let mut related: Vec<_> = self.renewal.iter().flat_map(Renewal::secrets).collect();
        if binding.placement.kind == AuthType::Basic
            && let Some((user, password)) = self.secret.expose().split_once(':')
        {
            let is_filler = FILLER_PASSWORDS.iter().any(|filler| filler.eq_ignore_ascii_case(password));
            related.extend([&*encoded, if is_filler { user } else { password }]);
        }
        let mut credential = Credential::new(account_id, binding.origin(), &binding.placement, &self.secret, &related)?;
        credential.composio_user.clone_from(&self.composio_user);
        Ok(credential)
    }

    /// For use before it is an account's.
    pub(crate) fn trial(&self, binding: &Binding) -> Result<Credential> {
        self.credential(ConnectorAccountId::generate(), binding)
    }
}

impl Connectors {
    /// As the row has it, however old.
    pub(super) fn stored_credential(&self, account: &Account) -> Result<Arc<Credential>> {
        let known = self.accounts.opened.lock().get(&account.id).cloned();
        if let Some((_, credential)) = known.filter(|(revision, _)| *revision == account.revision) {
            return Ok(credential);
        }
        let credential = Arc::new(Login::of(account, &self.core.vault)?.credential(account.id, &account.binding)?);
        let mut opened = self.accounts.opened.lock();
        if opened.len() >= MAX_OPENED {
            opened.clear();
        }
        opened.insert(account.id, (account.revision, credential.clone()));
        Ok(credential)
    }
}
