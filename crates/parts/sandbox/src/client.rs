//! The server's side of the protocol. Nothing that a guest answers is trusted to be small, prompt or true.

use std::{io, time::Duration};

use futures_util::{Stream, future::BoxFuture, stream};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::{
    Command, Entry, Error, Found, Listener, Port, Report, Search,
    protocol::{Request, frame, receive},
};

/// How long a guest may take, beyond any wait that it was asked for.
const PATIENCE: Duration = Duration::from_secs(30);
pub(crate) const CHORE_TIMEOUT: Duration = Duration::from_secs(1800);
const CHUNK_BYTES: usize = 64 << 10;

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

pub type Connection = Box<dyn Duplex>;

/// How a provider reaches one of its guests. Dropping it ends the guest.
pub(crate) trait Link: Send + Sync {
    /// Opens a connection, and sends its first bytes.
    fn connect(&self, opening: Vec<u8>) -> BoxFuture<'_, io::Result<Connection>>;

    /// Returns once for each connection that waits to be accepted, and fails once the guest has ended.
    fn knock(&self) -> BoxFuture<'_, io::Result<()>>;

    /// Returns when none of the sandbox's processes is left.
    fn stop(&self) -> BoxFuture<'_, ()>;
}

/// A running sandbox.
pub struct Guest(pub(crate) Box<dyn Link>);

/// A command whose bash is starting, and which never runs if this is dropped.
pub struct Prepared {
    connection: Connection,
    wait: Duration,
}

impl Prepared {
    pub async fn run(self) -> Result<Report, Error> {
        Ok(patiently(self.wait, finish(self.connection, &[0])).await?.0)
    }
}

pub(crate) async fn patiently<T>(wait: Duration, exchange: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    tokio::time::timeout(wait.saturating_add(PATIENCE), exchange).await.unwrap_or_else(|_| {
        Err(Error::Unavailable("The sandbox does not answer. Try again, or stop the session to restart it.".into()))
    })
}

async fn finish<T: DeserializeOwned>(mut connection: Connection, content: &[u8]) -> Result<(T, Connection), Error> {
    // A guest that refuses the request hangs up on its content, and its answer says why.
    let _ = connection.write_all(content).await;
    Ok((receive::<Result<T, Error>>(&mut connection).await??, connection))
}

impl Guest {
    pub(crate) async fn begin(&self, request: &Request) -> Result<Connection, Error> {
        Ok(self.0.connect(frame(request)?).await?)
    }

    pub(crate) async fn exchange<T: DeserializeOwned>(
        &self,
        request: Request,
        content: &[u8],
    ) -> Result<(T, Connection), Error> {
        let wait = if let Request::Follow { wait, .. } = request { wait } else { Duration::ZERO };
        patiently(wait, async { finish(self.begin(&request).await?, content).await }).await
    }

    pub(crate) async fn ask<T: DeserializeOwned>(&self, request: Request) -> Result<T, Error> {
        Ok(self.exchange(request, &[]).await?.0)
    }

    /// `wait` is how long its report may wait for it to exit.
    pub async fn prepare(&self, command: Command, wait: Duration) -> Result<Prepared, Error> {
        Ok(Prepared { connection: patiently(Duration::ZERO, self.begin(&Request::Run { command, wait })).await?, wait })
    }

    /// Starts a job, and gives its standard input and output, which end when it exits. Its report has the rest.
    pub async fn attach(&self, command: Command) -> Result<Connection, Error> {
        Ok(self.exchange::<()>(Request::Attach(command), &[]).await?.1)
    }

    /// Runs a script of the server's own, which leaves no record and must succeed.
    pub async fn run_chore(&self, script: &str, variables: &[(&str, &str)]) -> Result<(), Error> {
        let command = Command {
            job_id: "chore".into(),
            script: script.into(),
            cwd: "/".into(),
            timeout: CHORE_TIMEOUT,
            environment: variables.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect(),
            is_recorded: false,
        };
        match self.prepare(command, CHORE_TIMEOUT).await?.run().await? {
            Report { exit_code: Some(0), .. } => Ok(()),
            Report { notes, .. } if !notes.is_empty() => Err(Error::Limit(notes.join(" "))),
            Report { stderr, .. } => {
                Err(Error::Invalid(format!("{:.1000}", String::from_utf8_lossy(&stderr.tail).trim())))
            }
        }
    }

    pub async fn follow(&self, job_id: String, wait: Duration) -> Result<Report, Error> {
        self.ask(Request::Follow { job_id, wait }).await
    }

    pub async fn cancel(&self, job_id: String) -> Result<Report, Error> {
        self.ask(Request::Cancel { job_id }).await
    }

    /// The file as long as it was when opened. One that is cut short ends with an error.
    pub async fn read(&self, path: String) -> Result<impl Stream<Item = io::Result<Vec<u8>>> + use<>, Error> {
        let (length, connection) = self.exchange::<u64>(Request::Read { path }, &[]).await?;
        Ok(stream::try_unfold(connection.take(length), |mut rest| async move {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES);
            match (rest.read_buf(&mut chunk).await?, rest.limit()) {
                (0, 0) => Ok(None),
                (0, _) => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the file was cut short")),
                _ => Ok(Some((chunk, rest))),
            }
        }))
    }

    /// In order of name.
    pub async fn list(&self, path: String) -> Result<Vec<Entry>, Error> {
        self.ask(Request::List { path }).await
    }

    pub async fn search(&self, search: Search) -> Result<Found, Error> {
        self.ask(Request::Search(search)).await
    }

    /// Lowest port first.
    pub async fn listeners(&self) -> Result<Vec<Listener>, Error> {
        self.ask(Request::Listeners).await
    }

    /// A connection to a port on the sandbox's loopback. Where nothing listens, the error is `NotFound`.
    pub async fn connect(&self, port: u16) -> Result<Connection, Error> {
        Ok(self.exchange::<()>(Request::Connect { port }, &[]).await?.1)
    }

    /// How long it is since a job last ran or a terminal was in use: zero while that lasts.
    pub async fn idle_time(&self) -> Result<Duration, Error> {
        self.ask(Request::IdleTime).await
    }

    /// Waits until there is a connection to [`accept`](Self::accept), and is false once the guest has ended.
    /// It is safe to cancel.
    pub async fn has_caller(&self) -> bool {
        self.0.knock().await.is_ok()
    }

    pub async fn accept(&self) -> Result<(Port, Connection), Error> {
        self.exchange(Request::Accept, &[]).await
    }

    /// Returns when none of the sandbox's processes is left.
    pub async fn stop(&self) {
        self.0.stop().await;
    }
}
