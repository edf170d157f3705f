//! A tool call: one line, which opens to its input and output.

use askama::Template;
use beeuni_api::sessions::ToolCall;
use serde_json::Value;

use crate::icon;

#[derive(Template)]
#[template(path = "conversation/tool_call.html")]
pub struct ToolCallView<'a>(pub &'a ToolCall);

/// How a call ended, which comes after the call itself.
#[derive(Template)]
#[template(path = "conversation/tool_output.html")]
pub struct ToolOutput<'a> {
    pub output: &'a str,
    pub is_error: bool,
}

/// A part of the input. `class` colours the two sides of an edit.
struct Argument<'a> {
    label: &'a str,
    class: &'static str,
    text: String,
}

impl ToolCallView<'_> {
    fn icon(&self) -> &'static str {
        match &*self.0.name {
            "read" => icon::FILE,
            "write" | "edit" => icon::PENCIL,
            "glob" | "grep" => icon::SEARCH,
            "skill" => icon::BOOK,
            "ask" => icon::SPEECH,
            name if name.contains("connector") => icon::LINK,
            _ => icon::TERMINAL,
        }
    }

    /// The argument that says most, in whichever order the model wrote them.
    fn gist(&self) -> &str {
        let telling = ["command", "pattern", "path", "file_path", "tool", "query", "name"];
        telling.iter().find_map(|name| self.0.input[name].as_str()).unwrap_or_default()
    }

    fn ended<'a>(&self, output: &'a str) -> ToolOutput<'a> {
        ToolOutput { output, is_error: self.0.is_error }
    }

    fn arguments(&self) -> Vec<Argument<'_>> {
        let Value::Object(fields) = &self.0.input else { return vec![Argument::new("input", "", &self.0.input)] };
        let each = fields.iter().flat_map(|(name, value)| match value.as_array() {
            Some(edits) if edits.iter().all(|edit| edit["old_string"].is_string()) => {
                edits.iter().flat_map(Argument::sides_of).collect()
            }
            _ => vec![Argument::new(name, "", value)],
        });
        each.collect()
    }
}

impl<'a> Argument<'a> {
    /// A text shows as it is, without JSON's escapes.
    fn new(label: &'a str, class: &'static str, value: &Value) -> Self {
        Self { label, class, text: value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned) }
    }

    fn sides_of(edit: &Value) -> [Self; 2] {
        [Self::new("replace", "before", &edit["old_string"]), Self::new("with", "after", &edit["new_string"])]
    }
}
