//! A call of a query or a mutation, as a request.

use bytes::Bytes;
use http::{HeaderValue, Method, Request};
use serde_json::{Map, Value, json};
use url::Url;

use super::{
    Operation, SELECT, advice,
    inputs::UPLOAD,
    schema::{INTROSPECTION, Schema, TypeRef},
    select,
};
use crate::{Files, HttpOperation, RequestBody, files::attachment_id, media, request};

pub fn introspection(endpoint: &Url) -> Result<Request<Bytes>, String> {
    post(endpoint, media::JSON, json!({ "query": INTROSPECTION }), &Files::default())
}

impl Operation {
    /// Every argument travels as a variable, so none is ever read as GraphQL.
    pub fn request(&self, endpoint: &Url, args: &Map<String, Value>, files: &Files) -> Result<Request<Bytes>, String> {
        let given = Vec::from_iter(self.arguments.iter().filter_map(|each| Some((each, args.get(&each.name)?))));
        let mut selection = self.selection(args.get(SELECT))?;
        for (step, field) in self.path.iter().enumerate().rev() {
            let own = given.iter().filter(|(argument, _)| argument.step == step);
            let own = in_parentheses(own.map(|(argument, _)| format!("{}: ${}", argument.input.name, argument.name)));
            selection = format!("{{ {}{own}{selection} }}", field.name);
        }
        let declared = given.iter().map(|(argument, _)| format!("${}: {}", argument.name, argument.input.takes));
        let query = format!("{}{} {selection}", self.keyword, in_parentheses(declared));

        let (mut variables, mut uploads) = (Map::new(), Vec::new());
        for (argument, value) in given {
            let mut value = value.clone();
            let place = format!("variables.{}", argument.name);
            take_uploads(&self.service.schema, &argument.input.takes, &mut value, place, &mut uploads);
            variables.insert(argument.name.clone(), value);
        }
        let operation = json!({ "query": query, "variables": variables });
        if uploads.is_empty() {
            post(endpoint, media::JSON, operation, files)
        } else {
            post_with_uploads(endpoint, operation, uploads, files)
        }
    }

    /// What follows the field: nothing for a scalar, or else a space and a selection set.
    fn selection(&self, given: Option<&Value>) -> Result<String, String> {
        let Some(result) = self.result() else { return Ok(String::new()) };
        let selection = match given.and_then(Value::as_str).filter(|text| !text.trim().is_empty()) {
            Some(text) => select::parse(&self.service, result, text)?,
            None => advice::default_selection(&self.service, result),
        };
        Ok(format!(" {selection}"))
    }
}

fn in_parentheses(items: impl Iterator<Item = String>) -> String {
    let items = items.collect::<Vec<_>>();
    if items.is_empty() { String::new() } else { format!("({})", items.join(", ")) }
}

/// Moves each attachment that stands for an `Upload` to `uploads`, with its place, and leaves null there.
fn take_uploads(schema: &Schema, takes: &TypeRef, value: &mut Value, at: String, uploads: &mut Vec<(String, Value)>) {
    if takes.name() == UPLOAD && attachment_id(value).is_some() {
        return uploads.push((at, value.take()));
    }
    match (value, schema.type_of(takes)) {
        (Value::Array(items), _) => {
            for (index, item) in items.iter_mut().enumerate() {
                take_uploads(schema, takes, item, format!("{at}.{index}"), uploads);
            }
        }
        (Value::Object(values), Some(object)) => {
            for field in &object.input_fields {
                if let Some(value) = values.get_mut(&field.name) {
                    take_uploads(schema, &field.takes, value, format!("{at}.{}", field.name), uploads);
                }
            }
        }
        _ => {}
    }
}

/// Follows <https://github.com/jaydenseric/graphql-multipart-request-spec>.
fn post_with_uploads(
    endpoint: &Url,
    operation: Value,
    uploads: Vec<(String, Value)>,
    files: &Files,
) -> Result<Request<Bytes>, String> {
    let mut form = json!({ "operations": operation, "map": {} });
    for (index, (place, attachment)) in uploads.into_iter().enumerate() {
        form["map"][index.to_string()] = json!([place]);
        form[index.to_string()] = attachment;
    }
    let mut request = post(endpoint, media::MULTIPART_FORM, form, files)?;
    // Apollo Server takes a form without it for a forged one.
    request.headers_mut().insert("apollo-require-preflight", HeaderValue::from_static("true"));
    Ok(request)
}

fn post(endpoint: &Url, media_type: &str, body: Value, files: &Files) -> Result<Request<Bytes>, String> {
    let operation = HttpOperation {
        accepts: vec![media::JSON.into()],
        body: Some(RequestBody::new(media_type)),
        ..HttpOperation::new(Method::POST, String::new())
    };
    request::build(&operation, endpoint, &Map::from_iter([("body".into(), body)]), files)
}
