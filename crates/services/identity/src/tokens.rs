//! Personal access tokens, and those of them that reach one project.

use std::sync::Arc;

use beeuni_api::{
    CredentialKind, Done, Narrowing, Problem, ProjectId, Timestamp,
    tokens::{CreateProjectToken, CreateToken, DeleteToken, ListProjectTokens, ListTokens, NewToken, TokenList},
};
use beeuni_core::{Call, Caller, Core, Result, Routes, audit::Writer, credentials::NewCredential};
use beeuni_db::{Query, Sql, Tx, params, sql};

use crate::access::require_future;

const KIND: CredentialKind = CredentialKind::PersonalAccessToken;
const MAX_TOKENS: u32 = 200;

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_tokens).add(create_token).add(delete_token);
    routes.of(core).add(list_project_tokens).add(create_project_token);
}

async fn list_tokens(core: Arc<Core>, Call { proof, .. }: Call<ListTokens>) -> Result<TokenList> {
    list(&core, proof.caller()).await
}

async fn list_project_tokens(core: Arc<Core>, Call { proof, .. }: Call<ListProjectTokens>) -> Result<TokenList> {
    let mut list = list(&core, proof.caller()).await?;
    list.tokens.retain(|token| token.project_ids.as_deref() == Some(&[proof.project_id]));
    Ok(list)
}

async fn list(core: &Core, caller: &Caller) -> Result<TokenList> {
    const LIST: Sql = sql!(
        "SELECT credential_id AS token_id, name, created_at, expires_at, last_used_at, project_ids FROM credentials
         WHERE user_id = $1 AND kind = $2 AND (sso_account_id = $3 OR $3 IS NULL) ORDER BY credential_id DESC"
    );
    Ok(TokenList { tokens: core.db.all(LIST, params![caller.user_id, KIND, caller.sso_account_id]).await? })
}

async fn create_token(core: Arc<Core>, Call { proof, input, writer, .. }: Call<CreateToken>) -> Result<NewToken> {
    create(&core, proof.caller(), &writer, input, None).await
}

async fn create_project_token(core: Arc<Core>, call: Call<CreateProjectToken>) -> Result<NewToken> {
    let Call { proof, input: CreateProjectToken { name, expires_at, .. }, writer, .. } = call;
    create(&core, proof.caller(), &writer, CreateToken { name, expires_at }, Some(proof.project_id)).await
}

async fn create(
    core: &Core,
    caller: &Caller,
    writer: &Writer,
    input: CreateToken,
    only: Option<ProjectId>,
) -> Result<NewToken> {
    let (CreateToken { name, expires_at }, now) = (input, core.clock.now());
    require_future(expires_at, now)?;
    let credential = NewCredential {
        name: Some(&name),
        narrowing: Narrowing { project_ids: only.map(|project_id| vec![project_id]), read_only: false },
        expires_at,
        is_model_made: !writer.is_by_person(),
        ..NewCredential::made_by(KIND, caller)
    };
    let tx = writer.begin().await?;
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
