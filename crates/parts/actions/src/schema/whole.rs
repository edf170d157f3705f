//! An action's schema with all the definitions that it needs, made safe to evaluate.
//!
//! This waits for the action's first use, as compiling every pattern of a large description would slow its import.

use std::collections::{HashMap, VecDeque};

use serde_json::{Map, Value, json, value::RawValue};

use super::nesting::{Subject, definition_name, remove, subschemas, walk};
use crate::{Action, Description};

/// How many schemas may apply to one value, each through the one before. Validation recurses through them.
const MAX_CHAIN: usize = 12;

impl Description {
    pub(super) fn whole_schema(&self, action: &Action) -> Value {
        let (mut wanted, mut patterns) = (VecDeque::new(), Patterns::default());
        let mut read = |text: Option<&RawValue>, wanted: &mut VecDeque<String>| {
            let mut schema = text.and_then(|text| serde_json::from_str(text.get()).ok()).unwrap_or_else(|| json!({}));
            patterns.drop_faulty(&mut schema);
            walk(&mut schema, &mut |schema| wanted.extend(definition_name(schema).map(str::to_owned)));
            schema
        };
        let mut root = read(Some(&action.schema), &mut wanted);
        let mut definitions = Map::new();
        while let Some(name) = wanted.pop_front() {
            if !definitions.contains_key(&name) {
                let definition = read(self.definitions.get(&name).map(AsRef::as_ref), &mut wanted);
                definitions.insert(name, definition);
            }
        }
        let names: Vec<String> = definitions.keys().cloned().collect();
        let mut chains = Chains { definitions, lengths: HashMap::new() };
        chains.cut(&mut root, 0, true);
        // The nearest go first, so that a circle is cut at its far side.
        for name in &names {
            chains.cut_definition(name, 0);
        }
        if !names.is_empty() {
            root["$defs"] = chains.definitions.into();
        }
        root
    }
}

/// Whether each pattern compiles.
#[derive(Default)]
struct Patterns(HashMap<String, bool>);

impl Patterns {
    fn is_faulty(&mut self, pattern: &str) -> bool {
        let compiles = || {
            jsonschema::formats::is_valid_regex(pattern)
                && jsonschema::draft202012::new(&json!({"pattern": pattern})).is_ok()
        };
        !*self.0.entry(pattern.to_owned()).or_insert_with(compiles)
    }

    /// Says whether there were any.
    fn drop_faulty(&mut self, schema: &mut Value) -> bool {
        let mut faulty = Vec::new();
        if schema["pattern"].as_str().is_some_and(|pattern| self.is_faulty(pattern)) {
            faulty.push("pattern");
        }
        if schema["patternProperties"].as_object().is_some_and(|named| named.keys().any(|name| self.is_faulty(name))) {
            faulty.extend(["patternProperties", "additionalProperties"]);
        }
        let mut has_changed = false;
        for (subject, held) in subschemas(schema) {
            let held_has_changed = self.drop_faulty(held);
            has_changed |= held_has_changed;
            if held_has_changed && subject == Subject::Condition {
                faulty.extend(["if", "not"]);
            }
        }
        for keyword in &faulty {
            remove(schema, keyword);
        }
        has_changed || !faulty.is_empty()
    }
}

/// Cuts the chains of schemas that go on, or round in a circle, without stepping into a field or an item.
/// A `Cat` that is all of `Pet`, which is one of `Cat` and `Dog`, is such a circle.
struct Chains {
    definitions: Map<String, Value>,
    /// For each definition, its longest chain. `None` while that is being found.
    lengths: HashMap<String, Option<usize>>,
}

impl Chains {
    /// Gives the longest chain that is left, from a schema that has `before` others ahead of it.
    /// Unless `follows`, references are left for their definition's own turn.
    fn cut(&mut self, schema: &mut Value, before: usize, follows: bool) -> usize {
        let mut longest = 0;
        if let Some(name) = definition_name(schema).filter(|_| follows) {
            match self.cut_definition(name, before + 1).filter(|length| before + length < MAX_CHAIN) {
                Some(length) => longest = length + 1,
                None => drop(remove(schema, "$ref")),
            }
        }
        for (subject, held) in subschemas(schema) {
            match subject {
                Subject::Same if before >= MAX_CHAIN => *held = json!({}),
                Subject::Same => longest = longest.max(self.cut(held, before + 1, follows) + 1),
                Subject::Condition => {}
                Subject::Items | Subject::Fields => drop(self.cut(held, 0, false)),
            }
        }
        longest
    }

    fn cut_definition(&mut self, name: &str, before: usize) -> Option<usize> {
        if let Some(known) = self.lengths.get(name) {
            return *known;
        }
        if before > MAX_CHAIN {
            return None;
        }
        self.lengths.insert(name.to_owned(), None);
        let mut definition = self.definitions[name].take();
        let length = self.cut(&mut definition, before, true);
        self.definitions[name] = definition;
        self.lengths.insert(name.to_owned(), Some(length));
        Some(length)
    }
}
