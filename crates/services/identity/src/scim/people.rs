//! The people whom a directory sees: the account's members, however they came, and those that it has deactivated.

use std::collections::BTreeSet;

use beeuni_api::{AccountId, AccountRole, Timestamp, UserId};
use beeuni_core::Result;
use beeuni_db::{Json, Query, Sql, Tx, params, sql};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    protocol::{USER, values},
    query::Wanted,
    wire::Exchange,
};

#[derive(Deserialize)]
pub(super) struct Person {
    pub user_id: UserId,
    pub email: String,
    /// Absent while they are not in the account.
    pub role: Option<AccountRole>,
    /// Absent until the directory has said anything of them.
    pub profile: Option<Json<Value>>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl Person {
    pub fn attributes(&self) -> Value {
        let Some(Json(profile)) = &self.profile else {
            let emails = json!([{ "value": self.email, "type": "work", "primary": true }]);
            return json!({ "userName": self.email, "emails": emails, "active": true });
        };
        let mut attributes = profile.clone();
        // An admin may have added or removed them since.
        if let Some(active) = attributes.get_mut("active") {
            *active = self.role.is_some().into();
        }
        attributes
    }

    pub fn show(self, exchange: &Exchange) -> Value {
        exchange.resource(&USER, self.user_id.as_str(), self.attributes(), [self.created_at, self.updated_at])
    }
}

macro_rules! select_people {
    ($ids:literal) => {
        sql!(concat!(
            "SELECT u.user_id, u.email, member.role, entry.profile, coalesce(entry.created_at, u.created_at) AS created_at,
                    coalesce(entry.updated_at, u.created_at) AS updated_at
             FROM users AS u
             LEFT JOIN scim_users AS entry ON entry.account_id = $1 AND entry.user_id = u.user_id
             LEFT JOIN account_members AS member ON member.account_id = $1 AND member.user_id = u.user_id
             WHERE (entry.user_id IS NOT NULL OR member.user_id IS NOT NULL) AND u.user_id IN (",
            $ids,
            ") ORDER BY u.user_id"
        ))
    };
}

pub(super) async fn load(db: &impl Query, account_id: AccountId, wanted: Wanted<'_>) -> Result<Vec<Person>> {
    const KEYED: Sql = select_people!(
        "SELECT user_id FROM scim_user_keys WHERE account_id = $1 AND folded = $2
         UNION ALL SELECT user_id FROM users WHERE email = $2 OR user_id = $2"
    );
    const PAGE: Sql = select_people!(
        "SELECT user_id FROM account_members WHERE account_id = $1 AND user_id > $2
         UNION SELECT user_id FROM scim_users WHERE account_id = $1 AND user_id > $2
         ORDER BY user_id LIMIT $3 OFFSET $4"
    );
    Ok(match wanted {
        Wanted::Keyed(key) => db.all(KEYED, params![account_id, key.to_lowercase()]).await?,
        Wanted::Page { after, skip, take } => db.all(PAGE, params![account_id, after, take, skip]).await?,
    })
}

pub(super) async fn find(db: &impl Query, account_id: AccountId, id: &str) -> Result<Option<Person>> {
    let found = load(db, account_id, Wanted::Keyed(id)).await?;
    Ok(found.into_iter().find(|person| person.user_id.as_str() == id))
}

pub(super) async fn count(db: &impl Query, account_id: AccountId) -> Result<i64> {
    const COUNT: Sql = sql!(
        "SELECT count(*) FROM (SELECT user_id FROM account_members WHERE account_id = $1
                               UNION SELECT user_id FROM scim_users WHERE account_id = $1) AS people"
    );
    Ok(db.one(COUNT, params![account_id]).await?)
}

pub(super) async fn store(
    tx: &Tx,
    account_id: AccountId,
    user_id: UserId,
    profile: &Value,
    now: Timestamp,
) -> Result<()> {
    const STORE: Sql = sql!(
        "INSERT INTO scim_users (account_id, user_id, profile, created_at, updated_at) VALUES ($1, $2, $3, $4, $4)
         ON CONFLICT (account_id, user_id) DO UPDATE SET profile = $3, updated_at = $4"
    );
    const DROP_KEYS: Sql = sql!("DELETE FROM scim_user_keys WHERE account_id = $1 AND user_id = $2");
    const ADD_KEY: Sql = sql!("INSERT INTO scim_user_keys (account_id, user_id, folded) VALUES ($1, $2, $3)");
    let addresses = values(&profile["emails"]).iter().map(|email| &email["value"]);
    let keys = addresses.chain([&profile["userName"], &profile["externalId"]]).filter_map(Value::as_str);
    let keys: BTreeSet<String> = keys.map(str::to_lowercase).collect();

    tx.execute(STORE, params![account_id, user_id, Json(profile), now]).await?;
    tx.execute(DROP_KEYS, params![account_id, user_id]).await?;
    for key in keys {
        tx.execute(ADD_KEY, params![account_id, user_id, key]).await?;
    }
    Ok(())
}

pub(super) async fn forget(tx: &Tx, account_id: AccountId, user_id: UserId) -> Result<()> {
    const FORGET: Sql = sql!("DELETE FROM scim_users WHERE account_id = $1 AND user_id = $2");
    tx.execute(FORGET, params![account_id, user_id]).await?;
    Ok(())
}
