//! The way to a provider and back: the authorization code flow, with PKCE.

use std::{collections::HashMap, sync::Arc};

use beeuni_api::{
    AccountId, CredentialId, Problem, UserId,
    sso::{
        FinishSso, FinishedSso, GetSsoDoor, ListSsoDoors, SsoDoor, SsoDoorList, SsoName, StartSso, StartSsoLink,
        StartedSso,
    },
};
use beeuni_core::{Call, Core, PublicCall, Result, Routes, credentials::random_token};
use beeuni_db::{Query, Sql, params, sql};
use serde::{Deserialize, Serialize};
use url::form_urlencoded;

use super::{Provider, admission::Admission, openid::oauth_error};
use crate::{browser_sessions, sealed::Sealed, security::unconfined};

/// With a longer one, the sealed flow would not fit in a cookie.
const MAX_NEXT_BYTES: usize = 2400;

pub(super) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add_public(list_doors).add_public(get_door).add_public(start).add(start_link).add_public(finish);
}

#[derive(Serialize, Deserialize)]
pub(super) struct Flow {
    account_id: AccountId,
    pub state: String,
    pub nonce: String,
    pub verifier: String,
    /// The user who asked for a link, and the browser session in which they did.
    linker: Option<(UserId, CredentialId)>,
    next: Option<String>,
}

impl Sealed for Flow {
    const PURPOSE: &str = "single sign-on";
}

impl Provider {
    async fn named(core: &Core, name: &SsoName) -> Result<Self> {
        const FIND: Sql = sql!("SELECT * FROM sso_providers WHERE name = $1");
        let unknown = || Problem::not_found(format!("No single sign-on is named {name}. Ask your admin for its link."));
        Ok(core.db.by_key().optional(FIND, params![name]).await?.ok_or_else(unknown)?)
    }

    fn door(self) -> SsoDoor {
        SsoDoor { host: self.discovery.authorization_endpoint.host_str().unwrap_or_default().into(), name: self.name }
    }

    async fn start(
        &self,
        core: &Core,
        linker: Option<(UserId, CredentialId)>,
        next: Option<String>,
    ) -> Result<StartedSso> {
        let [state, nonce, verifier] = [(); 3].map(|()| random_token("").expose().to_owned());
        let next = next.filter(|next| next.len() <= MAX_NEXT_BYTES);
        let flow = Flow { account_id: self.account_id, state, nonce, verifier, linker, next };
        let maps_groups = self.maps_groups(&core.db.by_key()).await?;
        Ok(StartedSso { url: self.authorization_url(core, &flow, maps_groups).into(), flow: flow.seal(core)? })
    }
}

async fn list_doors(core: Arc<Core>, _: PublicCall<ListSsoDoors>) -> Result<SsoDoorList> {
    const LIST: Sql = sql!("SELECT * FROM sso_providers WHERE is_listed ORDER BY name");
    let listed: Vec<Provider> = core.db.all(LIST, params![]).await?;
    Ok(SsoDoorList { doors: listed.into_iter().map(Provider::door).collect() })
}

async fn get_door(core: Arc<Core>, call: PublicCall<GetSsoDoor>) -> Result<SsoDoor> {
    Ok(Provider::named(&core, &call.input.name).await?.door())
}

async fn start(core: Arc<Core>, PublicCall { input, .. }: PublicCall<StartSso>) -> Result<StartedSso> {
    Provider::named(&core, &input.name).await?.start(&core, None, input.next).await
}

async fn start_link(core: Arc<Core>, Call { proof, input, writer, .. }: Call<StartSsoLink>) -> Result<StartedSso> {
    writer.name_target(&input.name);
    let user_id = unconfined(proof.caller())?;
    let linker = proof.caller().credential_id.map(|credential_id| (user_id, credential_id));
    Provider::named(&core, &input.name).await?.start(&core, linker, input.next).await
}

fn start_again() -> Problem {
    Problem::invalid_input("This sign-in took too long, or began in another browser or tab. Start it again.")
        .with_code("sign_in_expired")
}

async fn finish(core: Arc<Core>, PublicCall { input, writer, request }: PublicCall<FinishSso>) -> Result<FinishedSso> {
    let answer: HashMap<_, _> = form_urlencoded::parse(input.query.expose().as_bytes()).into_owned().collect();
    let field = |name: &str| answer.get(name).map(String::as_str);
    let flow = Flow::open(&core, &input.flow)
        .filter(|flow| flow.account_id == input.account_id && field("state") == Some(&flow.state))
        .ok_or_else(start_again)?;
    let provider = Provider::of(&core.db.by_key(), flow.account_id).await?;
    let provider = provider
        .filter(|provider| field("iss").is_none_or(|issuer| issuer == provider.discovery.issuer))
        .ok_or_else(start_again)?;
    let code = field("code").ok_or_else(|| {
        let reason = oauth_error(field("error").unwrap_or("no code"), field("error_description"));
        Problem::forbidden(format!("The provider did not sign you in ({reason}). Try again, or ask your admin."))
    })?;
    let maps_groups = provider.maps_groups(&core.db.by_key()).await?;
    let person = provider.redeem(&core, &flow, code, maps_groups).await?;

    let tx = writer.begin().await?;
    tx.lock(flow.account_id.as_str()).await?;
    if Provider::of(&*tx, flow.account_id).await?.as_ref() != Some(&provider) {
        return Err(start_again().into());
    }
    // The new session takes its place in the browser. If it has ended meanwhile, it no longer proves anything.
    if let Some((user_id, credential_id)) = flow.linker
        && !browser_sessions::end(&tx, user_id, None, Some(credential_id)).await?
    {
        return Err(start_again().into());
    }
    let admission = Admission { core: &core, tx: &tx, writer: &writer, provider: &provider, person: &person };
    let (user_id, outcome) = admission.admit(flow.linker.map(|(user_id, _)| user_id)).await?;
    let session = browser_sessions::open(&tx, user_id, Some(flow.account_id), &request, core.clock.now()).await?;
    tx.commit(outcome).await?;
    Ok(FinishedSso { session, next: flow.next })
}
