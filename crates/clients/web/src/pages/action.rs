//! One action of a connector, and a form that tries it.

use askama::Template;
use beeuni_api::{
    Problem,
    connectors::{ActionDetails, CallAction, CallResult, CallStatus, DescribeAction},
};
use serde_json::Value;

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "action.html")]
struct ActionPage {
    visit: Visit,
    frame: Frame,
    action: ActionDetails,
    result: Option<CallResult>,
}

struct Argument<'a> {
    name: &'a str,
    kind: &'a str,
    is_required: bool,
    description: &'a str,
}

impl ActionPage {
    fn slug(&self) -> &str {
        self.action.tool.split('.').next().unwrap_or_default()
    }

    fn arguments(&self) -> Vec<Argument<'_>> {
        let schema = &self.action.input_schema;
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let arguments = schema["properties"].as_object().into_iter().flatten().map(|(name, property)| Argument {
            name,
            kind: property["type"].as_str().unwrap_or_default(),
            is_required: required.iter().any(|other| other == name),
            description: property["description"].as_str().unwrap_or_default(),
        });
        arguments.collect()
    }

    /// What was last sent, or else a start with each required argument.
    fn typed_arguments(&self) -> String {
        let blank = |kind| if kind == "string" { Value::from("") } else { Value::Null };
        let required = self.arguments().into_iter().filter(|argument| argument.is_required);
        let start = Value::from_iter(required.map(|argument| (argument.name, blank(argument.kind))));
        self.visit.form.filled("args").map_or_else(|| format!("{start:#}"), String::from)
    }
}

async fn page(visit: Visit, result: Option<CallResult>) -> Result {
    let action =
        visit.call(DescribeAction { project_id: visit.project_id()?, tool: visit.path.text("tool").into() }).await?;
    render(&ActionPage { frame: Frame::load(&visit).await?, visit, action, result })
}

pub async fn show(visit: Visit) -> Result {
    page(visit, None).await
}

pub async fn run(visit: Visit) -> Result {
    let not_json =
        |error| Problem::invalid_input(format!("The arguments are not a JSON object: {error}. Correct them."));
    let filled = |name| visit.form.filled(name).map(String::from);
    let call = CallAction {
        project_id: visit.project_id()?,
        tool: visit.path.text("tool").into(),
        args: visit.form.filled("args").map(serde_json::from_str).transpose().map_err(not_json)?,
        account: filled("account"),
        reason: None,
        select: filled("select"),
    };
    let result = visit.call(call).await?;
    page(visit, Some(result)).await
}
