use beeuni_api::{Client, FreeCall, Problem, Response, excerpt};
use http::header::CONTENT_TYPE;
use serde_json::{Map, Value};

use super::prelude::*;

commands! {
    /// Call any route of the API, and print its answer
    #[command(override_usage = "beeuni api [OPTIONS] [METHOD] <PATH>")]
    Api: "api" => call,
    args: {
        /// The method, which by default is GET, or POST with a body or fields; then the path, with its query.
        /// {accountId}, {projectId} and {sessionId} become the current ones
        #[arg(value_name = "METHOD, PATH", num_args = 1..=2, required = true, action = clap::ArgAction::Append)]
        route: Vec<String>,
        /// The method, as curl and gh take it
        #[arg(long, short = 'X')]
        method: Option<String>,
        /// The request's JSON, or - to read it from standard input
        #[arg(long, short = 'd', alias = "data", value_name = "JSON", conflicts_with_all = ["raw_field", "field"])]
        body: Option<String>,
        /// A text field of the body, or of the query of a GET or DELETE
        #[arg(long, short = 'f', value_name = "NAME=TEXT")]
        raw_field: Vec<String>,
        /// The same, where a value that is JSON, such as 5, true or ["a"], is sent as that
        #[arg(long, short = 'F', value_name = "NAME=VALUE")]
        field: Vec<String>,
        /// A header, such as Idempotency-Key
        #[arg(long, short = 'H', value_name = "NAME: VALUE")]
        header: Vec<String>,
        /// Print the status and the headers first
        #[arg(long, short = 'i', conflicts_with = "json")]
        include: bool,
        /// Follow next_cursor, and print every page
        #[arg(long)]
        paginate: bool,
    },
    needs: [needs::OWN_HEADERS],
    examples: [
        "api GET '/v1/projects/{projectId}/sessions?limit=5'",
        "api '/v1/projects/{projectId}/sessions' --paginate",
        "api PATCH '/v1/projects/{projectId}' -f name=website",
        "api PATCH '/v1/projects/{projectId}' --body '{\"name\": \"website\"}'",
    ],
}

async fn call(cli: &Cli, Api { route, method, body, raw_field, field, header, include, paginate }: Api) -> Result {
    let (method, mut path) = match (method, &route[..]) {
        (method, [path]) => (method, path.clone()),
        (None, [method, path]) => (Some(method.clone()), path.clone()),
        _ => return Err(Failure::Usage("Give one path, and the method once. Put fields after -f.".into())),
    };
    let mut fields = Map::new();
    for (pair, is_typed) in raw_field.iter().map(|pair| (pair, false)).chain(field.iter().map(|pair| (pair, true))) {
        let (name, text) = split(pair, '=', "NAME=VALUE")?;
        fields.insert(name.into(), serde_json::from_str(text).ok().filter(|_| is_typed).unwrap_or(text.into()));
    }
    let body = body.map(|body| cli.read_json("body", body)).transpose()?;
    let is_plain_read = paginate || (body.is_none() && fields.is_empty());
    let method = method.unwrap_or_else(|| if is_plain_read { "GET" } else { "POST" }.into()).to_uppercase();
    let (query, body) = match &*method {
        "GET" | "HEAD" | "DELETE" => (fields, body),
        _ => (Map::new(), body.or(Some(fields.into()))),
    };

    if path.contains("{accountId}") {
        path = path.replace("{accountId}", cli.account().await?.as_str());
    }
    let project_id = if path.contains("{projectId}") { Some(cli.project().await?) } else { None };
    let session_id = path.contains("{sessionId}").then(|| WhichSession::default().id(cli)).transpose()?;
    let client = header.iter().map(String::as_str).try_fold(cli.client.clone(), with_header)?;
    let mut call = FreeCall { method, path, project_id, session_id, query, body };
    loop {
        match print(cli, client.call_freely(call.clone()).await?, include).await? {
            Some(json) if paginate && let Some(cursor) = next_cursor(&json) => {
                call.query.insert("cursor".into(), cursor)
            }
            _ => return Ok(()),
        };
    }
}

fn split<'a>(pair: &'a str, separator: char, form: &str) -> Result<(&'a str, &'a str)> {
    pair.split_once(separator).ok_or_else(|| Failure::Usage(format!("{} has no value. Write {form}.", excerpt(pair))))
}

fn with_header(client: Client, header: &str) -> Result<Client> {
    let (name, value) = split(header, ':', "'NAME: VALUE'")?;
    let invalid = || Failure::Usage(format!("{} cannot be sent as a header. Use plain text.", excerpt(header)));
    let (name, value) = name.trim().parse().ok().zip(value.trim().parse().ok()).ok_or_else(invalid)?;
    Ok(client.with_header(name, value))
}

fn next_cursor(json: &[u8]) -> Option<Value> {
    serde_json::from_slice::<Value>(json).ok()?.get("next_cursor").filter(|cursor| !cursor.is_null()).cloned()
}

/// Gives the answer back if it was JSON.
async fn print(cli: &Cli, response: Response, with_head: bool) -> Result<Option<bytes::Bytes>> {
    if with_head {
        let headers = response.headers().iter();
        let headers = headers.map(|(name, value)| format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes())));
        cli.streams.stdout.text(&format!("{}\n{}\n", response.status(), headers.collect::<String>()))?;
    }
    if !response.status().is_success() {
        return Err(Problem::from_response(response).await.into());
    }
    if response.headers().get(CONTENT_TYPE).is_none_or(|kind| kind != "application/json") {
        return cli.streams.stdout.copy(response.into_body(), 0).await.map(|()| None);
    }
    let json = response.into_body().bytes(usize::MAX).await?;
    cli.print_json(&json).map(|()| Some(json))
}
