//! The schema that callers are shown, which has to fit in one tool result.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::nesting::{Subject, definition_name, is_annotation, nesting, remove, subschemas, walk};
use crate::{
    Action, Description,
    document::{items, members},
    wording::shorten,
};

const MAX_BYTES: usize = 40_000;
/// Keeps the result within the nesting that JSON parsers accept.
const MAX_INLINING_DEPTH: usize = 16;
const MARK: &str = "trimmed";
const NOTE: &str = "This schema is trimmed to fit. Its deeper descriptions may be missing, and a part with the comment \
    `trimmed` has more fields or values than it shows. Calls are checked against the whole schema, and a refusal says \
    what a field takes.";

/// How much is kept. Arguments are at depth 1, and the fields of a body at depth 2.
#[derive(Clone, Copy)]
struct Cut {
    depth: usize,
    /// The depth down to which descriptions and examples are kept.
    described: usize,
    description_chars: usize,
    /// Of an object's optional fields, and of a list of choices.
    width: usize,
}

const ALL: usize = usize::MAX;

/// From the whole schema, to the least that is of any use.
const CUTS: [Cut; 16] = [
    Cut { depth: ALL, described: ALL, description_chars: ALL, width: ALL },
    Cut { depth: ALL, described: 3, description_chars: 1_000, width: 500 },
    Cut { depth: ALL, described: 2, description_chars: 1_000, width: 500 },
    Cut { depth: 8, described: 2, description_chars: 500, width: 300 },
    Cut { depth: 6, described: 2, description_chars: 500, width: 300 },
    Cut { depth: 5, described: 2, description_chars: 500, width: 300 },
    Cut { depth: 4, described: 2, description_chars: 500, width: 300 },
    Cut { depth: 3, described: 2, description_chars: 300, width: 300 },
    Cut { depth: 2, described: 2, description_chars: 300, width: 300 },
    Cut { depth: 2, described: 2, description_chars: 80, width: 300 },
    Cut { depth: 2, described: 1, description_chars: 80, width: 300 },
    Cut { depth: 2, described: 1, description_chars: 80, width: 100 },
    Cut { depth: 2, described: 0, description_chars: 80, width: 20 },
    Cut { depth: 1, described: 1, description_chars: 80, width: 100 },
    Cut { depth: 1, described: 0, description_chars: 80, width: 20 },
    Cut { depth: 0, described: 0, description_chars: 80, width: 20 },
];

impl Description {
    /// JSON Schema 2020-12 for the action's arguments, complete in itself. If it had to be trimmed, it says so.
    pub fn input_schema(&self, action: &Action) -> Value {
        let whole = self.whole_schema(action);
        let fitting = CUTS.iter().enumerate().find_map(|(index, cut)| Some((index > 0, cut.apply(&whole)?)));
        let (is_trimmed, mut schema) = fitting.unwrap_or_else(|| (true, json!({"type": "object", "$comment": MARK})));
        if is_trimmed {
            let description = format!("{} {NOTE}", schema["description"].as_str().unwrap_or_default());
            schema["description"] = description.trim().into();
        }
        schema
    }
}

impl Cut {
    /// `None` if the result is still too large.
    fn apply(self, whole: &Value) -> Option<Value> {
        let mut root =
            members(whole).filter(|(key, _)| *key != "$defs").map(|(key, value)| (key, value.clone())).collect();
        let mut wanted = BTreeSet::new();
        self.trim(&mut root, 0, &mut wanted);
        let mut room = MAX_BYTES.checked_sub(root.to_string().len())?;
        let mut definitions = Map::new();
        // Each definition is trimmed for the shallowest place that uses it.
        while let Some((depth, name)) = wanted.pop_first() {
            if !definitions.contains_key(&name) {
                let mut definition = whole["$defs"][&name].clone();
                self.trim(&mut definition, depth, &mut wanted);
                room = room.checked_sub(name.len() + definition.to_string().len() + r#""":,"#.len())?;
                definitions.insert(name, definition);
            }
        }
        Some(join(root, definitions))
    }

    fn trim(self, schema: &mut Value, depth: usize, wanted: &mut BTreeSet<(usize, String)>) {
        let Some(keywords) = schema.as_object_mut() else { return };
        if depth > self.described {
            keywords.retain(|keyword, _| !matches!(keyword.as_str(), "title" | "description" | "examples"));
        }
        if let Some(Value::String(description)) = keywords.get_mut("description") {
            *description = shorten(description, self.description_chars);
        }
        let whole_count = keywords.len();
        keywords.retain(|keyword, value| match (keyword.as_str(), nesting(keyword)) {
            (_, Some((_, Subject::Fields))) => depth < self.depth,
            ("enum" | "anyOf" | "oneOf", _) => items(value).len() <= self.width,
            _ => true,
        });
        if (keywords.len() < whole_count) | self.narrow(keywords) {
            keywords.insert("$comment".into(), MARK.into());
        }
        wanted.extend(definition_name(schema).map(|name| (depth, name.to_owned())));
        for (subject, held) in subschemas(schema) {
            if subject != Subject::Condition {
                self.trim(held, depth + usize::from(subject == Subject::Fields), wanted);
            }
        }
    }

    /// Keeps an object's required fields and its first optional ones. Says whether there were more.
    fn narrow(self, keywords: &mut Map<String, Value>) -> bool {
        let required: HashSet<Value> = keywords.get("required").map_or(&[][..], items).iter().cloned().collect();
        let Some(Value::Object(fields)) = keywords.get_mut("properties") else { return false };
        let mut optional = 0;
        fields.retain(|name, _| {
            let is_required = required.contains(&name.as_str().into());
            optional += usize::from(!is_required);
            is_required || optional <= self.width
        });
        if optional > self.width {
            keywords.shift_remove("additionalProperties");
        }
        optional > self.width
    }
}

/// Puts each definition that is used once in the place of its reference, which is easier to read. The rest are `$defs`.
fn join(mut root: Value, mut definitions: Map<String, Value>) -> Value {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for schema in definitions.values_mut().chain([&mut root]) {
        walk(schema, &mut |schema| {
            if let Some(name) = definition_name(schema) {
                *uses.entry(name.to_owned()).or_default() += 1;
            }
        });
    }
    let (mut single, mut shared): (Map<_, _>, Map<_, _>) =
        definitions.into_iter().partition(|(name, definition)| uses.get(name) == Some(&1) && definition.is_object());
    for schema in [&mut root].into_iter().chain(shared.values_mut()) {
        inline(schema, 0, &mut single);
    }
    shared.append(&mut single);
    if !shared.is_empty() {
        root["$defs"] = shared.into();
    }
    root
}

fn inline(schema: &mut Value, depth: usize, single: &mut Map<String, Value>) {
    while depth < MAX_INLINING_DEPTH
        && members(schema).all(|(keyword, _)| keyword == "$ref" || is_annotation(keyword))
        && let Some(mut definition) = definition_name(schema).and_then(|name| single.swap_remove(name))
    {
        remove(schema, "$ref");
        for (keyword, value) in members(schema) {
            definition[keyword] = value.clone();
        }
        *schema = definition;
    }
    for (_, held) in subschemas(schema) {
        inline(held, depth + 1, single);
    }
}
