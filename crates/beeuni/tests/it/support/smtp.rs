//! A mail server on loopback that keeps what it is sent. It refuses addresses at `refused.example`.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

use super::{TestResult, TestServer, eventually};

#[derive(Clone, Debug, Default)]
pub struct Mail {
    /// The commands that came before it.
    pub envelope: String,
    /// With its headers, and without the line breaks and escapes that sending added.
    pub text: String,
}

impl Mail {
    pub fn link(&self) -> &str {
        self.text.lines().find(|line| line.contains("?token=")).expect("the mail has no link")
    }
}

#[derive(Clone)]
pub struct Smtp {
    pub url: String,
    mails: Arc<Mutex<Vec<Mail>>>,
}

impl Smtp {
    pub async fn start() -> TestResult<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let smtp = Self { url: format!("smtp://beeuni:p%40ss@{}", listener.local_addr()?), mails: Arc::default() };
        let serving = smtp.clone();
        tokio::spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                tokio::spawn(serving.clone().converse(connection));
            }
        });
        Ok(smtp)
    }

    pub fn settings(&self, query: &str) -> impl Fn(&mut tokio::process::Command) + use<> {
        let url = format!("{}{query}", self.url);
        move |serve| {
            serve.env("BEEUNI_SMTP_URL", &url).args(["--mail-from", "Beeuni <beeuni@example.com>"]);
        }
    }

    pub async fn with_server() -> TestResult<(Self, TestServer)> {
        let smtp = Self::start().await?;
        let server = TestServer::start_with(smtp.settings("")).await?;
        Ok((smtp, server))
    }

    async fn converse(self, connection: TcpStream) -> TestResult {
        let (incoming, mut outgoing) = connection.into_split();
        let (mut lines, mut mail) = (BufReader::new(incoming).lines(), Mail::default());
        outgoing.write_all(b"220 ready\r\n").await?;
        while let Some(command) = lines.next_line().await? {
            mail.envelope += &format!("{command}\n");
            let answer = match command.split(' ').next().unwrap_or_default() {
                "EHLO" => "250-hello\r\n250 AUTH PLAIN",
                "AUTH" => "235 welcome",
                "RCPT" if command.contains("@refused.example") => "550 no such mailbox",
                "DATA" => {
                    outgoing.write_all(b"354 go on\r\n").await?;
                    while let Some(line) = lines.next_line().await?.filter(|line| line != ".") {
                        mail.text += &format!("{line}\n");
                    }
                    mail.text = mail.text.replace("=\n", "").replace("=3D", "=");
                    self.mails.lock().push(std::mem::take(&mut mail));
                    "250 taken"
                }
                "QUIT" => "221 bye",
                _ => "250 ok",
            };
            outgoing.write_all(format!("{answer}\r\n").as_bytes()).await?;
        }
        Ok(())
    }

    /// Takes the oldest, once there is one.
    pub async fn next(&self) -> TestResult<Mail> {
        eventually("a mail", async || Ok(!self.is_empty())).await?;
        Ok(self.mails.lock().remove(0))
    }

    pub fn is_empty(&self) -> bool {
        self.mails.lock().is_empty()
    }
}
