//! The agent's tools. A tool is the type of its arguments, whose doc comments are what the model reads.

mod ask;
mod commands;
mod connectors;
mod files;
mod project;
mod search;
mod skill;

use beeuni_api::{
    Client, Problem, SessionId, excerpt,
    providers::{self, Model},
    turn::{Brief, Entry, Image, LABEL_START, Label, ToolCall, ToolResult, Turn},
};
use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{edit::View, text::clip};

const MAX_RESULT_BYTES: usize = 60_000;

trait Tool: DeserializeOwned + JsonSchema {
    /// A problem becomes the call's result, for the model to act on.
    async fn run(self, bench: &Bench<'_>) -> Result<Output, Problem>;

    /// Takes arguments that a model is in the habit of writing in another shape.
    fn reshape(arguments: Value) -> Value {
        arguments
    }

    /// What in the `arguments` is used as it is written, so that a secret's label must not stand there.
    fn literal_part<'a>(&'a self, arguments: &'a str) -> &'a str {
        arguments
    }
}

macro_rules! tools {
    ($($name:literal => $tool:ty $(where $is_offered:expr)?,)*) => {
        pub(crate) fn definitions(brief: &Brief) -> Vec<providers::Tool> {
            let own = [$((true $(&& $is_offered(brief))?).then(|| define::<$tool>($name))),*];
            own.into_iter().flatten().chain(brief.tools.iter().map(project::define)).collect()
        }

        async fn dispatch(bench: &Bench<'_>, call: &ToolCall) -> Result<Output, Problem> {
            match call.name.as_str() {
                $($name => call_tool::<$tool>(bench, call).await,)*
                other => {
                    if let Some(tool) = bench.turn.brief.tools.iter().find(|tool| tool.name == other) {
                        return project::call(bench, tool, call).await;
                    }
                    let names: Vec<_> = definitions(&bench.turn.brief).into_iter().map(|tool| tool.name).collect();
                    let (other, names) = (excerpt(other), names.join(", "));
                    Err(Problem::not_found(format!("There is no tool {other}. The tools are: {names}.")))
                }
            }
        }
    };
}

tools! {
    "bash" => commands::Bash,
    "job" => commands::Follow,
    "read" => files::Read,
    "write" => files::Write,
    "edit" => files::Edit,
    "glob" => search::Glob,
    "grep" => search::Grep,
    "skill" => skill::Skill,
    "ask" => ask::Ask,
    "search_connector_actions" => connectors::Search where has_connectors,
    "describe_connector_action" => connectors::Describe where has_connectors,
    "call_connector" => connectors::Call where has_connectors,
    "upload_connector_attachment" => connectors::Upload where has_connectors,
}

pub(crate) fn has_connectors(brief: &Brief) -> bool {
    !brief.connectors.is_empty()
}

/// What a tool works with.
struct Bench<'a> {
    turn: &'a Turn,
    client: &'a Client,
    session_id: SessionId,
    max_result_bytes: usize,
}

impl Bench<'_> {
    async fn view<'a>(&self, text: &'a str) -> Result<View<'a>, Problem> {
        Ok(View::new(text, self.turn.transcript.find_secrets(text).await?))
    }

    /// Fails if `new` has the label of a real secret more often than `old` does. Any other label is plain text.
    async fn refuse_labels(&self, old: &str, new: &str, refusal: &str) -> Result<(), Problem> {
        if !new.contains(LABEL_START) {
            return Ok(());
        }
        // A pattern or a command may escape the brackets.
        let [old, new] = [old, new].map(|text| text.replace('\\', ""));
        let is_added = |Label { text, .. }: &Label| new.matches(text).count() > old.matches(text).count();
        let Some(Label { text, variable }) = self.turn.transcript.labels().await?.into_iter().find(is_added) else {
            return Ok(());
        };
        let next_step = match variable {
            Some(name) => format!("Use ${name} in `bash`, or have the code read that variable."),
            None => "No variable of yours has that value. In `bash`, match it with a wildcard.".into(),
        };
        Err(Problem::invalid_input(format!(
            "{refusal}: {text} is only a label, and not the value it hides. {next_step}"
        )))
    }
}

#[derive(Default)]
pub(crate) struct Output {
    text: String,
    image: Option<Image>,
    is_error: bool,
    /// Ends the turn.
    pub(crate) question: Option<Entry>,
    /// Ends the turn, once the calls that came with this one have run.
    pub(crate) awaits_approval: bool,
}

impl Output {
    fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(crate) fn error(text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::text(text) }
    }

    pub(crate) fn answering(self, call: &ToolCall) -> ToolResult {
        ToolResult { call_id: call.id.clone(), text: self.text, image: self.image, is_error: self.is_error }
    }
}

pub(crate) async fn run(turn: &Turn, model: &Model, call: &ToolCall) -> Result<Output, Problem> {
    // As many bytes as the window has tokens fill about a third of it.
    let max_result_bytes = MAX_RESULT_BYTES.min(model.context_window as usize);
    let bench = Bench { turn, client: &turn.client, session_id: turn.brief.session_id, max_result_bytes };
    let mut output = dispatch(&bench, call).await.unwrap_or_else(|problem| Output::error(problem.detail));
    if output.text.len() > max_result_bytes {
        // Masked first, since half of a secret would not be recognised.
        output.text = clip(&bench.view(&output.text).await?.text, max_result_bytes).into_owned();
    }
    Ok(output)
}

async fn call_tool<T: Tool>(bench: &Bench<'_>, call: &ToolCall) -> Result<Output, Problem> {
    let tool = parse::<T>(call)?;
    bench.refuse_labels("", tool.literal_part(&call.arguments), "Not run").await?;
    tool.run(bench).await
}

fn not_run(call: &ToolCall, cause: &str) -> Problem {
    Problem::invalid_input(format!("Not run: {cause}. Call `{}` again.", call.name))
}

fn read_arguments(call: &ToolCall) -> Result<serde_json::Map<String, Value>, Problem> {
    let written = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
    serde_json::from_str(written).map_err(|error| {
        not_run(call, &format!("the arguments are not a JSON object ({error}). They were: {}", clip(written, 300)))
    })
}

fn parse<T: Tool>(call: &ToolCall) -> Result<T, Problem> {
    let arguments = T::reshape(read_arguments(call)?.into());
    serde_path_to_error::deserialize(arguments).map_err(|error| not_run(call, &error.to_string()))
}

fn define<T: Tool>(name: &str) -> providers::Tool {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema =
        settings.with_transform(RecursiveTransform(make_plain)).into_generator().into_root_schema_for::<T>();
    let description = schema.remove("description").as_ref().and_then(Value::as_str).unwrap_or_default().to_owned();
    providers::Tool { name: name.into(), description, parameters: schema.into() }
}

/// Keeps to the part of JSON Schema that every provider takes.
fn make_plain(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, _| ["type", "description", "properties", "required", "items"].contains(&&**keyword));
    if let Some(Value::Array(type_or_null)) = keywords.get_mut("type") {
        keywords["type"] = type_or_null.swap_remove(0);
    }
    if let Some(Value::String(wrapped)) = keywords.get_mut("description") {
        *wrapped = wrapped.replace('\n', " ");
    }
}
