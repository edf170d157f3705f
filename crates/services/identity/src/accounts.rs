//! Accounts.

use std::sync::Arc;

use beeuni_api::{
    AccountId, AccountRole, Permission, Place, Timestamp, UserId,
    accounts::{Account, AccountList, CreateAccount, ListAccounts},
};
use beeuni_core::{Call, Core, Result, Routes};
use beeuni_db::{Query, Sql, Tx, params, sql};

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_accounts).add(create_account);
}

async fn list_accounts(core: Arc<Core>, Call { proof, .. }: Call<ListAccounts>) -> Result<AccountList> {
    const LIST: Sql = sql!(
        "SELECT account_id, name, created_at FROM accounts
         WHERE account_id IN (SELECT account_id FROM account_permissions WHERE user_id = $1 AND permission = 'account.read')
         ORDER BY account_id"
    );
    const HELD: Sql = sql!("SELECT permission FROM account_permissions WHERE user_id = $1 AND account_id = $2");
    let caller = proof.caller();
    let rows: Vec<(AccountId, String, Timestamp)> =
        if caller.reaches(None) { core.db.all(LIST, params![caller.user_id]).await? } else { Vec::new() };
    let mut accounts = Vec::new();
    for (account_id, name, created_at) in rows.into_iter().filter(|row| caller.reaches_account(row.0)) {
        let mut permissions: Vec<Permission> = core.db.recall(HELD, params![caller.user_id, account_id]).await?;
        permissions.sort_unstable();
        permissions.dedup();
        let role = AccountRole::within(&permissions).unwrap_or(AccountRole::Member);
        permissions.retain(|permission| caller.keeps(*permission));
        accounts.push(Account { account_id, name, role, permissions, created_at });
    }
    Ok(AccountList { accounts })
}

async fn create_account(core: Arc<Core>, Call { proof, input, writer, .. }: Call<CreateAccount>) -> Result<Account> {
    let created_at = core.clock.now();
    let tx = writer.begin().await?;
    let account_id = insert(&tx, &input.name, created_at).await?;
    add_owner(&tx, account_id, proof.caller().user_id).await?;
    writer.locate(Place { account_id: Some(account_id), ..Place::default() });
    tx.commit(account_id).await?;
    let role = AccountRole::Owner;
    Ok(Account {
        account_id,
        name: input.name.to_string(),
        role,
        permissions: role.permissions().collect(),
        created_at,
    })
}

pub(crate) async fn insert(tx: &Tx, name: &str, now: Timestamp) -> Result<AccountId> {
    const INSERT: Sql = sql!("INSERT INTO accounts (account_id, name, created_at) VALUES ($1, $2, $3)");
    let account_id = AccountId::generate();
    tx.execute(INSERT, params![account_id, name, now]).await?;
    Ok(account_id)
}

pub(crate) async fn add_owner(tx: &Tx, account_id: AccountId, user_id: UserId) -> Result<()> {
    const INSERT: Sql = sql!("INSERT INTO account_members (account_id, user_id, role) VALUES ($1, $2, 'owner')");
    tx.execute(INSERT, params![account_id, user_id]).await?;
    Ok(())
}
