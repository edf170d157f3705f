//! Opens TCP connections: resolves, judges, and dials the very address that was judged.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket},
    time::Duration,
};

use futures_util::future::select_ok;
use http::Uri;
use hyper_util::client::{
    legacy::connect::{HttpConnector, proxy::Tunnel},
    proxy::matcher::{Intercept, Matcher},
};
use tokio::net::TcpStream;
use tower_service::Service;
use url::Host;

use crate::{
    Error,
    error::root_cause,
    guard::{Guard, is_public, is_public_name},
    rule::{address_of, parse_host},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// RFC 8305's head start for each address over the next.
const NEXT_ADDRESS_DELAY: Duration = Duration::from_millis(250);

pub(crate) struct Dialer {
    guard: Option<Guard>,
    proxies: Matcher,
}

pub(crate) struct Dialed {
    pub(crate) stream: TcpStream,
    /// The stream ends at the operator's proxy, which takes whole URLs in plain HTTP.
    pub(crate) ends_at_proxy: bool,
}

pub(crate) fn destination(url: &Uri) -> Result<(Host, u16), Error> {
    let host = url.host().and_then(parse_host).ok_or_else(|| Error::Refused("The address names no host.".into()))?;
    Ok((host, url.port_u16().unwrap_or(if url.scheme_str() == Some("http") { 80 } else { 443 })))
}

impl Dialer {
    pub(crate) fn new(guard: Option<Guard>) -> Self {
        Self { guard, proxies: Matcher::from_env() }
    }

    pub(crate) fn upstream_proxy(&self, url: &Uri) -> Option<Intercept> {
        self.proxies.intercept(url)
    }

    pub(crate) async fn dial(&self, url: &Uri) -> Result<Dialed, Error> {
        let (host, port) = destination(url)?;
        let dialing = tokio::time::timeout(CONNECT_TIMEOUT, self.judge_and_dial(url, &host, port));
        let outcome = dialing.await.unwrap_or_else(|_| Err(io::Error::from(io::ErrorKind::TimedOut).into()));
        outcome.map_err(|error| Error::reaching(&format!("{host}:{port}"), &*error))
    }

    async fn judge_and_dial(
        &self,
        url: &Uri,
        host: &Host,
        port: u16,
    ) -> Result<Dialed, Box<dyn std::error::Error + Send + Sync>> {
        let resolved: io::Result<Vec<SocketAddr>> = match address_of(host) {
            Some(address) => Ok(vec![(address, port).into()]),
            None => tokio::net::lookup_host((host.to_string(), port)).await.map(Iterator::collect),
        };
        self.judge(host, port, resolved.as_deref().ok())?;

        let Some(proxy) = self.upstream_proxy(url) else {
            return Ok(Dialed { stream: first_to_answer(resolved?).await?, ends_at_proxy: false });
        };
        let ends_at_proxy = url.scheme_str() == Some("http");
        let through_proxy =
            |error: &(dyn std::error::Error + 'static)| format!("through the proxy, {}", root_cause(error));
        let stream = if ends_at_proxy {
            HttpConnector::new().call(proxy.uri().clone()).await.map_err(|error| through_proxy(&error))?
        } else {
            let tunnel = Tunnel::new(proxy.uri().clone(), HttpConnector::new());
            let mut tunnel = proxy.basic_auth().into_iter().cloned().fold(tunnel, Tunnel::with_auth);
            tunnel.call(format!("https://{host}:{port}").parse()?).await.map_err(|error| through_proxy(&error))?
        };
        Ok(Dialed { stream: stream.into_inner(), ends_at_proxy })
    }

    fn judge(&self, host: &Host, port: u16, resolved: Option<&[SocketAddr]>) -> Result<(), Error> {
        let Some(guard) = &self.guard else { return Ok(()) };
        match resolved {
            Some(addresses) => addresses
                .iter()
                .filter(|address| !is_public(address.ip()) || is_this_machine(**address))
                .try_for_each(|address| guard.admit_private(host, Some(address.ip()), port)),
            None if is_public_name(&host.to_string()) => Ok(()),
            None => guard.admit_private(host, None, port),
        }
    }
}

/// A machine's own public address leads round its firewall. Choosing a route sends no packet.
fn is_this_machine(address: SocketAddr) -> bool {
    let any: SocketAddr =
        if address.is_ipv4() { (Ipv4Addr::UNSPECIFIED, 0).into() } else { (Ipv6Addr::UNSPECIFIED, 0).into() };
    let source = UdpSocket::bind(any).and_then(|socket| socket.connect(address).and_then(|()| socket.local_addr()));
    source.is_ok_and(|source| source.ip() == address.ip())
}

async fn first_to_answer(addresses: Vec<SocketAddr>) -> io::Result<TcpStream> {
    if addresses.is_empty() {
        return Err(io::ErrorKind::HostUnreachable.into());
    }
    let attempts = addresses.into_iter().zip(0..).map(|(address, position)| {
        Box::pin(async move {
            if position > 0 {
                tokio::time::sleep(NEXT_ADDRESS_DELAY * position).await;
            }
            TcpStream::connect(address).await
        })
    });
    let (stream, _) = select_ok(attempts).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}
