//! A reply's body, as the JSON that a caller gets.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use http::{HeaderMap, header};
use mime_guess::mime::{self, Mime};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::media::{self, Media};

#[derive(Serialize)]
struct Binary<'a> {
    content_type: &'a str,
    size: usize,
    content_base64: String,
}

/// JSON as it came, to the digit; other text as a string; anything else as base64 with its type; nothing as null.
pub fn decode(headers: &HeaderMap, body: Bytes) -> Box<RawValue> {
    if body.is_empty() {
        return RawValue::NULL.to_owned();
    }
    let content_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let media_type = content_type.and_then(|text| text.parse::<Mime>().ok());
    let charset = media_type.as_ref().and_then(|media_type| media_type.get_param(mime::CHARSET));
    let encoding = charset.and_then(|label| Encoding::for_label(label.as_str().as_bytes())).unwrap_or(UTF_8);

    if !media_type.as_ref().is_some_and(is_binary)
        && let (text, _, false) = encoding.decode(&body)
        && !text.contains('\0')
    {
        // Many services send JSON under another type, but a plain `42` or `true` is only JSON if they say so.
        let may_be_json = content_type.map(Media::of) == Some(Media::Json) || text.trim_start().starts_with(['{', '[']);
        return may_be_json.then(|| serde_json::from_str(&text).ok()).flatten().unwrap_or_else(|| json(&text));
    }
    json(&Binary {
        content_type: content_type.unwrap_or(media::BYTES),
        size: body.len(),
        content_base64: BASE64_STANDARD.encode(&body),
    })
}

/// A reply to `HEAD` has nothing but its headers, so those that describe the resource are its data.
pub fn of_head(headers: &HeaderMap) -> Box<RawValue> {
    let names = [
        header::CONTENT_DISPOSITION,
        header::CONTENT_LENGTH,
        header::CONTENT_TYPE,
        header::ETAG,
        header::LAST_MODIFIED,
    ];
    json(&BTreeMap::from_iter(names.iter().filter_map(|name| Some((name.as_str(), headers.get(name)?.to_str().ok()?)))))
}

/// Types that are bytes even where they happen to read as text.
fn is_binary(media_type: &Mime) -> bool {
    match media_type.type_().as_str() {
        "image" | "audio" | "video" | "font" => media_type.suffix() != Some(mime::XML),
        _ => matches!(media_type.subtype().as_str(), "octet-stream" | "pdf" | "zip" | "gzip"),
    }
}

fn json(value: &impl Serialize) -> Box<RawValue> {
    to_raw_value(value).unwrap_or_default()
}
