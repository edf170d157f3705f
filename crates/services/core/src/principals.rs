//! Finds whom a name stands for in an account.

use beeuni_api::{AccountId, Principal, PrincipalInfo, PrincipalKind, Problem};
use beeuni_db::{Query, Sql, params, sql};

use crate::Result;

pub async fn resolve(db: &impl Query, account_id: AccountId, principal: &Principal) -> Result<PrincipalInfo> {
    const BY_ID: Sql = sql!("SELECT * FROM principals WHERE account_id = $1 AND principal_id = $2");
    const BY_NAME: Sql = sql!("SELECT * FROM principals WHERE account_id = $1 AND kind = $2 AND folded_name = $3");
    let name = principal.name();
    let found = match &name {
        Some((kind, name)) => db.optional(BY_NAME, params![account_id, kind, name]).await?,
        None => db.optional(BY_ID, params![account_id, principal]).await?,
    };
    let next_step = match name.map(|(kind, _)| kind) {
        Some(PrincipalKind::User) => "An admin adds them with `beeuni members add`.",
        Some(PrincipalKind::Group) => "`beeuni groups ls` lists its groups.",
        Some(PrincipalKind::ServiceAccount) => "`beeuni tokens service-accounts ls` lists its service accounts.",
        None => "`beeuni members ls` and `beeuni groups ls` list who is.",
    };
    found.ok_or_else(|| Problem::not_found(format!("{principal} is not in this account. {next_step}")).into())
}
