//! An action's schema, compiled.
//!
//! Asked for all errors, the library follows every choice at every level, which for a recursive filter takes time and
//! memory that are exponential in its depth. So each reference is compiled to a plain yes or no, and [`Compiled::errors`]
//! looks into one definition at a time.

use jsonschema::{PatternOptions, ValidationError, Validator, error::ValidationErrorKind};
use serde_json::{Map, Value, json};

use super::nesting::{DEFINITIONS, definition_name, is_annotation, remove, walk};
use crate::document::members;

/// The name of the arguments' own schema among the definitions.
pub(super) const ARGUMENTS: &str = "$arguments";
const MAX_BACKTRACKS: usize = 100_000;

#[derive(Debug)]
pub(super) struct Compiled {
    /// Has nothing but `$defs`.
    pub(super) whole: Value,
    /// Takes an object with one member: the name of a definition, and the value to check against it.
    validator: Validator,
    /// The length of the schema's text, to which the memory that all this takes is in proportion.
    pub(super) bytes: usize,
}

/// A value, ready to be checked against one definition.
pub(super) struct Trial(Value);

impl Trial {
    pub(super) fn new(definition: &str, value: Value) -> Self {
        Self(Map::from_iter([(definition.to_owned(), value)]).into())
    }
}

impl Compiled {
    pub(super) fn new(mut arguments: Value) -> Result<Self, String> {
        let mut whole = json!({});
        whole["$defs"] = remove(&mut arguments, "$defs").unwrap_or_default();
        whole["$defs"][ARGUMENTS] = arguments;
        walk_definitions(&mut whole, |schema| {
            schema
                .as_object_mut()
                .into_iter()
                .for_each(|keywords| keywords.retain(|keyword, _| !is_annotation(keyword)));
        });

        let mut schema = whole.clone();
        walk_definitions(&mut schema, seal);
        let entries = members(&whole["$defs"]).map(|(name, _)| (name, json!({"$ref": format!("{DEFINITIONS}{name}")})));
        schema["properties"] = entries.collect();
        let options = PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKS);
        match jsonschema::draft202012::options().with_pattern_options(options).build(&schema) {
            Ok(validator) => Ok(Self { bytes: whole.to_string().len(), whole, validator }),
            Err(error) => Err(format!("The action's own schema is faulty: {}.", error.masked())),
        }
    }

    pub(super) fn is_valid(&self, trial: &Trial) -> bool {
        self.validator.is_valid(&trial.0)
    }

    /// Their instance paths start with the definition's name.
    pub(super) fn errors<'t>(&'t self, trial: &'t Trial) -> impl Iterator<Item = ValidationError<'t>> {
        self.validator.iter_errors(&trial.0)
    }
}

fn walk_definitions(whole: &mut Value, mut visit: impl FnMut(&mut Value)) {
    whole["$defs"].as_object_mut().into_iter().flat_map(Map::values_mut).for_each(|schema| walk(schema, &mut visit));
}

/// Wraps the reference in a double negation, which hides the errors behind it and keeps every other keyword's place.
fn seal(schema: &mut Value) {
    if let Some(reference) = remove(schema, "$ref") {
        let sealed = json!({"not": {"not": {"$ref": reference}}});
        match &mut schema["allOf"] {
            Value::Array(parts) => parts.push(sealed),
            none => *none = json!([sealed]),
        }
    }
}

/// The definition that the value missed, where the error is that of a sealed reference.
pub(super) fn missed_definition<'e>(error: &'e ValidationError<'_>) -> Option<&'e str> {
    let ValidationErrorKind::Not { schema } = error.kind() else { return None };
    definition_name(&schema["not"])
}
