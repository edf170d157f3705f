//! What a media type says about how to write a body.

pub(crate) const BYTES: &str = "application/octet-stream";
pub(crate) const MULTIPART_FORM: &str = "multipart/form-data";
pub(crate) const JSON: &str = "application/json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Media {
    Json,
    JsonLines,
    Yaml,
    Form,
    Multipart,
    /// Text or bytes, which the caller supplies whole.
    Other,
}

impl Media {
    pub(crate) fn of(media_type: &str) -> Self {
        let essence = essence(media_type);
        match essence.rsplit(['/', '+']).next().unwrap_or_default() {
            _ if essence.starts_with("multipart/") => Self::Multipart,
            "x-ndjson" | "ndjson" | "jsonl" | "jsonlines" | "x-jsonlines" => Self::JsonLines,
            "yaml" | "x-yaml" => Self::Yaml,
            "x-www-form-urlencoded" => Self::Form,
            "json" | "x-json" => Self::Json,
            subtype if subtype.starts_with("x-amz-json") => Self::Json,
            _ => Self::Other,
        }
    }
}

/// The type without its parameters, in lower case.
pub(crate) fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// Whether a description means any of several types by this, so that it cannot be sent as one.
pub(crate) fn is_range(media_type: &str) -> bool {
    essence(media_type).contains(['*', ','])
}
