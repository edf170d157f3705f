//! Actions from the tools of an MCP server, or of any service that describes its own with JSON Schema.

use std::collections::HashSet;

use beeuni_manifest::{Risk, quoted};
use serde_json::{Value, json, value::RawValue};

use crate::{
    Action, Binding, Definitions, Description, Skipped,
    document::Document,
    naming::name_uniquely,
    schema::{Converter, Dialect, to_text},
    wording::Wording,
};

#[derive(Clone, Debug)]
pub struct Tool {
    /// The name by which its service knows it.
    pub name: String,
    pub description: String,
    /// JSON Schema of any draft, for the object of its arguments. Null takes any.
    pub schema: Value,
    pub risk: Risk,
}

impl Description {
    pub fn of_tools(tools: impl IntoIterator<Item = Tool>) -> Self {
        let mut description = Self::default();
        let mut names = HashSet::new();
        for Tool { name, description: text, schema, risk } in tools {
            let schema = match name.as_str() {
                "" => Err("It has no name.".to_owned()),
                _ if !names.insert(name.clone()) => Err(format!("The service lists {} twice.", quoted(&name))),
                _ => Ok(arguments_schema(&schema, &mut description.definitions)),
            };
            match schema {
                Ok(schema) => {
                    let Wording { summary, description: text } = Wording::new("", &text, &name);
                    let binding = Binding::Tool(name.clone());
                    let (written_name, name) = (name, String::new());
                    let action = Action {
                        name,
                        written_name,
                        risk,
                        summary,
                        description: text,
                        tags: Vec::new(),
                        schema,
                        binding,
                    };
                    description.actions.push(action);
                }
                Err(cause) => description.skipped.push(Skipped { operation: name, cause }),
            }
        }
        name_uniquely(&mut description.actions);
        description
    }
}

fn arguments_schema(schema: &Value, definitions: &mut Definitions) -> Box<RawValue> {
    let text = to_text(schema);
    let document = Document::new(text.get());
    let is_old_draft = schema["$schema"].as_str().is_some_and(|draft| draft.contains("/draft-0"));
    let dialect = Dialect { is_openapi: false, reference_stands_alone: is_old_draft };
    let mut converted = Converter::new(&document, dialect, definitions).convert(schema);
    if !converted.is_object() {
        converted = json!({});
    }
    converted["type"] = "object".into();
    to_text(&converted)
}
