//! /Groups, which are the account's own groups, whoever made them.

use beeuni_api::{AccountId, GroupId, Name, Problem, Response, Timestamp};
use beeuni_core::{Result, audit::AuditedTx};
use beeuni_db::{Query, Sql, Tx, params, sql};
use http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    group_members::{self, Members},
    protocol::{Change, GROUP, Selection, field},
    query::Wanted,
    wire::{self, Exchange},
};
use crate::membership;

#[derive(Deserialize)]
pub(super) struct Group {
    group_id: GroupId,
    name: String,
    external_id: Option<String>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl Group {
    fn attributes(&self) -> Value {
        match &self.external_id {
            Some(external_id) => json!({ "displayName": self.name, "externalId": external_id }),
            None => json!({ "displayName": self.name }),
        }
    }

    pub fn show(&self, exchange: &Exchange) -> Value {
        exchange.resource(&GROUP, self.group_id.as_str(), self.attributes(), [self.created_at, self.updated_at])
    }
}

pub(super) async fn load(db: &impl Query, account_id: AccountId, wanted: Wanted<'_>) -> Result<Vec<Group>> {
    const KEYED: Sql = sql!(
        "SELECT * FROM groups WHERE account_id = $1 AND (group_id = $2 OR external_id = $2 OR folded_name = $3)
         ORDER BY group_id"
    );
    const PAGE: Sql =
        sql!("SELECT * FROM groups WHERE account_id = $1 AND group_id > $2 ORDER BY group_id LIMIT $3 OFFSET $4");
    Ok(match wanted {
        Wanted::Keyed(key) => db.all(KEYED, params![account_id, key, key.to_lowercase()]).await?,
        Wanted::Page { after, skip, take } => db.all(PAGE, params![account_id, after, take, skip]).await?,
    })
}

pub(super) async fn count(db: &impl Query, account_id: AccountId) -> Result<i64> {
    const COUNT: Sql = sql!("SELECT count(*) FROM groups WHERE account_id = $1");
    Ok(db.one(COUNT, params![account_id]).await?)
}

async fn find(exchange: &Exchange, tx: &Tx, id: &str) -> Result<Group> {
    const FIND: Sql = sql!("SELECT * FROM groups WHERE account_id = $1 AND group_id = $2");
    let group: Option<Group> = tx.optional(FIND, params![exchange.account_id(), id]).await?;
    let group = group.ok_or_else(|| exchange.not_found(&GROUP))?;
    exchange.writer.name_target(&group.name);
    Ok(group)
}

/// The name and the external id. Members are read apart, since they are far more than other lists may hold.
fn read(resource: &Value) -> Result<(Name, Option<String>), Problem> {
    let own = json!({ "displayName": field(resource, "displayName"), "externalId": field(resource, "externalId") });
    let own = GROUP.clean(&own)?;
    Ok((own["displayName"].as_str().unwrap_or_default().parse()?, own["externalId"].as_str().map(Into::into)))
}

pub(super) async fn create(exchange: Exchange) -> Result<Response> {
    let ((name, external_id), now) = (read(&exchange.body)?, exchange.core.clock.now());
    let tx = exchange.begin().await?;
    let group_id = membership::create_group(&tx, exchange.account_id(), &name, external_id.as_deref(), now).await?;
    let mut members = Members::of(&exchange, &tx, group_id);
    members.set(field(&exchange.body, "members")).await?;
    let target = members.summary(&name);
    conclude(&exchange, tx, group_id, target, StatusCode::CREATED).await
}

pub(super) async fn replace(exchange: Exchange) -> Result<Response> {
    let tx = exchange.begin().await?;
    let group = find(&exchange, &tx, exchange.id()).await?;
    let mut members = Members::of(&exchange, &tx, group.group_id);
    members.set(field(&exchange.body, "members")).await?;
    let target = members.summary(&store(&exchange, &tx, &group, &exchange.body).await?);
    conclude(&exchange, tx, group.group_id, target, StatusCode::OK).await
}

pub(super) async fn patch(exchange: Exchange) -> Result<Response> {
    let changes = Change::read_all(&GROUP, &exchange.body)?;
    let tx = exchange.begin().await?;
    let group = find(&exchange, &tx, exchange.id()).await?;
    let (mut attributes, mut members) = (group.attributes(), Members::of(&exchange, &tx, group.group_id));
    for change in changes {
        match change.attribute() {
            "members" => members.change(&change).await?,
            _ => change.apply(&mut attributes)?,
        }
    }
    let target = members.summary(&store(&exchange, &tx, &group, &attributes).await?);
    // Listing all members after each one that is added would make a first sync take quadratic time.
    if !Selection::read(&GROUP, &exchange.query).is_only {
        tx.commit(target).await?;
        return Ok(wire::empty());
    }
    conclude(&exchange, tx, group.group_id, target, StatusCode::OK).await
}

pub(super) async fn delete(exchange: Exchange) -> Result<Response> {
    let tx = exchange.begin().await?;
    let group = find(&exchange, &tx, exchange.id()).await?;
    membership::delete_group(&exchange.core, &tx, group.group_id).await?;
    tx.commit(group.name).await?;
    Ok(wire::empty())
}

async fn store(exchange: &Exchange, tx: &Tx, group: &Group, attributes: &Value) -> Result<Name> {
    const STORE: Sql = sql!("UPDATE groups SET external_id = $2, updated_at = $3 WHERE group_id = $1");
    let ((name, external_id), now) = (read(attributes)?, exchange.core.clock.now());
    if *name != group.name {
        membership::rename_group(tx, group.group_id, &name, now).await?;
    }
    tx.execute(STORE, params![group.group_id, external_id, now]).await?;
    Ok(name)
}

async fn conclude(
    exchange: &Exchange,
    tx: AuditedTx,
    group_id: GroupId,
    target: String,
    status: StatusCode,
) -> Result<Response> {
    let mut resource = find(exchange, &tx, group_id.as_str()).await?.show(exchange);
    if Selection::read(&GROUP, &exchange.query).wants("members") {
        resource["members"] = group_members::show(&*tx, exchange, group_id, None).await?;
    }
    tx.commit(target).await?;
    Ok(exchange.show(status, &GROUP, resource))
}
