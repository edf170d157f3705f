//! An HTTP proxy, so that sandboxes and child processes pass the same guard as the server's own requests.

use std::{convert::Infallible, io, net::Ipv4Addr, sync::Arc};

use http::{HeaderMap, Method, Request, Response, StatusCode, Uri, header};
use http_body_util::{Either, Full};
use hyper::{body::Incoming, ext::ReasonPhrase, server::conn::http1, service::service_fn, upgrade::OnUpgrade};
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use tokio_util::task::AbortOnDropHandle;

use crate::{Body, Egress, Error, HostRule, dial::destination, rule::address_of};

/// What a proxy's client may ask for. The guard still judges each address.
#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    Public,
    Nothing,
    Hosts(Vec<HostRule>),
    /// Only what each of these allows.
    AllOf(Vec<Reach>),
}

impl Reach {
    fn admit(&self, url: &Uri) -> Result<(), Error> {
        let (host, port) = destination(url)?;
        match self {
            Self::Public => Ok(()),
            Self::AllOf(reaches) => reaches.iter().try_for_each(|reach| reach.admit(url)),
            Self::Hosts(rules) if rules.iter().any(|rule| rule.matches(&host, address_of(&host), port)) => Ok(()),
            Self::Hosts(_) | Self::Nothing => Err(Error::Refused(format!(
                "The `network` of this session's agent does not include {host}. A manager can add it in beeuni.yaml."
            ))),
        }
    }
}

type Tunnel = (OnUpgrade, TcpStream);

impl Egress {
    /// Acts as a proxy on a connection until it closes.
    pub async fn serve_proxy(&self, connection: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, reach: &Reach) {
        self.serve_noting_failure(connection, reach, &Mutex::default()).await;
    }

    async fn serve_noting_failure(
        &self,
        connection: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        reach: &Reach,
        failure: &Mutex<Option<Error>>,
    ) {
        let tunnel = &Mutex::new(None);
        let service = service_fn(|request| async move {
            let response = self.relay(request, reach, tunnel).await;
            Ok::<_, Infallible>(response.unwrap_or_else(|error| explain(failure.lock().insert(error))))
        });
        let serving =
            http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(connection), service);
        let _ = serving.with_upgrades().await;

        // Carried here and not in a task of its own, so that it ends when this future is dropped.
        let opened = tunnel.lock().take();
        if let Some((upgrade, mut outside)) = opened
            && let Ok(inside) = upgrade.await
        {
            let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(inside), &mut outside).await;
        }
    }

    async fn relay(
        &self,
        mut request: Request<Incoming>,
        reach: &Reach,
        tunnel: &Mutex<Option<Tunnel>>,
    ) -> Result<Response<Body>, Error> {
        reach.admit(request.uri())?;
        if request.method() == Method::CONNECT {
            let (host, port) = destination(request.uri())?;
            let url = format!("https://{host}:{port}").parse().map_err(|error| Error::reaching("that host", &error))?;
            let outside = self.dialer.dial(&url).await?.stream;
            *tunnel.lock() = Some((hyper::upgrade::on(&mut request), outside));
            return Ok(Response::new(Either::Left(Full::default())));
        }
        drop_hop_headers(request.headers_mut());
        // Set again from the URL, which is what was judged.
        request.headers_mut().remove(header::HOST);
        let mut response = self.forward(request.map(Either::Right)).await?;
        drop_hop_headers(response.headers_mut());
        Ok(response.map(Either::Right))
    }

    /// A proxy on loopback for a child process, such as git. It stops when dropped.
    pub async fn local_proxy(&self) -> io::Result<LocalProxy> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let failure = Arc::new(Mutex::default());
        let (egress, noted) = (self.clone(), failure.clone());
        let accepting = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((connection, _)) = listener.accept().await {
                let (egress, noted) = (egress.clone(), noted.clone());
                connections.spawn(async move { egress.serve_noting_failure(connection, &Reach::Public, &noted).await });
            }
        });
        Ok(LocalProxy { url, failure, _accepting: AbortOnDropHandle::new(accepting) })
    }
}

pub struct LocalProxy {
    pub url: String,
    failure: Arc<Mutex<Option<Error>>>,
    _accepting: AbortOnDropHandle<()>,
}

impl LocalProxy {
    /// Why the latest request to fail did so. The child's own message seldom says.
    pub fn failure(&self) -> Option<Error> {
        self.failure.lock().clone()
    }
}

/// Those that concern one connection, and which a proxy so does not pass on.
pub fn drop_hop_headers(headers: &mut HeaderMap) {
    for name in
        ["connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection", "te", "upgrade"]
    {
        headers.remove(name);
    }
}

fn explain(error: &Error) -> Response<Body> {
    let mut response = Response::new(Either::Left(Full::from(format!("Beeuni: {error}\n"))));
    *response.status_mut() = match error {
        Error::Refused(_) => StatusCode::FORBIDDEN,
        Error::Unreachable { .. } | Error::Lost { .. } => StatusCode::BAD_GATEWAY,
    };
    // Of a refused tunnel, clients show only the status line.
    if let Ok(reason) = ReasonPhrase::try_from(error.to_string()) {
        response.extensions_mut().insert(reason);
    }
    response
}
