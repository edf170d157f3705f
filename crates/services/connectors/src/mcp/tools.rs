//! Lists a server's tools, and makes actions of them.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use beeuni_actions::{Description, Skipped, Tool};
use beeuni_core::Result;
use beeuni_manifest::Risk;
use beeuni_projects::ProjectState;
use bytes::Bytes;
use futures_util::{FutureExt, future::BoxFuture};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{Target, message::Fault, pool::Lease, session::Session};
use crate::{
    Connectors,
    exchange::{Failure, MAX_REPLY_BYTES, TIME_LIMIT, unsendable, within},
};

const MAX_PAGES: usize = 1000;

impl Connectors {
    /// A JSON list of the tools, each as the server gave it.
    pub(crate) async fn list_tools(
        self: &Arc<Self>,
        project: &ProjectState,
        target: Target<'_>,
    ) -> Result<Bytes, Failure> {
        let mut lease = self.mcp.lease(self, target)?;
        // A sync is how a command that has no key takes up new files.
        if target.credential.is_none()
            && lease.upstream.sandbox.get().is_some_and(|own| own.commit != project.main_commit)
        {
            lease.retire();
            lease = self.mcp.lease(self, target)?;
        }
        let listing = async {
            let session = lease.session().await?;
            match pages(session).await {
                Err(fault) if lease.was_over(session, &fault).await => {
                    lease = self.mcp.lease(self, target)?;
                    pages(lease.session().await?).await
                }
                listed => listed,
            }
        };
        let listed = within(TIME_LIMIT, async { listing.await.map_err(|fault| explain(fault, target)) }).await;
        if target.url().is_none() && !lease.session.initialized() {
            tokio::spawn(
                finish_sync(lease)
                    .map(|synced| synced.inspect_err(|error| tracing::debug!("a sync was dropped: {error}"))),
            );
        }
        serde_json::to_vec(&listed?).map(Bytes::from).map_err(unsendable)
    }
}

fn explain(fault: Fault, target: Target) -> Failure {
    let takes_key = target.connector.declaration.auth.as_ref().is_some_and(|auth| auth.name.is_some());
    match fault.into_failure(target.url()) {
        // Many a command exits without its key.
        Failure::Refused(cause) if target.url().is_none() && takes_key && target.credential.is_none() => {
            Failure::Unauthorized(cause)
        }
        failure => failure,
    }
}

/// For a command that was still installing itself. It is boxed because a sync leads back here.
fn finish_sync(lease: Lease) -> BoxFuture<'static, Result<()>> {
    Box::pin(async move {
        let target @ Target { project_id, connector, credential } = lease.upstream.target();
        let failure = lease.session.wait().await.as_ref().err().map(|fault| explain(fault.clone(), target));
        let (connectors, connector, credential) =
            (lease.upstream.connectors.clone(), connector.clone(), credential.cloned());
        // A sync may have to restart it, which waits for every lease.
        drop(lease);
        match failure {
            Some(failure) => connectors.fail_sync(project_id, &connector, failure).await,
            None => connectors.sync(project_id, &connector.slug, credential.as_ref()).await.map(drop),
        }
    })
}

async fn pages(session: &Session) -> Result<Vec<Box<RawValue>>, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Page {
        tools: Vec<Box<RawValue>>,
        next_cursor: Option<Value>,
    }

    let (mut tools, mut bytes, mut cursors, mut params) = (Vec::new(), 0, HashSet::new(), json!({}));
    while cursors.len() < MAX_PAGES && bytes <= MAX_REPLY_BYTES {
        let result = session.request("tools/list", params).await?;
        let page: Page = serde_json::from_str(result.get()).map_err(|_| Fault::Garbled)?;
        bytes += result.get().len();
        tools.extend(page.tools);
        match page.next_cursor.filter(|cursor| cursor != "" && cursors.insert(cursor.clone())) {
            Some(cursor) => params = json!({ "cursor": cursor }),
            None => return Ok(tools),
        }
    }
    let limits = format!("{MAX_PAGES} pages or {} MiB", MAX_REPLY_BYTES >> 20);
    Err(Failure::Refused(format!("The server's list of tools goes on past the limit of {limits}.")).into())
}

pub(super) async fn risks(session: &Session) -> Result<HashMap<String, Risk>, Fault> {
    let tools = pages(session).await?;
    // Of two with one name, the first is the action.
    Ok(tools.iter().rev().flat_map(|listed| tool(listed)).map(|tool| (tool.name, tool.risk)).collect())
}

/// Reads what [`Connectors::list_tools`] gave.
pub(crate) fn read(bytes: &[u8]) -> Result<Description, String> {
    let listed: Vec<&RawValue> =
        serde_json::from_slice(bytes).map_err(|error| format!("Its tools do not parse: {error}."))?;
    let mut skipped = Vec::new();
    let tools = listed.into_iter().filter_map(|listed| tool(listed).map_err(|faulty| skipped.push(faulty)).ok());
    let mut description = Description::of_tools(tools);
    description.skipped.extend(skipped);
    Ok(description)
}

fn tool(listed: &RawValue) -> Result<Tool, Skipped> {
    let mut tool = serde_json::from_str::<serde_json::Map<_, _>>(listed.get()).map(Value::Object).map_err(|error| {
        Skipped { operation: beeuni_api::clip(listed.get(), 60).into(), cause: format!("It is no tool: {error}.") }
    })?;
    let name = tool["name"].as_str().unwrap_or_default().to_owned();
    if tool["execution"]["taskSupport"] == "required" {
        return Err(Skipped { operation: name, cause: "It runs only as an MCP task, and Beeuni starts none.".into() });
    }
    let hints = &tool["annotations"];
    // A tool that does not say is destructive, as the protocol has it.
    let risk = match (hints["readOnlyHint"].as_bool(), hints["destructiveHint"].as_bool()) {
        (Some(true), _) => Risk::Read,
        (_, Some(false)) => Risk::Write,
        _ => Risk::Destructive,
    };
    let words = [&tool["description"], &tool["title"], &hints["title"]].into_iter().filter_map(Value::as_str);
    let description = words.map(str::trim).find(|words| !words.is_empty()).unwrap_or_default().to_owned();
    Ok(Tool { name, description, schema: tool["inputSchema"].take(), risk })
}
