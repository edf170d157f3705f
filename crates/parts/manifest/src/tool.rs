//! A project's own tools: commands in its repository that an agent calls by name.

use jsonschema::{PatternOptions, Validator};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::fault::quoted;

/// The names of the built-in agent's own tools.
pub const BUILT_IN_TOOLS: &str = "bash job read write edit glob grep skill ask search_connector_actions \
                                  describe_connector_action call_connector upload_connector_attachment";
/// The most that providers take.
const MAX_DESCRIPTION_CHARS: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tool {
    pub name: String,
    #[serde(flatten)]
    pub declaration: ToolDeclaration,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct ToolDeclaration {
    /// A bash command, which runs in /workspace. It gets the arguments as JSON on standard input, and as `$INPUT_<NAME>`.
    pub run: String,
    /// What it does and when to use it, for the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The JSON Schema of its arguments, with `type: object`. By default, it asks for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Map<String, Value>>,
}

impl Tool {
    /// Errors here are for the user.
    pub fn new(name: &str, declaration: ToolDeclaration) -> Result<Self, String> {
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if !is_word || name.len() > 64 || !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
            let name = quoted(name);
            return Err(format!(
                "{name} cannot name a tool. Use up to 64 letters, digits, - or _, with a letter first."
            ));
        }
        if BUILT_IN_TOOLS.split(' ').any(|own| own.eq_ignore_ascii_case(name)) {
            return Err(format!("The agent has a tool of its own named `{name}`. Choose another name."));
        }
        if declaration.run.trim().is_empty() || declaration.run.contains('\0') {
            return Err(format!("The tool `{name}` has no command. Give `run` one, such as scripts/{name}."));
        }
        if declaration.description.iter().flat_map(|text| text.chars()).count() > MAX_DESCRIPTION_CHARS {
            return Err(format!("The description of `{name}` is over {MAX_DESCRIPTION_CHARS} characters. Shorten it."));
        }
        let tool = Self { name: name.into(), declaration };
        if tool.declaration.input.is_some() {
            tool.validator().map_err(|cause| format!("The `input` of `{name}` {cause}"))?;
        }
        Ok(tool)
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name.trim())
    }

    /// The schema of its arguments, in the form that providers ask for.
    pub fn schema(&self) -> Value {
        let mut schema = self.declaration.input.clone().unwrap_or_default();
        schema.shift_remove("$schema");
        schema.entry("type").or_insert("object".into());
        schema.entry("properties").or_insert(json!({}));
        schema.into()
    }

    /// Says how the arguments miss the schema, if they do.
    pub fn check_arguments(&self, arguments: &Value) -> Result<(), String> {
        self.validator()?.validate(arguments).map_err(|error| match error.instance_path().as_str() {
            "" => error.masked_with("the object of arguments").to_string(),
            path => error.masked_with(format!("`{}`", &path[1..])).to_string(),
        })
    }

    /// An error goes on from "The `input` of `name`".
    fn validator(&self) -> Result<Validator, String> {
        let input = self.declaration.input.as_ref().filter(|input| !input.is_empty());
        if input
            .is_some_and(|input| input.get("type").map_or(!input.contains_key("properties"), |kind| kind != "object"))
        {
            return Err("is not the JSON Schema of an object. Write `type: object`, and each argument under \
                        `properties`."
                .into());
        }
        // Without references, a check takes time in proportion to the schema.
        let schema = self.schema();
        if has_reference(&schema) {
            return Err("has a `$ref`, which not every model takes. Write out what it refers to.".into());
        }
        jsonschema::draft202012::options().with_pattern_options(PatternOptions::regex()).build(&schema).map_err(
            |error| {
                format!(
                    "is not valid JSON Schema at {}: {}. Correct it.",
                    quoted(error.instance_path().as_str()),
                    error.masked()
                )
            },
        )
    }
}

fn has_reference(schema: &Value) -> bool {
    let is_reference = |key: &str| ["$ref", "$dynamicRef", "$recursiveRef"].contains(&key);
    match schema {
        Value::Object(fields) => fields.iter().any(|(key, value)| is_reference(key) || has_reference(value)),
        Value::Array(items) => items.iter().any(has_reference),
        _ => false,
    }
}
