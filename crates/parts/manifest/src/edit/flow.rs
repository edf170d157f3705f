//! Spells values as YAML.

use serde::Serialize;
use serde_json::{Value, json};

/// A value on one line, as a person would type it.
pub(crate) fn flow(value: &impl Serialize) -> String {
    match json!(value) {
        Value::Object(fields) if fields.is_empty() => "{}".into(),
        Value::Object(fields) => {
            let fields: Vec<_> =
                fields.iter().map(|(key, value)| format!("{}: {}", scalar(key), flow(value))).collect();
            format!("{{ {} }}", fields.join(", "))
        }
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::String(text) => scalar(&text),
        other => other.to_string(),
    }
}

fn scalar(text: &str) -> String {
    let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.replace("://", "").bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-/ ".contains(&byte))
        && !text.ends_with(' ')
        && !text.contains(" -");
    let has_meaning = ["true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"];
    if is_word && !has_meaning.contains(&&*text.to_lowercase()) {
        return text.into();
    }
    let escaped = |letter: char| match letter {
        '\u{7f}'..='\u{a0}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", letter as u32)
        }
        _ => letter.into(),
    };
    json!(text).to_string().chars().map(escaped).collect()
}
