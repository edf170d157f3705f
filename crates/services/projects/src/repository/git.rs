//! Runs the system's git, with none of the host's configuration or environment.

use std::{io, path::Path, process::Stdio};

use beeuni_api::{Body, Problem};
use beeuni_core::{Error, Result};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::{Child, Command},
};
use tokio_util::io::ReaderStream;

/// What old tools wrote into many public repositories, and does no harm. Every other finding of fsck is a refusal.
pub(crate) const TOLERATED_FLAWS: [&str; 6] = [
    "badEmail",
    "badTimezone",
    "missingNameBeforeEmail",
    "missingSpaceBeforeDate",
    "missingSpaceBeforeEmail",
    "zeroPaddedFilemode",
];

const CONFIG: [(&str, &str); 7] = [
    ("core.fsync", "all"),
    // Larger files are streamed, and not held in memory.
    ("core.bigFileThreshold", "32m"),
    ("fastimport.unpackLimit", "0"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("pack.windowMemory", "128m"),
    ("safe.directory", "*"),
];
const MAX_COMPLAINT_BYTES: u64 = 16 << 10;

pub(crate) struct Git {
    command: Command,
    settings: usize,
}

impl Git {
    pub(super) fn new(repository: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new("git");
        command.arg("--bare").args(arguments).current_dir(repository).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_TERMINAL_PROMPT", "0"), ("GIT_NO_REPLACE_OBJECTS", "1")]);
        // Or curl would find the `.netrc` of the server's user.
        command.env("HOME", "/dev/null/none");
        CONFIG.iter().fold(Self { command, settings: 0 }, |git, (key, value)| git.config(key, value))
    }

    pub(crate) fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    pub(crate) fn config(mut self, key: &str, value: &str) -> Self {
        let (number, count) = (self.settings, self.settings + 1);
        self.settings = count;
        self.env(&format!("GIT_CONFIG_KEY_{number}"), key)
            .env(&format!("GIT_CONFIG_VALUE_{number}"), value)
            .env("GIT_CONFIG_COUNT", &count.to_string())
    }

    fn spawn(&mut self) -> Result<Child> {
        self.command.spawn().map_err(|error| match self.command.as_std().get_current_dir() {
            Some(folder) if !folder.is_dir() => Error::internal(format!("{} is missing", folder.display())),
            _ => Problem::unavailable(format!("The server cannot run git ({error}). Its operator must install it."))
                .into(),
        })
    }

    /// Its output, or its complaint in one line.
    pub(crate) async fn run(self, input: impl AsRef<[u8]>) -> Result<Result<String, String>> {
        self.feed(input.as_ref()).await
    }

    /// The same, for input that is still arriving. A failure to read it is returned as an error.
    pub(crate) async fn feed(mut self, mut input: impl AsyncRead + Unpin) -> Result<Result<String, String>> {
        let mut child = self.spawn()?;
        let (Some(mut stdin), Some(stderr)) = (child.stdin.take(), child.stderr.take()) else {
            return Err(Error::internal("git has no pipes"));
        };
        let feeding = async move { tokio::io::copy(&mut input, &mut stdin).await };
        let (fed, complaint, output) = tokio::join!(feeding, complaint(stderr), child.wait_with_output());
        match (fed, output?) {
            (Err(error), _) if error.kind() != io::ErrorKind::BrokenPipe => Err(unreadable(error).into()),
            (_, output) if output.status.success() => Ok(Ok(String::from_utf8_lossy(&output.stdout).into())),
            _ => Ok(Err(complaint?)),
        }
    }

    /// For a talk with another host: its output if it succeeds, and all that it and the host said beside that.
    pub(crate) async fn converse(mut self) -> Result<(Option<String>, String)> {
        let mut child = self.spawn()?;
        let stderr = child.stderr.take().ok_or_else(|| Error::internal("git has no pipes"))?;
        let (said, output) = tokio::join!(remarks(stderr), child.wait_with_output());
        let output = output?;
        Ok((output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into()), said?))
    }

    /// Its output as it comes, which ends in an error if git fails. Dropping the body ends git.
    pub(crate) fn stream(mut self, input: Bytes) -> Result<Body> {
        self.command.stderr(Stdio::null());
        let mut child = self.spawn()?;
        let (Some(mut stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else {
            return Err(Error::internal("git has no pipes"));
        };
        tokio::spawn(async move { tokio::io::copy(&mut &input[..], &mut stdin).await });
        let ending = async move {
            let status = child.wait().await?;
            // A failing body drops what the connection has not yet sent, and it sends only when the body waits.
            tokio::task::yield_now().await;
            if status.success() { Ok(Bytes::new()) } else { Err(io::Error::other(format!("git ended with {status}"))) }
        };
        Ok(Body::from_stream(ReaderStream::with_capacity(stdout, 64 << 10).chain(stream::once(ending))))
    }
}

/// Why a request's body could not be read.
pub(crate) fn unreadable(error: io::Error) -> Problem {
    Problem::invalid_input(format!("The request broke off ({error}). Try again."))
}

async fn remarks(mut stderr: impl AsyncRead + Unpin) -> io::Result<String> {
    let mut start = Vec::new();
    (&mut stderr).take(MAX_COMPLAINT_BYTES).read_to_end(&mut start).await?;
    tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await?;
    Ok(String::from_utf8_lossy(&start).into())
}

async fn complaint(stderr: impl AsyncRead + Unpin) -> io::Result<String> {
    let text = remarks(stderr).await?;
    let lines = text.lines().map(|line| line.trim_start_matches("fatal: ").trim_start_matches("error: ").trim());
    Ok(lines.filter(|line| !line.is_empty()).take(4).collect::<Vec<_>>().join("; ").replace(char::is_control, " "))
}
