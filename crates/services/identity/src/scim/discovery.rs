//! The endpoints from which a directory learns what is supported.

use beeuni_api::{Problem, Response, excerpt};
use beeuni_core::Result;
use http::StatusCode;
use serde_json::{Value, json};

use super::{
    protocol::{GROUP, USER},
    query::MAX_COUNT,
    wire::{self, Exchange},
};

pub(super) async fn describe(exchange: Exchange) -> Result<Response> {
    let endpoint = exchange.path.first().map_or("", String::as_str);
    let (kind, mut documents) = match endpoint {
        "Schemas" => ("Schema", [USER.schemas(), GROUP.schemas()].concat()),
        "ResourceTypes" => ("ResourceType", vec![USER.description(), GROUP.description()]),
        _ => ("ServiceProviderConfig", vec![configuration()]),
    };
    for document in &mut documents {
        let id = document["id"].as_str().map(|id| format!("/{id}")).unwrap_or_default();
        let location = format!("{}/{endpoint}{id}", wire::base_url(&exchange.core));
        document["schemas"] = json!([format!("urn:ietf:params:scim:schemas:core:2.0:{kind}")]);
        document["meta"] = json!({ "resourceType": kind, "location": location });
    }
    if exchange.id().is_empty() && endpoint != kind {
        let total = documents.len() as u64;
        return Ok(wire::list(documents, total, 1));
    }
    match documents.iter().find(|document| document["id"].as_str().unwrap_or_default() == exchange.id()) {
        Some(document) => Ok(wire::answer(StatusCode::OK, document)),
        None => refuse(exchange).await,
    }
}

fn configuration() -> Value {
    json!({
        "patch": { "supported": true },
        "filter": { "supported": true, "maxResults": MAX_COUNT },
        "bulk": { "supported": false, "maxOperations": 0, "maxPayloadSize": 0 },
        "changePassword": { "supported": false },
        "sort": { "supported": false },
        "etag": { "supported": false },
        "authenticationSchemes": [{
            "type": "oauthbearertoken",
            "name": "SCIM token",
            "description": "A bearer token from `beeuni tokens scim new`.",
            "primary": true,
        }],
    })
}

pub(super) async fn refuse(exchange: Exchange) -> Result<Response> {
    let (path, base) = (exchange.path.join("/"), wire::base_url(&exchange.core));
    let status = if matches!(&*path, "Bulk" | "Me") { StatusCode::NOT_IMPLEMENTED } else { StatusCode::NOT_FOUND };
    let detail = format!("Nothing is at {}. Use {base}/Users, /Groups, /Schemas or /ResourceTypes.", excerpt(&path));
    Err(Problem::new(status, "not_found", detail).into())
}
