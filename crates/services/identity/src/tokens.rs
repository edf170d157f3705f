//! Personal access tokens.

use std::sync::Arc;

use beeuni_api::{
    CredentialKind, Done, Problem, Timestamp,
    tokens::{CreateToken, DeleteToken, ListTokens, NewToken, TokenList},
};
use beeuni_core::{Call, Core, Result, Routes, credentials::NewCredential};
use beeuni_db::{Query, Sql, Tx, params, sql};

const KIND: CredentialKind = CredentialKind::PersonalAccessToken;
const MAX_TOKENS: u32 = 200;

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_tokens).add(create_token).add(delete_token);
}

async fn list_tokens(core: Arc<Core>, Call { proof, .. }: Call<ListTokens>) -> Result<TokenList> {
    const LIST: Sql = sql!(
        "SELECT credential_id AS token_id, name, created_at, expires_at, last_used_at FROM credentials
         WHERE user_id = $1 AND kind = $2 AND (sso_account_id = $3 OR $3 IS NULL) ORDER BY credential_id DESC"
    );
    let caller = proof.caller();
    Ok(TokenList { tokens: core.db.all(LIST, params![caller.user_id, KIND, caller.sso_account_id]).await? })
}

async fn create_token(core: Arc<Core>, Call { proof, input, writer, .. }: Call<CreateToken>) -> Result<NewToken> {
    let now = core.clock.now();
    let CreateToken { name, expires_at } = input;
    if let Some(past) = expires_at.filter(|expiry| *expiry <= now) {
        return Err(Problem::invalid_input(format!("The expiry, {past}, has passed. Choose a later time.")).into());
    }

    let tx = writer.begin().await?;
    let is_model_made = !writer.is_by_person();
    let credential =
        NewCredential { name: Some(&name), expires_at, is_model_made, ..NewCredential::made_by(KIND, proof.caller()) };
    let token = issue(&tx, credential, now).await?;
    tx.commit(token.token_id).await?;
    Ok(token)
}

pub(crate) async fn issue(tx: &Tx, credential: NewCredential<'_>, now: Timestamp) -> Result<NewToken> {
    const COUNT: Sql = sql!(
        "SELECT count(*) FROM credentials WHERE user_id = $1 AND kind = $2 AND sso_account_id IS NOT DISTINCT FROM $3"
    );
    if tx.one::<u32>(COUNT, params![credential.user_id, KIND, credential.sso_account_id]).await? >= MAX_TOKENS {
        let detail = format!("You have {MAX_TOKENS} tokens, which is the limit. Remove one with `beeuni tokens rm`.");
        return Err(Problem::conflict(detail).into());
    }
    let (name, expires_at) = (credential.name.unwrap_or_default().to_owned(), credential.expires_at);
    let (token_id, token) = credential.issue(tx, now).await?;
    Ok(NewToken { token_id, name, token, expires_at })
}

async fn delete_token(_: Arc<Core>, Call { proof, input, writer, .. }: Call<DeleteToken>) -> Result<Done> {
    const DELETE: Sql = sql!(
        "DELETE FROM credentials
         WHERE credential_id = $1 AND user_id = $2 AND kind = $3 AND (sso_account_id = $4 OR $4 IS NULL)"
    );
    let tx = writer.begin().await?;
    if tx.execute(DELETE, params![input.token_id, proof.caller().user_id, KIND, proof.caller().sso_account_id]).await?
        == 0
    {
        return Err(input.token_id.not_found().into());
    }
    tx.commit(input.token_id).await?;
    Ok(Done {})
}
