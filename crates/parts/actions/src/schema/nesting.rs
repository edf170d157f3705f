//! The keywords under which one schema holds others.

use serde_json::Value;

pub(super) const DEFINITIONS: &str = "#/$defs/";

#[derive(Clone, Copy)]
pub(super) enum Holds {
    One,
    List,
    ByName,
}

/// What a held schema applies to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    /// The same value as the schema that holds it.
    Same,
    /// The same value, but as a test, so that to loosen it could refuse a right call.
    Condition,
    Items,
    Fields,
}

pub(super) fn nesting(keyword: &str) -> Option<(Holds, Subject)> {
    Some(match keyword {
        "allOf" | "anyOf" | "oneOf" => (Holds::List, Subject::Same),
        "then" | "else" => (Holds::One, Subject::Same),
        "dependentSchemas" => (Holds::ByName, Subject::Same),
        "if" | "not" => (Holds::One, Subject::Condition),
        "items" | "contains" | "propertyNames" => (Holds::One, Subject::Items),
        "prefixItems" => (Holds::List, Subject::Items),
        "properties" | "patternProperties" => (Holds::ByName, Subject::Fields),
        "additionalProperties" => (Holds::One, Subject::Fields),
        _ => return None,
    })
}

/// The schemas that `schema` holds directly.
pub(super) fn subschemas(schema: &mut Value) -> Vec<(Subject, &mut Value)> {
    let mut held = Vec::new();
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (nesting(keyword), value) {
            (Some((Holds::One, subject)), one) => held.push((subject, one)),
            (Some((Holds::List, subject)), Value::Array(list)) => {
                held.extend(list.iter_mut().map(|one| (subject, one)))
            }
            (Some((Holds::ByName, subject)), Value::Object(named)) => {
                held.extend(named.values_mut().map(|one| (subject, one)));
            }
            _ => {}
        }
    }
    held
}

/// Visits each schema within `schema`, and then `schema` itself.
pub(super) fn walk(schema: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    for (_, held) in subschemas(schema) {
        walk(held, visit);
    }
    visit(schema);
}

/// The name of the definition that `schema` refers to.
pub(super) fn definition_name(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix(DEFINITIONS)
}

pub(super) fn remove(schema: &mut Value, keyword: &str) -> Option<Value> {
    schema.as_object_mut()?.shift_remove(keyword)
}

pub(super) fn is_annotation(keyword: &str) -> bool {
    matches!(keyword, "title" | "description" | "default" | "examples" | "deprecated" | "$comment")
}
