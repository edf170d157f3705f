//! Another git host, on loopback: git's own `http-backend`, in front of a checkout.

use std::{process::Stdio, sync::Arc};

use anyhow::Context;
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use http::{Request, Response, header};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::{io::AsyncWriteExt, net::TcpListener};

use crate::support::*;

#[derive(Clone)]
pub enum Manner {
    /// Anyone reads, and nobody pushes.
    Public,
    /// Takes no token.
    Expired,
    /// Wants this `user:password`, and repeats a wrong one in its refusal.
    Private(&'static str),
    /// Sends git to this address and port.
    Redirecting(String),
    /// Answers everything with a web page.
    NotGit,
}

pub struct Upstream {
    pub address: String,
    pub url: String,
    pub checkout: Checkout,
    /// For each request, the `user:password` that came with it.
    pub logins: Mutex<Vec<String>>,
    pub manner: Mutex<Manner>,
}

impl Upstream {
    pub async fn start(manner: Manner) -> TestResult<Arc<Self>> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let (address, checkout) = (listener.local_addr()?.to_string(), Checkout::init().await?);
        checkout.git("config receive.denyCurrentBranch updateInstead").await?;
        let url = format!("http://{address}/repo");
        let upstream = Arc::new(Self { address, url, checkout, logins: Mutex::default(), manner: manner.into() });
        let serving = upstream.clone();
        tokio::spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                let upstream = serving.clone();
                let service = service_fn(move |request| upstream.clone().answer(request));
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(connection), service));
            }
        });
        Ok(upstream)
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> TestResult<Response<Full<Bytes>>> {
        let encoded = request.headers().get(header::AUTHORIZATION).map_or(&[][..], |value| &value.as_bytes()[6..]);
        let login = String::from_utf8(BASE64_STANDARD.decode(encoded)?)?;
        self.logins.lock().push(login.clone());
        let (reply, manner) = (Response::builder(), self.manner.lock().clone());
        Ok(match &manner {
            Manner::NotGit => reply.body("<html>Welcome</html>\n".into())?,
            Manner::Redirecting(to) => {
                reply.status(302).header(header::LOCATION, format!("http://{to}{}", request.uri())).body("".into())?
            }
            Manner::Private(_) | Manner::Expired if login.is_empty() || matches!(manner, Manner::Expired) => {
                reply.status(401).header(header::WWW_AUTHENTICATE, "Basic realm=\"git\"").body("".into())?
            }
            Manner::Private(right) if login != *right => {
                reply.status(404).header(header::CONTENT_TYPE, "text/plain").body(format!("Who is {login}?").into())?
            }
            _ => self.run_backend(request, &login).await?,
        })
    }

    async fn run_backend(&self, request: Request<Incoming>, login: &str) -> TestResult<Response<Full<Bytes>>> {
        let (head, body) = request.into_parts();
        let mut git = self.checkout.command("http-backend");
        git.env("GIT_PROJECT_ROOT", self.checkout.path("")).env("GIT_HTTP_EXPORT_ALL", "1");
        git.env("PATH_INFO", head.uri.path().replace("/repo", "/.git")).env("REQUEST_METHOD", head.method.as_str());
        git.env("QUERY_STRING", head.uri.query().unwrap_or_default());
        let header = |name| head.headers.get(name).map_or("", |value| value.to_str().unwrap());
        git.env("CONTENT_TYPE", header(header::CONTENT_TYPE))
            .env("HTTP_CONTENT_ENCODING", header(header::CONTENT_ENCODING));
        git.env("REMOTE_USER", login.split(':').next().unwrap_or_default());
        let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        git.stdin.take().context("no input")?.write_all(&body.collect().await?.to_bytes()).await?;

        let output = git.wait_with_output().await?.stdout;
        let head_length = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").context("no headers")?;
        let headers = str::from_utf8(&output[..head_length])?.lines().filter_map(|line| line.split_once(": "));
        let reply = headers.fold(Response::builder(), |reply, (name, value)| match name {
            "Status" => reply.status(&value[..3]),
            _ => reply.header(name, value),
        });
        Ok(reply.body(output[head_length + 4..].to_vec().into())?)
    }
}
