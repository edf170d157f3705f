//! Multipart bodies, as RFC 7578 and browsers write them.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use bytes::Bytes;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::{
    Files, header_value,
    style::{self, Escape},
};
use crate::{
    Encoding, RequestBody,
    files::attachment_id,
    media::{self, Media},
};

struct Part {
    is_file: bool,
    head: String,
    content: Bytes,
}

impl Part {
    fn new(name: &str, filename: Option<&str>, content_type: Option<&str>, content: Bytes) -> Result<Self, String> {
        let mut head = format!("Content-Disposition: form-data; name=\"{}\"", quoted(name));
        if let Some(filename) = filename {
            head += &format!("; filename=\"{}\"", quoted(filename));
        }
        if let Some(content_type) = content_type {
            header_value(&format!("body.{name}"), content_type)?;
            head += &format!("\r\nContent-Type: {content_type}");
        }
        Ok(Self { is_file: filename.is_some(), head: head + "\r\n\r\n", content })
    }
}

/// The content type, with its boundary, and the content.
pub(super) fn write(
    declared: &RequestBody,
    fields: &Map<String, Value>,
    files: &Files,
) -> Result<(String, Bytes), String> {
    style::check_spread(fields.iter())?;
    let mut parts = Vec::new();
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        parts.extend(parts_of(name, value, declared, files)?);
    }
    // Stores such as S3 read no field that follows the file.
    if media::essence(&declared.media_type) == media::MULTIPART_FORM {
        parts.sort_by_key(|part| part.is_file);
    }

    // No content can hold its own hash, and the same call gives the same bytes.
    let hash = parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(&part.head).chain_update(&part.content));
    let boundary = format!("beeuni-{}", BASE64_URL_SAFE_NO_PAD.encode(&hash.finalize()[..24]));
    let (opening, closing) = (format!("--{boundary}\r\n"), format!("--{boundary}--\r\n"));
    let pieces = parts.iter().flat_map(|part| [opening.as_bytes(), part.head.as_bytes(), &part.content, b"\r\n"]);
    let content = pieces.chain([closing.as_bytes()]).collect::<Vec<_>>().concat();

    let is_range = media::is_range(&declared.media_type);
    let essence = if is_range { media::MULTIPART_FORM.into() } else { media::essence(&declared.media_type) };
    Ok((format!("{essence}; boundary={boundary}"), content.into()))
}

fn parts_of(name: &str, value: &Value, declared: &RequestBody, files: &Files) -> Result<Vec<Part>, String> {
    let unstated = Encoding::default();
    let encoding = declared.encodings.get(name).unwrap_or(&unstated);
    let stated_type = encoding.media_type.as_deref().filter(|media_type| !media::is_range(media_type));
    let is_file_field = declared.file_fields.iter().any(|field| field == name);

    if !is_file_field && !style::each(value).any(|item| attachment_id(item).is_some()) {
        if let Some(json) = stated_type.filter(|media_type| Media::of(media_type) == Media::Json) {
            return Ok(vec![Part::new(name, None, Some(json), files.inline_value(value)?.to_string().into())?]);
        }
        if encoding.style.is_some() || encoding.explode.is_some() {
            let pairs = style::pairs(name, &files.inline_value(value)?, encoding, Escape::Nothing);
            return pairs.into_iter().map(|pair| Part::new(&pair.name, None, None, pair.value.into())).collect();
        }
    }
    let part = |item: &Value| {
        if let Some(file) = files.referred_to(item)? {
            let stated_type = stated_type.filter(|media_type| *media_type != media::BYTES);
            return Part::new(name, Some(&file.name), stated_type.or(Some(&file.content_type)), file.bytes.clone());
        }
        let usual_type = match item {
            Value::Array(_) | Value::Object(_) => Some(media::JSON),
            _ => is_file_field.then_some(media::BYTES),
        };
        let content = style::text(&files.inline_value(item)?);
        Part::new(name, is_file_field.then_some(name), stated_type.or(usual_type), content.into())
    };
    style::each(value).map(part).collect()
}

fn quoted(name: &str) -> String {
    name.replace('"', "%22").replace('\\', "%5C").replace('\r', "%0D").replace('\n', "%0A")
}
