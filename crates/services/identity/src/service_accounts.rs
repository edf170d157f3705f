//! Service accounts, and their tokens.

use std::sync::Arc;

use beeuni_api::{
    CredentialKind, Done, Handle, Principal, Problem, Timestamp, UserId, can,
    service_accounts::{
        CreateServiceAccount, CreateServiceToken, DeleteServiceAccount, DeleteServiceToken, ListServiceAccounts,
        ListServiceTokens, ServiceAccount, ServiceAccountList,
    },
    tokens::{NewToken, TokenList},
};
use beeuni_core::{Allowed, Call, Core, Result, Routes, credentials::NewCredential, handing_out, principals};
use beeuni_db::{Listing, Page, Query, Sql, Tx, params, sql};

use crate::{access::require_future, members::page, membership, roles::description};

const KIND: CredentialKind = CredentialKind::ServiceAccount;
const MAX_TOKENS: u32 = 50;

type Proof = Allowed<can::ManageServiceAccounts>;

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list).add(create).add(delete).add(list_tokens).add(create_token).add(delete_token);
}

async fn find(db: &impl Query, proof: &Proof, name: &Handle) -> Result<UserId> {
    Ok(principals::resolve(db, proof.account_id, &Principal::service(name)).await?.principal_id.parse()?)
}

/// Whoever has a say over its tokens gives and takes all that it holds, until `until`.
async fn take_charge(tx: &Tx, proof: &Proof, name: &Handle, until: Option<Timestamp>) -> Result<UserId> {
    tx.lock(proof.account_id.as_str()).await?;
    let user_id = find(tx, proof, name).await?;
    handing_out::require_all_of(tx, proof.caller(), proof.account_id, user_id.as_str(), until).await?;
    Ok(user_id)
}

async fn list(core: Arc<Core>, Call { proof, input, .. }: Call<ListServiceAccounts>) -> Result<ServiceAccountList> {
    const LIST: Sql = sql!(
        "SELECT user_id, name, description, created_at,
                (SELECT count(*) FROM credentials WHERE user_id = s.user_id AND kind = $2) AS token_count,
                (SELECT max(last_used_at) FROM credentials WHERE user_id = s.user_id AND kind = $2) AS last_used_at
         FROM service_accounts AS s WHERE account_id = $1"
    );
    let listing = Listing::new(LIST, params![proof.account_id, KIND]).containing("name", input.search.as_deref());
    let Page { items, next } = page(&core, listing, "name", input.cursor, input.limit).await?;
    Ok(ServiceAccountList { service_accounts: items, next_cursor: next })
}

async fn create(core: Arc<Core>, call: Call<CreateServiceAccount>) -> Result<ServiceAccount> {
    const USER: Sql = sql!(
        "INSERT INTO users (user_id, email, password_hash, account_id, is_operator, created_at)
         VALUES ($1, $2, '', $3, FALSE, $4)"
    );
    const INSERT: Sql = sql!(
        "INSERT INTO service_accounts (user_id, account_id, name, description, created_at) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (account_id, name) DO NOTHING"
    );
    let Call { proof, input, writer, .. } = call;
    let (user_id, created_at, name) = (UserId::generate(), core.clock.now(), input.name);
    let description = description(&input.description.unwrap_or_default())?.to_owned();
    // It stands where an address would, so it must be unique. With no `@` it is none: nothing can sign in as it.
    let actor = format!("{}#{}", Principal::service(&name), &user_id.as_str()[22..]);

    let tx = writer.begin().await?;
    tx.execute(USER, params![user_id, actor, proof.account_id, created_at]).await?;
    if tx.execute(INSERT, params![user_id, proof.account_id, name, description, created_at]).await? == 0 {
        let detail = format!("This account already has a service account `{name}`. Choose another name.");
        return Err(Problem::conflict(detail).with_code("name_taken").into());
    }
    tx.commit(actor).await?;
    Ok(ServiceAccount { user_id, name: name.to_string(), description, token_count: 0, last_used_at: None, created_at })
}

async fn delete(core: Arc<Core>, Call { proof, input, writer, .. }: Call<DeleteServiceAccount>) -> Result<Done> {
    const DELETE: Sql = sql!("DELETE FROM service_accounts WHERE user_id = $1");
    const TOKENS: Sql = sql!("DELETE FROM credentials WHERE user_id = $1 AND kind = $2");
    let tx = writer.begin().await?;
    let user_id = take_charge(&tx, &proof, &input.service_account, Some(core.clock.now())).await?;
    tx.execute(DELETE, params![user_id]).await?;
    tx.execute(TOKENS, params![user_id, KIND]).await?;
    membership::strip(&core, &tx, proof.account_id, user_id.as_str()).await?;
    tx.commit(input.service_account).await?;
    Ok(Done {})
}

async fn list_tokens(core: Arc<Core>, Call { proof, input, .. }: Call<ListServiceTokens>) -> Result<TokenList> {
    const LIST: Sql = sql!(
        "SELECT credential_id AS token_id, name, created_at, expires_at, last_used_at FROM credentials
         WHERE user_id = $1 AND kind = $2 ORDER BY credential_id DESC"
    );
    let user_id = find(&core.db, &proof, &input.service_account).await?;
    Ok(TokenList { tokens: core.db.all(LIST, params![user_id, KIND]).await? })
}

async fn create_token(
    core: Arc<Core>,
    Call { proof, input, writer, .. }: Call<CreateServiceToken>,
) -> Result<NewToken> {
    const COUNT: Sql = sql!("SELECT count(*) FROM credentials WHERE user_id = $1 AND kind = $2");
    let (CreateServiceToken { service_account, name, expires_at, .. }, now) = (input, core.clock.now());
    require_future(expires_at, now)?;
    let tx = writer.begin().await?;
    let user_id = take_charge(&tx, &proof, &service_account, expires_at).await?;
    if handing_out::opens_sessions(&*tx, user_id.as_str(), proof.caller().user_id).await? {
        let detail = "Others have shared sessions with this service account, which a new token would open to you. \
                      Have them unshare those first, or make another service account.";
        return Err(Problem::forbidden(detail).into());
    }
    if tx.one::<u32>(COUNT, params![user_id, KIND]).await? >= MAX_TOKENS {
        let detail = format!("A service account has at most {MAX_TOKENS} tokens. Revoke one first.");
        return Err(Problem::conflict(detail).into());
    }
    let credential = NewCredential { name: Some(&name), expires_at, ..NewCredential::of(KIND, user_id) };
    let (token_id, token) = credential.issue(&tx, now).await?;
    tx.commit(format!("{token_id} for {service_account}")).await?;
    Ok(NewToken { token_id, name: name.to_string(), token, expires_at })
}

async fn delete_token(_: Arc<Core>, Call { proof, input, writer, .. }: Call<DeleteServiceToken>) -> Result<Done> {
    const DELETE: Sql = sql!("DELETE FROM credentials WHERE credential_id = $1 AND user_id = $2 AND kind = $3");
    let DeleteServiceToken { service_account, token_id, .. } = input;
    let tx = writer.begin().await?;
    let user_id = find(&*tx, &proof, &service_account).await?;
    if tx.execute(DELETE, params![token_id, user_id, KIND]).await? == 0 {
        let detail =
            format!("{service_account} has no token {token_id}. `beeuni tokens service-accounts show` lists its own.");
        return Err(Problem::not_found(detail).into());
    }
    tx.commit(format!("{token_id} of {service_account}")).await?;
    Ok(Done {})
}
