//! Content whose length is not known ahead: chunks, each after its length, and then an empty one. Without that last
//! one, whoever receives it knows that it was cut off.

use std::io;

use bytes::{Buf, Bytes};
use futures_util::{Stream, stream};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

const MAX_CHUNK_BYTES: usize = 256 << 10;
pub(crate) const END: [u8; 4] = [0; 4];

pub(crate) async fn send(output: &mut (impl AsyncWrite + Unpin), content: &[u8]) -> io::Result<()> {
    for chunk in content.chunks(MAX_CHUNK_BYTES) {
        output.write_all_buf(&mut Buf::chain(&(chunk.len() as u32).to_be_bytes()[..], chunk)).await?;
    }
    Ok(())
}

pub(crate) fn receive(input: impl AsyncRead + Unpin) -> impl Stream<Item = io::Result<Bytes>> {
    stream::try_unfold(input, |mut input| async move {
        let length = input.read_u32().await? as usize;
        if length > MAX_CHUNK_BYTES {
            return Err(io::Error::other("a chunk is too long"));
        }
        let mut chunk = vec![0; length];
        input.read_exact(&mut chunk).await?;
        Ok((length > 0).then(|| (chunk.into(), input)))
    })
}
