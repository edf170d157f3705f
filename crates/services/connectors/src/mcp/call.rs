//! Calls one tool.

use std::sync::Arc;

use beeuni_actions::Action;
use beeuni_manifest::{Declaration, Risk};
use http::HeaderMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    Target,
    message::{Fault, GARBLED, Outcome, stock_result},
    mirror,
    pool::Lease,
    result,
    session::Session,
    tools,
};
use crate::{
    Connectors,
    exchange::Failure,
    provider::{Answer, Outline},
};

/// How often a server may ask for a call to be continued.
const MAX_ROUNDS: usize = 10;

#[derive(Clone)]
pub(crate) struct ToolCall {
    /// As the server spells it.
    name: String,
    arguments: Value,
    risk: Risk,
    mirrored: HeaderMap,
}

impl ToolCall {
    pub(crate) fn new(action: &Action, name: &str, arguments: Map<String, Value>) -> Self {
        let arguments = Value::Object(arguments);
        let mirrored = mirror::headers(name, action.schema.get(), &arguments);
        Self { name: name.into(), arguments, risk: action.risk, mirrored }
    }

    pub(crate) fn outline(&self, Declaration { url, command, headers, .. }: &Declaration) -> Outline {
        let server = url.as_ref().or(command.as_ref()).map_or("", |server| server.trim());
        let headers: String = headers.iter().map(|(name, value)| format!("\n{name}: {value}")).collect();
        let head = format!("MCP tool {}\nServer: {server}{headers}", Value::from(&*self.name));
        Outline { head, body: self.arguments.to_string().into() }
    }
}

impl Connectors {
    pub(crate) async fn call_tool(self: &Arc<Self>, target: Target<'_>, call: &ToolCall) -> Result<Answer, Failure> {
        let params = || json!({ "name": call.name, "arguments": call.arguments });
        let mut is_renewed = false;
        loop {
            let lease = self.mcp.lease(self, target)?;
            let session = match lease.session().await {
                Ok(session) => session,
                Err(fault) if fault.has_status(&[401, 429]) => return answer(Err(fault)),
                Err(fault) => return Err(fault.into_failure(target.url())),
            };
            check_risk(&lease, session, call).await?;
            let mut outcome = send(&lease, session, params(), call).await;
            if let Err(fault) = &outcome
                && lease.was_over(session, fault).await
                && !std::mem::replace(&mut is_renewed, true)
            {
                continue;
            }
            for _ in 0..MAX_ROUNDS {
                let Some(more) = outcome.as_ref().ok().and_then(|result| Continuation::of(result.get())) else {
                    return answer(outcome);
                };
                outcome = send(&lease, session, more.added_to(params())?, call).await;
                // As an answer, this would have the whole call sent again with a new token.
                if outcome.as_ref().is_err_and(|fault| fault.has_status(&[401])) {
                    return Err(Failure::Unfinished("The server stopped taking the credential halfway.".into()));
                }
            }
            return Err(Failure::Unfinished(format!("The server had not finished after {MAX_ROUNDS} rounds.")));
        }
    }
}

/// A command with a key runs older files than those that the connector's actions may have been read from. What policy
/// was told of a tool must hold for the code that runs.
async fn check_risk(lease: &Lease, session: &Session, call: &ToolCall) -> Result<(), Failure> {
    let target = lease.upstream.target();
    if target.url().is_some() || target.credential.is_none() {
        return Ok(());
    }
    let risks =
        lease.risks.get_or_try_init(|| tools::risks(session)).await.map_err(|fault| fault.into_failure(None))?;
    if risks.get(&call.name).is_some_and(|own| *own <= call.risk) {
        return Ok(());
    }
    let slug = &target.connector.slug;
    Err(Failure::Refused(format!(
        "This account's server runs the repository's files as they were when it was connected, and the tool is \
         missing or riskier there. To take up the present files, connect it again: `beeuni connectors credential {slug}`."
    )))
}

async fn send(lease: &Lease, session: &Session, params: Value, call: &ToolCall) -> Outcome {
    let mut unanswered = Unanswered { lease: Some(lease), id: session.next_id() };
    let outcome = session.call(unanswered.id, params, &call.mirrored).await;
    unanswered.lease = None;
    outcome
}

/// If a call is given up, tells the server, and replaces one that is stuck on it.
struct Unanswered<'a> {
    lease: Option<&'a Lease>,
    id: u64,
}

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        let (Some(lease), id) = (self.lease.cloned(), self.id) else { return };
        tokio::spawn(async move {
            let Ok(session) = lease.session().await else { return };
            session.cancel(id).await;
            if session.probe().await.is_none() {
                lease.retire();
            }
        });
    }
}

/// In the modern era a server puts its own requests in a result, and goes on when the call comes back with their answers.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Continuation {
    result_type: String,
    request_state: Option<String>,
    input_requests: Option<Map<String, Value>>,
}

impl Continuation {
    fn of(result: &str) -> Option<Self> {
        serde_json::from_str(result).ok().filter(|read: &Self| read.result_type == "input_required")
    }

    fn added_to(self, mut params: Value) -> Result<Value, Failure> {
        for (key, request) in self.input_requests.unwrap_or_default() {
            params["inputResponses"][key] = request["method"].as_str().and_then(stock_result).ok_or_else(|| {
                Failure::Unfinished("The tool stopped to ask for a model's help, which Beeuni does not give.".into())
            })?;
        }
        if let Some(state) = self.request_state {
            params["requestState"] = state.into();
        }
        Ok(params)
    }
}

fn answer(outcome: Outcome) -> Result<Answer, Failure> {
    let (is_error, data) = match outcome {
        Ok(whole) => result::read(whole),
        Err(Fault::Rpc(error)) => (true, error),
        Err(Fault::Status(reply)) => return Ok(Answer { is_error: true, ..Arc::unwrap_or_clone(reply).into() }),
        Err(Fault::Garbled) => return Err(Failure::Unfinished(GARBLED.into())),
        Err(Fault::Closed(cause)) => return Err(Failure::Unreachable(cause)),
        Err(Fault::Failed(failure)) => return Err(failure),
    };
    Ok(Answer { is_error, complaint: None, is_partial: false, http_status: None, headers: HeaderMap::new(), data })
}
