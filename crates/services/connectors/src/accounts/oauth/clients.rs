//! Who Beeuni is to a service: a client that a person registered there, or one that it registers itself.

use std::sync::Arc;

use beeuni_api::{
    Done, Plaintext, Problem, ProjectId, can,
    connections::{
        ClientMetadata, ClientSource, GetConnectorClientMetadata, OauthOffer, RemoveConnectorClient, SetConnectorClient,
    },
    disturbs_a_line,
};
use beeuni_core::{Allowed, Call, PublicCall, Result, Routes};
use beeuni_db::{Blob, Query, Sql, params, sql};
use bytes::Bytes;
use http::{Request, header};
use serde::Deserialize;
use url::Url;

use super::{
    MAX_REPLY_BYTES, Renewal, Server, TIME_LIMIT, lists,
    tokens::{Client, error_words, fields_of, quoted},
};
use crate::{
    Connectors,
    accounts::keys::tidy,
    exchange::{unsendable, within},
};

const MAX_CLIENT_ID_BYTES: usize = 1000;
const DELETE: Sql =
    sql!("DELETE FROM connector_oauth_clients WHERE token_url = $1 AND project_id IS NOT DISTINCT FROM $2");

pub(super) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(set_client).add(remove_client).add_public(get_client_metadata);
}

#[derive(Deserialize)]
struct Registered {
    project_id: Option<ProjectId>,
    client_id: String,
    sealed_secret: Option<Bytes>,
}

fn place<'a>(project_id: &'a Option<ProjectId>, token_url: &'a Url) -> [&'a str; 3] {
    ["connector client", project_id.as_ref().map_or("", ProjectId::as_str), token_url.as_str()]
}

impl Connectors {
    /// The project's, and then the operator's.
    async fn registered(&self, project_id: ProjectId, token_url: &Url) -> Result<Vec<Registered>> {
        const FIND: Sql = sql!(
            "SELECT * FROM connector_oauth_clients WHERE token_url = $1 AND (project_id = $2 OR project_id IS NULL)
             ORDER BY project_id NULLS LAST"
        );
        Ok(self.core.db.by_key().all(FIND, params![token_url.as_str(), project_id]).await?)
    }

    fn secret_of(&self, client: &Registered, token_url: &Url) -> Result<Option<Plaintext>> {
        let open = |sealed: &Bytes| self.core.vault.open(&place(&client.project_id, token_url), sealed);
        client.sealed_secret.as_ref().map(open).transpose()
    }

    /// So that a client's secret can be changed without everyone connecting again.
    pub(in crate::accounts) async fn with_current_secret(&self, mut renewal: Renewal) -> Result<Renewal> {
        let client = &mut renewal.client;
        if let Some(project_id) = client.registered_in
            && let Some(same) =
                self.registered(project_id, &client.token_url).await?.iter().find(|it| it.client_id == client.id)
        {
            client.secret = self.secret_of(same, &client.token_url)?;
        }
        Ok(renewal)
    }

    /// The URL that is Beeuni's id, where the service takes one and could fetch it.
    fn metadata_url(&self, server: &Server) -> Option<String> {
        let is_usable = server.metadata.client_id_metadata_document_supported == Some(true);
        (is_usable && self.core.public_url.starts_with("https:")).then(|| self.own_id(&server.service()))
    }

    fn own_id(&self, service: &str) -> String {
        format!("{}/v1/connector-sign-ins/{service}/client", self.core.public_url)
    }

    fn own_metadata(&self, service: &str, auth_method: &str) -> ClientMetadata {
        ClientMetadata {
            client_id: None,
            client_name: "Beeuni".into(),
            redirect_uris: vec![self.callback_url(service)],
            grant_types: vec!["authorization_code".into(), "refresh_token".into()],
            response_types: vec!["code".into()],
            token_endpoint_auth_method: auth_method.into(),
        }
    }

    pub(in crate::accounts) async fn offer(&self, project_id: ProjectId, server: &Server) -> Result<OauthOffer> {
        let registered = self.registered(project_id, &server.token_url).await?.into_iter().next();
        let is_automatic = server.metadata.registration_endpoint.is_some() || self.metadata_url(server).is_some();
        Ok(OauthOffer {
            sign_in_at: server.authorization_url.origin().ascii_serialization(),
            token_url: server.token_url.to_string(),
            scopes: server.scopes.clone(),
            callback_url: self.callback_url(&server.service()),
            client: match &registered {
                Some(Registered { project_id: Some(_), .. }) => ClientSource::Project,
                Some(_) => ClientSource::Operator,
                None if is_automatic => ClientSource::Automatic,
                None => ClientSource::Missing,
            },
            client_id: registered.map(|client| client.client_id),
        })
    }

    /// The client for a new sign-in.
    pub(super) async fn client(&self, project_id: ProjectId, slug: &str, server: &Server) -> Result<Client> {
        let (token_url, resource) = (server.token_url.clone(), server.resource.clone());
        let public = |id| Client { token_url, id, secret: None, uses_basic: None, registered_in: None, resource };
        if let Some(client) = self.registered(project_id, &server.token_url).await?.first() {
            let secret = self.secret_of(client, &server.token_url)?;
            let offered = &server.metadata.token_endpoint_auth_methods_supported;
            let uses_basic =
                (lists(offered, "client_secret_basic") && !lists(offered, "client_secret_post")).then_some(true);
            return Ok(Client {
                secret,
                uses_basic,
                registered_in: Some(project_id),
                ..public(client.client_id.clone())
            });
        }
        let next_step = format!(
            "A manager registers an OAuth client with the service, and enters it on the connector's page or with \
             `beeuni connectors oauth-client {slug}`."
        );
        // Registration comes first, since the service may be unable to reach this server.
        match (&server.metadata.registration_endpoint, self.metadata_url(server)) {
            (Some(endpoint), _) => match self.register(endpoint, server).await {
                Ok((id, secret, uses_basic)) => Ok(Client { secret, uses_basic, ..public(id) }),
                Err(cause) => {
                    Err(Problem::bad_gateway(format!("Beeuni could not register itself. {cause} {next_step}")).into())
                }
            },
            (None, Some(url)) => Ok(public(url)),
            (None, None) => Err(Problem::conflict(format!("{slug} has no OAuth client yet. {next_step}")).into()),
        }
    }

    /// RFC 7591, anew for each sign-in: a service that has forgotten a client says so only on a page of its own.
    async fn register(
        &self,
        endpoint: &str,
        server: &Server,
    ) -> Result<(String, Option<Plaintext>, Option<bool>), String> {
        let offered = &server.metadata.token_endpoint_auth_methods_supported;
        let methods = ["none", "client_secret_post", "client_secret_basic"];
        let asked = methods.into_iter().find(|method| lists(offered, method)).unwrap_or("none");
        let mut body = serde_json::json!(self.own_metadata(&server.service(), asked));
        // Many take a loopback callback only from a native client.
        body["application_type"] = if self.core.public_url.starts_with("https:") { "web" } else { "native" }.into();
        if !server.scopes.is_empty() {
            body["scope"] = server.scopes.join(" ").into();
        }
        let request = Request::post(endpoint).header(header::CONTENT_TYPE, "application/json");
        let request = request.header(header::ACCEPT, "application/json").body(body.to_string().into());
        let exchange = async { self.fetch(request.map_err(unsendable)?, None, MAX_REPLY_BYTES).await };
        let reply = within(TIME_LIMIT, exchange).await.map_err(|failure| failure.to_string())?;

        let fields = fields_of(reply.body());
        let id = fields["client_id"].as_str().filter(|_| reply.status().is_success());
        let id =
            id.ok_or_else(|| format!("The service answered {}{}.", reply.status(), quoted(error_words(&fields))))?;
        let secret = fields["client_secret"].as_str().filter(|secret| !secret.is_empty()).map(Plaintext::from);
        let uses_basic = (fields["token_endpoint_auth_method"] == "client_secret_basic").then_some(true);
        Ok((id.into(), secret, uses_basic))
    }

    /// The connector's authorization server, and the `project_id` of the client that the caller asks to change.
    async fn client_scope(
        self: &Arc<Self>,
        proof: &Allowed<can::ManageConnectors>,
        slug: &str,
        everywhere: bool,
    ) -> Result<(Server, Option<ProjectId>)> {
        if everywhere {
            self.core.check::<can::Operate>(proof.caller(), "").await?;
        }
        let synced = self.connector(proof.project_id, slug).await?;
        Ok((self.required_server(&synced).await?, (!everywhere).then_some(proof.project_id)))
    }
}

fn target(project_id: Option<ProjectId>, server: &Server) -> String {
    format!("{} for {}", server.token_url, if project_id.is_some() { "the project" } else { "every project" })
}

async fn set_client(
    service: Arc<Connectors>,
    Call { proof, input, writer, .. }: Call<SetConnectorClient>,
) -> Result<OauthOffer> {
    const INSERT: Sql = sql!(
        "INSERT INTO connector_oauth_clients (token_url, project_id, client_id, sealed_secret) VALUES ($1, $2, $3, $4)"
    );
    let (server, project_id) = service.client_scope(&proof, &input.connector, input.everywhere).await?;
    let (token_url, client_id) = (server.token_url.as_str(), input.client_id.trim());
    if input.token_url.is_some_and(|shown| shown != token_url) {
        let detail = format!("The token URL is now {token_url}, so nothing was stored. Check it, and try again.");
        return Err(Problem::conflict(detail).into());
    }
    if !(1..=MAX_CLIENT_ID_BYTES).contains(&client_id.len()) || client_id.contains(disturbs_a_line) {
        let detail = format!("A client id is one line of 1 to {MAX_CLIENT_ID_BYTES} characters. Copy it again.");
        return Err(Problem::invalid_input(detail).into());
    }
    let seal = |secret: Plaintext| {
        service.core.vault.seal(&place(&project_id, &server.token_url), &tidy(secret.expose())?.into())
    };
    let sealed = input.client_secret.map(seal).transpose()?;

    let tx = writer.begin().await?;
    tx.lock(token_url).await?;
    tx.execute(DELETE, params![token_url, project_id]).await?;
    tx.execute(INSERT, params![token_url, project_id, client_id, sealed.as_deref().map(Blob)]).await?;
    tx.commit(target(project_id, &server)).await?;
    service.offer(proof.project_id, &server).await
}

async fn remove_client(
    service: Arc<Connectors>,
    Call { proof, input, writer, .. }: Call<RemoveConnectorClient>,
) -> Result<Done> {
    let (server, project_id) = service.client_scope(&proof, &input.connector, input.everywhere).await?;
    let (tx, target) = (writer.begin().await?, target(project_id, &server));
    if tx.execute(DELETE, params![server.token_url.as_str(), project_id]).await? == 0 {
        let detail =
            format!("There is no OAuth client at {target}. `beeuni connectors oauth-client` shows the one in use.");
        return Err(Problem::not_found(detail).into());
    }
    tx.commit(target).await?;
    Ok(Done {})
}

async fn get_client_metadata(
    service: Arc<Connectors>,
    PublicCall { input, .. }: PublicCall<GetConnectorClientMetadata>,
) -> Result<ClientMetadata> {
    // Anything else could make the callback another page of this server.
    if !input.service.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return Err(Problem::not_found("No OAuth client has this address. Check the link.").into());
    }
    Ok(ClientMetadata {
        client_id: Some(service.own_id(&input.service)),
        ..service.own_metadata(&input.service, "none")
    })
}
