//! The OAuth 2.1 server. Each approval is one consent, and its code and all of its tokens go when it goes.

mod consent;
mod discovery;
mod grants;
mod redirect;
mod registration;
mod revocation;
mod token;
mod wire;

use std::{sync::Arc, time::Duration};

use beeuni_core::{Core, Routes};

struct OAuth {
    core: Arc<Core>,
    /// How long a replaced refresh token still works, since several processes of one client share it.
    refresh_grace: Duration,
}

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>, refresh_grace: Duration) {
    routes
        .of(&Arc::new(OAuth { core: core.clone(), refresh_grace }))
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
