//! OpenAPI's parameter styles, which are RFC 6570's expansions and a few more.

use std::fmt;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::{Encoding, Style, media::Media};

const ALL_BUT_UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const NO_COOKIE_OCTET: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b',').add(b';').add(b'\\').add(b'%');

const MAX_NAME_BYTES: usize = 16 << 20;

/// What is percent-encoded in a value. The delimiters of its place always are.
#[derive(Clone, Copy)]
pub(super) enum Escape {
    All,
    /// For a path parameter that spans segments.
    KeepSlashes,
    /// `allowReserved`.
    KeepReserved,
    Cookie,
    /// For a header, or a part of a multipart body.
    Nothing,
}

impl Escape {
    pub(super) fn for_query(encoding: &Encoding) -> Self {
        if encoding.allow_reserved { Self::KeepReserved } else { Self::All }
    }

    fn apply(self, text: &str) -> String {
        match self {
            Self::All => escape_all_but("", text),
            Self::KeepSlashes => escape_all_but("/", text),
            Self::KeepReserved => escape_all_but(":/?@!$'()*,=%", text),
            Self::Cookie => utf8_percent_encode(text, NO_COOKIE_OCTET).to_string(),
            Self::Nothing => text.to_owned(),
        }
    }
}

/// Percent-encodes all but unreserved characters and `kept`. A kept `%` stays only where it starts an escape.
pub(super) fn escape_all_but(kept: &str, text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let starts_escape = || text.get(at + 1..at + 3).is_some_and(|hex| hex.bytes().all(|b| b.is_ascii_hexdigit()));
        if kept.contains(character) && (character != '%' || starts_escape()) {
            escaped.push(character);
        } else {
            escaped.extend(utf8_percent_encode(character.encode_utf8(&mut [0; 4]), ALL_BUT_UNRESERVED));
        }
    }
    escaped
}

/// One entry of a query, a form or the cookies.
pub(super) struct Pair {
    /// Not yet escaped.
    pub name: String,
    pub value: String,
}

impl fmt::Display for Pair {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // OData services look for `$filter` as it is written.
        write!(formatter, "{}={}", escape_all_but("$", &self.name), self.value)
    }
}

/// Each value is written after its whole name, so a long name over a long list would multiply a small call.
pub(super) fn check_spread<'a>(fields: impl Iterator<Item = (&'a String, &'a Value)>) -> Result<(), String> {
    fn names_bytes(name_bytes: usize, value: &Value) -> usize {
        match value {
            Value::Array(items) => items.iter().map(|item| names_bytes(name_bytes + "[0]".len(), item)).sum(),
            Value::Object(fields) => fields.iter().map(|(key, value)| names_bytes(name_bytes + key.len(), value)).sum(),
            _ => name_bytes,
        }
    }
    if fields.map(|(name, value)| names_bytes(name.len(), value)).sum::<usize>() > MAX_NAME_BYTES {
        return Err(format!("The names of its fields would take over {} MiB. Send fewer.", MAX_NAME_BYTES >> 20));
    }
    Ok(())
}

/// A value in a path or a header.
pub(super) fn single(name: &str, value: &Value, encoding: &Encoding, escape: Escape) -> String {
    if let Some(media_type) = &encoding.media_type {
        return escape.apply(&document(value, media_type));
    }
    let style = encoding.style.unwrap_or(Style::Simple);
    let explode = encoding.explode.unwrap_or(false);
    let items = items(value, explode, escape);
    let name = escape.apply(name);
    let named = |item: &str| if item.is_empty() { format!(";{name}") } else { format!(";{name}={item}") };
    match style {
        Style::Label => format!(".{}", items.join(if explode { "." } else { "," })),
        Style::Matrix if explode && value.is_object() => format!(";{}", items.join(";")),
        Style::Matrix if explode => items.iter().map(|item| named(item)).collect(),
        Style::Matrix => named(&items.join(",")),
        _ => items.join(&delimiter(style, escape)),
    }
}

/// A value in a query, a form or the cookies. Null and an empty list are left out, as RFC 6570 has it.
pub(super) fn pairs(name: &str, value: &Value, encoding: &Encoding, escape: Escape) -> Vec<Pair> {
    let pair = |name: &str, value| Pair { name: name.to_owned(), value };
    let repeated = |name: &str, value| Vec::from_iter(each(value).map(|item| pair(name, escape.apply(&text(item)))));
    let style = encoding.style.unwrap_or(Style::Form);
    let explode = encoding.explode.unwrap_or(style == Style::Form);
    match (value, &encoding.media_type) {
        (Value::Null, _) => Vec::new(),
        (_, Some(media_type)) => vec![pair(name, escape.apply(&document(value, media_type)))],
        _ if style == Style::DeepObject => bracketed(name, value, escape),
        (Value::Object(fields), _) if explode => fields.iter().flat_map(|(key, value)| repeated(key, value)).collect(),
        _ if explode => repeated(name, value),
        _ => match items(value, false, escape).as_slice() {
            [] => Vec::new(),
            items => vec![pair(name, items.join(&delimiter(style, escape)))],
        },
    }
}

/// `items[0][price]=1`. OpenAPI defines one level, and deeper ones are as Stripe, PHP and `qs` read them.
fn bracketed(name: &str, value: &Value, escape: Escape) -> Vec<Pair> {
    let inner = |key: &dyn fmt::Display, value| bracketed(&format!("{name}[{key}]"), value, escape);
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().enumerate().flat_map(|(index, item)| inner(&index, item)).collect(),
        Value::Object(fields) => fields.iter().flat_map(|(key, value)| inner(key, value)).collect(),
        scalar => vec![Pair { name: name.to_owned(), value: escape.apply(&text(scalar)) }],
    }
}

/// What a delimiter goes between, escaped.
fn items(value: &Value, explode: bool, escape: Escape) -> Vec<String> {
    let Value::Object(fields) = value else {
        return each(value).map(|item| escape.apply(&text(item))).collect();
    };
    let fields = fields.iter().filter(|(_, value)| !value.is_null());
    let fields = fields.map(|(key, value)| [escape.apply(key), escape.apply(&text(value))]);
    if explode { fields.map(|field| field.join("=")).collect() } else { fields.flatten().collect() }
}

fn delimiter(style: Style, escape: Escape) -> String {
    match style {
        Style::SpaceDelimited => escape.apply(" "),
        Style::PipeDelimited => escape.apply("|"),
        Style::TabDelimited => escape.apply("\t"),
        _ => ",".into(),
    }
}

/// A list's items, or else the value itself, without nulls.
pub(super) fn each(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter(|item| !item.is_null())
}

/// A scalar as people write it, and anything else as JSON.
pub(super) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        // JSON Schema counts `5.0` and `1e3` as integers, but services read only `5` and `1000` so.
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

pub(super) fn document(value: &Value, media_type: &str) -> String {
    if Media::of(media_type) == Media::Json { value.to_string() } else { text(value) }
}
