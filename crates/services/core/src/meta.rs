//! Operations about the server and the caller.

use std::sync::Arc;

use beeuni_api::{
    Narrowing, Problem,
    server::{GetHealth, GetOpenApi, Health},
    users::{GetMe, Me},
};
use beeuni_db::{Query, Sql, params, sql};

use crate::{Call, Core, PublicCall, Result, Routes};

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add_public(get_health).add_public(get_open_api).add(get_me);
}

async fn get_health(core: Arc<Core>, _: PublicCall<GetHealth>) -> Result<Health> {
    const PING: Sql = sql!("SELECT TRUE");
    core.db.by_key().one::<bool>(PING, params![]).await.map_err(|error| {
        tracing::error!("{error}");
        Problem::unavailable("The database cannot be reached. The server's log has the cause.")
    })?;
    Ok(Health { status: "ok".into(), version: env!("CARGO_PKG_VERSION").into(), public_url: core.public_url.clone() })
}

async fn get_open_api(core: Arc<Core>, _: PublicCall<GetOpenApi>) -> Result<serde_json::Value> {
    Ok(core.registry()?.document(&core.public_url).clone())
}

async fn get_me(_: Arc<Core>, call: Call<GetMe>) -> Result<Me> {
    let caller = call.proof.caller();
    Ok(Me {
        user_id: caller.user_id,
        email: caller.email.clone(),
        account_id: caller.account_id,
        is_operator: caller.is_operator && caller.narrowing() == Narrowing::default(),
        credential_kind: caller.kind,
        app_name: caller.app_name().map(str::to_owned),
        session_id: caller.session_id,
        narrowing: caller.narrowing(),
        by_sso: caller.sso_account_id.is_some(),
        sso_required: caller.sso_required().map(|(_, name)| name.to_owned()).collect(),
    })
}
