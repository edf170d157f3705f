//! The argument `body`, in the media type that the operation takes.

use std::collections::HashMap;

use bytes::Bytes;
use http::{Request, header};
use serde_json::{Map, Value, value::RawValue};

use super::{
    Files, header_value, multipart, refuse_method_override,
    style::{self, Escape},
};
use crate::{
    Encoding, RequestBody,
    files::attachment_id,
    media::{self, Media},
};

pub(super) fn attach(
    request: &mut Request<Bytes>,
    declared: Option<&RequestBody>,
    given: Option<&Value>,
    files: &Files,
) -> Result<(), String> {
    let no_fields = Value::Object(Map::new());
    let has_fields = |body: &RequestBody| matches!(Media::of(&body.media_type), Media::Json | Media::Form);
    let (declared, value) = match (declared, given.filter(|value| !value.is_null())) {
        (Some(declared), Some(value)) => (choose(declared, value), value),
        (Some(declared), None) if declared.is_required && has_fields(declared) => (declared, &no_fields),
        _ => return Ok(()),
    };
    let (mut content_type, bytes) = write(declared, value, files)?;
    // Where the operation takes any bytes, a parameter may say what they are.
    if (media::is_range(&declared.media_type) || declared.media_type == media::BYTES)
        && Media::of(&declared.media_type) != Media::Multipart
        && let Some(stated) = request.headers().get(header::CONTENT_TYPE).and_then(|stated| stated.to_str().ok())
    {
        content_type = stated.to_owned();
    }
    for (name, text) in fields(value, &content_type, &bytes)? {
        refuse_method_override(request.method(), &name, &text)?;
    }
    request.headers_mut().insert(header::CONTENT_TYPE, header_value("Content-Type", &content_type)?);
    *request.body_mut() = bytes;
    Ok(())
}

/// The outermost fields that the service will read, also where the caller wrote the body whole.
fn fields(value: &Value, content_type: &str, bytes: &[u8]) -> Result<Vec<(String, String)>, String> {
    let own = value.as_object().filter(|_| attachment_id(value).is_none());
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    Ok(match (Media::of(content_type), own) {
        (Media::Form, _) => form_urlencoded::parse(bytes).into_owned().collect(),
        (_, Some(own)) => own.iter().map(|(name, value)| (name.clone(), text(value))).collect(),
        (Media::Json, None) => {
            let parsed = serde_json::from_slice::<HashMap<String, &RawValue>>(bytes).unwrap_or_default();
            parsed.into_iter().map(|(name, json)| (name, json.get().trim_matches('"').to_owned())).collect()
        }
        (Media::Multipart, None) if media::essence(content_type) == media::MULTIPART_FORM => {
            return Err(takes_fields(media::MULTIPART_FORM));
        }
        _ => Vec::new(),
    })
}

/// The operation's form for files or for a list, where the call has those.
fn choose<'a>(declared: &'a RequestBody, value: &Value) -> &'a RequestBody {
    let fits = |other: &&RequestBody| match Media::of(&other.media_type) {
        Media::Multipart => has_file_fields(value),
        _ => attachment_id(value).is_some(),
    };
    let steps = declared.with_steps.as_deref().filter(|_| value.is_array());
    declared.with_files.as_deref().filter(fits).or(steps).unwrap_or(declared)
}

fn has_file_fields(value: &Value) -> bool {
    value.as_object().into_iter().flat_map(Map::values).flat_map(style::each).any(|item| attachment_id(item).is_some())
}

/// The content type and the content.
fn write(declared: &RequestBody, value: &Value, files: &Files) -> Result<(String, Bytes), String> {
    let media_type = declared.media_type.as_str();
    let media = Media::of(media_type);
    let is_range = media::is_range(media_type);
    let typed = |fallback: &str, bytes: Bytes| Ok((if is_range { fallback } else { media_type }.to_owned(), bytes));

    if let Some(file) = files.referred_to(value)? {
        match media {
            Media::Json if Media::of(&file.content_type) != Media::Json => {}
            Media::Form | Media::Multipart => return Err(takes_fields(media_type)),
            _ => return typed(&file.content_type, file.bytes.clone()),
        }
    }
    match (media, value) {
        (Media::Multipart, Value::Object(fields)) => multipart::write(declared, fields, files),
        (Media::Form, Value::Object(fields)) => typed(media_type, form(declared, fields, files)?.into()),
        (Media::Multipart, _) => Err(takes_fields(media_type)),
        (Media::Json, _) => typed(media::JSON, files.inline_value(value)?.to_string().into()),
        (_, Value::String(text)) => {
            let is_json = text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<&RawValue>(text).is_ok();
            typed(if is_json { media::JSON } else { "text/plain; charset=utf-8" }, text.clone().into())
        }
        (Media::Form, _) => Err(takes_fields(media_type)),
        (Media::JsonLines, _) => {
            let lines: String = style::each(&files.inline_value(value)?).map(|line| format!("{line}\n")).collect();
            typed(media_type, lines.into())
        }
        (Media::Other, Value::Array(_) | Value::Object(_)) if !is_range => {
            Err(format!("`body` is sent as {media_type}. Give it whole, as a string or an attachment."))
        }
        // JSON is also YAML.
        _ => typed(media::JSON, files.inline_value(value)?.to_string().into()),
    }
}

fn takes_fields(media_type: &str) -> String {
    format!("`body` is sent as {media_type}. Give it as an object, with a key for each field.")
}

fn form(declared: &RequestBody, fields: &Map<String, Value>, files: &Files) -> Result<String, String> {
    style::check_spread(fields.iter())?;
    let mut pairs = Vec::new();
    for (name, value) in fields {
        let value = files.inline_value(value)?;
        // Where no encoding is given, OpenAPI has an object sent as JSON.
        let usual = Encoding { media_type: value.is_object().then(|| media::JSON.into()), ..Encoding::default() };
        let encoding = declared.encodings.get(name).unwrap_or(&usual);
        pairs.extend(style::pairs(name, &value, encoding, Escape::for_query(encoding)).iter().map(ToString::to_string));
    }
    // Readers of a form decode a list before they split it, and strict ones refuse a bare comma.
    Ok(pairs.join("&").replace(',', "%2C"))
}
