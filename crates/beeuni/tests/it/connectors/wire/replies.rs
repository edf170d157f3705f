use beeuni_api::connectors::CallAction;

use super::*;

/// A content type, a body, and the JSON that the caller gets.
const REPLIES: [(&str, &[u8], &str); 14] = [
    (
        "application/json",
        br#"{"n":123456789012345678901234567890,"x":0.10}"#,
        r#"{"n":123456789012345678901234567890,"x":0.10}"#,
    ),
    ("application/problem+json", b"\xef\xbb\xbf[1]\r\n", "[1]"),
    ("application/json", b"42", "42"),
    ("text/plain", b"42", r#""42""#),
    ("text/html", br#"{"a":1}"#, r#"{"a":1}"#),
    ("application/json", b"{\"cut\":", r#""{\"cut\":""#),
    ("text/csv; charset=\"ISO-8859-1\"", b"caf\xe9", r#""café""#),
    ("application/json; charset=utf-16", b"\xff\xfe[\x001\x00]\x00", "[1]"),
    ("image/svg+xml", b"<svg/>", r#""<svg/>""#),
    ("", b"plain", r#""plain""#),
    ("image/gif", b"GIF89a", r#"{"content_type":"image/gif","size":6,"content_base64":"R0lGODlh"}"#),
    ("text/plain", b"caf\xe9", r#"{"content_type":"text/plain","size":4,"content_base64":"Y2Fm6Q=="}"#),
    ("", b"\x00\x01", r#"{"content_type":"application/octet-stream","size":2,"content_base64":"AAE="}"#),
    ("application/json", b"", "null"),
];

#[tokio::test]
async fn json_keeps_every_digit_text_its_characters_and_a_file_its_bytes() -> TestResult {
    let service = Service::start(|request| {
        let (content_type, body, _) = REPLIES[request.path()[1..].parse::<usize>().unwrap()];
        let headers = Vec::from_iter((!content_type.is_empty()).then_some(("content-type", content_type)));
        reply(200, &headers, bytes::Bytes::from_static(body))
    })
    .await?;
    let workspace = workspace_with(json!({ "api": { "provider": "http", "base_url": service.url } }), "").await?;

    for (index, (content_type, _, expected)) in REPLIES.into_iter().enumerate() {
        let call = workspace.here(json!({ "tool": "api.get", "args": { "path": format!("/{index}") } }));
        let result = workspace.ada.call(serde_json::from_value::<CallAction>(call)?).await?;
        assert_eq!(result.data.as_ref().map_or("null", |data| data.get()), expected, "{content_type}");
    }
    workspace.server.finish().await
}
