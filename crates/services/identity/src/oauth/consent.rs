//! An app's request for access, and the person's answer to it.

use std::{sync::Arc, time::Duration};

use beeuni_api::{
    ConsentId, Narrowing, Place, Plaintext, Problem, can, excerpt,
    oauth::{AnswerAuthorization, App, Review, ReviewAuthorization, SendBack},
};
use beeuni_core::{
    Allowed, Call, Core, PublicCall, Result,
    credentials::{hash, random_token},
};
use beeuni_db::{Blob, Json, Sql, Tx, params, sql};
use url::Url;

use super::{
    OAuth, client, redirect,
    wire::{self, Parameters, fault},
};

const CODE_LIFETIME: Duration = Duration::from_secs(5 * 60);
const MAX_CHOSEN_PROJECTS: usize = 100;

/// A request from a known client with one of its own redirect URIs, so that it is safe to send people back.
struct AuthorizationRequest {
    app: App,
    redirect_uri: String,
    /// The redirect URI with `state` and `iss`, which go back whatever the outcome.
    way_back: Url,
    /// The PKCE challenge, or what is wrong with the request.
    challenge: Result<String, Problem>,
}

impl AuthorizationRequest {
    async fn read(OAuth { core, documents, .. }: &OAuth, query: &str) -> Result<Self> {
        let parameters = Parameters::parse(query.as_bytes());
        let client = match (parameters.optional("client_id")?.unwrap_or_default(), documents) {
            (url, Some(documents)) if url.contains("://") => documents.client(core, url).await?,
            (id, _) => {
                client::find(core, id).await?.filter(|it| it.document_url.is_none()).ok_or_else(client::unknown)?
            }
        };
        let redirect_uri = match (parameters.optional("redirect_uri")?, &client.redirect_uris[..]) {
            (None, [only]) => only,
            (requested, _) => requested.unwrap_or_default(),
        };
        let is_registered = client.redirect_uris.iter().any(|registered| redirect::matches(registered, redirect_uri));
        let mut way_back = redirect::parse(redirect_uri).ok().filter(|_| is_registered).ok_or_else(|| {
            let advice = "Remove Beeuni from the app, and add it again.";
            fault("invalid_redirect_uri", format!("The app did not register {}. {advice}", excerpt(redirect_uri)))
        })?;

        let redirect_host = redirect::shown_host(&way_back);
        let state = parameters.optional("state")?.map(|state| ("state", state));
        way_back.query_pairs_mut().extend_pairs(state).append_pair("iss", &core.public_url);
        Ok(Self {
            app: App {
                client_id: client.client_id,
                name: client.name,
                verified: client.account_id.is_some(),
                account_id: client.account_id,
                registered_by: client.account_name,
                published_at: client
                    .document_url
                    .and_then(|url| Url::parse(&url).ok())
                    .as_ref()
                    .map(redirect::shown_host),
                redirect_host,
            },
            redirect_uri: redirect_uri.to_owned(),
            way_back,
            challenge: read_challenge(&parameters, &core.public_url),
        })
    }

    fn send_back(&self, outcome: &[(&str, &str)]) -> SendBack {
        let mut location = self.way_back.clone();
        location.query_pairs_mut().extend_pairs(outcome);
        SendBack { location: location.into() }
    }

    fn refuse(&self, problem: &Problem) -> SendBack {
        self.send_back(&[("error", &problem.code), ("error_description", &wire::description(problem))])
    }
}

fn read_challenge(parameters: &Parameters, public_url: &str) -> Result<String, Problem> {
    if parameters.required("response_type")? != "code" {
        return Err(fault("unsupported_response_type", "Use response_type=code."));
    }
    parameters.check_resource(public_url)?;
    let is_digest =
        |text: &str| text.len() == 43 && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
    match (parameters.optional("code_challenge")?, parameters.optional("code_challenge_method")?) {
        (Some(challenge), Some("S256")) if is_digest(challenge) => Ok(challenge.to_owned()),
        _ => Err(fault("invalid_request", "PKCE is required. Send code_challenge with code_challenge_method=S256.")),
    }
}

pub(super) async fn review_authorization(oauth: Arc<OAuth>, call: PublicCall<ReviewAuthorization>) -> Result<Review> {
    let request = AuthorizationRequest::read(&oauth, &call.input.query).await?;
    Ok(match &request.challenge {
        Ok(_) => Review::Ask(request.app),
        Err(problem) => Review::SendBack(request.refuse(problem)),
    })
}

pub(super) async fn answer_authorization(oauth: Arc<OAuth>, call: Call<AnswerAuthorization>) -> Result<SendBack> {
    let Call { proof, input, writer, .. } = call;
    let request = AuthorizationRequest::read(&oauth, &input.query).await?;
    let app = format!("{} ({})", request.app.name, request.app.client_id);
    writer.name_target(format!("{app}, not approved"));
    let challenge = match &request.challenge {
        Ok(challenge) if input.approve => challenge,
        Ok(_) => return Ok(request.refuse(&fault("access_denied", "The person did not allow it."))),
        Err(problem) => return Ok(request.refuse(problem)),
    };
    if let Some(account_id) = request.app.account_id {
        oauth.core.check::<can::ReadAccount>(proof.caller(), account_id.as_str()).await?;
        writer.locate(Place { account_id: Some(account_id), ..Place::default() });
    }
    let narrowing = checked_narrowing(&oauth.core, &proof, input.narrowing).await?;

    let tx = writer.begin().await?;
    let code = store_consent(&oauth.core, &tx, &proof, &request, challenge, narrowing).await?;
    tx.commit(app).await?;
    Ok(request.send_back(&[("code", code.expose())]))
}

async fn checked_narrowing(
    core: &Core,
    proof: &Allowed<can::ManageSelf>,
    mut narrowing: Narrowing,
) -> Result<Narrowing> {
    if let Some(project_ids) = &mut narrowing.project_ids {
        project_ids.sort_unstable();
        project_ids.dedup();
        if !(1..=MAX_CHOSEN_PROJECTS).contains(&project_ids.len()) {
            return Err(Problem::invalid_input(format!("Choose 1 to {MAX_CHOSEN_PROJECTS} projects, or all.")).into());
        }
        for project_id in project_ids {
            core.check::<can::ReadProject>(proof.caller(), project_id.as_str()).await?;
        }
    }
    Ok(narrowing)
}

/// Returns the code.
async fn store_consent(
    core: &Core,
    tx: &Tx,
    proof: &Allowed<can::ManageSelf>,
    request: &AuthorizationRequest,
    challenge: &str,
    narrowing: Narrowing,
) -> Result<Plaintext> {
    // Otherwise narrowing an app would leave its wider tokens alive.
    const DROP_OUTDATED: Sql = sql!(
        "DELETE FROM oauth_consents WHERE user_id = $1 AND (sso_account_id = $5 OR $5 IS NULL)
                                      AND (expires_at <= $4 OR (client_id = $2 AND narrowing <> $3))"
    );
    const INSERT: Sql = sql!(
        "INSERT INTO oauth_consents (consent_id, user_id, client_id, narrowing, redirect_uri, redirect_host, code_hash,
                                     code_challenge, approved_at, expires_at, sso_account_id)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)"
    );
    let (user_id, now, code) = (proof.caller().user_id, core.clock.now(), random_token(""));
    let (AuthorizationRequest { app, redirect_uri, .. }, narrowing) = (request, Json(narrowing));
    let sso_account_id = proof.caller().sso_account_id;
    tx.lock(user_id.as_str()).await?;
    tx.execute(DROP_OUTDATED, params![user_id, app.client_id, narrowing, now, sso_account_id]).await?;
    let row = params![
        ConsentId::generate(),
        user_id,
        app.client_id,
        narrowing,
        redirect_uri,
        app.redirect_host,
        Blob(&hash(code.expose())),
        challenge,
        now,
        now + CODE_LIFETIME,
        sso_account_id,
    ];
    tx.execute(INSERT, row).await?;
    Ok(code)
}
