//! The argument `body`, in the media type that the operation takes.

use bytes::Bytes;
use http::{HeaderValue, Method, Request, header};
use serde_json::{Map, Value};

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
    let body = match (declared, given.filter(|value| !value.is_null())) {
        (Some(declared), Some(value)) => Some((choose(declared, value), value)),
        (Some(declared), None) if declared.is_required && has_fields(declared) => Some((declared, &no_fields)),
        _ => None,
    };
    if let Some((declared, value)) = body {
        for (name, value) in value.as_object().into_iter().flatten() {
            refuse_method_override(request.method(), name, value.as_str().unwrap_or_default())?;
        }
        let (content_type, bytes) = write(declared, value, files)?;
        if Media::of(&content_type) == Media::Form {
            for (name, value) in form_urlencoded::parse(&bytes) {
                refuse_method_override(request.method(), &name, &value)?;
            }
        }
        request.headers_mut().insert(header::CONTENT_TYPE, header_value("Content-Type", &content_type)?);
        *request.body_mut() = bytes;
    }
    // Without it, some servers answer 411.
    if request.body().is_empty() && matches!(*request.method(), Method::POST | Method::PUT | Method::PATCH) {
        request.headers_mut().insert(header::CONTENT_LENGTH, HeaderValue::from(0));
    }
    Ok(())
}

/// The operation's form for files, where the call has files that fit it.
fn choose<'a>(declared: &'a RequestBody, value: &Value) -> &'a RequestBody {
    let fits = |other: &&RequestBody| match Media::of(&other.media_type) {
        Media::Multipart => has_file_fields(value),
        _ => attachment_id(value).is_some(),
    };
    declared.with_files.as_deref().filter(fits).unwrap_or(declared)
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
        (_, Value::String(text)) => typed("text/plain; charset=utf-8", text.clone().into()),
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
    let mut pairs = Vec::new();
    for (name, value) in fields {
        let value = files.inline_value(value)?;
        // Where no encoding is given, OpenAPI has an object sent as JSON.
        let usual = Encoding { media_type: value.is_object().then(|| media::JSON.into()), ..Encoding::default() };
        let encoding = declared.encodings.get(name).unwrap_or(&usual);
        pairs.extend(style::pairs(name, &value, encoding, Escape::for_query(encoding)).iter().map(ToString::to_string));
    }
    Ok(pairs.join("&"))
}
