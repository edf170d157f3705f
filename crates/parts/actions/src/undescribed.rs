//! The `http` provider: one action for each method, for an API that has no description.

use beeuni_manifest::Risk;
use bytes::Bytes;
use http::{Method, Request};
use serde_json::{Map, Value, json, value::to_raw_value};
use url::{Position, Url};

use crate::{
    Action, Binding, Description, Encoding, Files, HttpOperation, Location, Parameter, RequestBody, Style,
    media::Media, request,
};

const METHODS: [(Method, Risk, &str); 6] = [
    (Method::GET, Risk::Read, "Read, list or search"),
    (Method::POST, Risk::Write, "Create or send"),
    (Method::PUT, Risk::Write, "Set or replace"),
    (Method::PATCH, Risk::Write, "Update or change"),
    (Method::DELETE, Risk::Destructive, "Delete or remove"),
    (Method::HEAD, Risk::Read, "Check the status and headers of"),
];

/// Those that cannot change who is acting, or on what. Any other belongs in the connector's declaration.
const HEADERS: [&str; 9] = [
    "Accept",
    "Accept-Language",
    "Content-Type",
    "Idempotency-Key",
    "If-Match",
    "If-Modified-Since",
    "If-None-Match",
    "If-Unmodified-Since",
    "Prefer",
];

pub fn describe(base: &Url) -> Description {
    let action = |(method, risk, purpose): (Method, Risk, &str)| Action {
        name: method.as_str().to_ascii_lowercase(),
        written_name: method.to_string(),
        risk,
        summary: format!("{purpose} anything in this API, with an HTTP {method} request"),
        description: format!("Sends an HTTP {method} request to a path below {}.", &base[..Position::AfterPath]),
        tags: Vec::new(),
        schema: to_raw_value(&schema(&method)).unwrap_or_default(),
        binding: Binding::Method(method),
    };
    Description { actions: METHODS.map(action).into(), base_url: Some(base.clone()), ..Description::default() }
}

fn schema(method: &Method) -> Value {
    let mut properties = json!({
        "path": {
            "type": "string",
            "description": "Below the base URL, such as `/users/42`. A whole URL below it also does, as from a `Link` header.",
        },
        "query": {
            "type": "object",
            "description": "Query parameters. A list repeats its name, and an object is sent as `name[key]`.",
        },
        "headers": {
            "type": "object",
            "additionalProperties": { "type": "string" },
            "description": format!("Any of {}. The credential is added for you.", HEADERS.join(", ")),
        },
    });
    if !method.is_safe() {
        properties["body"] = json!({
            "description": "An object or list is sent as JSON, or as a form or multipart if `headers` has that \
                `Content-Type`. A string or an attachment is sent as it is.",
        });
    }
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

/// Gives `path` one spelling and moves its query to `query`, so that a policy's conditions see what is sent.
/// Takes arguments that fit the schema.
pub fn normalize(base: &Url, args: &mut Map<String, Value>) -> Result<(), String> {
    let Some(typed) = args.get("path").and_then(Value::as_str).map(str::to_owned) else { return Ok(()) };
    let target = below(base, typed.trim())?;
    if target.contains('#') {
        return Err("`path` has a `#`, which is never sent. Write it as `%23`, or take it out.".into());
    }
    let (path, query) = target.split_once('?').unwrap_or((&target, ""));
    args.insert("path".into(), request::canonical_path(path).into());

    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        match &mut args.entry("query").or_insert(Value::Null)[name.as_ref()] {
            unset @ Value::Null => *unset = value.into(),
            Value::Array(earlier) => earlier.push(value.into()),
            earlier => *earlier = json!([earlier, value]),
        }
    }
    Ok(())
}

/// What follows the base, if `target` is a whole URL.
fn below(base: &Url, target: &str) -> Result<String, String> {
    let Some(url) = Url::parse(target).ok().filter(Url::has_host) else { return Ok(target.to_owned()) };
    let rest = url[Position::BeforePath..].strip_prefix(base.path().trim_end_matches('/'));
    match rest.filter(|rest| url.origin() == base.origin() && (rest.is_empty() || rest.starts_with(['/', '?']))) {
        Some(rest) => Ok(rest.to_owned()),
        None => Err(format!("`path` is outside {}. Give a path below it.", &base[..Position::AfterPath])),
    }
}

/// Takes arguments that have been through [`normalize`].
pub fn build(method: &Method, base: &Url, args: &Map<String, Value>, files: &Files) -> Result<Request<Bytes>, String> {
    let path = request::canonical_path(args.get("path").and_then(Value::as_str).unwrap_or_default());
    let mut operation = HttpOperation::new(method.clone(), path);
    let mut values = Map::new();
    let mut content_type = None;

    for (group, location) in [("query", Location::Query), ("headers", Location::Header)] {
        for (name, value) in args.get(group).and_then(Value::as_object).into_iter().flatten() {
            if location == Location::Header && !HEADERS.iter().any(|allowed| allowed.eq_ignore_ascii_case(name)) {
                return Err(format!(
                    "A call cannot set the header `{name}`, only {}. Put it in the connector's `headers` in beeuni.yaml.",
                    HEADERS.join(", ")
                ));
            }
            if location == Location::Header && name.eq_ignore_ascii_case("content-type") {
                content_type = value.as_str();
            }
            let argument = format!("{group}.{name}");
            values.insert(argument.clone(), value.clone());
            operation.parameters.push(Parameter { argument, name: name.clone(), location, encoding: usual(value) });
        }
    }
    if let Some(body) = args.get("body") {
        operation.body = Some(body_of(body, content_type));
        values.insert("body".into(), body.clone());
    }
    request::build(&operation, base, &values, files)
}

/// With nothing to go by, nested values are written in brackets, as most web frameworks read them.
fn usual(value: &Value) -> Encoding {
    let is_nested = |value: &Value| value.is_object() || value.is_array();
    let has_depth = value.as_array().map_or(value.is_object(), |items| items.iter().any(is_nested));
    Encoding { style: has_depth.then_some(Style::DeepObject), ..Encoding::default() }
}

fn body_of(value: &Value, content_type: Option<&str>) -> RequestBody {
    let is_whole = value.is_string() || crate::files::attachment_id(value).is_some();
    let mut body = RequestBody::new(content_type.filter(|_| !is_whole).unwrap_or("*/*"));
    if Media::of(&body.media_type) == Media::Form {
        let fields = value.as_object().into_iter().flatten();
        body.encodings = fields.map(|(name, value)| (name.clone(), usual(value))).collect();
    }
    body
}
