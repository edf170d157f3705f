//! Rewrites a vendor's schema, of any draft or version of OpenAPI, as sound JSON Schema 2020-12.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::{
    keywords,
    nesting::{DEFINITIONS, Holds, Subject, is_annotation, nesting},
    to_text,
};
use crate::{
    Definitions,
    document::{Document, is_set, items, members},
};

/// A schema that is nested deeper than this takes any value.
const MAX_DEPTH: usize = 32;
/// How many of the schemas that make up one object are searched for a field.
const MAX_PARTS: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    /// Only OpenAPI keeps `readOnly` fields out of requests.
    pub(crate) is_openapi: bool,
    /// Before 2019, keywords beside a `$ref` had no effect.
    pub(crate) reference_stands_alone: bool,
}

/// Converts the schemas of one document, and each one that they refer to once, into `definitions`.
pub(crate) struct Converter<'d, 'o> {
    document: &'d Document<'d>,
    dialect: Dialect,
    definitions: &'o mut Definitions,
    /// By the schema's address, and whether it was opened.
    names: HashMap<(*const Value, bool), String>,
    /// Converted in turn, as a chain of references may be longer than the stack is deep.
    waiting: Vec<(String, &'d Value, bool)>,
}

#[derive(Clone, Copy, Default)]
struct Place<'d> {
    depth: usize,
    /// Set where other schemas add fields to the same object: the schema that combines them.
    part_of: Option<&'d Value>,
}

impl<'d, 'o> Converter<'d, 'o> {
    pub(crate) fn new(document: &'d Document<'d>, dialect: Dialect, definitions: &'o mut Definitions) -> Self {
        Self { document, dialect, definitions, names: HashMap::new(), waiting: Vec::new() }
    }

    pub(crate) fn convert(&mut self, source: &'d Value) -> Value {
        let converted = self.schema(source, Place::default());
        while let Some((name, source, is_part)) = self.waiting.pop() {
            let definition = self.schema(source, Place { depth: 0, part_of: is_part.then_some(source) });
            self.definitions.insert(name, to_text(&definition));
        }
        converted
    }

    /// Stores a schema that is already converted, and gives a reference to it.
    pub(crate) fn define(&mut self, name: &str, schema: &Value) -> Value {
        let name = free_name(name, self.definitions);
        let reference = json!({"$ref": format!("{DEFINITIONS}{name}")});
        self.definitions.insert(name, to_text(schema));
        reference
    }

    /// What `source` refers to, if anything.
    pub(crate) fn target(&self, source: &Value) -> Result<Option<&'d Value>, String> {
        source["$ref"].as_str().map(|reference| self.document.at(reference)?.value()).transpose()
    }

    /// `source`, and the schemas that it takes in by `$ref` and under the keywords `through`.
    pub(crate) fn parts(&self, source: &'d Value, through: &[&str]) -> Vec<&'d Value> {
        let mut parts = vec![source];
        for next in 0..MAX_PARTS {
            let Some(&part) = parts.get(next) else { break };
            let held = through.iter().flat_map(|keyword| match &part[keyword] {
                one @ Value::Object(_) => std::slice::from_ref(one),
                list => items(list),
            });
            parts.extend(self.target(part).ok().flatten().into_iter().chain(held).take(MAX_PARTS - parts.len()));
        }
        parts
    }

    /// Whether `source` takes a file, or a list of files.
    pub(crate) fn takes_files(&self, source: &'d Value) -> bool {
        self.parts(source, &["allOf", "anyOf", "oneOf", "items"]).into_iter().any(keywords::is_file)
    }

    fn schema(&mut self, source: &'d Value, place: Place<'d>) -> Value {
        if *source == false {
            return false.into();
        }
        if !source.is_object() || place.depth > MAX_DEPTH {
            return json!({});
        }
        let mut schema = keywords::convert(source);
        let place = Place { part_of: place.part_of.or(has_several_parts(source).then_some(source)), ..place };
        if self.dialect.reference_stands_alone && source["$ref"].is_string() {
            schema.retain(|keyword, _| is_annotation(keyword));
        } else {
            self.add_subschemas(source, place, &mut schema);
            self.add_object_rules(source, place, &mut schema);
        }
        self.add_reference(source, place, &mut schema);
        // `type` and `enum` have had null added, which is no help where other schemas also apply.
        if keywords::is_nullable(source) && ["$ref", "allOf", "anyOf"].iter().any(|key| schema.contains_key(*key)) {
            schema = or_null(schema);
        }
        schema.into()
    }

    fn add_reference(&mut self, source: &'d Value, place: Place<'d>, schema: &mut Map<String, Value>) {
        let target = match self.target(source) {
            Ok(Some(target)) => target,
            Ok(None) => return,
            Err(cause) => return drop(schema.insert("$comment".into(), format!("Not checked: {cause}").into())),
        };
        let may_be_closed = is_closed(target)
            || self.limits_other_fields(target)
            || ["$ref", "anyOf", "oneOf"].iter().any(|key| target.get(key).is_some());
        let is_opened = place.part_of.is_some() && may_be_closed;
        let name = self.names.entry((std::ptr::from_ref(target), is_opened)).or_insert_with(|| {
            let name = free_name(source["$ref"].as_str().unwrap_or_default(), self.definitions);
            self.definitions.insert(name.clone(), to_text(&true.into()));
            self.waiting.push((name.clone(), target, is_opened));
            name
        });
        schema.insert("$ref".into(), format!("{DEFINITIONS}{name}").into());
    }

    fn add_subschemas(&mut self, source: &'d Value, place: Place<'d>, schema: &mut Map<String, Value>) {
        for (keyword, held) in members(source) {
            let keyword = match keyword.as_str() {
                "items" if held.is_array() => "prefixItems",
                "additionalItems" if source["items"].is_array() => "items",
                "dependencies" => "dependentSchemas",
                "contains" if source["minContains"] == 0 => continue,
                keyword => keyword,
            };
            let Some((holds, subject)) = nesting(keyword) else { continue };
            let inner = Place { depth: place.depth + 1, part_of: place.part_of.filter(|_| subject == Subject::Same) };
            let converted: Value = match (holds, held) {
                (Holds::One, _) => self.schema(held, inner),
                (Holds::List, Value::Array(list)) if !list.is_empty() => {
                    list.iter().map(|one| self.schema(one, inner)).collect()
                }
                (Holds::ByName, Value::Object(named)) => {
                    let named = named.iter().filter(|(_, one)| !one.is_array());
                    named.map(|(name, one)| (name.clone(), self.field(one, inner))).collect()
                }
                _ => continue,
            };
            if subject == Subject::Condition && !is_plain_copy(&converted, held) {
                continue;
            }
            // Vendors write `oneOf` for choices that overlap, where a right value would be refused for matching two.
            match keyword {
                "oneOf" if source.get("anyOf").is_some() => {}
                "oneOf" => drop(schema.insert("anyOf".into(), converted)),
                _ => drop(schema.insert(keyword.into(), converted)),
            }
        }
    }

    fn field(&mut self, source: &'d Value, place: Place<'d>) -> Value {
        // It stays, so that what was read from the service can be sent back to it.
        if self.is_read_only(source) { json!({"readOnly": true}) } else { self.schema(source, place) }
    }

    fn is_read_only(&self, field: &'d Value) -> bool {
        self.dialect.is_openapi && self.parts(field, &["allOf"]).into_iter().any(|part| is_set(&part["readOnly"]))
    }

    /// Generators for Java and .NET, Microsoft Graph's among them, write their `Object` so.
    fn is_any_value(&self, further: &Value) -> bool {
        self.dialect.is_openapi && further["type"] == "object" && members(further).count() == 1
    }

    /// Whether it has fields of its own, and a schema for all others.
    fn limits_other_fields(&self, source: &Value) -> bool {
        let further = &source["additionalProperties"];
        source.get("properties").is_some() && members(further).next().is_some() && !self.is_any_value(further)
    }

    fn add_object_rules(&self, source: &'d Value, place: Place<'d>, schema: &mut Map<String, Value>) {
        let mut required = distinct_names(&source["required"]);
        if !required.is_empty() {
            let parts = self.parts(place.part_of.unwrap_or(source), &["allOf"]);
            let fields =
                |name: &'d str| parts.iter().chain([&source]).filter_map(move |part| part["properties"].get(name));
            required.retain(|name| !fields(name).any(|field| self.is_read_only(field)));
        }
        if is_closed(source) {
            // Generators close each part of an object, and the base of a family, which leaves no valid value.
            let lacks_a_field = required.iter().any(|name| source["properties"].get(name).is_none());
            if place.part_of.is_some() || source.get("discriminator").is_some() || lacks_a_field {
                schema.shift_remove("additionalProperties");
            } else if source["additionalProperties"] == false || !combines_others(source) {
                schema.entry("additionalProperties").or_insert(false.into());
            }
        }
        // The fields of the other parts would count as further ones.
        if self.is_any_value(&source["additionalProperties"])
            || (place.part_of.is_some() && self.limits_other_fields(source))
        {
            schema.shift_remove("additionalProperties");
        }
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        let dependencies = members(&source["dependentRequired"]).chain(members(&source["dependencies"]));
        let dependencies: Map<_, _> = dependencies
            .filter(|(_, names)| names.is_array())
            .map(|(name, names)| (name.clone(), distinct_names(names).into()))
            .collect();
        if !dependencies.is_empty() {
            schema.insert("dependentRequired".into(), dependencies.into());
        }
    }
}

fn is_closed(source: &Value) -> bool {
    source["additionalProperties"] == false || source["unevaluatedProperties"] == false
}

fn combines_others(source: &Value) -> bool {
    members(source).any(|(keyword, _)| {
        keyword == "$ref" || matches!(nesting(keyword), Some((_, Subject::Same | Subject::Condition)))
    })
}

/// Whether more than one schema gives fields to the object that `source` describes.
fn has_several_parts(source: &Value) -> bool {
    let gives_fields = |part: &Value| ["properties", "$ref", "allOf"].iter().any(|keyword| part.get(keyword).is_some());
    let parts = members(source).map(|(keyword, value)| match keyword.as_str() {
        "properties" | "$ref" => 1,
        "allOf" => items(value).len(),
        "anyOf" | "oneOf" => usize::from(items(value).iter().any(gives_fields)),
        _ => 0,
    });
    parts.sum::<usize>() > 1
}

/// Whether conversion lost nothing, and nothing in it is left unchecked.
fn is_plain_copy(converted: &Value, source: &Value) -> bool {
    let text = source.to_string();
    converted == source && !text.contains(r#""$ref""#) && !text.contains(r#""format""#)
}

fn distinct_names(list: &Value) -> Vec<&str> {
    let mut seen = HashSet::new();
    items(list).iter().filter_map(Value::as_str).filter(|name| seen.insert(*name)).collect()
}

fn or_null(schema: Map<String, Value>) -> Map<String, Value> {
    let (mut outer, inner): (Map<_, _>, Map<_, _>) =
        schema.into_iter().partition(|(keyword, _)| is_annotation(keyword));
    outer.insert("anyOf".into(), json!([inner, {"type": "null"}]));
    outer
}

/// A name for what `reference` points to, which needs no escaping in a reference of ours.
fn free_name(reference: &str, taken: &Definitions) -> String {
    let last = reference.rsplit('/').next().unwrap_or_default();
    let kept = last.chars().filter(|letter| letter.is_ascii_alphanumeric() || "._-".contains(*letter));
    let mut name: String = kept.take(100).collect();
    while name.is_empty() || taken.contains_key(&name) {
        name = format!("{name}_{}", taken.len());
    }
    name
}
