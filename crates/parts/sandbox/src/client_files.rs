//! The server's side of the requests that change files, or carry many.

use std::{io, pin::pin, time::Duration};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use serde::de::DeserializeOwned;
use tokio::io::AsyncWriteExt;

use crate::{
    Copied, Destination, Error, FileChange, Guest, Names, Replaces, Text, chunks,
    client::patiently,
    protocol::{Request, receive},
};

/// How long an upload may bring nothing.
const STALL: Duration = Duration::from_secs(120);

impl Guest {
    /// Replaces the file in one step, and returns its full path. A durable write outlasts a power cut.
    pub async fn write(&self, path: String, content: &[u8], is_durable: bool) -> Result<String, Error> {
        let destination = Destination { path, replaces: Replaces::Anything, is_durable };
        Ok(self.upload(destination, stream::iter([Ok(content)])).await?.0)
    }

    /// Returns the file's full path and its length.
    pub async fn upload(
        &self,
        destination: Destination,
        content: impl Stream<Item = io::Result<impl AsRef<[u8]>>>,
    ) -> Result<(String, u64), Error> {
        self.send_content(Request::Write(destination), content).await
    }

    pub async fn unpack(
        &self,
        path: String,
        name: Option<String>,
        archive: impl Stream<Item = io::Result<Bytes>>,
    ) -> Result<Copied, Error> {
        self.send_content(Request::Unpack { path, name }, archive).await
    }

    /// A tar archive. One that is cut short ends with an error.
    pub async fn pack(&self, path: String) -> Result<impl Stream<Item = io::Result<Bytes>> + use<>, Error> {
        Ok(chunks::receive(self.exchange::<()>(Request::Pack { path }, &[]).await?.1))
    }

    /// `None` if it is longer than `max_bytes`.
    pub async fn open(&self, path: String, max_bytes: u64) -> Result<Option<Text>, Error> {
        self.ask(Request::Open { path, max_bytes }).await
    }

    /// Returns the new version. `is_news` marks the file until [`FileChange::Seen`].
    pub async fn save(&self, path: String, text: Bytes, replaces: Replaces, is_news: bool) -> Result<String, Error> {
        self.ask(Request::Save { path, text, replaces, is_news }).await
    }

    pub async fn names(&self, path: String) -> Result<Names, Error> {
        self.ask(Request::Names { path }).await
    }

    pub async fn change(&self, path: String, change: FileChange) -> Result<(), Error> {
        self.ask(Request::Change { path, change }).await
    }

    async fn send_content<T: DeserializeOwned>(
        &self,
        request: Request,
        content: impl Stream<Item = io::Result<impl AsRef<[u8]>>>,
    ) -> Result<T, Error> {
        let cut_off = |why: &str| Error::Invalid(format!("The upload was cut off ({why}). Send it again."));
        let mut connection = patiently(Duration::ZERO, self.begin(&request)).await?;
        let mut content = pin!(content);
        // A guest that refuses the content hangs up on it, and its answer says why.
        while let Some(next) = tokio::time::timeout(STALL, content.next()).await.map_err(|_| cut_off("it stalled"))? {
            let next = next.map_err(|error| cut_off(&error.to_string()))?;
            if !patiently(STALL, async { Ok(chunks::send(&mut connection, next.as_ref()).await.is_ok()) }).await? {
                return receive(&mut connection).await?;
            }
        }
        patiently(Duration::ZERO, async {
            let _ = connection.write_all(&chunks::END).await;
            receive(&mut connection).await?
        })
        .await
    }
}
