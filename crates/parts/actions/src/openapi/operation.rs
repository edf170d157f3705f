//! Makes an action of one operation.

use std::collections::HashSet;

use beeuni_manifest::Risk;
use http::Method;
use serde_json::{Map, Value, json};

use super::{Importer, Version};
use crate::{
    Action, Binding, HttpOperation,
    document::{Node, is_set, items, scalar_text},
    schema::to_text,
    wording::{Wording, shorten},
};

const MAX_PATH_BYTES: usize = 2_000;
/// Of its tags, and of the media types that it takes or gives.
const MAX_LISTED: usize = 16;
const MAX_LABEL_BYTES: usize = 200;

pub(super) struct Operation<'d> {
    pub(super) method: Method,
    pub(super) path: &'d str,
    /// What the operations of its path have in common.
    pub(super) item: &'d Node<'d>,
    pub(super) node: &'d Node<'d>,
}

impl<'d> Operation<'d> {
    pub(super) fn label(&self) -> String {
        shorten(&format!("{} {}", self.method, self.path), 200)
    }

    /// Its own member `key`, or else that of its path.
    pub(super) fn inherited(&self, key: &str) -> &'d Value {
        let own = self.node.field(key);
        if own.is_null() { self.item.field(key) } else { own }
    }
}

/// The schema of an action's arguments, as they are gathered.
#[derive(Default)]
pub(super) struct Arguments {
    schemas: Map<String, Value>,
    required: Vec<String>,
}

impl Arguments {
    pub(super) fn add(&mut self, name: &str, schema: Value, is_required: bool) {
        self.schemas.insert(name.to_owned(), schema);
        self.required.extend(is_required.then(|| name.to_owned()));
    }

    pub(super) fn into_schema(self) -> Value {
        let mut schema = json!({"type": "object"});
        schema["properties"] = self.schemas.into();
        if !self.required.is_empty() {
            schema["required"] = self.required.into();
        }
        schema["additionalProperties"] = false.into();
        schema
    }
}

impl<'d> Importer<'d, '_> {
    pub(super) fn action(&mut self, operation: &Operation<'d>) -> Result<Action, String> {
        let operation =
            &Operation { node: self.document.follow(operation.node)?, method: operation.method.clone(), ..*operation };
        let &Operation { ref method, path, node, .. } = operation;
        if !node.is_object() {
            return Err("It is not an object.".to_owned());
        }
        if path.len() > MAX_PATH_BYTES {
            return Err(format!("Its path is longer than {MAX_PATH_BYTES} bytes."));
        }
        let declared = self.declared_parameters(operation)?;
        let body = self.body(operation, &declared)?;
        let mut arguments = Arguments::default();
        let parameters = self.parameters(path, &declared, body.as_ref().map(|(body, _)| body), &mut arguments)?;
        let body = body.map(|(body, schema)| {
            arguments.add("body", schema, body.is_required);
            body
        });
        let binding = HttpOperation {
            method: method.clone(),
            path: if path.starts_with('/') { path.to_owned() } else { format!("/{path}") },
            base_url: self.servers.of(operation)?,
            parameters,
            body,
            has_root: *method == Method::GET
                && parent(path).is_some_and(|parent| !self.read_paths.contains(&shape(parent))),
            accepts: owned(self.accepts(node)),
        };

        let text = |key| node.text(key).unwrap_or_default();
        let has_own_words = !(text("summary").is_empty() && text("description").is_empty());
        let text = |key| if has_own_words { text(key) } else { operation.item.text(key).unwrap_or_default() };
        let Wording { summary, mut description } =
            Wording::new(text("summary"), text("description"), &operation.label());
        if is_set(node.field("deprecated")) {
            description.push_str("\n\nThis operation is deprecated.");
        }
        let id = scalar_text(node.field("operationId")).filter(|id| id.contains(char::is_alphanumeric));
        Ok(Action {
            name: String::new(),
            written_name: id.unwrap_or_else(|| format!("{method} {path}")),
            risk: match *method {
                Method::GET => Risk::Read,
                Method::DELETE => Risk::Destructive,
                _ => Risk::Write,
            },
            summary,
            description,
            tags: owned(short_texts(items(node.field("tags")).iter().filter_map(Value::as_str))),
            schema: to_text(&arguments.into_schema()),
            binding: Binding::Http(Box::new(binding)),
        })
    }

    /// The schema of a whole argument. A reference that leads nowhere is a fault here, where nothing else is known.
    pub(super) fn argument_schema(&mut self, source: &'d Value, description: &Value) -> Result<Value, String> {
        self.schemas.target(source)?;
        let mut schema = self.schemas.convert(source);
        if let (Some(text), true) = (description.as_str().map(str::trim), schema.is_object()) {
            let own = schema["description"].as_str().unwrap_or_default();
            if !own.contains(text) {
                schema["description"] = format!("{text} {own}").trim().into();
            }
        }
        Ok(schema)
    }

    /// The media types that Swagger 2.0 lists under `key`, for the operation or else for all.
    pub(super) fn media_types(&self, operation: &'d Node<'d>, key: &str) -> Vec<&'d str> {
        let holder = if operation.get(key).is_some() { operation } else { &self.document.root };
        let listed = items(holder.field(key)).iter().filter_map(Value::as_str);
        short_texts(holder.text(key).into_iter().chain(listed))
    }

    /// A fault in the description of a reply is no reason to lose the action.
    fn accepts(&self, operation: &'d Node<'d>) -> Vec<&'d str> {
        if self.version == Version::Swagger2 {
            return self.media_types(operation, "produces");
        }
        let responses = operation.entries_of("responses");
        let has_success = responses.iter().any(|(status, _)| status.starts_with('2'));
        let successes =
            responses.iter().filter(|(status, _)| status.starts_with(if has_success { "2" } else { "default" }));
        let successes = successes.filter_map(|(_, response)| self.document.follow(response).ok());
        short_texts(successes.flat_map(|response| response.entries_of("content")).map(|(media_type, _)| media_type))
    }
}

/// What comes before a last segment that is a placeholder.
fn parent(path: &str) -> Option<&str> {
    path.rsplit_once("/{")
        .filter(|(_, last)| last.find('}').is_some_and(|end| end + 1 == last.len()))
        .map(|(parent, _)| parent)
}

/// The same for all paths that differ only by the names in their braces, a query or the slashes at their ends.
pub(super) fn shape(path: &str) -> String {
    path.split(['?', '#']).next().unwrap_or_default().trim_matches('/').split(['{', '}']).step_by(2).collect()
}

/// The first few of `texts`, each once.
fn short_texts<'t>(texts: impl Iterator<Item = &'t str>) -> Vec<&'t str> {
    let mut seen = HashSet::new();
    texts.take(MAX_LISTED).filter(|text| text.len() <= MAX_LABEL_BYTES && seen.insert(*text)).collect()
}

fn owned(texts: Vec<&str>) -> Vec<String> {
    texts.into_iter().map(str::to_owned).collect()
}
