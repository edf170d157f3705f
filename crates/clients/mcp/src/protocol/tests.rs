//! What no real tool does on demand: panic, or never return.

use std::sync::Arc;

use beeuni_api::{Client, Problem, Request, Response, Transport, UserId};
use futures_util::future::{BoxFuture, pending};
use tokio::time::Instant;

use super::*;
use crate::{
    output::Output,
    tool::{Hints, tool},
};

struct Silent;

impl Transport for Silent {
    fn send(&self, _: Request) -> BoxFuture<'_, Result<Response, Problem>> {
        Box::pin(pending())
    }
}

tool! {
    /// Goes wrong.
    Misbehave: "misbehave", "Misbehave", Hints::READS,
    arguments: { panics: bool },
}

async fn misbehave(client: Client, Misbehave { panics }: Misbehave) -> Result<Output, Problem> {
    assert!(!panics);
    Ok(Output::json(&client.call(beeuni_api::users::GetMe {}).await?))
}

async fn answer_to(panics: bool) -> Value {
    let caller =
        Caller { client: Client::new(Arc::new(Silent)), user_id: UserId::generate(), deadline: Instant::now() };
    let params = json!({ "name": "misbehave", "arguments": { "panics": panics } });
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string();
    let answer = Protocol::new(vec![Tool::new(misbehave)]).answer(&HeaderMap::new(), body.as_bytes(), &caller).await;
    serde_json::from_slice(&answer.unwrap().json).unwrap()
}

#[tokio::test]
async fn a_tool_that_panics_is_an_internal_error() {
    let answer = answer_to(true).await;
    assert_eq!((&answer["id"], &answer["error"]["code"]), (&json!(1), &json!(-32603)));
}

#[tokio::test]
async fn a_tool_that_outlasts_the_deadline_is_answered_for() {
    let result = &answer_to(false).await["result"];
    assert_eq!(result["isError"], true);
    assert!(result["content"][0]["text"].as_str().unwrap().contains("call again"));
}
