//! Reading resources: one by its id, or a page of those that pass a filter.

use beeuni_api::{Problem, Response};
use beeuni_core::Result;
use http::StatusCode;
use serde_json::Value;

use super::{
    group_members, groups, people,
    protocol::{Filter, GROUP, ResourceType, Selection, USER, fault, field},
    wire::{self, Exchange},
};

const DEFAULT_COUNT: i64 = 100;
pub(super) const MAX_COUNT: i64 = 1000;
/// How many resources are in memory at once, where a filter has to be tried on all.
const BATCH: i64 = 500;
/// What a store can look up.
const KEYS: [&str; 4] = ["id", "externalId", "userName", "emails.value"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Collection {
    Users,
    Groups,
}

/// Which resources to load. They come in the order of their ids.
#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    /// At least those of which this is a key.
    Keyed(&'a str),
    Page {
        after: &'a str,
        skip: i64,
        take: i64,
    },
}

impl Collection {
    fn kind(self) -> &'static ResourceType {
        match self {
            Self::Users => &USER,
            Self::Groups => &GROUP,
        }
    }

    async fn count(self, exchange: &Exchange) -> Result<i64> {
        match self {
            Self::Users => people::count(&exchange.core.db, exchange.account_id()).await,
            Self::Groups => groups::count(&exchange.core.db, exchange.account_id()).await,
        }
    }

    /// Groups come without their members.
    async fn load(self, exchange: &Exchange, wanted: Wanted<'_>) -> Result<Vec<Value>> {
        let (db, account_id) = (&exchange.core.db, exchange.account_id());
        Ok(match self {
            Self::Users => {
                people::load(db, account_id, wanted).await?.into_iter().map(|it| it.show(exchange)).collect()
            }
            Self::Groups => groups::load(db, account_id, wanted).await?.iter().map(|it| it.show(exchange)).collect(),
        })
    }

    /// Adds a group's members, if they are wanted, and leaves out all else that is not.
    async fn select(self, exchange: &Exchange, selection: &Selection, mut resource: Value) -> Result<Value> {
        if self == Self::Groups && selection.wants("members") {
            add_members(exchange, &mut resource, None).await?;
        }
        Ok(selection.apply(resource))
    }

    /// Returns how many pass the filter, and a page of them.
    async fn filter(self, exchange: &Exchange, filter: &Filter, skip: i64, take: i64) -> Result<(i64, Vec<Value>)> {
        let is_key = |name: &str| KEYS.contains(&name) || (self == Self::Groups && name == "displayName");
        let key = filter.equalities().into_iter().find(|(name, _)| is_key(name)).and_then(|(_, value)| value.as_str());
        // Entra asks whether one person is in a group, which may hold everyone.
        let member = filter.equalities().into_iter().find(|(name, _)| name == "members.value");
        let only_member = member.filter(|_| filter.mentions("members") == 1).and_then(|(_, id)| id.as_str());
        let (mut total, mut page, mut after) = (0, Vec::new(), String::new());
        loop {
            let wanted = key.map_or(Wanted::Page { after: &after, skip: 0, take: BATCH }, Wanted::Keyed);
            let batch = self.load(exchange, wanted).await?;
            let is_last = key.is_some() || batch.is_empty();
            for mut resource in batch {
                after = resource["id"].as_str().unwrap_or_default().into();
                if filter.mentions("members") > 0 {
                    add_members(exchange, &mut resource, only_member).await?;
                }
                if filter.matches(&resource) {
                    page.extend((skip..skip + take).contains(&total).then_some(resource));
                    total += 1;
                }
            }
            if is_last {
                return Ok((total, page));
            }
        }
    }
}

async fn add_members(exchange: &Exchange, group: &mut Value, only: Option<&str>) -> Result<()> {
    let group_id = group["id"].as_str().unwrap_or_default().parse()?;
    group["members"] = group_members::show(&exchange.core.db, exchange, group_id, only).await?;
    Ok(())
}

pub(super) async fn get(exchange: Exchange, collection: Collection) -> Result<Response> {
    let kind = collection.kind();
    let found = collection.load(&exchange, Wanted::Keyed(exchange.id())).await?;
    let found = found.into_iter().find(|resource| resource["id"] == exchange.id());
    let resource = found.ok_or_else(|| exchange.not_found(kind))?;
    let resource = collection.select(&exchange, &Selection::read(kind, &exchange.query), resource).await?;
    Ok(wire::answer(StatusCode::OK, &resource))
}

pub(super) async fn list(exchange: Exchange, collection: Collection) -> Result<Response> {
    answer(&exchange, &[collection], &exchange.query).await
}

pub(super) async fn search(exchange: Exchange) -> Result<Response> {
    let collections: &[Collection] = match exchange.path.first().map(String::as_str) {
        Some("Users") => &[Collection::Users],
        Some("Groups") => &[Collection::Groups],
        _ => &[Collection::Users, Collection::Groups],
    };
    answer(&exchange, collections, &exchange.body).await
}

fn number(parameters: &Value, name: &str) -> Result<Option<i64>, Problem> {
    let given = field(parameters, name);
    match given.as_i64().or_else(|| given.as_str()?.trim().parse().ok()) {
        None if !given.is_null() => {
            Err(fault("invalidValue", format!("`{name}` is a whole number. Send it in digits.")))
        }
        number => Ok(number),
    }
}

async fn answer(exchange: &Exchange, collections: &[Collection], parameters: &Value) -> Result<Response> {
    let start_index = number(parameters, "startIndex")?.unwrap_or(1).clamp(1, i32::MAX.into());
    let count = number(parameters, "count")?.unwrap_or(DEFAULT_COUNT).clamp(0, MAX_COUNT);
    // One that is not text is refused below. To ignore it would list everyone, and a directory would take the first.
    let text =
        Some(field(parameters, "filter")).filter(|text| !text.is_null()).map(|text| text.as_str().unwrap_or_default());
    let parse = |collection: &Collection| text.map(|text| Filter::parse(collection.kind(), text)).transpose();
    let mut filters: Vec<_> = collections.iter().map(parse).collect();
    if filters.iter().all(Result::is_err) {
        filters.remove(0)?;
    }

    let (mut total, mut resources) = (0, Vec::new());
    for (collection, filter) in collections.iter().zip(filters) {
        let (skip, take) = ((start_index - 1 - total).max(0), count - resources.len() as i64);
        let (found, page) = match filter {
            Ok(Some(filter)) => collection.filter(exchange, &filter, skip, take).await?,
            Ok(None) => {
                let page = collection.load(exchange, Wanted::Page { after: "", skip, take }).await?;
                (collection.count(exchange).await?, page)
            }
            // It names what only the other kind has.
            Err(_) => continue,
        };
        total += found;
        let selection = Selection::read(collection.kind(), parameters);
        for resource in page {
            resources.push(collection.select(exchange, &selection, resource).await?);
        }
    }
    Ok(wire::list(resources, total.unsigned_abs(), start_index.unsigned_abs()))
}
