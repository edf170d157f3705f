//! What RFC 7643 and RFC 7644 say of a resource's JSON. Nothing here knows where resources are kept.

mod attribute;
mod filter;
mod patch;
mod schema;
mod selection;
#[cfg(test)]
mod tests;

use beeuni_api::Problem;
pub(super) use filter::Filter;
use http::StatusCode;
pub(super) use patch::{Change, Verb};
pub(super) use schema::{ENTERPRISE, GROUP, ResourceType, USER};
pub(super) use selection::Selection;
use serde_json::Value;

/// A problem whose code is a `scimType`.
pub(super) fn fault(scim_type: &str, detail: impl Into<String>) -> Problem {
    let status = if scim_type == "uniqueness" { StatusCode::CONFLICT } else { StatusCode::BAD_REQUEST };
    Problem::new(status, scim_type, detail)
}

/// A member of a message, whose names may come in any letter case. Null if it is absent.
pub(super) fn field<'a>(message: &'a Value, name: &str) -> &'a Value {
    let found = message.as_object().into_iter().flatten().find(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map_or(&Value::Null, |(_, value)| value)
}

/// The values of an attribute, whether it holds a list, one value or none.
pub(super) fn values(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}
