//! The one outbound client and proxy, with the address guard.

mod dial;
mod error;
mod guard;
mod link;
mod proxy;
mod rule;

use std::sync::Arc;

use bytes::Bytes;
pub use error::Error;
use http::{Request, Response, header};
use http_body_util::{Either, Full};
pub use hyper::body::Incoming;
use hyper_util::{
    client::legacy::Client,
    rt::{TokioExecutor, TokioTimer},
};
pub use proxy::{LocalProxy, Reach, drop_hop_headers};
pub use rule::HostRule;

use crate::{
    dial::{Dialer, destination},
    error::root_cause,
    guard::Guard,
    link::Connector,
};

type Body = Either<Full<Bytes>, Incoming>;

/// A way out. It honours the proxy variables and the system's CA store, and judges each address that it dials.
#[derive(Clone)]
pub struct Egress {
    dialer: Arc<Dialer>,
    client: Arc<Client<Connector, Body>>,
}

impl Egress {
    /// Reaches public addresses, and the private ones that are `allowed`. Refusals point to `setting`.
    pub fn guarded(allowed: Vec<HostRule>, setting: &'static str) -> Self {
        Self::new(Some(Guard { allowed, setting }))
    }

    /// Only for an address that the server's operator chose.
    pub fn unguarded() -> Self {
        Self::new(None)
    }

    fn new(guard: Option<Guard>) -> Self {
        let dialer = Arc::new(Dialer::new(guard));
        let client =
            Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(Connector(dialer.clone()));
        Self { dialer, client: Arc::new(client) }
    }

    /// Sends one request to an absolute URL. It follows no redirect, and sets no time limit but on connecting.
    pub async fn send(&self, request: Request<Bytes>) -> Result<Response<Incoming>, Error> {
        self.forward(request.map(|body| Either::Left(Full::new(body)))).await
    }

    async fn forward(&self, mut request: Request<Body>) -> Result<Response<Incoming>, Error> {
        match request.uri().scheme_str() {
            Some("https") => {}
            // Without a tunnel, the operator's proxy reads each request, and wants its password in each.
            Some("http") => {
                let password = self.dialer.upstream_proxy(request.uri()).and_then(|proxy| proxy.basic_auth().cloned());
                request.headers_mut().extend(password.map(|password| (header::PROXY_AUTHORIZATION, password)));
            }
            _ => return Err(Error::Refused("Only http:// and https:// addresses can be reached.".into())),
        }
        let (host, port) = destination(request.uri())?;
        self.client.request(request).await.map_err(|error| {
            let address = format!("{host}:{port}");
            if error.is_connect() {
                return Error::reaching(&address, &error);
            }
            Error::Lost { address, cause: root_cause(&error).to_string() }
        })
    }
}
