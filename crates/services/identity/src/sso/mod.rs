//! Single sign-on through an account's OpenID Connect provider.
//!
//! The account's admins control what the provider says. So it proves who someone is within that account alone, and
//! every credential that comes of it carries the account's id.

mod admission;
mod flow;
mod id_token;
mod openid;
mod settings;

use std::sync::Arc;

use beeuni_api::{AccountId, Plaintext};
use beeuni_core::{Core, Result, Routes};
use beeuni_db::{Query, Sql, params, sql};
use bytes::Bytes;
use serde::Deserialize;

use self::openid::Discovery;

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    settings::mount(routes, core);
    flow::mount(routes, core);
}

#[derive(Clone, PartialEq, Deserialize)]
struct Provider {
    account_id: AccountId,
    name: String,
    discovery: Discovery,
    client_id: String,
    sealed_secret: Option<Bytes>,
    domains: Vec<String>,
    groups_claim: String,
    is_required: bool,
    is_listed: bool,
}

impl Provider {
    async fn of(db: &impl Query, account_id: AccountId) -> Result<Option<Self>> {
        const FIND: Sql = sql!("SELECT * FROM sso_providers WHERE account_id = $1");
        Ok(db.optional(FIND, params![account_id]).await?)
    }

    /// Whether a subject of the one names the same person at the other. Some providers give each client its own.
    fn has_subjects_of(&self, other: &Self) -> bool {
        self.discovery.issuer == other.discovery.issuer && self.client_id == other.client_id
    }

    async fn maps_groups(&self, db: &impl Query) -> Result<bool> {
        const ANY: Sql = sql!("SELECT EXISTS (SELECT 1 FROM sso_group_mappings WHERE account_id = $1)");
        Ok(db.one(ANY, params![self.account_id]).await?)
    }

    fn secret_place(&self) -> [&str; 3] {
        ["sso client secret", self.account_id.as_str(), &self.discovery.issuer]
    }

    fn secret(&self, core: &Core) -> Result<Option<Plaintext>> {
        self.sealed_secret.as_ref().map(|sealed| core.vault.open(&self.secret_place(), sealed)).transpose()
    }
}
