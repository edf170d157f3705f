//! Finding and running connectors' actions.

use std::num::NonZeroU32;

use beeuni_api::{
    Client, Problem, ProjectId, SessionId,
    attachments::{UploadAttachment, base64_of_sandbox_file},
    connectors::{self, CallAction, DescribeAction, SearchActions},
};
use serde_json::{Map, Value};

use crate::{
    output::{Output, count_to_drop},
    tool::{Hints, tool},
};

tool! {
    /// List a project's connectors: outside services, such as mail or an issue tracker, whose actions you can call.
    /// One with connected: false needs connect_connector first.
    ListConnectors: "list_connectors", "List connectors", Hints::READS,
    arguments: {
        project_id: ProjectId,
        /// A slug, for that connector in full.
        connector: Option<String>,
    },

    /// Find actions of the project's connectors by intent, such as "send an email". Then use
    /// describe_connector_action and call_connector. If none fits, try search_connector_apps.
    SearchConnectorActions: "search_connector_actions", "Search connector actions", Hints::READS,
    arguments: {
        project_id: ProjectId,
        query: Option<String>,
        connector: Option<String>,
        limit: Option<NonZeroU32>,
        cursor: Option<u32>,
    },

    /// Show what a connector action does, its risk, and the JSON Schema of its args.
    DescribeConnectorAction: "describe_connector_action", "Describe a connector action", Hints::READS,
    arguments: {
        project_id: ProjectId,
        /// <connector>.<action>
        tool: String,
    },

    /// Run a connector action as the signed-in person. Status pending_approval: give them approval_url, and once they
    /// approve, repeat the very same call, which then runs once. Status denied is final: do not work around it.
    CallConnector: "call_connector", "Call a connector action", Hints::DOES_ANYTHING,
    arguments: {
        project_id: ProjectId,
        /// <connector>.<action>
        tool: String,
        args: Option<Map<String, Value>>,
        /// An account's label, where there are several.
        account: Option<String>,
        /// Why, for the person who may be asked to approve.
        reason: Option<String>,
        /// A JSONPath that keeps part of the data, such as $.items[*].title
        select: Option<String>,
    },

    /// Stage a file of up to 25 MiB for call_connector, from content_base64 or from a session's sandbox (session_id
    /// and path). Put the returned ref in args, where the file goes.
    UploadConnectorAttachment: "upload_connector_attachment", "Upload an attachment", Hints::ADDS,
    arguments: {
        project_id: ProjectId,
        connector: String,
        filename: String,
        content_base64: Option<String>,
        session_id: Option<SessionId>,
        path: Option<String>,
        #[schemars(skip)]
        content_type: Option<String>,
    },
}

pub(super) async fn list_connectors(client: Client, arguments: ListConnectors) -> Result<Output, Problem> {
    let ListConnectors { project_id, connector } = arguments;
    let list = client.call(connectors::ListConnectors { project_id, connector }).await?;
    // Asking for one connector gives all of its accounts.
    Ok(Output::fitted(list, |list, _| list.connectors.iter_mut().for_each(|connector| connector.accounts.truncate(1))))
}

pub(super) async fn search_connector_actions(
    client: Client,
    SearchConnectorActions { project_id, query, connector, limit, cursor }: SearchConnectorActions,
) -> Result<Output, Problem> {
    let found =
        client.call(SearchActions { project_id, query, connector, limit: limit.map(u32::from), cursor }).await?;
    Ok(Output::fitted(found, |found, excess| {
        found.actions.truncate(found.actions.len() - count_to_drop(found.actions.iter().rev(), excess));
        found.next_cursor = Some(cursor.unwrap_or(0) + found.actions.len() as u32);
    }))
}

pub(super) async fn describe_connector_action(
    client: Client,
    DescribeConnectorAction { project_id, tool }: DescribeConnectorAction,
) -> Result<Output, Problem> {
    Output::passed_on(client.call_undecoded(DescribeAction { project_id, tool }).await?).await
}

pub(super) async fn call_connector(client: Client, arguments: CallConnector) -> Result<Output, Problem> {
    let CallConnector { project_id, tool, args, account, reason, select } = arguments;
    let result = client.call(CallAction { project_id, tool, args, account, reason, select }).await?;
    Ok(Output::json(&result).with_outcome(result.status.outcome()))
}

pub(super) async fn upload_attachment(client: Client, given: UploadConnectorAttachment) -> Result<Output, Problem> {
    let content_base64 = match (given.content_base64, given.session_id, given.path) {
        (Some(content), _, None) => content,
        (None, Some(session_id), Some(path)) => base64_of_sandbox_file(&client, session_id, path).await?,
        _ => return Err(Problem::invalid_input("Give either `content_base64`, or both `session_id` and `path`.")),
    };
    let UploadConnectorAttachment { project_id, connector, filename, content_type, .. } = given;
    let input = UploadAttachment { project_id, connector, filename, content_base64, content_type };
    Output::passed_on(client.call_undecoded(input).await?).await
}
