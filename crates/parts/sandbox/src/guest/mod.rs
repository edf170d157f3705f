//! The guest: process 1 of a sandbox. It runs jobs, reads and writes files, forwards ports and reaps orphans.
//!
//! It has no more rights than the commands that it runs, and while idle it has one thread and no timer.

mod attach;
mod files;
mod folders;
mod job;
mod jobs;
mod output;
mod ports;
mod processes;
mod search;
mod terminals;
mod transfers;
mod watchdog;
mod writes;

use std::{io, sync::Arc, time::Duration};

use futures_util::{Stream, StreamExt};
use serde::Serialize;
use tokio::{
    io::{AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::{Mutex, mpsc},
};

use self::{jobs::Jobs, terminals::Terminals, watchdog::Watchdog};
use crate::{
    Connection, Error, Limits, Port,
    protocol::{Request, receive, send},
};

/// For work on files. They come on top of the limit on processes, so files can be read when that is reached.
pub(crate) const THREADS: u64 = 8;

pub(crate) struct Setup {
    pub(crate) limits: Limits,
    /// What every command starts from.
    pub(crate) environment: Vec<(String, String)>,
    pub(crate) ports: [(Port, std::net::TcpListener); 2],
}

struct Guest {
    jobs: Arc<Jobs>,
    terminals: Terminals,
    watchdog: Arc<Watchdog>,
    callers: Mutex<mpsc::Receiver<(Port, TcpStream)>>,
}

pub(crate) fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_io_events_per_tick(32)
        .max_blocking_threads(THREADS as usize)
        .thread_keep_alive(Duration::from_secs(1))
        .build()
}

/// Answers the server's connections until they end, and writes a byte to `knocks` for each caller of a port.
/// If any part of it fails, the sandbox ends: nothing runs unwatched.
pub(crate) async fn serve(
    Setup { limits, environment, ports: [api, proxy] }: Setup,
    connections: impl Stream<Item = Connection>,
    knocks: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let (queue, callers) = mpsc::channel(1);
    let jobs = Arc::new(Jobs::new(limits, environment)?);
    let guest = Arc::new(Guest {
        watchdog: Arc::new(Watchdog::new(limits)?),
        jobs,
        terminals: Terminals::default(),
        callers: Mutex::new(callers),
    });
    let answering = connections.for_each(async |connection| drop(tokio::spawn(guest.clone().answer(connection))));
    let knocks = Mutex::new(knocks);
    tokio::select! {
        () = answering => Ok(()),
        () = guest.jobs.reap() => Ok(()),
        failure = guest.watchdog.watch(&guest.jobs) => failure,
        failure = listen(api, &queue, &knocks) => failure,
        failure = listen(proxy, &queue, &knocks) => failure,
    }
}

async fn listen(
    (port, listener): (Port, std::net::TcpListener),
    queue: &mpsc::Sender<(Port, TcpStream)>,
    knocks: &Mutex<impl AsyncWrite + Unpin>,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    loop {
        let (caller, _) = listener.accept().await?;
        let _ = caller.set_nodelay(true);
        queue.send((port, caller)).await.map_err(io::Error::other)?;
        knocks.lock().await.write_u8(0).await?;
    }
}

async fn reply<T: Serialize>(mut connection: Connection, answer: Result<T, Error>) -> io::Result<()> {
    send(&mut connection, &answer).await
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<T> {
    Ok(tokio::task::spawn_blocking(work).await?)
}

impl Guest {
    async fn answer(self: Arc<Self>, mut connection: Connection) -> io::Result<()> {
        let report = match receive(&mut connection).await? {
            Request::Run { command, wait } => {
                self.watchdog.before_work().await?;
                self.jobs.run(command, wait, async { connection.read_u8().await.is_ok() }).await
            }
            Request::Attach(command) => {
                self.watchdog.before_work().await?;
                return attach::relay(&self.jobs, command, connection).await;
            }
            Request::Follow { job_id, wait } => self.jobs.follow(&job_id, wait).await,
            Request::Cancel { job_id } => self.jobs.cancel(&job_id).await,
            Request::Terminal(request) => {
                self.watchdog.before_work().await?;
                return self.terminals.answer(&self.jobs, request, connection).await;
            }
            Request::IdleTime => {
                return reply(connection, Ok(self.jobs.idle_time().min(self.terminals.idle_time()))).await;
            }
            Request::List { path } => return reply(connection, blocking(move || files::list(&path)).await?).await,
            Request::Search(asked) => return reply(connection, blocking(move || search::search(&asked)).await?).await,
            Request::Read { path } => return files::send_file(&path, connection).await,
            Request::Write(to) => return self.receive(connection, move |content| writes::write(&to, content)).await,
            Request::Unpack { path, name } => {
                return self.receive(connection, move |archive| transfers::unpack(&path, name, archive)).await;
            }
            Request::Listeners => return reply(connection, blocking(ports::list).await?).await,
            Request::Connect { port } => return ports::connect(port, connection).await,
            Request::Pack { path } => return transfers::pack(path, connection).await,
            Request::Open { path, max_bytes } => {
                return reply(connection, blocking(move || writes::open(&path, max_bytes)).await?).await;
            }
            Request::Save { path, text, replaces, is_news } => {
                return reply(connection, self.writing(move || writes::save(path, &text, replaces, is_news)).await?)
                    .await;
            }
            Request::Change { path, change } => {
                return reply(connection, blocking(move || folders::change(&path, change)).await?).await;
            }
            Request::Names { path } => return reply(connection, blocking(move || folders::names(&path)).await?).await,
            Request::Accept => return self.forward(connection).await,
        };
        let report = report.map(|mut report| {
            self.watchdog.explain_failed_writes(&mut report);
            report
        });
        reply(connection, report).await
    }

    async fn forward(&self, mut connection: Connection) -> io::Result<()> {
        let (port, mut caller) = self.callers.lock().await.try_recv().map_err(io::Error::other)?;
        send(&mut connection, &Ok::<_, Error>(port)).await?;
        tokio::io::copy_bidirectional_with_sizes(&mut caller, &mut connection, 32 << 10, 32 << 10).await.map(drop)
    }
}
