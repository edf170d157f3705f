//! Conditions on arguments.
//!
//! A service may read an argument otherwise than we do: it may ignore case, split a list, decode a path or fill in a
//! default. So a condition holds, or fails, only if every such reading agrees. Otherwise it is undecided.

use std::{borrow::Cow, collections::BTreeMap, fmt};

use percent_encoding::percent_decode_str;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::pattern::fits;
use crate::quoted;

/// What services split a text into a list at.
const SEPARATORS: [char; 5] = [',', ';', '\n', '\r', '\0'];

/// Whether a condition holds. `None` is undecided.
pub(super) type Truth = Option<bool>;

/// What all the readings agree on.
fn agreed(readings: impl IntoIterator<Item = Truth>) -> Truth {
    let mut readings = readings.into_iter();
    let first = readings.next()??;
    readings.all(|reading| reading == Some(first)).then_some(first)
}

/// What an argument must be: a pattern, a number, a boolean, a range, or any one of a list of those.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Condition(Value);

impl TryFrom<Value> for Condition {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let is_bound = |(key, bound): (&String, &Value)| matches!(&**key, "min" | "max") && bound.is_number();
        let is_choice = |choice: &Value| match choice {
            Value::Object(range) => !range.is_empty() && range.iter().all(is_bound),
            other => !other.is_null() && !other.is_array(),
        };
        let condition = Self(value);
        let is_valid = !condition.choices().is_empty() && condition.choices().iter().all(is_choice);
        is_valid.then_some(condition).ok_or(
            "A condition is a pattern, a number, true or false, a range such as { min: 1, max: 100 }, or a list of \
             those. Name a field inside another with a dot, as in `body.team: \"sandbox-*\"`.",
        )
    }
}

/// Reads conditions that are typed as `field=value`. A value is JSON, or else a pattern.
pub fn parse_conditions<'a>(lines: impl Iterator<Item = &'a str>) -> Result<BTreeMap<String, Condition>, String> {
    let mut conditions = BTreeMap::new();
    for line in lines.filter(|line| !line.trim().is_empty()) {
        let misspelled = || format!("{} is no condition. Write one as `body.team=sandbox-*`.", quoted(line));
        let (path, typed) = line.split_once('=').ok_or_else(misspelled)?;
        let (path, typed) = (path.trim(), typed.trim());
        // As a pattern, `>=5` or `[a, b]` would silently match nothing.
        let is_pattern = !typed.starts_with(['=', '[', '{', '"', '\'']);
        let value = serde_json::from_str::<Value>(typed).ok().or(is_pattern.then(|| typed.into()));
        let value = value.filter(|_| !path.ends_with(['<', '>', '!'])).ok_or_else(|| {
            format!("{} Write a list as [\"a\", \"b\"], and a range as {{\"max\": 5}}.", misspelled())
        })?;
        if conditions.insert(path.to_owned(), value.try_into()?).is_some() {
            return Err(format!("{} has two conditions. To take either, write a list: [\"a\", \"b\"].", quoted(path)));
        }
    }
    Ok(conditions)
}

impl Condition {
    fn choices(&self) -> &[Value] {
        self.0.as_array().map_or(std::slice::from_ref(&self.0), Vec::as_slice)
    }

    /// `path` names a field, with dots between the steps. A field's own name may have dots too.
    pub(super) fn on_field(&self, fields: &Map<String, Value>, path: &str) -> Truth {
        let mut is_present = false;
        let (loose_path, mut readings) = (loose_key(path), Vec::new());
        for (key, value) in fields {
            if let Some(rest) = after_step(path, key) {
                is_present = true;
                readings.push(self.on_value(value, rest));
            } else if let Some(rest) = after_step(&loose_path, &loose_key(key)) {
                readings.push(self.on_value(value, rest));
            }
        }
        agreed(readings).filter(|_| is_present)
    }

    fn on_value(&self, value: &Value, path: &str) -> Truth {
        match value {
            Value::Array(items) => {
                let (step, rest) = path.split_once('.').unwrap_or((path, ""));
                match step.parse::<usize>() {
                    Ok(index) => self.on_value(items.get(index)?, rest),
                    Err(_) => agreed(items.iter().map(|item| self.on_value(item, path))),
                }
            }
            Value::Object(fields) if !path.is_empty() => self.on_field(fields, path),
            Value::Object(_) | Value::Null => None,
            _ if !path.is_empty() => None,
            Value::String(text) if text.contains(|letter| self.splits_at(letter)) => {
                let items = text.split(|letter| self.splits_at(letter)).map(str::trim).filter(|item| !item.is_empty());
                let as_list = agreed(items.map(|item| self.on_scalar(&item.into())));
                // A list whose items all hold needs no second look as a whole.
                as_list.filter(|holds| *holds || self.on_scalar(value) == Some(false))
            }
            scalar => self.on_scalar(scalar),
        }
    }

    /// A pattern that has a separator itself is about the whole text.
    fn splits_at(&self, letter: char) -> bool {
        SEPARATORS.contains(&letter) && !self.choices().iter().filter_map(Value::as_str).any(|own| own.contains(letter))
    }

    fn on_scalar(&self, given: &Value) -> Truth {
        let truths: Vec<_> = self.choices().iter().map(|wanted| compare(wanted, given)).collect();
        if truths.contains(&Some(true)) { Some(true) } else { agreed(truths) }
    }
}

/// What is left of a path that starts with `key`.
fn after_step<'a>(path: &'a str, key: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(key)?;
    rest.strip_prefix('.').or(rest.is_empty().then_some(""))
}

/// Some services take `Team_Id`, `teamId` and `team_id[]` for one field, and `a[b]` for `b` inside `a`.
fn loose_key(key: &str) -> String {
    folded(key).replace("[]", "").replace('[', ".").replace([']', '_', '-'], "")
}

/// In one letter case, without what cannot be seen.
fn folded(text: &str) -> String {
    let is_hidden = |letter| matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    text.replace(is_hidden, "").trim().to_uppercase().to_lowercase()
}

/// A text as the most forgiving service would read it.
fn loose_text(text: &str) -> String {
    let text = folded(&percent_decode_str(text).decode_utf8_lossy());
    text.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")).collect::<Vec<_>>().join("/")
}

fn text_of(scalar: &Value) -> Cow<'_, str> {
    match scalar {
        Value::String(text) => text.into(),
        // So that 5.0 is 5.
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string().into(),
        other => other.to_string().into(),
    }
}

fn compare(wanted: &Value, given: &Value) -> Truth {
    let (pattern, text) = (text_of(wanted), text_of(given));
    let number = || text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    match wanted {
        Value::Object(range) => {
            let (number, bound) = (number()?, |key| range.get(key).and_then(Value::as_f64));
            Some(bound("min").is_none_or(|min| min <= number) && bound("max").is_none_or(|max| number <= max))
        }
        Value::String(_) if given.is_string() => compare_texts(&pattern, &text),
        _ if fits(&pattern, &text) => Some(true),
        Value::Bool(wanted) => (text == (!wanted).to_string()).then_some(false),
        Value::Number(_) if given.is_i64() || given.is_u64() => Some(false),
        Value::Number(wanted) => (number()? != wanted.as_f64()?).then_some(false),
        // Where a name is expected, a number may be the id of the very same thing.
        _ => (given.is_number() && pattern.bytes().all(|byte| b"0123456789*".contains(&byte))).then_some(false),
    }
}

fn compare_texts(pattern: &str, text: &str) -> Truth {
    let (loose_pattern, loose) = (loose_text(pattern), loose_text(text));
    if loose.split('/').any(|step| step == "..") {
        return None;
    }
    if fits(pattern, text) {
        return Some(true);
    }
    if loose.parse::<f64>().is_ok_and(|number| loose_pattern.parse() == Ok(number)) {
        return None;
    }
    // Such as the path in `/admin?x=1`, or the address in `Mira <mira@example.com>`.
    let mut parts = std::iter::once(&*loose).chain(loose.split(['?', '#', '<', '>']));
    (!parts.any(|part| fits(&loose_pattern, part))).then_some(false)
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl JsonSchema for Condition {
    fn schema_name() -> Cow<'static, str> {
        "Condition".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let bounds = json_schema!({ "min": { "type": "number" }, "max": { "type": "number" } });
        let range = json_schema!({ "type": "object", "properties": bounds, "additionalProperties": false });
        let choice = json_schema!({ "anyOf": [{ "type": ["string", "number", "boolean"] }, range] });
        json_schema!({ "anyOf": [choice, { "type": "array", "items": choice, "minItems": 1 }] })
    }
}
