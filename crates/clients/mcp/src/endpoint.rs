//! The checks of HTTP, in the order that clients rely on.

use std::time::Duration;

use beeuni_api::{
    Body, Client, Problem, Request, Response, UserId, sandbox::MAX_WRITE_BYTES, server::bearer_challenge,
};
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use tokio::time::{Instant, timeout_at};

use crate::{protocol::Protocol, tool::Caller, tools};

/// Clients give up after a minute, and an answer within 55 s is promised.
const TIME_LIMIT: Duration = Duration::from_secs(54);
/// Room for the largest file, in base64.
const MAX_BODY_BYTES: usize = MAX_WRITE_BYTES * 3 / 2;
const HOSTED_CLIENTS: [&str; 2] = ["https://claude.ai", "https://chatgpt.com"];
const ALLOWED_HEADERS: &str =
    "Authorization, Content-Type, MCP-Protocol-Version, Mcp-Method, Mcp-Name, Mcp-Session-Id, Last-Event-ID";

pub struct Endpoint {
    public_url: String,
    origins: Vec<String>,
    protocol: Protocol,
}

impl Endpoint {
    pub fn new(public_url: &str, further_origins: &[String]) -> Self {
        let origins = further_origins.iter().map(String::as_str).chain(HOSTED_CLIENTS).chain([public_url]);
        let origins = origins.map(str::to_owned).collect();
        Self { public_url: public_url.to_owned(), origins, protocol: Protocol::new(tools::all()) }
    }

    /// `authenticate` gives a client that calls as the holder of the request's token, and says who that is.
    pub async fn answer(
        &self,
        request: Request,
        authenticate: impl AsyncFnOnce(&Request) -> Result<(Client, UserId), Problem>,
    ) -> Response {
        let deadline = Instant::now() + TIME_LIMIT;
        let origin = request.headers().get(header::ORIGIN).cloned();
        if origin.as_ref().is_some_and(|origin| !self.allows(origin.to_str().unwrap_or_default())) {
            let detail = "Pages of this origin may not use MCP here. The operator allows one with --mcp-allow-origin.";
            return Problem::forbidden(detail).with_code("wrong_origin").to_response();
        }

        let mut response = if request.method() == Method::OPTIONS {
            preflight()
        } else {
            let answering = async {
                let (client, user_id) =
                    timeout_at(deadline, authenticate(&request)).await.map_err(|_| too_slow())??;
                self.exchange(request, &Caller { client, user_id, deadline }).await
            };
            answering.await.unwrap_or_else(|problem| self.refusal(&problem))
        };
        if let Some(origin) = origin {
            response.headers_mut().extend([
                (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin),
                (header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("WWW-Authenticate")),
                (header::VARY, HeaderValue::from_static("Origin")),
            ]);
        }
        response
    }

    fn allows(&self, origin: &str) -> bool {
        is_loopback(origin) || self.origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin))
    }

    async fn exchange(&self, request: Request, caller: &Caller) -> Result<Response, Problem> {
        if request.method() != Method::POST {
            let detail = "This MCP server has no stream to open and no session to end. Use POST.";
            return Err(Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail));
        }
        let (head, body) = request.into_parts();
        if !declares_json(&head.headers) {
            let detail = "The body is not declared as JSON. Send `Content-Type: application/json`.";
            return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "unsupported_media_type", detail));
        }
        let body = timeout_at(caller.deadline, body.bytes(MAX_BODY_BYTES)).await.map_err(|_| too_slow())??;

        let Some(answer) = self.protocol.answer(&head.headers, &body, caller).await else {
            return Ok(bare(StatusCode::ACCEPTED));
        };
        let mut response = Response::new(answer.json.into());
        *response.status_mut() = answer.status;
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        Ok(response)
    }

    fn refusal(&self, problem: &Problem) -> Response {
        let mut response = problem.to_response();
        response.headers_mut().extend(match problem.status() {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, bearer_challenge(&self.public_url, problem))),
            StatusCode::METHOD_NOT_ALLOWED => Some((header::ALLOW, HeaderValue::from_static("POST"))),
            _ => None,
        });
        response
    }
}

fn is_loopback(origin: &str) -> bool {
    let authority = origin.strip_prefix("http://").or_else(|| origin.strip_prefix("https://")).unwrap_or_default();
    let with_port = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    matches!(with_port.map_or(authority, |(host, _)| host), "localhost" | "127.0.0.1" | "[::1]")
}

fn declares_json(headers: &HeaderMap) -> bool {
    let declared = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    declared.split(';').next().is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case("application/json"))
}

fn too_slow() -> Problem {
    Problem::new(StatusCode::REQUEST_TIMEOUT, "timeout", "The request took too long to arrive. Try again.")
}

fn bare(status: StatusCode) -> Response {
    let mut response = Response::new(Body::empty());
    *response.status_mut() = status;
    response
}

fn preflight() -> Response {
    let mut response = bare(StatusCode::NO_CONTENT);
    response.headers_mut().extend([
        // A page must be able to read the 401 or 405 that the other two get.
        (header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("POST, GET, DELETE")),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, HeaderValue::from_static(ALLOWED_HEADERS)),
        (header::ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("7200")),
    ]);
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_token_that_cannot_be_looked_up_is_not_called_bad() {
        let endpoint = Endpoint::new("https://hive.example", &[]);
        let response = endpoint.answer(Request::new(Body::empty()), async |_| Err(Problem::unavailable("Down."))).await;
        assert_eq!((response.status().as_u16(), response.headers().get(header::WWW_AUTHENTICATE)), (503, None));
    }
}
