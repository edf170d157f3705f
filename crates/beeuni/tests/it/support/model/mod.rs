//! A scripted model on loopback. It refuses what its vendor would refuse, and gives request n the script's step n.
//!
//! A request that the script has no step for yet waits for one, so a test holds a turn open by adding its steps late.

mod anthropic;
mod chat;
mod responses;

use std::{convert::Infallible, sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use beeuni_api::{
    Body, Request, Response,
    providers::{AddProvider, ProviderKind},
};
use futures_util::{StreamExt, stream};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::watch, task::JoinSet};

use super::{Person, TestResult};

pub const MODEL_KEY: &str = "sk-scripted-7f3a9c1e5b";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wire {
    Anthropic,
    Responses,
    Google,
    OpenRouter,
    /// Chat Completions as llama.cpp, Ollama and vLLM speak it.
    Compatible,
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub text: String,
    /// Each tool's name, and its arguments as written.
    pub calls: Vec<(String, String)>,
    /// It ends as at the limit on output.
    pub is_truncated: bool,
    /// The size of the request that it reports. Without it, 100.
    pub input_tokens: Option<u64>,
}

impl Reply {
    pub fn text(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::default().and_call(tool, arguments)
    }

    pub fn and_call(mut self, tool: &str, arguments: Value) -> Self {
        self.calls.push((tool.into(), arguments.to_string()));
        self
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    Answer(Reply),
    /// The reply's words, and then the stream ends without its closing events.
    BreakOff(Reply),
    /// The reply's words, and then silence.
    Stall(Reply),
    /// The reply's words, and its end once the script has another step.
    Linger(Reply),
    Fail {
        status: u16,
        message: String,
        retry_after: Option<u32>,
    },
}

/// A request that passed the vendor's checks, in no vendor's terms.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub system: String,
    pub tools: Vec<String>,
    /// The text of each user message and tool result, in order.
    pub told: Vec<String>,
    pub images: usize,
    pub body: Value,
}

impl Seen {
    pub fn last(&self) -> &str {
        self.told.last().map_or("", String::as_str)
    }
}

#[derive(Default)]
struct State {
    script: Vec<Step>,
    seen: Vec<Seen>,
    refusals: Vec<String>,
}

pub struct ScriptedModel {
    pub wire: Wire,
    pub base_url: String,
    state: Arc<watch::Sender<State>>,
    _serving: JoinSet<()>,
}

impl ScriptedModel {
    /// Starts one in Anthropic's format, as the default model of the person's account. They must be the operator.
    pub async fn of(person: &Person) -> TestResult<Self> {
        let model = Self::start(Wire::Anthropic).await?;
        person.call(model.provider(person)).await?;
        Ok(model)
    }

    pub async fn start(wire: Wire) -> TestResult<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let base_url = format!("http://{}/v1", listener.local_addr()?);
        let state = Arc::new(watch::Sender::new(State::default()));
        let mut serving = JoinSet::new();
        serving.spawn(serve(listener, wire, state.clone()));
        Ok(Self { wire, base_url, state, _serving: serving })
    }

    /// The call that adds it as the provider `scripted`.
    pub fn provider(&self, person: &Person) -> AddProvider {
        let (kind, model) = match self.wire {
            Wire::Anthropic => (ProviderKind::Anthropic, "claude-sonnet-5-5"),
            Wire::Responses => (ProviderKind::OpenaiResponses, "gpt-5.5"),
            Wire::Google => (ProviderKind::Google, "gemini-3-pro"),
            Wire::OpenRouter => (ProviderKind::Openrouter, "anthropic/claude-sonnet-5.5"),
            Wire::Compatible => (ProviderKind::Openai, "qwen3:8b"),
        };
        AddProvider {
            account_id: person.account_id,
            name: "scripted".parse().unwrap(),
            kind,
            base_url: Some(self.base_url.clone()),
            key: Some(MODEL_KEY.into()),
            models: vec![model.parse().unwrap()],
            context_window: None,
            max_output_tokens: None,
        }
    }

    pub fn then(&self, step: Step) -> &Self {
        self.state.send_modify(|state| state.script.push(step));
        self
    }

    pub fn answers(&self, reply: Reply) -> &Self {
        self.then(Step::Answer(reply))
    }

    pub fn says(&self, text: &str) -> &Self {
        self.answers(Reply::text(text))
    }

    pub fn calls(&self, tool: &str, arguments: Value) -> &Self {
        self.answers(Reply::call(tool, arguments))
    }

    pub fn fails(&self, status: u16, message: &str) -> &Self {
        self.then(Step::Fail { status, message: message.into(), retry_after: Some(0) })
    }

    /// Waits for the request with this number, counted from 0.
    pub async fn request(&self, number: usize) -> TestResult<Seen> {
        let mut changes = self.state.subscribe();
        let arrived =
            tokio::time::timeout(Duration::from_secs(90), changes.wait_for(|state| state.seen.len() > number));
        let missing = || format!("request {number} never came. Refused: {:?}", self.state.borrow().refusals);
        Ok(arrived.await.with_context(missing)??.seen[number].clone())
    }

    /// Why it refused requests, since this was last asked.
    pub fn take_refusals(&self) -> Vec<String> {
        let mut refusals = Vec::new();
        self.state.send_modify(|state| refusals = std::mem::take(&mut state.refusals));
        refusals
    }

    /// Fails if it refused a request, or got more or fewer than the script has steps.
    pub fn finish(self) -> TestResult {
        let State { script, seen, refusals } = &*self.state.borrow();
        ensure!(refusals.is_empty(), "the model refused: {refusals:?}");
        ensure!(script.len() == seen.len(), "{} requests came for {} steps", seen.len(), script.len());
        Ok(())
    }
}

async fn serve(listener: TcpListener, wire: Wire, state: Arc<watch::Sender<State>>) {
    let mut connections = JoinSet::new();
    while let Ok((connection, _)) = listener.accept().await {
        let state = state.clone();
        let service = service_fn(move |request: http::Request<hyper::body::Incoming>| {
            let answering = answer(wire, state.clone(), request.map(Body::from_http));
            async { Ok::<_, Infallible>(answering.await) }
        });
        let _ = connection.set_nodelay(true);
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(connection), service));
    }
}

async fn answer(wire: Wire, state: Arc<watch::Sender<State>>, request: Request) -> Response {
    let seen = match check(wire, request).await {
        Ok(seen) => seen,
        Err(error) => {
            state.send_modify(|state| state.refusals.push(error.to_string()));
            return failure(wire, 400, &error.to_string(), None);
        }
    };
    let mut number = 0;
    state.send_modify(|state| {
        number = state.seen.len();
        state.seen.push(seen.clone());
    });
    let step = state.subscribe().wait_for(|state| state.script.len() > number).await.unwrap().script[number].clone();
    let reply = match &step {
        Step::Fail { status, message, retry_after } => return failure(wire, *status, message, *retry_after),
        Step::Answer(reply) | Step::BreakOff(reply) | Step::Stall(reply) | Step::Linger(reply) => reply,
    };
    let [opening, closing] = match wire {
        Wire::Anthropic => anthropic::events(reply, number, &seen.body),
        Wire::Responses => responses::events(reply, number),
        _ => chat::events(reply, number, wire),
    };
    let (mut script, ending) = (state.subscribe(), step.clone());
    let closing = async move {
        match ending {
            Step::BreakOff(_) => return Vec::new(),
            Step::Stall(_) => std::future::pending().await,
            Step::Linger(_) => drop(script.wait_for(|state| state.script.len() > number + 1).await),
            _ => {}
        }
        closing
    };
    let events = stream::iter(opening).chain(stream::once(closing).flat_map(stream::iter));
    let frames = events.map(|event| match (event["type"].as_str(), event.as_str()) {
        (Some(name), _) => format!("event: {name}\ndata: {event}\n\n"),
        (_, Some(word)) => format!("data: {word}\n\n"),
        _ => format!(": keep-alive\n\ndata: {event}\n\n"),
    });
    let body = Body::from_stream(frames.map(|frame| Ok(frame.into())));
    http::Response::builder().header("content-type", "text/event-stream").body(body).unwrap()
}

async fn check(wire: Wire, request: Request) -> TestResult<Seen> {
    let (head, body) = request.into_parts();
    let header = |name: &str| head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let (path, key) = match wire {
        Wire::Anthropic => ("/v1/messages", Some(header("x-api-key"))),
        Wire::Responses => ("/v1/responses", header("authorization").strip_prefix("Bearer ")),
        _ => ("/v1/chat/completions", header("authorization").strip_prefix("Bearer ")),
    };
    ensure!(head.method == "POST" && head.uri == path, "no route {} {}", head.method, head.uri);
    ensure!(key == Some(MODEL_KEY), "wrong key");
    ensure!(header("content-type") == "application/json", "the body must be JSON");
    ensure!(wire != Wire::Anthropic || header("anthropic-version") == "2023-06-01", "anthropic-version is required");

    let body: Value = serde_json::from_slice(&body.bytes(usize::MAX).await?)?;
    ensure!(body["stream"] == true && body["model"].is_string(), "model and stream are required");
    let seen = match wire {
        Wire::Anthropic => anthropic::check(&body),
        Wire::Responses => responses::check(&body),
        _ => chat::check(&body, wire),
    };
    Ok(Seen { body, ..seen? })
}

fn failure(wire: Wire, status: u16, message: &str, retry_after: Option<u32>) -> Response {
    let kind = if status == 400 { "invalid_request_error" } else { "api_error" };
    let body = match wire {
        Wire::Anthropic => json!({ "type": "error", "error": { "type": kind, "message": message } }),
        Wire::Google => json!([{ "error": { "code": status, "message": message } }]),
        _ => json!({ "error": { "type": kind, "message": message } }),
    };
    let mut response = http::Response::builder().status(status).header("content-type", "application/json");
    if let Some(seconds) = retry_after {
        response = response.header("retry-after", seconds);
    }
    response.body(body.to_string().into()).unwrap()
}

/// `required` and `optional` are lists of field names, with spaces between.
fn fields(object: &Value, required: &str, optional: &str) -> TestResult {
    let present = object.as_object().with_context(|| format!("{object} must be an object"))?;
    for name in required.split_whitespace() {
        ensure!(present.contains_key(name), "{name} is required in {object}");
    }
    for name in present.keys() {
        ensure!(required.split(' ').chain(optional.split(' ')).any(|known| known == name), "unknown field {name}");
    }
    Ok(())
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> TestResult<String> {
    Ok(value.as_str().with_context(|| format!("{value} must be a string"))?.to_owned())
}

fn identifier(value: &Value) -> TestResult<String> {
    let name = text(value)?;
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    ensure!(is_plain && (1..=64).contains(&name.len()), "{name:?} does not match ^[a-zA-Z0-9_-]{{1,64}}$");
    Ok(name)
}

/// A text as a model streams it.
fn pieces(text: &str) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(text.len() / 200 + 7).map(String::from_iter).collect()
}

/// Every vendor demands one result for each tool call, before anything else is said.
#[derive(Default)]
struct Calls {
    open: Vec<String>,
    all: Vec<String>,
}

impl Calls {
    fn open(&mut self, id: &Value) -> TestResult {
        let id = identifier(id)?;
        ensure!(!self.all.contains(&id), "the tool call id {id} is not unique");
        self.all.push(id.clone());
        self.open.push(id);
        Ok(())
    }

    fn close(&mut self, id: &Value) -> TestResult {
        let at = self.open.iter().position(|open| id == open).with_context(|| format!("{id} answers no tool call"))?;
        self.open.remove(at);
        Ok(())
    }

    fn all_closed(&self) -> TestResult {
        ensure!(self.open.is_empty(), "the tool calls {:?} have no result", self.open);
        Ok(())
    }
}
