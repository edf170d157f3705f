//! Accounts.

use std::sync::Arc;

use beeuni_api::{
    AccountId, AccountRole, Place, Timestamp, UserId,
    accounts::{Account, AccountList, CreateAccount, ListAccounts},
};
use beeuni_core::{Call, Core, Result, Routes};
use beeuni_db::{Query, Sql, Tx, params, sql};

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_accounts).add(create_account);
}

async fn list_accounts(core: Arc<Core>, Call { proof, .. }: Call<ListAccounts>) -> Result<AccountList> {
    const LIST: Sql = sql!(
        "SELECT account_id, name, role, created_at FROM account_members JOIN accounts USING (account_id)
         WHERE user_id = $1 ORDER BY account_id"
    );
    let caller = proof.caller();
    let accounts = if caller.reaches(None) { core.db.all(LIST, params![caller.user_id]).await? } else { Vec::new() };
    Ok(AccountList { accounts })
}

async fn create_account(core: Arc<Core>, Call { proof, input, writer, .. }: Call<CreateAccount>) -> Result<Account> {
    let created_at = core.clock.now();
    let tx = writer.begin().await?;
    let account_id = insert(&tx, &input.name, created_at).await?;
    add_owner(&tx, account_id, proof.caller().user_id).await?;
    writer.locate(Place { account_id: Some(account_id), ..Place::default() });
    tx.commit(account_id).await?;
    Ok(Account { account_id, name: input.name.to_string(), role: AccountRole::Owner, created_at })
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
