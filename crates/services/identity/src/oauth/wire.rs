//! OAuth's own formats: parameters in a form, named errors, and answers that any origin may read.

use beeuni_api::{Body, Problem, Raw, Reply, Request, excerpt};
use beeuni_core::{Error, Result, audit::Writer};
use bytes::Bytes;
use http::{HeaderValue, Method, StatusCode, header};
use serde_json::{Value, json};
use url::Url;

const MAX_BODY_BYTES: usize = 32 * 1024;

/// Clients recover by the error's name, so it is the problem's code.
pub(super) fn fault(name: &str, description: impl Into<String>) -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, name, description)
}

/// RFC 6749 allows only these characters in an `error_description`.
pub(super) fn description(problem: &Problem) -> String {
    problem.detail.replace('"', "'").replace(|character| !matches!(character, ' '..='~') || character == '\\', "")
}

/// Runs an endpoint on the request's body, and puts its outcome in OAuth's form.
pub(super) async fn answer<F: Future<Output = Result<Value>>>(
    request: Request,
    writer: &Writer,
    success: StatusCode,
    endpoint: impl FnOnce(Bytes) -> F,
) -> Result<Raw> {
    let mut response = if request.method() == Method::OPTIONS {
        http::Response::builder()
            .status(StatusCode::NO_CONTENT)
            .header(header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST")
            .header(header::ACCESS_CONTROL_ALLOW_HEADERS, "Authorization, Content-Type, MCP-Protocol-Version")
            .body(Body::empty())?
    } else {
        let outcome = match request.into_body().bytes(MAX_BODY_BYTES).await {
            Ok(body) => endpoint(body).await,
            Err(problem) => Err(Error::from(problem.with_code("invalid_request"))),
        };
        let (status, json) = outcome.map(|json| (success, json)).unwrap_or_else(|error| {
            let problem = error.into_problem(writer.request_id());
            let name = match &*problem.code {
                "internal" => "server_error",
                "invalid_input" => "invalid_request",
                name => name,
            };
            (problem.status(), json!({ "error": name, "error_description": description(&problem) }))
        });
        let mut response = json.into_response();
        *response.status_mut() = status;
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Basic realm=\"OAuth\""));
        }
        response
    };
    response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    Ok(Raw(response))
}

/// The parameters of a query or a form. An empty one counts as absent.
pub(super) struct Parameters(Vec<(String, String)>);

impl Parameters {
    pub(super) fn parse(form: &[u8]) -> Self {
        Self(url::form_urlencoded::parse(form).into_owned().filter(|(_, value)| !value.is_empty()).collect())
    }

    fn all<'a>(&'a self, name: &'static str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn optional(&self, name: &'static str) -> Result<Option<&str>, Problem> {
        let mut values = self.all(name);
        match (values.next(), values.next()) {
            (value, None) => Ok(value),
            _ => Err(fault("invalid_request", format!("`{name}` is given more than once. Send it once."))),
        }
    }

    pub(super) fn required(&self, name: &'static str) -> Result<&str, Problem> {
        let missing = || fault("invalid_request", format!("`{name}` is missing. Send it URL-encoded, not as JSON."));
        self.optional(name)?.ok_or_else(missing)
    }

    /// The server and its MCP endpoint are one audience, since the tools use the same token on the rest of the API.
    pub(super) fn check_resource(&self, public_url: &str) -> Result<(), Problem> {
        let is_ours = |resource: &&str| {
            let normal = Url::parse(resource).map(String::from).unwrap_or_default();
            matches!(normal.strip_prefix(public_url), Some("/" | "/v1/mcp" | "/v1/mcp/"))
        };
        self.all("resource").find(|resource| !is_ours(resource)).map_or(Ok(()), |other| {
            Err(fault(
                "invalid_target",
                format!("{} is not this server. Connect to {public_url}/v1/mcp.", excerpt(other)),
            ))
        })
    }
}
