use http::{HeaderMap, StatusCode};
use serde_json::json;

use crate::{Failure, FailureKind::*};

#[test]
fn each_vendors_errors_are_sorted_by_what_would_help() {
    for (status, error, kind) in [
        (400, json!({ "message": "prompt is too long: 210000 tokens > 200000 maximum" }), ContextOverflow),
        (400, json!({ "message": "Your input is long", "code": "context_length_exceeded" }), ContextOverflow),
        (400, json!({ "message": "The input token count exceeds the maximum number of tokens" }), ContextOverflow),
        (400, json!({ "message": "This model's maximum context length is 8192 tokens" }), ContextOverflow),
        (400, json!({ "message": "the request exceeds the available context size" }), ContextOverflow),
        (429, json!({ "message": "This exceeds the maximum number of tokens a minute" }), Transient),
        (529, json!({ "message": "Overloaded" }), Transient),
        (503, json!("Loading model"), Transient),
        (429, json!({ "message": "Check your plan", "code": "insufficient_quota" }), OutOfCredit),
        (400, json!({ "message": "Your credit balance is too low to access the API" }), OutOfCredit),
        (500, json!({ "message": "image input is not supported" }), Rejected),
        (308, json!(""), Rejected),
        (401, json!({ "message": "invalid x-api-key" }), Unauthorized),
    ] {
        let body = json!({ "error": error }).to_string();
        let failure = Failure::from_response(StatusCode::from_u16(status).unwrap(), &HeaderMap::new(), body.as_bytes());
        assert_eq!(failure.kind, kind, "{body}");
    }
}

#[test]
fn a_proxys_page_and_its_retry_after_are_passed_on() {
    let headers = HeaderMap::from_iter([(http::header::RETRY_AFTER, 7.into())]);
    assert_eq!(
        Failure::from_response(StatusCode::BAD_GATEWAY, &headers, b"No upstream\n"),
        Failure { kind: Transient, message: "HTTP 502: No upstream".into(), retry_after_ms: Some(7000) }
    );
}
