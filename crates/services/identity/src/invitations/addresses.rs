//! Whose address nobody has proved.
//!
//! Anyone may invite any address to their own account, and accept it themselves if they are shown the link. Such a user
//! must not be taken for the address's owner by another account.

use beeuni_api::{AccountId, Problem, UserId};
use beeuni_core::Result;
use beeuni_db::{Query, Sql, Tx, params, sql};

/// Refuses a user whose address is unproven, unless this account gave them a link.
pub(crate) async fn require_trusted(tx: &Tx, account_id: AccountId, user_id: UserId) -> Result<()> {
    let trusting = trusting(tx, user_id).await?;
    if trusting.is_empty() || trusting.contains(&account_id) {
        return Ok(());
    }
    let detail = "This user came by another account's link, and has not proved that the address is theirs. \
                  Invite them with `beeuni members invite`.";
    Err(Problem::conflict(detail).with_code("unproven_address").into())
}

pub(super) async fn trusting(tx: &Tx, user_id: UserId) -> Result<Vec<AccountId>> {
    const TRUSTING: Sql = sql!("SELECT account_id FROM unproven_addresses WHERE user_id = $1");
    Ok(tx.all(TRUSTING, params![user_id]).await?)
}

pub(super) async fn take_on_trust(tx: &Tx, account_id: AccountId, user_id: UserId) -> Result<()> {
    const ADD: Sql =
        sql!("INSERT INTO unproven_addresses (user_id, account_id) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    Ok(tx.execute(ADD, params![user_id, account_id]).await.map(drop)?)
}

/// Says whether it was unproven until now.
pub(super) async fn prove(tx: &Tx, user_id: UserId) -> Result<bool> {
    const PROVE: Sql = sql!("DELETE FROM unproven_addresses WHERE user_id = $1");
    Ok(tx.execute(PROVE, params![user_id]).await? > 0)
}
