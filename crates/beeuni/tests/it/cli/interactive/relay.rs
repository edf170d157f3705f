//! A way to the server on which connections drop.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::Notify,
};

use crate::support::*;

#[derive(Default)]
pub struct Relay {
    cut: Notify,
    /// The next POST reaches the server, and its answer is lost.
    pub loses_an_answer: AtomicBool,
}

impl Relay {
    /// Also gives its address.
    pub async fn to(server: &TestServer) -> TestResult<(Arc<Self>, String)> {
        let (listener, relay) = (TcpListener::bind("127.0.0.1:0").await?, Arc::new(Self::default()));
        let (url, target, shared) =
            (format!("http://{}", listener.local_addr()?), server.url.replace("http://", ""), relay.clone());
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(shared.clone().carry(client, target.clone()));
            }
        });
        Ok((relay, url))
    }

    pub fn cut(&self) {
        self.cut.notify_waiters();
    }

    async fn carry(self: Arc<Self>, mut client: TcpStream, target: String) -> std::io::Result<()> {
        let (mut cut, mut server) = (std::pin::pin!(self.cut.notified()), TcpStream::connect(target).await?);
        let (mut request, mut answer, mut is_doomed) = ([0; 4096], [0; 4096], false);
        loop {
            tokio::select! {
                Ok(length @ 1..) = client.read(&mut request) => {
                    is_doomed |= request.starts_with(b"POST") && self.loses_an_answer.swap(false, Ordering::SeqCst);
                    server.write_all(&request[..length]).await?;
                }
                length = server.read(&mut answer) => match length? {
                    length @ 1.. if !is_doomed => client.write_all(&answer[..length]).await?,
                    _ => return Ok(()),
                },
                () = &mut cut => return Ok(()),
            }
        }
    }
}
