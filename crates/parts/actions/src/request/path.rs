//! A path template, filled so that each value stays in its place.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::{
    Given,
    style::{self, Escape, escape_all_but},
};
use crate::{Location, Parameter};

/// What RFC 3986 allows in a path, beside unreserved characters.
const ALLOWED_IN_PATH: &str = "/!$&'()*+,;=:@%";

/// More layers of percent-encoding than any chain of proxies takes off.
const MAX_DECODINGS: usize = 4;

/// The path below the base, which is empty or starts with `/`.
pub(super) fn fill(template: &str, given: &Given, has_root: bool) -> Result<String, String> {
    let path = expand(template, |placeholder| {
        // `{+name}` at Google and `{name+}` at Amazon stand for several segments.
        let name = placeholder.trim_matches(['+', '*']);
        let found = in_path(given, placeholder).or_else(|| in_path(given, name));
        let (parameter, value) = found.ok_or_else(|| format!("`{name}` is part of the path. Give it a value."))?;
        let spans_segments = parameter.encoding.allow_reserved || name != placeholder;
        let escape = if spans_segments { Escape::KeepSlashes } else { Escape::All };
        let text = style::single(name, value, &parameter.encoding, escape);
        let text = text.trim_start_matches('/');
        let is_last = || template.find(&format!("{{{placeholder}}}")) == template.rfind('{');
        if text.is_empty() && !(has_root && spans_segments && is_last()) {
            return Err(format!("`{}` is part of the path, so it cannot be empty.", parameter.argument));
        }
        refuse_detours(&format!("`{}`", parameter.argument), text)?;
        Ok(text.to_owned())
    })?;
    let path = rooted(path);
    // Values that are harmless alone can make a detour together, or with the text around them.
    refuse_detours("The path", &path)?;
    Ok(path)
}

/// One spelling for all those of a path that mean the same, by RFC 3986. It holds no placeholder.
pub(crate) fn canonical(path: &str) -> String {
    let escaped = escape_all_but(ALLOWED_IN_PATH, path);
    let mut pieces = escaped.split('%');
    let mut canonical = pieces.next().unwrap_or_default().to_owned();
    for (hex, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
        match u8::from_str_radix(hex, 16) {
            Ok(byte) if byte.is_ascii() => canonical += &escape_all_but("", &char::from(byte).to_string()),
            _ => canonical += &format!("%{}", hex.to_ascii_uppercase()),
        }
        canonical += rest;
    }
    rooted(canonical)
}

fn rooted(path: String) -> String {
    if path.is_empty() || path.starts_with('/') { path } else { format!("/{path}") }
}

/// The query that a template has of its own. An entry for a query parameter is left to that parameter.
pub(super) fn fixed_query(template: &str, given: &Given) -> Vec<String> {
    let entry = |entry| {
        expand(entry, |name| {
            let (parameter, value) = in_path(given, name).ok_or("")?;
            Ok(style::single(name, value, &parameter.encoding, Escape::All))
        })
    };
    template.split('&').filter(|entry| !entry.is_empty()).flat_map(entry).collect()
}

fn in_path<'a>(given: &'a Given, name: &str) -> Option<&'a (&'a Parameter, Value)> {
    given.iter().find(|(parameter, _)| parameter.location == Location::Path && parameter.name == name)
}

fn expand(template: &str, value_of: impl Fn(&str) -> Result<String, String>) -> Result<String, String> {
    let (mut expanded, mut rest) = (String::new(), template);
    while let Some((literal, after)) = rest.split_once('{')
        && let Some((placeholder, after)) = after.split_once('}')
    {
        expanded += &escape_all_but(ALLOWED_IN_PATH, literal);
        expanded += &value_of(placeholder)?;
        rest = after;
    }
    Ok(expanded + &escape_all_but(ALLOWED_IN_PATH, rest))
}

/// Escaping is not enough: proxies such as nginx decode `%2F` and only then resolve `..`.
fn refuse_detours(what: &str, escaped: &str) -> Result<(), String> {
    let mut decoded = escaped.to_owned();
    for _ in 0..MAX_DECODINGS {
        decoded = percent_decode_str(&decoded).decode_utf8_lossy().into_owned();
    }
    // Java servers drop what follows a `;` in a segment.
    let is_dots = |segment: &str| matches!(segment.split(';').next().unwrap_or_default().trim(), "." | "..");
    if escaped.contains("//") || decoded.split(['/', '\\']).any(is_dots) {
        return Err(format!("{what} would lead to another path. Write it without `.`, `..` or empty segments."));
    }
    Ok(())
}
