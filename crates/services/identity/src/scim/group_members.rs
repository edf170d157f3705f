//! Who a directory has in a group. Entra leaves deactivated people in their groups, and does not add them again when
//! they return, so their places are kept dormant. Service accounts are neither shown nor touched.

use std::collections::BTreeSet;

use beeuni_api::{GroupId, Problem, UserId, excerpt};
use beeuni_core::Result;
use beeuni_db::{Query, Sql, Tx, params, sql};
use serde_json::{Value, json};

use super::{
    protocol::{Change, Filter, USER, Verb, fault, field, values},
    wire::Exchange,
};
use crate::membership;

const FORGET_DORMANT: Sql = sql!("DELETE FROM scim_dormant_members WHERE account_id = $1 AND user_id = $2");

macro_rules! select_members {
    ($condition:literal) => {
        sql!(concat!(
            "SELECT user_id, email FROM users WHERE user_id IN (
                 SELECT user_id FROM group_members AS place WHERE group_id = $2 ",
            $condition,
            " AND EXISTS (SELECT 1 FROM account_members WHERE account_id = $1 AND user_id = place.user_id)
                 UNION ALL
                 SELECT user_id FROM scim_dormant_members AS place WHERE group_id = $2 ",
            $condition,
            " AND NOT EXISTS (SELECT 1 FROM account_members WHERE account_id = $1 AND user_id = place.user_id))
             ORDER BY user_id"
        ))
    };
}

async fn list(
    db: &impl Query,
    exchange: &Exchange,
    group_id: GroupId,
    only: Option<&str>,
) -> Result<Vec<(UserId, String)>> {
    const ALL: Sql = select_members!("");
    const ONE: Sql = select_members!("AND user_id = $3");
    Ok(match only {
        Some(id) => db.all(ONE, params![exchange.account_id(), group_id, id.to_lowercase()]).await?,
        None => db.all(ALL, params![exchange.account_id(), group_id]).await?,
    })
}

/// All of its members, or `only` that one.
pub(super) async fn show(db: &impl Query, exchange: &Exchange, group_id: GroupId, only: Option<&str>) -> Result<Value> {
    let member = |(user_id, email): (UserId, String)| json!({ "value": user_id, "display": email, "$ref": exchange.location(&USER, user_id.as_str()) });
    Ok(list(db, exchange, group_id, only).await?.into_iter().map(member).collect())
}

/// Comes before a person is deactivated.
pub(super) async fn lay_dormant(exchange: &Exchange, tx: &Tx, user_id: UserId) -> Result<()> {
    const KEEP: Sql = sql!(
        "INSERT INTO scim_dormant_members (account_id, user_id, group_id)
         SELECT account_id, user_id, group_id FROM group_members JOIN groups USING (group_id)
         WHERE account_id = $1 AND user_id = $2"
    );
    for statement in [FORGET_DORMANT, KEEP] {
        tx.execute(statement, params![exchange.account_id(), user_id]).await?;
    }
    Ok(())
}

/// Comes after a person is activated.
pub(super) async fn wake(exchange: &Exchange, tx: &Tx, user_id: UserId) -> Result<()> {
    const DORMANT: Sql = sql!("SELECT group_id FROM scim_dormant_members WHERE account_id = $1 AND user_id = $2");
    for group_id in tx.all::<GroupId>(DORMANT, params![exchange.account_id(), user_id]).await? {
        membership::add_to_group(&exchange.core, tx, group_id, user_id).await?;
    }
    tx.execute(FORGET_DORMANT, params![exchange.account_id(), user_id]).await?;
    Ok(())
}

/// The ids in a list of members.
fn ids(members: &Value) -> Result<BTreeSet<&str>, Problem> {
    let no_id = || fault("invalidValue", "A member has no `value`. Give each the id of a User.");
    values(members).iter().map(|member| member.as_str().or(field(member, "value").as_str()).ok_or_else(no_id)).collect()
}

/// The ids that `members[value eq "…"]` names.
fn named(filter: &Filter) -> Option<Vec<&str>> {
    match filter {
        Filter::Any(filters) => Some(filters.iter().map(named).collect::<Option<Vec<_>>>()?.concat()),
        Filter::All(filters) if filters.len() == 1 => named(&filters[0]),
        Filter::Compare(..) => {
            filter.equalities().pop().filter(|(name, _)| name == "value")?.1.as_str().map(|id| vec![id])
        }
        _ => None,
    }
}

/// Changes one group's members, at a cost that grows with the change and not with the group.
pub(super) struct Members<'a> {
    exchange: &'a Exchange,
    tx: &'a Tx,
    group_id: GroupId,
    /// For the audit record.
    changes: Vec<String>,
}

impl<'a> Members<'a> {
    pub fn of(exchange: &'a Exchange, tx: &'a Tx, group_id: GroupId) -> Self {
        Self { exchange, tx, group_id, changes: Vec::new() }
    }

    pub fn summary(self, name: &str) -> String {
        match self.changes.len() {
            0 => name.into(),
            1..=3 => format!("{name}: {}", self.changes.join(", ")),
            count => format!("{name}: {count} changes of members"),
        }
    }

    pub async fn change(&mut self, change: &Change<'_>) -> Result<()> {
        let unsupported =
            || fault("invalidPath", "Change members whole: at `members`, or remove `members[value eq \"<id>\"]`.");
        let gone = match (change.verb, &change.filter) {
            _ if change.is_of_a_part() => return Err(unsupported().into()),
            (Verb::Add, None) => return self.add(ids(change.value)?).await,
            (Verb::Replace, None) => return self.set(change.value).await,
            (Verb::Remove, None) if change.value.is_null() => return self.set(&Value::Null).await,
            (Verb::Remove, None) => ids(change.value)?.into_iter().collect(),
            (Verb::Remove, Some(filter)) => named(filter).ok_or_else(unsupported)?,
            (_, Some(_)) => return Err(unsupported().into()),
        };
        for id in gone {
            self.remove(id).await?;
        }
        Ok(())
    }

    pub async fn set(&mut self, members: &Value) -> Result<()> {
        let mut wanted = ids(members)?;
        for (user_id, _) in list(self.tx, self.exchange, self.group_id, None).await? {
            if !wanted.remove(user_id.as_str()) {
                self.remove(user_id.as_str()).await?;
            }
        }
        self.add(wanted).await
    }

    /// The address of a person whom the directory sees, and whether they are active.
    async fn person(&self, id: &str) -> Result<Option<(UserId, String, bool)>> {
        const FIND: Sql = sql!(
            "SELECT u.user_id, u.email, member.user_id IS NOT NULL FROM users AS u
             LEFT JOIN account_members AS member ON member.account_id = $1 AND member.user_id = u.user_id
             WHERE u.user_id = $2 AND (member.user_id IS NOT NULL
                                       OR EXISTS (SELECT 1 FROM scim_users WHERE account_id = $1 AND user_id = $2))"
        );
        Ok(self.tx.optional(FIND, params![self.exchange.account_id(), id]).await?)
    }

    async fn add(&mut self, ids: BTreeSet<&str>) -> Result<()> {
        const ADD_DORMANT: Sql = sql!(
            "INSERT INTO scim_dormant_members (account_id, user_id, group_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
        );
        for id in ids {
            let (user_id, email, is_active) = self.person(id).await?.ok_or_else(|| {
                fault("invalidValue", format!("This account has no User {}. Provision them first.", excerpt(id)))
            })?;
            if is_active {
                membership::add_to_group(&self.exchange.core, self.tx, self.group_id, user_id).await?;
            } else {
                self.tx.execute(ADD_DORMANT, params![self.exchange.account_id(), user_id, self.group_id]).await?;
            }
            self.changes.push(format!("added {email}"));
        }
        Ok(())
    }

    async fn remove(&mut self, id: &str) -> Result<()> {
        const REMOVE_DORMANT: Sql =
            sql!("DELETE FROM scim_dormant_members WHERE account_id = $1 AND user_id = $2 AND group_id = $3");
        let Some((user_id, email, _)) = self.person(id).await? else { return Ok(()) };
        membership::remove_from_group(&self.exchange.core, self.tx, self.group_id, user_id).await?;
        self.tx.execute(REMOVE_DORMANT, params![self.exchange.account_id(), user_id, self.group_id]).await?;
        self.changes.push(format!("removed {email}"));
        Ok(())
    }
}
