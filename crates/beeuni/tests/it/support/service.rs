//! The far side of a connector: an HTTP service on loopback that answers as a test says, and keeps what it was sent.

use std::{convert::Infallible, sync::Arc};

use beeuni_api::{Body, Response};
use bytes::Bytes;
use futures_util::{FutureExt, future::BoxFuture};
use http::HeaderMap;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::TestResult;

#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    /// The path and the query, as they were on the wire.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Received {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    /// One parameter of the query, decoded. Empty where there is none.
    pub fn query(&self, name: &str) -> String {
        let query = self.target.split_once('?').unwrap_or_default().1;
        url::form_urlencoded::parse(query.as_bytes()).find(|(own, _)| own == name).unwrap_or_default().1.into()
    }

    /// Empty where there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }
}

type Script = dyn Fn(Received) -> BoxFuture<'static, Response> + Send + Sync;

#[derive(Clone)]
pub struct Service {
    /// Its origin, with no final slash.
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Service {
    pub async fn start(script: impl Fn(&Received) -> Response + Send + Sync + 'static) -> TestResult<Self> {
        Self::start_async(move |request| std::future::ready(script(&request))).await
    }

    /// Answers with the method, target, `Authorization` and body of each request.
    pub async fn echoing() -> TestResult<Self> {
        Self::start(echo).await
    }

    /// For a script that waits.
    pub async fn start_async<F>(script: impl Fn(Received) -> F + Send + Sync + 'static) -> TestResult<Self>
    where
        F: Future<Output = Response> + Send + 'static,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let service = Self { url: format!("http://{}", listener.local_addr()?), received: Arc::default() };
        let (serving, script): (_, Arc<Script>) = (service.clone(), Arc::new(move |request| script(request).boxed()));
        tokio::spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                let (service, script) = (serving.clone(), script.clone());
                let answer = service_fn(move |request| service.clone().answer(request, script.clone()));
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(connection), answer));
            }
        });
        Ok(service)
    }

    async fn answer(self, request: http::Request<Incoming>, script: Arc<Script>) -> Result<Response, Infallible> {
        let (parts, body) = request.into_parts();
        let body = Body::from_http(body).bytes(usize::MAX).await.unwrap_or_default();
        let (method, target) = (parts.method.to_string(), parts.uri.to_string());
        let request = Received { method, target, headers: parts.headers, body };
        self.received.lock().push(request.clone());
        Ok(script(request).await)
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().clone()
    }

    pub fn last(&self) -> Received {
        self.received().pop().expect("the service has had no request")
    }
}

pub fn reply(status: u16, headers: &[(&str, &str)], body: impl Into<Body>) -> Response {
    let start = http::Response::builder().status(status);
    headers.iter().fold(start, |reply, (name, value)| reply.header(*name, *value)).body(body.into()).unwrap()
}

pub fn json_reply(status: u16, body: &Value) -> Response {
    reply(status, &[("content-type", "application/json")], body.to_string())
}

pub fn echo(request: &Received) -> Response {
    let (method, target, authorization) = (&request.method, &request.target, request.header("authorization"));
    let body = request.text();
    json_reply(200, &json!({ "method": method, "target": target, "authorization": authorization, "body": body }))
}
