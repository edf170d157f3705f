//! The three tools that reach every route of the API.

use std::num::NonZeroU32;

use beeuni_api::{
    Client, FreeCall, Problem, ProjectId, Response,
    audit::Outcome,
    routes::{DescribeRoute, SearchRoutes},
};
use futures_util::TryStreamExt;
use http::header::CONTENT_TYPE;
use serde_json::{Map, Value};

use crate::{
    output::{MAX_CHARS, Output},
    tool::{Hints, tool},
};

/// More than a result can show, even in characters of four bytes.
const ENOUGH_BYTES: usize = 4 * MAX_CHARS;

tool! {
    /// Find routes of Beeuni's REST API by keyword, such as "create a project". Then use describe_api and call_api.
    SearchApi: "search_api", "Search the API", Hints::READS,
    arguments: { query: String, limit: Option<NonZeroU32> },

    /// Show the parameters, request body and response schema of a route from search_api.
    DescribeApi: "describe_api", "Describe an API route", Hints::READS,
    arguments: { method: String, path: String },

    /// Call a route of Beeuni's REST API as the signed-in person, for what no other tool does. Find the route with
    /// search_api. Returns status and body.
    CallApi: "call_api", "Call the API", Hints::DOES_ANYTHING,
    arguments: {
        #[schemars(extend("enum" = ["GET", "POST", "PUT", "PATCH", "DELETE"]))]
        method: String,
        /// Starts with /v1/. Fill in each {placeholder}; project_id can fill {projectId}.
        path: String,
        project_id: Option<ProjectId>,
        query: Option<Map<String, Value>>,
        body: Option<Map<String, Value>>,
    },
}

pub(super) async fn search_api(client: Client, SearchApi { query, limit }: SearchApi) -> Result<Output, Problem> {
    Output::passed_on(client.call_undecoded(SearchRoutes { query, limit: limit.map(u32::from) }).await?).await
}

pub(super) async fn describe_api(client: Client, DescribeApi { method, path }: DescribeApi) -> Result<Output, Problem> {
    Output::passed_on(client.call_undecoded(DescribeRoute { method, path }).await?).await
}

pub(super) async fn call_api(client: Client, arguments: CallApi) -> Result<Output, Problem> {
    let CallApi { method, path, project_id, query, body } = arguments;
    let (query, body) = (query.unwrap_or_default(), body.map(Value::Object));
    let response = client.call_freely(FreeCall { method, path, project_id, session_id: None, query, body }).await?;
    let status = response.status();
    let json = format!(r#"{{"status":{},"body":{}}}"#, status.as_u16(), body_as_json(response).await?);
    Ok(Output::text(json).with_outcome(Outcome::of(status)))
}

/// Stops reading where the result will be cut anyway.
async fn body_as_json(response: Response) -> Result<String, Problem> {
    let is_json = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().ends_with(b"json"));
    let broke_off = |error| Problem::unavailable(format!("The answer broke off ({error}). Try again."));
    let (mut chunks, mut bytes) = (response.into_body().into_stream(), Vec::new());
    while bytes.len() < ENOUGH_BYTES
        && let Some(chunk) = chunks.try_next().await.map_err(broke_off)?
    {
        bytes.extend_from_slice(&chunk[..chunk.len().min(ENOUGH_BYTES)]);
    }
    match String::from_utf8_lossy(&bytes) {
        text if text.is_empty() => Ok("null".into()),
        text if is_json => Ok(text.into_owned()),
        text if text.contains('\0') => Err(Problem::invalid_input(
            "This route gives a binary file. Use `read_file` for an image, and `run_command` for any other.",
        )),
        text => Ok(Value::from(text).to_string()),
    }
}
