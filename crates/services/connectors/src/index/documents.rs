//! The text that an action is found by.

use std::collections::BTreeMap;

use beeuni_actions::{Action, Binding, Description};
use beeuni_search::Document;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::synced::Synced;

/// An action with hundreds of fields would be found by any word.
const MAX_ARGUMENTS: usize = 40;

/// As much of a schema as names its fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields<'a> {
    #[serde(borrow)]
    properties: BTreeMap<String, &'a RawValue>,
    required: Vec<String>,
    #[serde(rename = "$ref")]
    reference: String,
}

impl<'a> Fields<'a> {
    fn of(schema: &'a RawValue, description: &'a Description) -> Self {
        let read = |schema: &'a RawValue| serde_json::from_str::<Self>(schema.get()).unwrap_or_default();
        let own = read(schema);
        let shared = own.reference.strip_prefix("#/$defs/").and_then(|name| description.definitions.get(name));
        shared.map_or(own, |shared| read(shared))
    }
}

/// The names of an action's arguments, and of its body's fields.
pub(super) struct Arguments {
    pub all: Vec<String>,
    pub required: Vec<String>,
}

impl Arguments {
    pub(super) fn of(action: &Action, description: &Description) -> Self {
        let mut outer = Fields::of(&action.schema, description);
        let body = outer.properties.remove("body").map(|body| Fields::of(body, description)).unwrap_or_default();
        let all = outer.properties.into_keys().chain(body.properties.into_keys()).take(MAX_ARGUMENTS).collect();
        Self { all, required: [outer.required, body.required].concat() }
    }
}

/// The segments of an HTTP action's path.
pub(super) fn segments(action: &Action) -> Vec<&str> {
    let Binding::Http(operation) = &action.binding else { return Vec::new() };
    operation.path.split('/').filter(|segment| !segment.is_empty()).collect()
}

/// All that its meaning comes from. That is the same under any slug, so a copy needs no embedding of its own.
pub(super) fn plain(action: &Action) -> Document {
    let Action { name, summary, description, .. } = action;
    Document { name: name.clone(), summary: summary.clone(), description: description.clone(), keywords: String::new() }
}

pub(super) fn with_keywords(synced: &Synced, action: &Action, arguments: &Arguments) -> Document {
    let mut keywords = vec![synced.slug(), synced.name()];
    keywords.extend(segments(action).into_iter().filter(|segment| !segment.starts_with('{')));
    keywords.extend(action.tags.iter().chain(&arguments.all).map(String::as_str));
    Document { keywords: keywords.join(" "), ..plain(action) }
}
