//! An action's arguments, as an HTTP request.
//!
//! Policy judges a call by its action and arguments, so the request must be the one that they describe. No argument
//! can change its origin or method, leave its place in the path, or pose as another parameter or header.

mod body;
mod multipart;
mod path;
mod style;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Uri, header};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use url::{Position, Url};

use crate::{
    Files, HttpOperation, Location, Parameter,
    media::{self, Media},
};
pub(crate) use path::canonical as canonical_path;
use style::{Escape, Pair};

/// They frame the message or carry the credential, so a description that lists them as parameters is not followed.
pub(crate) const OWN_HEADERS: [&str; 13] = [
    "accept-encoding",
    "authorization",
    "connection",
    "content-length",
    "cookie",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// Names by which web frameworks let one method stand for another.
const METHOD_OVERRIDES: [&str; 5] =
    ["_method", "$httpmethod", "x_http_method", "x_http_method_override", "x_method_override"];

/// The same arguments and files always give the same bytes, so an approval can be tied to them.
pub fn build(
    operation: &HttpOperation,
    base: &Url,
    args: &Map<String, Value>,
    files: &Files,
) -> Result<Request<Bytes>, String> {
    files.check_size(args)?;
    let mut given = Vec::new();
    for parameter in &operation.parameters {
        if let Some(value) = args.get(&parameter.argument).filter(|value| !value.is_null()) {
            given.push((parameter, files.inline_value(value)?));
        }
    }

    style::check_spread(given.iter().map(|(parameter, value)| (&parameter.name, value)))?;

    // Descriptions tell operations on one path apart with a fixed query, or with a fragment that is never sent.
    let template = operation.path.split('#').next().unwrap_or_default();
    let (template, fixed_query) = template.split_once('?').unwrap_or((template, ""));
    let path = path::fill(template, &given, operation.has_root)?;
    let mut query = Vec::from_iter(base.query().filter(|query| !query.is_empty()).map(str::to_owned));
    query.extend(path::fixed_query(fixed_query, &given));
    let fixed =
        Vec::from_iter(query.iter().flat_map(|entries| form_urlencoded::parse(entries.as_bytes()).into_owned()));
    let pairs = pairs(operation, Location::Query, &given, &fixed)?;
    query.extend(pairs.iter().map(Pair::to_string));

    let mut request = Request::new(Bytes::new());
    *request.method_mut() = operation.method.clone();
    *request.uri_mut() = uri(base, &path, &query.join("&"))?;
    *request.headers_mut() = headers(operation, &given)?;
    body::attach(&mut request, operation.body.as_ref(), args.get("body"), files)?;
    Ok(request)
}

/// The parameters that a call gives values to.
type Given<'a> = [(&'a Parameter, Value)];

fn uri(base: &Url, path: &str, query: &str) -> Result<Uri, String> {
    let host = &base[Position::BeforeHost..Position::AfterPort];
    let base_path = if path.is_empty() { base.path() } else { base.path().trim_end_matches('/') };
    let mark = if query.is_empty() { "" } else { "?" };
    Uri::try_from(format!("{}://{host}{base_path}{path}{mark}{query}", base.scheme()))
        .map_err(|error| format!("The arguments make no valid address: {error}. Shorten those in the path and query."))
}

/// The query, or the cookies. An object's keys become names here, and must not be those of other parameters.
fn pairs(
    operation: &HttpOperation,
    place: Location,
    given: &Given,
    fixed: &[(String, String)],
) -> Result<Vec<Pair>, String> {
    let declared = operation.parameters.iter().filter(|parameter| parameter.location == place);
    let declared: HashSet<_> = declared.map(|parameter| parameter.name.to_lowercase()).collect();
    let mut all = Vec::new();
    for (Parameter { argument, name, encoding, .. }, value) in given.iter().filter(|(each, _)| each.location == place) {
        let escape = if place == Location::Cookie { Escape::Cookie } else { Escape::for_query(encoding) };
        for pair in style::pairs(name, value, encoding, escape) {
            refuse_method_override(&operation.method, &pair.name, &pair.value)?;
            let taken = |by| Err(format!("`{argument}` cannot set `{}`, which {by}. Take it out.", pair.name));
            match fixed.iter().find(|(fixed_name, _)| fixed_name.eq_ignore_ascii_case(&pair.name)) {
                Some((_, same)) if percent_decode_str(&pair.value).eq(same.bytes()) => {}
                Some(_) => return taken("is fixed in the address"),
                None if pair.name != *name && declared.contains(&pair.name.to_lowercase()) => {
                    return taken("is a parameter of its own");
                }
                None => all.push(pair),
            }
        }
    }
    Ok(all)
}

fn headers(operation: &HttpOperation, given: &Given) -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    if let Some(accept) = accept(&operation.accepts).and_then(|accept| accept.parse().ok()) {
        headers.insert(header::ACCEPT, accept);
    }
    for (parameter, value) in given.iter().filter(|(parameter, _)| parameter.location == Location::Header) {
        let name = HeaderName::try_from(&parameter.name)
            .map_err(|_| format!("`{}` cannot be the name of a header. Leave it out.", parameter.name))?;
        if OWN_HEADERS.contains(&name.as_str()) {
            continue;
        }
        let text = style::single(&parameter.name, value, &parameter.encoding, Escape::Nothing);
        refuse_method_override(&operation.method, name.as_str(), &text)?;
        headers.insert(name, header_value(&parameter.argument, &text)?);
    }
    let cookies = pairs(operation, Location::Cookie, given, &[])?;
    if !cookies.is_empty() {
        let text = cookies.iter().map(Pair::to_string).collect::<Vec<_>>().join("; ");
        headers.insert(header::COOKIE, header_value("Cookie", &text)?);
    }
    Ok(headers)
}

fn header_value(argument: &str, text: &str) -> Result<HeaderValue, String> {
    HeaderValue::from_bytes(text.as_bytes()).map_err(|_| {
        format!("`{argument}` goes in a header, which cannot hold a line break or a control character. Take it out.")
    })
}

/// JSON alone where it is offered, since services disagree on how to weigh a list.
fn accept(offered: &[String]) -> Option<String> {
    let mut json = offered.iter().filter(|offer| Media::of(offer) == Media::Json && !media::is_range(offer));
    match json.clone().find(|offer| media::essence(offer) == media::JSON).or(json.next()) {
        Some(json) => Some(json.clone()),
        None if offered.is_empty() || offered.iter().any(|offer| media::is_range(offer)) => None,
        None => Some(offered.join(", ")),
    }
}

/// An action's risk follows from its method, so a call may only lower it, to `GET`.
fn refuse_method_override(method: &Method, name: &str, value: &str) -> Result<(), String> {
    // PHP reads `.` and a space in a name as `_`, and CGI reads `-` so.
    let plain = name.split('[').next().unwrap_or_default().trim_start().to_ascii_lowercase().replace(['-', '.'], "_");
    let is_harmless = [method.as_str(), "GET"].iter().any(|same| value.eq_ignore_ascii_case(same));
    if METHOD_OVERRIDES.contains(&plain.as_str()) && !is_harmless {
        return Err(format!("`{name}` would turn this {method} into another method. Call the action for that one."));
    }
    Ok(())
}
