use beeuni_api::{FreeCall, Problem};
use http::header::CONTENT_TYPE;

use super::prelude::*;

commands! {
    /// Call any route of the API, and print its answer
    Api: "api" => call,
    args: {
        /// GET, POST, PUT, PATCH or DELETE
        method: String,
        /// With its query. {accountId}, {projectId} and {sessionId} become the current ones
        path: String,
        /// The request's JSON, or - to read it from standard input
        #[arg(long, short = 'd', alias = "data", value_name = "JSON")]
        body: Option<String>,
    },
    examples: [
        "api GET '/v1/projects/{projectId}/sessions?limit=5'",
        "api PATCH '/v1/projects/{projectId}' --body '{\"name\": \"website\"}'",
    ],
}

async fn call(cli: &Cli, Api { method, mut path, body }: Api) -> Result {
    let body = body.map(|body| cli.read_json("body", body)).transpose()?;
    if path.contains("{accountId}") {
        path = path.replace("{accountId}", cli.account().await?.as_str());
    }
    let project_id = if path.contains("{projectId}") { Some(cli.project().await?) } else { None };
    let session_id = path.contains("{sessionId}").then(|| WhichSession::default().id(cli)).transpose()?;

    let call = FreeCall { method, path, project_id, session_id, body, ..FreeCall::default() };
    let response = cli.client.call_freely(call).await?;
    if !response.status().is_success() {
        return Err(Problem::from_response(response).await.into());
    }
    if response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json") {
        return cli.print_json(&response.into_body().bytes(usize::MAX).await?);
    }
    cli.streams.stdout.copy(response.into_body(), 0).await
}
