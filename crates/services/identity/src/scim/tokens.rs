//! SCIM tokens. One belongs to its account, so that offboarding the admin who made it does not stop all offboarding.

use std::sync::Arc;

use beeuni_api::{
    AccountRole, CredentialId, Done, Problem, UserId,
    scim::{CreateScimToken, DeleteScimToken, ListScimTokens, NewScimToken, ScimTokenList},
    tokens::NewToken,
};
use beeuni_core::{
    Call, Core, Result, Routes,
    credentials::{SCIM_TOKEN_PREFIX, hash, random_token},
    handing_out::require_account_role,
};
use beeuni_db::{Blob, Query, Sql, params, sql};

use super::wire::base_url;
use crate::access::require_future;

const MAX_TOKENS: u32 = 20;

pub(super) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_tokens).add(create_token).add(delete_token);
}

async fn list_tokens(core: Arc<Core>, Call { proof, .. }: Call<ListScimTokens>) -> Result<ScimTokenList> {
    const LIST: Sql = sql!(
        "SELECT token_id, name, email AS created_by, token.created_at, expires_at, last_used_at,
                EXISTS (SELECT 1 FROM account_members WHERE account_id = $1 AND user_id = token.created_by)
                    AS is_creator_a_member
         FROM scim_tokens AS token JOIN users ON users.user_id = token.created_by
         WHERE token.account_id = $1 ORDER BY token_id DESC"
    );
    Ok(ScimTokenList { base_url: base_url(&core), tokens: core.db.all(LIST, params![proof.account_id]).await? })
}

async fn create_token(
    core: Arc<Core>,
    Call { proof, input, writer, .. }: Call<CreateScimToken>,
) -> Result<NewScimToken> {
    const COUNT: Sql = sql!("SELECT count(*) FROM scim_tokens WHERE account_id = $1");
    const INSERT: Sql = sql!(
        "INSERT INTO scim_tokens (token_hash, token_id, account_id, name, actor_id, created_by, created_at, expires_at,
                                  is_from_an_owner)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8,
                 EXISTS (SELECT 1 FROM account_members WHERE account_id = $3 AND user_id = $6 AND role = 'owner'))"
    );
    let (CreateScimToken { name, expires_at, .. }, now) = (input, core.clock.now());
    require_future(expires_at, now)?;
    let (token_id, token) = (CredentialId::generate(), random_token(SCIM_TOKEN_PREFIX));

    let tx = writer.begin().await?;
    tx.lock(proof.account_id.as_str()).await?;
    // Its holder can put anyone into any group.
    require_account_role(&*tx, proof.caller(), proof.account_id, AccountRole::Admin).await?;
    if tx.one::<u32>(COUNT, params![proof.account_id]).await? >= MAX_TOKENS {
        let detail = format!("An account can have {MAX_TOKENS} SCIM tokens. Remove one with `beeuni tokens scim rm`.");
        return Err(Problem::conflict(detail).into());
    }
    let (hash, actor_id, creator) = (hash(token.expose()), UserId::generate(), proof.caller().user_id);
    tx.execute(INSERT, params![Blob(&hash), token_id, proof.account_id, name, actor_id, creator, now, expires_at])
        .await?;
    tx.commit(format!("{name} ({token_id})")).await?;
    Ok(NewScimToken {
        base_url: base_url(&core),
        token: NewToken { token_id, name: name.to_string(), token, expires_at },
    })
}

async fn delete_token(_: Arc<Core>, Call { proof, input, writer, .. }: Call<DeleteScimToken>) -> Result<Done> {
    const DELETE: Sql = sql!("DELETE FROM scim_tokens WHERE account_id = $1 AND token_id = $2 RETURNING name");
    let tx = writer.begin().await?;
    let name: String = tx.optional(DELETE, params![proof.account_id, input.token_id]).await?.ok_or_else(|| {
        Problem::not_found(format!("There is no SCIM token {}. `beeuni tokens scim ls` lists them.", input.token_id))
    })?;
    tx.commit(format!("{name} ({})", input.token_id)).await?;
    Ok(Done {})
}
