//! A socket as a stream of bytes. Binary messages carry them, and an empty one ends its direction.

use std::pin::pin;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::{Message, Socket};
use crate::Problem;

const CHUNK_BYTES: usize = 64 << 10;

/// Carries bytes both ways until both have ended, or the socket closes. Those from the socket pass through `filter`.
pub async fn pipe(
    Socket { sender, mut receiver }: Socket,
    stream: impl AsyncRead + AsyncWrite,
    mut filter: impl FnMut(&mut [u8]),
) -> Result<(), Problem> {
    let (mut reader, mut writer) = tokio::io::split(stream);
    let mut outward = pin!(async {
        let mut chunk = vec![0; CHUNK_BYTES];
        loop {
            let length = reader.read(&mut chunk).await.unwrap_or(0);
            if sender.send(Message::Binary(chunk[..length].to_vec().into())).await.is_err() || length == 0 {
                break;
            }
        }
    });
    let mut inward = pin!(async {
        while let Some(message) = receiver.receive().await? {
            let Message::Binary(bytes) = message else {
                return Err(Problem::invalid_input(
                    "This socket takes binary messages only. Send the bytes as they are.",
                ));
            };
            let mut bytes = Vec::from(bytes);
            filter(&mut bytes);
            if bytes.is_empty() || writer.write_all(&bytes).await.is_err() {
                break;
            }
        }
        let _ = writer.shutdown().await;
        Ok(())
    });
    tokio::select! {
        () = &mut outward => return inward.await,
        outcome = &mut inward => outcome?,
    }
    tokio::select! {
        () = outward => Ok(()),
        () = sender.closed() => Ok(()),
    }
}
