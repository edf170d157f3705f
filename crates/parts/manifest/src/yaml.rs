//! Reads YAML within limits, and words its errors for the person who typed it.

use serde::de::DeserializeOwned;
use serde_saphyr::{Error, Location, MessageFormatter, UserMessageFormatter};

use crate::{Fault, did_you_mean, fault::quoted};

const MAX_DEPTH: usize = 16;
const MAX_NODES: usize = 50_000;

pub(crate) fn parse<T: DeserializeOwned>(path: &str, text: &str) -> Result<T, Fault> {
    let mut options = serde_saphyr::options! { with_snippet: false, emit_comments: false, strict_booleans: true };
    options.budget = serde_saphyr::budget! { max_depth: MAX_DEPTH, max_nodes: MAX_NODES };
    // Text that was copied from a web page has these in place of spaces.
    serde_saphyr::from_str_with_options(&text.replace('\u{a0}', " "), options)
        .map_err(|error| fault_at(path, error.location(), explain(error.original_error())))
}

pub(crate) fn fault_at(path: &str, location: Option<Location>, cause: String) -> Fault {
    let (line, column) = location.map_or((1, 1), |location| (location.line(), location.column()));
    Fault::new(path, cause).at(line, column)
}

fn explain(error: &Error) -> String {
    match error {
        Error::SerdeUnknownField { field, expected, .. } => {
            let suggestion = did_you_mean(field, expected.iter().copied());
            format!("Unknown key {}.{suggestion} The keys here are: {}.", quoted(field), expected.join(", "))
        }
        Error::DuplicateMappingKey { key, .. } => {
            format!("The key {} appears twice. Keep one.", quoted(key.as_deref().unwrap_or_default()))
        }
        Error::Budget { .. } => {
            format!("It has over {MAX_DEPTH} levels or {MAX_NODES} values, or too many aliases. Simplify it.")
        }
        Error::MultipleDocuments { .. } => "A second YAML document starts here. Remove the `---` before it.".into(),
        Error::SerdeInvalidType { expected, .. } => {
            format!("The value is missing, or of the wrong kind. Write {expected}.")
        }
        Error::SerdeMissingField { field, .. } => format!("The key `{field}` is missing. Add it."),
        Error::Message { msg, .. } => msg.clone(),
        other => format!(
            "This is not the YAML that belongs here: {}. Indent with spaces, write `key: value`, and put quotes \
             around text that has a colon or starts with a symbol.",
            UserMessageFormatter.format_message(other).chars().take(200).collect::<String>()
        ),
    }
}
