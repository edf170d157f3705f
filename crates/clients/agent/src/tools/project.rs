//! The project's own tools, which its `beeuni.yaml` declares.

use beeuni_api::{
    Problem, providers,
    turn::{ProjectTool, ToolCall},
};
use serde_json::{Map, Value};

use super::{Bench, Output, Tool, commands::Bash, not_run, read_arguments};

/// Linux takes no longer variable than 128 KiB.
const MAX_VARIABLE_BYTES: usize = 100_000;

pub(super) fn define(tool: &ProjectTool) -> providers::Tool {
    let unexplained = || format!("Run the project's `{}` command.", tool.name);
    let description = tool.declaration.description.clone().unwrap_or_else(unexplained);
    providers::Tool { name: tool.name.clone(), description, parameters: tool.schema() }
}

pub(super) async fn call(bench: &Bench<'_>, tool: &ProjectTool, call: &ToolCall) -> Result<Output, Problem> {
    let arguments = read_arguments(call)?;
    tool.check_arguments(&arguments.clone().into()).map_err(|cause| not_run(call, &cause))?;
    bench.refuse_labels("", &call.arguments, "Not run").await?;
    Bash::of(command(tool, arguments).map_err(|cause| not_run(call, &cause))?).run(bench).await
}

/// The arguments reach the tool as data, on its standard input and in variables, and never as a part of its command.
fn command(tool: &ProjectTool, arguments: Map<String, Value>) -> Result<String, String> {
    let mut words = Vec::new();
    for (name, value) in arguments.iter().filter(|(_, value)| !value.is_null()) {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        if text.len() > MAX_VARIABLE_BYTES || text.contains('\0') {
            return Err(format!("`{name}` is over {MAX_VARIABLE_BYTES} bytes, or has a NUL"));
        }
        let name = name.to_ascii_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        words.push(format!("INPUT_{name}={}", quote(&text)));
    }
    let input = quote(&Value::from(arguments).to_string());
    Ok(format!("{} bash -c {} {} <<< {input}", words.join(" "), quote(&tool.declaration.run), tool.name))
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
