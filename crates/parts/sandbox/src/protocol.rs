//! What the server and a guest say to each other.
//!
//! The server opens every connection, so any byte stream can carry them. Each holds one request and its answer, a
//! `Result`, each in a frame: a length, and then postcard. Raw bytes follow where a request says so.

use std::{io, time::Duration};

use bytes::Bytes;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

const MAX_FRAME_BYTES: u32 = 32 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    /// Bash starts at once, but runs the command only when one more byte follows.
    Run {
        command: Command,
        wait: Duration,
    },
    /// Starts a job. After the answer, the connection is its standard input and output.
    Attach(Command),
    Follow {
        job_id: String,
        wait: Duration,
    },
    Cancel {
        job_id: String,
    },
    /// The answer is a length, and that many bytes follow it.
    Read {
        path: String,
    },
    /// Chunks follow. The answer is the full path and the length.
    Write(Destination),
    /// The chunks of a tar archive follow.
    Unpack {
        path: String,
        name: Option<String>,
    },
    /// The chunks of a tar archive follow the answer.
    Pack {
        path: String,
    },
    Open {
        path: String,
        max_bytes: u64,
    },
    Save {
        path: String,
        text: Bytes,
        replaces: Replaces,
        is_news: bool,
    },
    Change {
        path: String,
        change: FileChange,
    },
    Names {
        path: String,
    },
    List {
        path: String,
    },
    Search(Search),
    /// The ports that programs listen on.
    Listeners,
    /// Connects to one. After the answer, its bytes follow both ways.
    Connect {
        port: u16,
    },
    Terminal(crate::terminal::Request),
    /// How long it is since a job last ran, or a terminal was in use.
    IdleTime,
    /// Takes a connection that a command made to a [`Port`]. The answer is the port, and its bytes follow both ways.
    Accept,
}

/// What the server offers on the sandbox's loopback.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Port {
    Api,
    Proxy,
}

#[derive(Serialize, Deserialize)]
pub struct Listener {
    pub port: u16,
    pub program: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// Threads count too.
    pub processes: u64,
    pub memory_bytes: u64,
    pub disk_bytes: u64,
    /// With less than this free on the host's disk, nothing can be written.
    pub reserve_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Command {
    /// Names a folder. Later jobs must sort after earlier ones.
    pub job_id: String,
    pub script: String,
    pub cwd: String,
    pub timeout: Duration,
    /// Added to the guest's own variables.
    pub environment: Vec<(String, String)>,
    /// Whether its output and exit code are kept on disk.
    pub is_recorded: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    /// Absent while it runs.
    pub exit_code: Option<i32>,
    pub stdout: Output,
    pub stderr: Output,
    pub notes: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Output {
    pub tail: Bytes,
    pub is_whole: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub kind: EntryKind,
}

#[derive(Serialize, Deserialize)]
pub enum EntryKind {
    File { size: u64 },
    Folder,
    Symlink,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Names {
    pub folders: Vec<String>,
    pub files: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Destination {
    pub path: String,
    pub replaces: Replaces,
    /// Whether the write outlasts a power cut.
    pub is_durable: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Replaces {
    Anything,
    Nothing,
    /// Only the file that was opened, with that limit, as this version.
    Version {
        version: String,
        max_bytes: u64,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Text {
    pub content: Bytes,
    pub version: String,
    /// It was saved as news, and has not been [seen](FileChange::Seen) since.
    pub is_news: bool,
}

#[derive(Serialize, Deserialize)]
pub enum FileChange {
    MakeFolder,
    Move { to: String },
    Delete { is_recursive: bool },
    Seen,
}

#[derive(Serialize, Deserialize)]
pub struct Search {
    pub path: String,
    pub glob: Option<String>,
    /// Without it, each file is one match.
    pub regex: Option<String>,
    pub ignore_case: bool,
    pub limit: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Found {
    pub matches: Vec<Match>,
    pub is_cut_short: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Match {
    pub path: String,
    pub line: u64,
    pub text: String,
}

pub(crate) fn frame(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = u32::try_from(frame.len() - 4).map_err(io::Error::other)?;
    frame[..4].copy_from_slice(&length.to_be_bytes());
    Ok(frame)
}

pub(crate) fn room_for(length: u32) -> io::Result<Vec<u8>> {
    if length > MAX_FRAME_BYTES {
        return Err(io::Error::other("a message is too long"));
    }
    Ok(vec![0; length as usize])
}

pub(crate) async fn send(stream: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> io::Result<()> {
    stream.write_all(&frame(message)?).await
}

pub(crate) async fn receive<T: DeserializeOwned>(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<T> {
    let mut message = room_for(stream.read_u32().await?)?;
    stream.read_exact(&mut message).await?;
    postcard::from_bytes(&message).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::Error;

    fn receive_report(bytes: &[u8]) -> io::Result<Result<Report, Error>> {
        futures_util::FutureExt::now_or_never(receive(&mut &*bytes)).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_report_arrives_whole_or_not_at_all(tail: Vec<u8>, exit_code: Option<i32>, cut: prop::sample::Index) {
            let stdout = Output { tail: tail.clone().into(), is_whole: true };
            let sent = frame(&Ok::<_, Error>(Report { exit_code, stdout, stderr: Output::default(), notes: vec![] }))?;
            let report = receive_report(&sent)?.unwrap();
            prop_assert_eq!((report.exit_code, report.stdout.tail.to_vec()), (exit_code, tail));
            prop_assert!(receive_report(&sent[..cut.index(sent.len())]).is_err());
        }
    }

    #[test]
    fn a_guest_cannot_make_the_server_hold_gigabytes() {
        assert_eq!(receive_report(&[0xff; 8]).unwrap_err().to_string(), "a message is too long");
    }
}
