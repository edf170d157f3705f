//! An operation's input on the wire: how the client writes it, and how the server reads it back.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Body, Kind, Problem, Request, Spec, field_of_placeholder, operation::placeholder, socket::Handshake};

/// The values in a path, decoded, by the name of their input field.
pub type PathArguments = Vec<(String, String)>;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(crate) fn plain(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

pub(crate) fn encode(spec: &Spec, input: serde_json::Result<Value>) -> Result<Request, Problem> {
    let unsendable = |why: &str| Problem::invalid_input(format!("{} cannot be sent: {why}.", spec.name));
    let Ok(Value::Object(mut fields)) = input else { return Err(unsendable("its input is not an object")) };
    fields.retain(|_, value| !value.is_null());

    let mut target = String::new();
    for segment in spec.path().split('/').skip(1) {
        target.push('/');
        let Some(field) = placeholder(segment).map(field_of_placeholder) else {
            target.push_str(segment);
            continue;
        };
        let value = fields.shift_remove(&field).map(plain).unwrap_or_default();
        // HTTP clients would resolve these to another route.
        if matches!(&*value, "" | "." | "..") {
            return Err(unsendable(&format!("\"{value}\" is not a valid {field}")));
        }
        target.extend(utf8_percent_encode(&value, ESCAPED));
    }

    let mut request = http::Request::builder().method(spec.method());
    let mut body = Body::empty();
    if spec.takes_body() {
        request = request.header(http::header::CONTENT_TYPE, "application/json");
        body = serde_json::to_vec(&fields).unwrap_or_default().into();
    } else if !fields.is_empty() {
        let pairs: Vec<_> = fields.into_iter().map(|(field, value)| (field, plain(value))).collect();
        target = format!("{target}?{}", serde_urlencoded::to_string(pairs).unwrap_or_default());
    }
    if spec.kind == Kind::Socket {
        request = Handshake::ask(request);
    }
    request.uri(target).body(body).map_err(|error| unsendable(&error.to_string()))
}

pub fn decode_query<T: DeserializeOwned>(spec: &Spec, path: PathArguments, query: &str) -> Result<T, Problem> {
    let all = format!("{}&{query}", serde_urlencoded::to_string(path).unwrap_or_default());
    let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(all.as_bytes()));
    serde_path_to_error::deserialize(pairs).map_err(|error| invalid(spec, &error.to_string()))
}

pub fn decode_body<T: DeserializeOwned>(spec: &Spec, path: PathArguments, body: &[u8]) -> Result<T, Problem> {
    let fields = merge(spec, path, body)?;
    serde_path_to_error::deserialize(fields).map_err(|error| invalid(spec, &error.to_string()))
}

fn merge(spec: &Spec, path: PathArguments, body: &[u8]) -> Result<Value, Problem> {
    let mut fields: Map<String, Value> = match body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii() {
        [] => Map::new(),
        json => serde_json::from_slice(json)
            .map_err(|error| invalid(spec, &format!("the body is not a JSON object: {error}")))?,
    };
    for (field, value) in path {
        // The path is what was authorized, so a body cannot name something else.
        if fields.insert(field.clone(), value.clone().into()).is_some_and(|in_body| in_body != value) {
            return Err(invalid(spec, &format!("`{field}` differs between the path and the body")));
        }
    }
    Ok(fields.into())
}

fn invalid(spec: &Spec, cause: &str) -> Problem {
    let cause: String = cause.chars().take(600).collect();
    // The text types end their own messages with the next step.
    Problem::invalid_input(if cause.ends_with('.') {
        cause
    } else {
        format!("Bad input: {cause}. /v1/openapi.json describes {} {}.", spec.method(), spec.path())
    })
}
