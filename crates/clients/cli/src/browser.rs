//! The person's web browser, and a loopback port for it to come back to.

use std::{
    io,
    net::Ipv4Addr,
    process::{Command, Stdio},
    time::Duration,
};

use futures_util::{Stream, StreamExt, future::ready, stream};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};
use url::Url;

/// A launcher that has not failed by then has handed the page over.
const LAUNCH_WAIT: Duration = Duration::from_secs(1);
const MAX_REQUEST_BYTES: u64 = 64 << 10;
/// Browsers open connections that they never use, and those must not hold up the real one.
const MAX_CONNECTIONS: usize = 64;

pub enum Browser {
    Desktop,
    /// The command line in `BROWSER`.
    Named(String),
}

impl Browser {
    /// Whether it opened. Only a web page is opened, since the address may come from a server.
    pub fn open(&self, address: &str) -> bool {
        let Some(url) = web_page(address) else { return false };
        let Self::Named(line) = self else {
            return open::that_detached_with_timeout(url.as_str(), LAUNCH_WAIT).is_ok();
        };
        let mut words = shell_words::split(line).unwrap_or_default().into_iter().filter(|word| word != "%s");
        words.next().is_some_and(|program| {
            let mut command = Command::new(program);
            command.args(words).arg(url.as_str()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            command.spawn().is_ok()
        })
    }
}

pub fn web_page(address: &str) -> Option<Url> {
    Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// A request with a `code`, which waits for its answer. Any program on the machine could have made it.
pub struct Return {
    pub code: String,
    connection: TcpStream,
}

/// A free port on loopback, and the requests that come to it.
pub async fn listen() -> io::Result<(u16, impl Stream<Item = Return>)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let port = listener.local_addr()?.port();
    let connections = stream::poll_fn(move |context| listener.poll_accept(context).map(Result::ok));
    Ok((
        port,
        connections.map(|(connection, _)| Return::read(connection)).buffer_unordered(MAX_CONNECTIONS).filter_map(ready),
    ))
}

impl Return {
    async fn read(mut connection: TcpStream) -> Option<Self> {
        let mut lines = BufReader::new((&mut connection).take(MAX_REQUEST_BYTES)).lines();
        let first = lines.next_line().await.ok()??;
        // Closing with headers unread would reset the connection, and lose the answer.
        while !lines.next_line().await.ok()??.is_empty() {}
        let code = first.strip_prefix("GET /?code=")?.split(' ').next()?.to_owned();
        Some(Self { code, connection })
    }

    pub async fn send_to(mut self, page: &Url) {
        let answer =
            format!("HTTP/1.1 303 See Other\r\nLocation: {page}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        // The person may have closed the tab, which changes nothing.
        let _ = self.connection.write_all(answer.as_bytes()).await;
    }
}
