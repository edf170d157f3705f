use beeuni_api::{
    Problem,
    attachments::{UploadAttachment, base64_of_sandbox_file},
    connectors::{CallAction, CallStatus, DescribeAction, SearchActions},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Bench, Output, Tool};

const HELD: &str = "This call has not run: it waits for a person's approval, and your turn ends here. Beeuni will \
    tell you their answer.";

fn json(reply: &impl Serialize) -> Output {
    Output::text(serde_json::to_string(reply).unwrap_or_default())
}

/// Models fill a parameter that they do not need with an empty text.
fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

/// Find connectors' actions by what you want to do, such as "send an email".
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    query: String,
    /// Only the actions of this connector.
    connector: Option<String>,
    /// 10 by default.
    limit: Option<u32>,
}

impl Tool for Search {
    async fn run(self, bench: &Bench<'_>) -> Result<Output, Problem> {
        let (query, connector) = (filled(Some(self.query)), filled(self.connector));
        let (project_id, limit) = (bench.turn.brief.project_id, self.limit.filter(|limit| *limit > 0));
        Ok(json(&bench.client.call(SearchActions { project_id, query, connector, limit, cursor: None }).await?.actions))
    }
}

/// Get a connector action's description, and the JSON Schema of its arguments.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Describe {
    /// `<connector>.<action>`.
    tool: String,
}

impl Tool for Describe {
    async fn run(self, bench: &Bench<'_>) -> Result<Output, Problem> {
        Ok(json(&bench.client.call(DescribeAction { project_id: bench.turn.brief.project_id, tool: self.tool }).await?))
    }
}

/// Run a connector action. If it is held for approval, your turn ends until a person has answered.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Call {
    /// `<connector>.<action>`.
    tool: String,
    // A text, since Google's models refuse or leave empty an object whose properties are not declared.
    /// Its arguments, written as a JSON object.
    args: Option<String>,
    /// The account's label, where there are several.
    account: Option<String>,
    /// Why, in a sentence, for whoever is asked to approve it.
    reason: Option<String>,
    /// A JSONPath, such as `$.items[*].title`, to get only that part of the data.
    select: Option<String>,
}

impl Tool for Call {
    async fn run(self, bench: &Bench<'_>) -> Result<Output, Problem> {
        let args = filled(self.args).map(|args| serde_json::from_str(&args)).transpose().map_err(|error| {
            Problem::invalid_input(format!("Not run: `args` is not a JSON object ({error}). Call it again."))
        })?;
        let [account, reason, select] = [self.account, self.reason, self.select].map(filled);
        let call =
            CallAction { project_id: bench.turn.brief.project_id, tool: self.tool, args, account, reason, select };
        let Some(result) = bench.turn.interrupt.run_until_cancelled(bench.client.call(call)).await else {
            return Ok(Output::error(
                "The person interrupted the turn. This call may have run: check before repeating.",
            ));
        };
        let mut result = result?;
        let awaits_approval = result.status == CallStatus::PendingApproval;
        if awaits_approval {
            result.detail = Some(HELD.into());
        }
        Ok(Output { awaits_approval, is_error: !awaits_approval && result.status != CallStatus::Ok, ..json(&result) })
    }

    fn reshape(mut arguments: Value) -> Value {
        if let Some(args) = arguments.get_mut("args").filter(|args| args.is_object()) {
            *args = args.to_string().into();
        }
        arguments
    }
}

/// Stage a sandbox file of up to 25 MiB for a connector. Put the `ref` that you get in `args`, where the file goes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Upload {
    connector: String,
    /// Absolute, or relative to /workspace.
    path: String,
    /// The name that the service sees. By default, the file's own.
    filename: Option<String>,
}

impl Tool for Upload {
    async fn run(self, bench: &Bench<'_>) -> Result<Output, Problem> {
        let upload = UploadAttachment {
            project_id: bench.turn.brief.project_id,
            connector: self.connector,
            filename: filled(self.filename).unwrap_or_else(|| self.path.clone()),
            content_base64: base64_of_sandbox_file(bench.client, bench.session_id, self.path).await?,
            content_type: None,
        };
        Ok(json(&bench.client.call(upload).await?))
    }
}
