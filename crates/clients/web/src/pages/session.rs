//! A session's state and transcript, to read.

use askama::Template;
use beeuni_api::sessions::{GetSession, ReadTranscript, Role, Session, ToolCall, Transcript};
use serde_json::Value;

use crate::{
    Result,
    frame::Frame,
    respond::{redirect, render},
    visit::Visit,
};

const MESSAGES_PER_PAGE: u32 = 100;

#[derive(Template)]
#[template(path = "session.html")]
struct SessionPage {
    visit: Visit,
    frame: Frame,
    session: Session,
    transcript: Transcript,
}

impl SessionPage {
    /// Each argument by its name. A text shows as it is, without JSON's escapes.
    fn arguments(call: &ToolCall) -> Vec<(&str, String)> {
        let plain = |value: &Value| value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned);
        match &call.input {
            Value::Object(arguments) => arguments.iter().map(|(name, value)| (name.as_str(), plain(value))).collect(),
            malformed => vec![("input", plain(malformed))],
        }
    }
}

pub async fn show(visit: Visit) -> Result {
    let (session_id, before) = (visit.path.parse("sessionId")?, visit.query.number("before")?);
    let session = visit.call(GetSession { session_id }).await?;
    if session.project_id != visit.project_id()? {
        return redirect(&session.url);
    }
    let limit = Some(MESSAGES_PER_PAGE);
    let transcript =
        visit.call(ReadTranscript { session_id, limit, before, wait_seconds: None, max_tool_bytes: None }).await?;
    render(&SessionPage { frame: Frame::load(&visit).await?, visit, session, transcript })
}
