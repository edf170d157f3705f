//! Content that streams between a connection and the disk, through a thread.

use std::{
    io::{self, BufReader, BufWriter, Read, Write},
    time::Duration,
};

use beeuni_archive::{Source, Target};
use futures_util::StreamExt;
use serde::Serialize;
use tokio::{io::AsyncWriteExt, runtime::Handle};
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::{
    Guest, blocking,
    files::{explain, resolve},
    reply,
};
use crate::{Connection, Copied, Error, chunks, protocol::send};

const BUFFER_BYTES: usize = 256 << 10;
const SAMPLE_EVERY: Duration = Duration::from_millis(100);

pub(super) type Content = Box<dyn Read + Send>;

impl Guest {
    /// Runs `write` within the limits on disk, which are otherwise sampled only while there are processes.
    pub(super) async fn writing<T: Send + 'static>(
        &self,
        write: impl FnOnce() -> Result<T, Error> + Send + 'static,
    ) -> io::Result<Result<T, Error>> {
        self.watchdog.before_work().await?;
        if let Some(reason) = self.watchdog.why_frozen() {
            return Ok(Err(Error::Limit(reason)));
        }
        let mut writing = std::pin::pin!(blocking(write));
        loop {
            match tokio::time::timeout(SAMPLE_EVERY, &mut writing).await {
                Ok(written) => return written,
                Err(_) => self.watchdog.before_work().await?,
            }
        }
    }

    /// Gives `store` the chunks that follow the request, and answers with what it makes of them.
    pub(super) async fn receive<T: Serialize + Send + 'static>(
        &self,
        connection: Connection,
        store: impl FnOnce(Content) -> Result<T, Error> + Send + 'static,
    ) -> io::Result<()> {
        let (input, mut output) = tokio::io::split(connection);
        let content = SyncIoBridge::new(StreamReader::new(Box::pin(chunks::receive(input).fuse())));
        let stored = self.writing(|| store(Box::new(BufReader::with_capacity(BUFFER_BYTES, content)))).await?;
        send(&mut output, &stored).await
    }
}

fn explain_copy(error: beeuni_archive::Error) -> Error {
    explain(&error.path, &error.cause)
}

pub(super) fn unpack(path: &str, name: Option<String>, archive: Content) -> Result<Copied, Error> {
    let path = if path.ends_with('/') { resolve(path).join("") } else { resolve(path) };
    Target { path, name: name.map(Into::into) }.unpack(archive, drop).map_err(explain_copy)
}

pub(super) async fn pack(path: String, mut connection: Connection) -> io::Result<()> {
    let source = match blocking(move || Source::survey(&resolve(&path))).await? {
        Ok(source) => source,
        Err(error) => return reply::<()>(connection, Err(explain_copy(error))).await,
    };
    send(&mut connection, &Ok::<_, Error>(())).await?;
    let pack = move || (source.pack(BufWriter::with_capacity(BUFFER_BYTES, Chunked(&mut connection))), connection);
    let (packed, mut connection) = blocking(pack).await?;
    packed.map_err(|error| error.cause)?;
    connection.write_all(&chunks::END).await
}

struct Chunked<'a>(&'a mut Connection);

impl Write for Chunked<'_> {
    fn write(&mut self, content: &[u8]) -> io::Result<usize> {
        Handle::current().block_on(chunks::send(self.0, content)).map(|()| content.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
