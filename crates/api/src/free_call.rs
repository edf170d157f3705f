//! A call that names its route in text, as `call_api` and `beeuni api` do, and what an MCP tool may not reach that way.

use http::{Method, header};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde_json::{Map, Value};

use crate::{Body, Client, Problem, ProjectId, Request, Response, SessionId, excerpt, input::plain};

const METHODS: [Method; 6] = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE, Method::HEAD];
const MAX_PATH_BYTES: usize = 4096;
/// What people type into a path, and a URI cannot hold.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`');

#[derive(Clone, Debug, Default)]
pub struct FreeCall {
    pub method: String,
    /// Starts with `/v1/`, and may end with a query.
    pub path: String,
    /// Fills `{projectId}`.
    pub project_id: Option<ProjectId>,
    /// Fills `{sessionId}`.
    pub session_id: Option<SessionId>,
    pub query: Map<String, Value>,
    pub body: Option<Value>,
}

impl Client {
    /// Returns the response whatever its status. An MCP tool is refused OAuth, MCP itself, and streams.
    pub async fn call_freely(&self, call: FreeCall) -> Result<Response, Problem> {
        if call.path.len() > MAX_PATH_BYTES {
            return Err(Problem::invalid_input(format!("The path is over {MAX_PATH_BYTES} bytes. Shorten it.")));
        }
        let is_tool = self.mcp_tool().is_some();
        if is_tool {
            refuse_other_protocols(&call.path)?;
        }
        let response = self.send(call.into_request()?).await?;
        if is_tool && response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "text/event-stream") {
            return Err(Problem::invalid_input(
                "This route is a stream, which a tool cannot return. Follow a session with `read_session` and \
                 `wait_seconds`, or a command with `run_command` and its `job_id`.",
            ));
        }
        Ok(response)
    }
}

impl FreeCall {
    fn into_request(self) -> Result<Request, Problem> {
        let method = METHODS.into_iter().find(|method| method.as_str().eq_ignore_ascii_case(self.method.trim()));
        let method = method.ok_or_else(|| {
            let given = excerpt(&self.method);
            Problem::invalid_input(format!("{given} is not a method. Use GET, POST, PUT, PATCH or DELETE."))
        })?;
        let target = self.target()?;

        // The server reads input from one place, and would pass over the other in silence.
        let takes_body = matches!(method, Method::POST | Method::PUT | Method::PATCH);
        let body = self.body.filter(|body| body.as_object().is_none_or(|fields| !fields.is_empty()));
        if takes_body && !self.query.is_empty() {
            return Err(Problem::invalid_input(format!("A {method} takes no query. Put its fields in the body.")));
        }
        if !takes_body && body.is_some() {
            return Err(Problem::invalid_input(format!("A {method} takes no body. Put its fields in the query.")));
        }

        let request = http::Request::builder().method(method).uri(target);
        match body {
            Some(body) => request.header(header::CONTENT_TYPE, "application/json").body(body.to_string().into()),
            None => request.body(Body::empty()),
        }
        .map_err(|error| Problem::invalid_input(format!("The path cannot be sent ({error}). Percent-encode it.")))
    }

    fn target(&self) -> Result<String, Problem> {
        let mut path = format!("/{}", self.path.trim().trim_start_matches('/'));
        if !path.starts_with("/v1/") {
            let given = excerpt(&self.path);
            let detail = format!("{given} is not a path of the API. Start it with /v1/, and leave out the host.");
            return Err(Problem::invalid_input(detail));
        }
        if let Some(project_id) = self.project_id {
            path = path.replace("{projectId}", project_id.as_str());
        }
        if let Some(session_id) = self.session_id {
            path = path.replace("{sessionId}", session_id.as_str());
        }
        let mut segments = path.split('?').take(1).flat_map(|route| route.split('/'));
        if let Some(unfilled) = segments.find(|segment| segment.starts_with('{') && segment.ends_with('}')) {
            let other_way = if unfilled == "{projectId}" { ", or name the project" } else { "" };
            let detail = format!("The path still holds {}. Put the value in its place{other_way}.", excerpt(unfilled));
            return Err(Problem::invalid_input(detail));
        }

        let mut target = utf8_percent_encode(&path, ESCAPED).to_string();
        let mut query = form_urlencoded::Serializer::new(String::new());
        for (name, value) in self.query.iter().filter(|(_, value)| !value.is_null()) {
            query.append_pair(name, &plain(value.clone()));
        }
        let query = query.finish();
        if !query.is_empty() {
            target = format!("{target}{}{query}", if path.contains('?') { '&' } else { '?' });
        }
        Ok(target)
    }
}

fn refuse_other_protocols(path: &str) -> Result<(), Problem> {
    let segments = loosest_reading(path);
    let detail = match segments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["v1", "oauth", ..] => {
            "No tool can call /v1/oauth/*, where credentials are made and revoked. A person manages connected apps \
             in the web app, under Settings."
        }
        ["v1", "mcp", ..] => "This path leads to the MCP endpoint, which no tool can call. Call the tool itself.",
        _ => return Ok(()),
    };
    Err(Problem::forbidden(detail).with_code("path_refused"))
}

/// The segments that the most forgiving client, proxy or router could make of a path or a URL.
fn loosest_reading(path: &str) -> Vec<String> {
    let mut text = path.split('?').next().unwrap_or_default().to_owned();
    loop {
        let decoded = percent_decode_str(&text).decode_utf8_lossy();
        if decoded == text {
            break;
        }
        text = decoded.into_owned();
    }
    text.retain(|character| !character.is_whitespace() && !character.is_control());
    let text = text.to_lowercase().replace('\\', "/");

    let mut segments = Vec::new();
    for part in text.split('/') {
        match part.split([';', '?', '#']).next().unwrap_or_default() {
            "" | "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name.to_owned()),
        }
    }
    // What stands before the version is a scheme, a host or a proxy's prefix.
    segments.into_iter().skip_while(|segment| segment != "v1").collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    /// One of the ways to write a character: as it is, in capitals, escaped, or escaped twice.
    fn spelling(character: char) -> impl Strategy<Value = String> {
        let code = character as u8;
        prop_oneof![
            4 => Just(character.to_string()),
            1 => Just(character.to_ascii_uppercase().to_string()),
            1 => Just(format!("%{code:02x}")),
            1 => Just(format!("%25{code:02X}")),
        ]
    }

    fn disguised(segments: &'static [&'static str]) -> impl Strategy<Value = String> {
        const JOINS: &[&str] = &["/", "//", "/./", "\\", "/x/../", "/projects/y/../../", ";a=b/", "/\t"];
        let start = prop::sample::select(&["", "/", "//", " /", "/../", "http://h:1/", "HTTPS://u@h//", "//h/"][..]);
        let joins = prop::collection::vec(prop::sample::select(JOINS), segments.len());
        let end = prop::sample::select(&["", "/", "/.", "?a=/../..", "#top", " ", "/x/.."][..]);
        let path = joins.prop_flat_map(move |joins| {
            let text: String = segments.iter().zip(joins).flat_map(|(segment, join)| [join, segment]).skip(1).collect();
            text.chars().map(spelling).collect::<Vec<_>>()
        });
        (start, path, end).prop_map(|(start, path, end)| format!("{start}{}{end}", path.concat()))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..ProptestConfig::default() })]

        #[test]
        fn mcp_and_oauth_are_refused_however_they_are_spelled(
            path in prop_oneof![disguised(&["v1", "mcp"]), disguised(&["v1", "oauth", "token"])],
        ) {
            prop_assert!(refuse_other_protocols(&path).is_err());
        }

        #[test]
        fn a_route_that_only_mentions_them_is_not(
            path in prop_oneof![disguised(&["v1", "projects", "mcp"]), disguised(&["v1", "skills", "v1", "oauth"])],
        ) {
            prop_assert!(refuse_other_protocols(&path).is_ok());
        }
    }

    #[test]
    fn placeholders_and_the_query_are_filled_in() {
        let project_id = ProjectId::generate();
        let call = FreeCall {
            path: "v1/projects/{projectId}/files?ref=my branch".into(),
            project_id: Some(project_id),
            query: json!({ "path": "a&b é", "limit": 2, "cursor": null }).as_object().cloned().unwrap(),
            ..FreeCall::default()
        };
        let expected = format!("/v1/projects/{project_id}/files?ref=my%20branch&path=a%26b+%C3%A9&limit=2");
        assert_eq!(call.target(), Ok(expected));
    }
}
