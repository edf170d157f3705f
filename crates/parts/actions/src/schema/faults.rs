//! Turns a validator's errors into sentences that name the field and what it takes.

use beeuni_manifest::{did_you_mean, quoted};
use jsonschema::{ValidationError, error::ValidationErrorKind as Kind, paths::LocationSegment};
use serde_json::Value;

use super::{
    check::{ATTACHMENT_STAND_IN, MAX_EXACT_INTEGER},
    takes::{listed, shown, takes},
};
use crate::document::{items, members};

/// How many equally near forms of a value are explained.
const MAX_ALTERNATIVES: usize = 3;

pub(super) struct Fault {
    pub(super) text: String,
    /// How deep the value is, where it is of another type or not among the choices.
    mismatch_depth: Option<usize>,
}

pub(super) struct Explainer<'a> {
    pub(super) whole: &'a Value,
    /// Whether arguments other than `body` are sent as text.
    pub(super) has_parameters: bool,
}

impl Explainer<'_> {
    /// Empty for an error that is no fault of the caller's.
    pub(super) fn explain(&self, error: &ValidationError<'_>) -> Vec<Fault> {
        let path = path_of(error);
        let holder = error.schema_path().as_str().rsplit_once('/').and_then(|(holder, _)| self.whole.pointer(holder));
        let schema = holder.unwrap_or(&Value::Null);
        let value: &Value = error.instance();
        let subject = if path.is_empty() { "The action".to_owned() } else { quoted(&path) };
        let fault = |text| vec![Fault { text, mismatch_depth: None }];
        let expected = || {
            let given = if *value == ATTACHMENT_STAND_IN { "an attachment".to_owned() } else { shown(value) };
            format!("{subject} takes {}, not {given}.", takes(schema, self.whole))
        };
        let mismatch = |hint: String| vec![Fault { text: expected() + &hint, mismatch_depth: Some(depth_of(error)) }];
        match error.kind() {
            Kind::BacktrackLimitExceeded { .. } => Vec::new(),
            Kind::Pattern { .. } | Kind::MinLength { .. } | Kind::MaxLength { .. } if *value == ATTACHMENT_STAND_IN => {
                Vec::new()
            }
            Kind::Type { .. } if self.is_long_integer_parameter(error, schema) => Vec::new(),
            Kind::Type { .. } | Kind::Constant { .. } => mismatch(String::new()),
            Kind::Enum { options } => {
                let choices = items(options).iter().filter_map(Value::as_str);
                mismatch(value.as_str().map(|typed| did_you_mean(typed, choices)).unwrap_or_default())
            }
            Kind::AnyOf { context } => {
                self.nearest(context, depth_of(error)).unwrap_or_else(|| mismatch(String::new()))
            }
            Kind::Required { property } => {
                let name = property.as_str().unwrap_or_default();
                let what =
                    schema["properties"].get(name).map(|field| format!(", and takes {}", takes(field, self.whole)));
                fault(format!("{} is required{}.", quoted(&field_path(&path, name)), what.unwrap_or_default()))
            }
            Kind::AdditionalProperties { unexpected } => {
                unexpected.iter().take(50).flat_map(|name| fault(self.unknown(&path, name, schema))).collect()
            }
            Kind::FalseSchema => fault(format!("{subject} takes nothing here. Leave it out.")),
            Kind::Not { schema } => fault(format!("{subject} must not match {}.", quoted(&schema.to_string()))),
            Kind::Contains | Kind::PropertyNames { .. } => fault(format!("{subject}: {}.", error.masked())),
            _ => fault(expected()),
        }
    }

    /// The faults under the form that the caller most likely meant. `None` if the value is like none of them.
    fn nearest(&self, forms: &[Vec<ValidationError<'_>>], depth: usize) -> Option<Vec<Fault>> {
        let has_mismatch_at = |faults: &[Fault], depth| faults.iter().any(|fault| fault.mismatch_depth == Some(depth));
        let mut forms: Vec<Vec<Fault>> =
            forms.iter().map(|errors| errors.iter().flat_map(|error| self.explain(error)).collect()).collect();
        forms.retain(|faults| !has_mismatch_at(faults, depth));
        // A field of its own that has the wrong value is mostly the one that tells the forms apart.
        let distance = |faults: &[Fault]| (has_mismatch_at(faults, depth + 1), faults.len());
        let least = forms.iter().map(|faults| distance(faults)).min()?;
        forms.retain(|faults| distance(faults) == least);
        if forms.len() == 1 || forms[0].is_empty() {
            return forms.pop();
        }
        let sentences = |faults: &Vec<Fault>| faults.iter().map(|fault| &*fault.text).collect::<Vec<_>>().join(" ");
        let mut texts: Vec<String> = forms.iter().map(sentences).collect();
        texts.dedup();
        texts.truncate(MAX_ALTERNATIVES);
        Some(vec![Fault { text: texts.join(" Or else: "), mismatch_depth: None }])
    }

    fn unknown(&self, path: &str, name: &str, schema: &Value) -> String {
        let known: Vec<&str> = members(&schema["properties"]).map(|(name, _)| name.as_str()).collect();
        let mut hint = did_you_mean(name, known.iter().copied());
        if path.is_empty() && self.has_parameters && self.has_field(&schema["properties"]["body"], name, 0) {
            hint = " It goes inside `body`.".to_owned();
        } else if hint.is_empty() && !known.is_empty() {
            hint = format!(" The known ones are {}.", listed(known.into_iter().map(quoted)));
        }
        let noun = if path.is_empty() { "argument" } else { "field" };
        format!("There is no {noun} {}.{hint}", quoted(&field_path(path, name)))
    }

    fn has_field(&self, schema: &Value, name: &str, depth: usize) -> bool {
        let target = super::nesting::definition_name(schema).map(|name| &self.whole["$defs"][name]);
        let mut parts = target.into_iter().chain(items(&schema["allOf"])).chain(items(&schema["anyOf"]));
        schema["properties"].get(name).is_some()
            || (depth < 3 && parts.any(|part| self.has_field(part, name, depth + 1)))
    }

    /// A JavaScript client can send a long id only as a string, and in a parameter that makes no difference.
    fn is_long_integer_parameter(&self, error: &ValidationError<'_>, schema: &Value) -> bool {
        let digits = error.instance().as_str().map(|text| text.strip_prefix('-').unwrap_or(text)).unwrap_or_default();
        let is_numeric = |name: &Value| name == "integer" || name == "number";
        self.has_parameters
            && error.instance_path().as_str().split('/').nth(1) != Some("body")
            && (is_numeric(&schema["type"]) || items(&schema["type"]).iter().any(is_numeric))
            && digits.bytes().all(|digit| digit.is_ascii_digit())
            && digits.parse::<f64>().is_ok_and(|number| number >= MAX_EXACT_INTEGER)
    }
}

fn depth_of(error: &ValidationError<'_>) -> usize {
    error.instance_path().segments().count()
}

/// Such as `body.items[0].price`.
fn path_of(error: &ValidationError<'_>) -> String {
    error.instance_path().segments().fold(String::new(), |path, segment| match segment {
        LocationSegment::Property(name) => field_path(&path, &name),
        LocationSegment::Index(index) => format!("{path}[{index}]"),
    })
}

pub(super) fn field_path(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}
