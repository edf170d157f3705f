use std::fmt;

use http::{HeaderValue, StatusCode, header};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Body, Response};

/// Every error of the API, as an RFC 9457 problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub status: u16,
    pub title: String,
    /// A stable name for the kind of error.
    pub code: String,
    /// What went wrong, and what to do next.
    pub detail: String,
}

macro_rules! kinds {
    ($($code:ident: $status:ident),* $(,)?) => {$(
        pub fn $code(detail: impl Into<String>) -> Self {
            Self::new(StatusCode::$status, stringify!($code), detail)
        }
    )*};
}

impl Problem {
    pub fn new(status: StatusCode, code: &str, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or("Error").to_owned();
        Self { status: status.as_u16(), title, code: code.to_owned(), detail: detail.into() }
    }

    kinds! {
        invalid_input: BAD_REQUEST,
        unauthenticated: UNAUTHORIZED,
        invalid_token: UNAUTHORIZED,
        forbidden: FORBIDDEN,
        not_found: NOT_FOUND,
        conflict: CONFLICT,
        too_large: PAYLOAD_TOO_LARGE,
        rate_limited: TOO_MANY_REQUESTS,
        internal: INTERNAL_SERVER_ERROR,
        bad_gateway: BAD_GATEWAY,
        unavailable: SERVICE_UNAVAILABLE,
    }

    /// Gives the problem a code of its own, for a case that clients must tell apart.
    #[must_use]
    pub fn with_code(self, code: &str) -> Self {
        Self { code: code.to_owned(), ..self }
    }

    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    pub fn to_response(&self) -> Response {
        let mut response = Response::new(Body::from(serde_json::to_vec(self).unwrap_or_default()));
        *response.status_mut() = self.status();
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/problem+json"));
        response
    }

    /// Reads a failed response, which may have come from a proxy and not from Beeuni.
    pub async fn from_response(response: Response) -> Self {
        let status = response.status();
        let body = response.into_body().bytes(1 << 20).await.unwrap_or_default();
        serde_json::from_slice(&body).unwrap_or_else(|_| {
            let detail = format!("The answer was {status}, and not from Beeuni's API. Check the server's address.");
            Self::new(status, "unexpected_reply", detail)
        })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.detail)
    }
}

impl std::error::Error for Problem {}
