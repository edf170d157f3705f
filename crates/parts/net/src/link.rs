//! Gives the HTTP client its connections, with TLS where the URL asks for it.

use std::{
    io,
    pin::Pin,
    sync::{Arc, LazyLock},
    task::{Context, Poll},
};

use futures_util::future::BoxFuture;
use http::Uri;
use hyper_util::{
    client::legacy::connect::{Connected, Connection},
    rt::TokioIo,
};
use rustls::{ClientConfig, pki_types::ServerName};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
};
use tokio_rustls::{TlsConnector, client::TlsStream};
use tokio_util::either::Either;

use crate::dial::{Dialed, Dialer};

/// Reading the CA store takes milliseconds and megabytes, so it waits for the first use.
static TLS: LazyLock<Result<TlsConnector, rustls::Error>> =
    LazyLock::new(|| ClientConfig::with_platform_verifier().map(|config| Arc::new(config).into()));

#[derive(Clone)]
pub(crate) struct Connector(pub(crate) Arc<Dialer>);

impl tower_service::Service<Uri> for Connector {
    type Response = TokioIo<Link>;
    type Error = Box<dyn std::error::Error + Send + Sync>;
    type Future = BoxFuture<'static, Result<Self::Response, Self::Error>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, url: Uri) -> Self::Future {
        let dialer = self.0.clone();
        Box::pin(async move {
            let Dialed { stream, ends_at_proxy } = dialer.dial(&url).await?;
            let stream = if url.scheme_str() == Some("https") {
                let name = ServerName::try_from(url.host().unwrap_or_default().trim_matches(['[', ']']).to_owned())?;
                Either::Right(Box::new(TLS.clone()?.connect(name, stream).await?))
            } else {
                Either::Left(stream)
            };
            Ok(TokioIo::new(Link { stream, ends_at_proxy }))
        })
    }
}

pub(crate) struct Link {
    stream: Either<TcpStream, Box<TlsStream<TcpStream>>>,
    ends_at_proxy: bool,
}

impl Connection for Link {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.ends_at_proxy)
    }
}

impl AsyncRead for Link {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, into)
    }
}

impl AsyncWrite for Link {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
