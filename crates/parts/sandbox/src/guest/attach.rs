//! A job that the server talks to, on its standard input and output.

use std::{future::pending, io, sync::Arc, time::Duration};

use tokio::{io::AsyncWriteExt, net::unix::pipe};

use super::{jobs::Jobs, reply};
use crate::{Command, Connection, Error, protocol::send};

/// How long its last output may take to pass, where a child that it left behind keeps the pipe open.
const LAST_WORDS: Duration = Duration::from_secs(1);

pub(super) async fn relay(jobs: &Arc<Jobs>, command: Command, mut connection: Connection) -> io::Result<()> {
    let ((its_input, input), (output, its_output)) = (io::pipe()?, io::pipe()?);
    let job = match jobs.start(command, |bash| bash.stdin(its_input).stdout(its_output)) {
        Ok(job) => job,
        Err(error) => return reply::<()>(connection, Err(error)).await,
    };
    send(&mut connection, &Ok::<_, Error>(())).await?;

    let mut input = pipe::Sender::from_owned_fd(input.into())?;
    let mut output = pipe::Receiver::from_owned_fd(output.into())?;
    let (mut from_server, mut to_server) = tokio::io::split(connection);
    let feeding = async move {
        let _ = tokio::io::copy(&mut from_server, &mut input).await;
        drop(input);
        pending().await
    };
    tokio::select! {
        never = feeding => never,
        _ = tokio::io::copy(&mut output, &mut to_server) => {}
        () = async { job.exit_code.wait().await; tokio::time::sleep(LAST_WORDS).await } => {}
    }
    to_server.shutdown().await
}
