//! Clients that an account's admin registers. Everyone is the admin of some account, so such a client can go without a
//! warning only because it reaches nothing but that account.

use std::sync::Arc;

use beeuni_api::{
    ClientId, Done, Plaintext, Problem,
    oauth_clients::{
        CreateOauthClient, DeleteOauthClient, ListOauthClients, NewOauthClient, OauthClientList,
        RotateOauthClientSecret,
    },
};
use beeuni_core::{
    Call, Core, Result, Routes,
    credentials::{hash, random_token},
};
use beeuni_db::{Blob, Json, Query, Sql, params, sql};

use super::redirect;

const MAX_CLIENTS: u32 = 100;

pub(super) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_clients).add(create_client).add(rotate_secret).add(delete_client);
}

fn new_secret() -> Plaintext {
    random_token("beeuni_ocs_")
}

fn not_found(client_id: ClientId) -> Problem {
    Problem::not_found(format!("This account has no client {client_id}. `beeuni tokens oauth-clients ls` lists them."))
}

async fn list_clients(core: Arc<Core>, Call { proof, .. }: Call<ListOauthClients>) -> Result<OauthClientList> {
    const LIST: Sql = sql!(
        "SELECT client_id, name, redirect_uris, secret_hash IS NOT NULL AS has_secret, created_at,
                (SELECT count(DISTINCT user_id) FROM oauth_consents
                 WHERE client_id = client.client_id AND expires_at > $2) AS people
         FROM oauth_clients AS client WHERE account_id = $1 ORDER BY client_id DESC"
    );
    Ok(OauthClientList { clients: core.db.all(LIST, params![proof.account_id, core.clock.now()]).await? })
}

async fn create_client(
    core: Arc<Core>,
    Call { proof, input, writer, .. }: Call<CreateOauthClient>,
) -> Result<NewOauthClient> {
    const COUNT: Sql = sql!("SELECT count(*) FROM oauth_clients WHERE account_id = $1");
    const INSERT: Sql = sql!(
        "INSERT INTO oauth_clients (client_id, account_id, name, redirect_uris, secret_hash, created_at)
         VALUES ($1, $2, $3, $4, $5, $6)"
    );
    let CreateOauthClient { name, redirect_uris, has_secret, .. } = input;
    redirect::check_all(&redirect_uris)?;
    let (client_id, client_secret) = (ClientId::generate(), has_secret.then(new_secret));
    let secret_hash = client_secret.as_ref().map(|secret| hash(secret.expose()));

    let tx = writer.begin().await?;
    tx.lock(proof.account_id.as_str()).await?;
    if tx.one::<u32>(COUNT, params![proof.account_id]).await? >= MAX_CLIENTS {
        let advice = "Remove one with `beeuni tokens oauth-clients rm`.";
        return Err(Problem::conflict(format!("An account can have {MAX_CLIENTS} OAuth clients. {advice}")).into());
    }
    let secret_hash = secret_hash.as_ref().map(|hash| Blob(hash));
    tx.execute(INSERT, params![client_id, proof.account_id, name, Json(&redirect_uris), secret_hash, core.clock.now()])
        .await?;
    tx.commit(format!("{name} ({client_id})")).await?;
    Ok(NewOauthClient { client_id, name: name.to_string(), client_secret })
}

async fn rotate_secret(
    _: Arc<Core>,
    Call { proof, input, writer, .. }: Call<RotateOauthClientSecret>,
) -> Result<NewOauthClient> {
    const FIND: Sql =
        sql!("SELECT name, secret_hash IS NOT NULL FROM oauth_clients WHERE account_id = $1 AND client_id = $2");
    const ROTATE: Sql = sql!("UPDATE oauth_clients SET secret_hash = $2 WHERE client_id = $1");
    let (client_id, secret) = (input.client_id, new_secret());
    let tx = writer.begin().await?;
    let found: Option<(String, bool)> = tx.optional(FIND, params![proof.account_id, client_id]).await?;
    let (name, has_secret) = found.ok_or_else(|| not_found(client_id))?;
    if !has_secret {
        return Err(Problem::conflict("This client is public, and has no secret. Register another with one.").into());
    }
    tx.execute(ROTATE, params![client_id, Blob(&hash(secret.expose()))]).await?;
    tx.commit(format!("{name} ({client_id})")).await?;
    Ok(NewOauthClient { client_id, name, client_secret: Some(secret) })
}

async fn delete_client(_: Arc<Core>, Call { proof, input, writer, .. }: Call<DeleteOauthClient>) -> Result<Done> {
    const END_CONSENTS: Sql = sql!(
        "DELETE FROM oauth_consents
         WHERE client_id = (SELECT client_id FROM oauth_clients WHERE account_id = $1 AND client_id = $2)"
    );
    const DELETE: Sql = sql!("DELETE FROM oauth_clients WHERE account_id = $1 AND client_id = $2 RETURNING name");
    let client_id = input.client_id;
    let tx = writer.begin().await?;
    tx.execute(END_CONSENTS, params![proof.account_id, client_id]).await?;
    let name: String =
        tx.optional(DELETE, params![proof.account_id, client_id]).await?.ok_or_else(|| not_found(client_id))?;
    tx.commit(format!("{name} ({client_id})")).await?;
    Ok(Done {})
}
