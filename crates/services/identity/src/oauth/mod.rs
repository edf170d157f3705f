//! The OAuth 2.1 server. Each approval is one consent, and its code and all of its tokens go when it goes.

mod account_clients;
mod client;
mod consent;
mod discovery;
mod documents;
mod grants;
mod redirect;
mod registration;
mod revocation;
mod token;
mod wire;

use std::{sync::Arc, time::Duration};

use beeuni_core::{Core, Routes};
use beeuni_net::Egress;

use self::documents::Documents;

pub struct OAuthSettings {
    /// How long a replaced refresh token still works, since several processes of one client share it.
    pub refresh_grace: Duration,
    /// The way to clients' metadata documents, if those are accepted.
    pub documents: Option<Egress>,
}

struct OAuth {
    core: Arc<Core>,
    refresh_grace: Duration,
    documents: Option<Documents>,
}

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>, OAuthSettings { refresh_grace, documents }: OAuthSettings) {
    account_clients::mount(routes, core);
    routes
        .of(&Arc::new(OAuth { core: core.clone(), refresh_grace, documents: documents.map(Documents::new) }))
        .add_public(discovery::get_resource_metadata)
        .add_public(discovery::get_authorization_server_metadata)
        .add_public(registration::register_client)
        .add_public(consent::review_authorization)
        .add(consent::answer_authorization)
        .add_public(token::exchange_token)
        .add_public(revocation::revoke_token)
        .add(grants::list_grants)
        .add(grants::revoke_grant);
}
