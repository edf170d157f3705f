use std::{
    io::{self, BufWriter},
    path::Path,
};

use beeuni_api::{
    Body, SessionId,
    sandbox::DownloadSandboxFile,
    sandbox_files::{CopiedFiles, DownloadSandboxArchive, UploadSandboxArchive, UploadSandboxFile},
};
use beeuni_archive::{Copied, Source, Target};
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
use tokio::task::spawn_blocking;
use tokio_util::io::{ReaderStream, StreamReader, SyncIoBridge};

use super::{exec::INTERRUPTED, prelude::*};

const BUFFER_BYTES: usize = 256 << 10;

commands! {
    /// Copy files and folders into or out of a session's sandbox
    #[command(override_usage = "beeuni sessions cp [OPTIONS] <SOURCE>... <TARGET>")]
    Cp: "sessions cp" => copy,
    args: {
        /// Sources, and then the target: a local path, SESSION:PATH under /workspace, or - for standard input or output
        #[arg(required = true, num_args = 2.., value_name = "PATH")]
        paths: Vec<String>,
        /// Changes nothing: a folder is always copied whole
        #[arg(short = 'r', short_alias = 'R', long = "recursive", hide = true)]
        _recursive: bool,
    },
    needs: [needs::LOCAL_FILES],
    examples: ["sessions cp data.csv $SESSION:fixtures/", "sessions cp $SESSION:dist .", "sessions cp $SESSION:build.log -"],
}

enum Place {
    Local(String),
    Sandbox(SessionId, String),
    /// Standard input or output.
    Stream,
}

impl Place {
    fn of(cli: &Cli, word: String) -> Result<Self> {
        Ok(match word.split_once(':') {
            Some(("", path)) => Self::Sandbox(WhichSession::default().id(cli)?, path.into()),
            Some((id, path)) if id.starts_with("ses_") => Self::Sandbox(id.parse().map_err(usage)?, path.into()),
            None if word == "-" => Self::Stream,
            None if word.parse::<SessionId>().is_ok() => Self::Sandbox(word.parse().map_err(usage)?, String::new()),
            _ => Self::Local(word),
        })
    }

    /// Makes it a folder to copy into, whether or not it exists yet.
    fn require_folder(&mut self) {
        if let Self::Local(path) | Self::Sandbox(_, path) = self
            && !path.is_empty()
        {
            path.push('/');
        }
    }
}

/// What a copy of `path` is called in a folder, where `.` stands for only its contents. No sandbox has a say in it.
fn name_of(path: &str) -> String {
    match path.rsplit(std::path::is_separator).find(|part| !part.is_empty()) {
        None | Some(".." | "~") => ".".into(),
        Some(name) => name.into(),
    }
}

async fn copy(cli: &Cli, Cp { paths, .. }: Cp) -> Result {
    cli.machine()?;
    let mut sources = paths.into_iter().map(|word| Place::of(cli, word)).collect::<Result<Vec<_>>>()?;
    let mut target = sources.pop().unwrap_or(Place::Stream);
    if sources.len() > 1 {
        target.require_folder();
    }
    for source in &sources {
        if let (Place::Sandbox(session_id, path), Place::Stream) = (source, &target) {
            let file = cli.call(DownloadSandboxFile { session_id: *session_id, path: path.clone() }).await?;
            cli.streams.stdout.copy(file.0, 0).await?;
            continue;
        }
        let progress = Progress::new(cli);
        let copied = transfer(cli, source, &target, &progress).await;
        progress.0.finish_and_clear();
        let copied = copied?;
        cli.print(&copied, summary(&copied))?;
    }
    Ok(())
}

async fn transfer(cli: &Cli, source: &Place, target: &Place, progress: &Progress) -> Result<CopiedFiles> {
    let fetch = async |session_id: &SessionId, path: &str| {
        cli.call(DownloadSandboxArchive { session_id: *session_id, path: path.into() }).await.map(|archive| archive.0)
    };
    let send = async |archive, from: &str, session_id: &SessionId, path: &str| -> Result<CopiedFiles> {
        let input = UploadSandboxArchive { session_id: *session_id, path: path.into(), name: Some(name_of(from)) };
        Ok(cli.client.upload(input, progress.follow(archive)).await?)
    };
    match (source, target) {
        (Place::Local(from), Place::Sandbox(session_id, path)) => {
            let source = Source::survey(Path::new(from)).map_err(failed)?;
            progress.expect(source.bytes);
            send(pack(source), from, session_id, path).await
        }
        (Place::Sandbox(other, from), Place::Sandbox(session_id, path)) => {
            send(fetch(other, from).await?, from, session_id, path).await
        }
        (Place::Sandbox(session_id, from), Place::Local(path)) => {
            let target = Target { path: path.into(), name: Some(name_of(from).into()) };
            unpack(cli, fetch(session_id, from).await?, target, progress.clone()).await
        }
        (Place::Stream, Place::Sandbox(session_id, path)) => {
            let input = UploadSandboxFile { session_id: *session_id, path: path.clone(), replace: Some(true) };
            let content = Body::from_stream(ReaderStream::with_capacity(tokio::io::stdin(), BUFFER_BYTES));
            let written = cli.client.upload(input, progress.follow(content)).await?;
            Ok(CopiedFiles { path: written.path, files: 1, bytes: written.bytes, skipped: Vec::new() })
        }
        _ => Err(Failure::Usage(
            "Neither side is in a sandbox. Write one as SESSION:PATH, with an id from `beeuni sessions ls`.".into(),
        )),
    }
}

/// Ends with an error if a file cannot be read to its end.
fn pack(source: Source) -> Body {
    let (output, archive) = tokio::io::duplex(BUFFER_BYTES);
    let packing =
        spawn_blocking(move || source.pack(BufWriter::with_capacity(BUFFER_BYTES, SyncIoBridge::new(output))));
    let outcome = stream::once(async { packing.await?.map(|()| Default::default()).map_err(io::Error::other) });
    Body::from_stream(ReaderStream::with_capacity(archive, BUFFER_BYTES).chain(outcome))
}

/// Ctrl-C cuts the archive short, so that the file being written is cleared away.
async fn unpack(cli: &Cli, archive: Body, target: Target, progress: Progress) -> Result<CopiedFiles> {
    let (chunks, cut) = stream::abortable(progress.follow(archive).into_stream());
    let input = SyncIoBridge::new(StreamReader::new(chunks.fuse()));
    let mut unpacking = spawn_blocking(move || target.unpack(input, |bytes| progress.expect(bytes)));
    let unpacked = tokio::select! {
        unpacked = &mut unpacking => unpacked.map_err(|error| Failure::Failed(error.to_string()))?,
        () = cli.interrupted() => {
            cut.abort();
            let _ = unpacking.await;
            return Err(Failure::Exit(INTERRUPTED));
        }
    };
    let Copied { path, files, bytes, skipped } = unpacked.map_err(failed)?;
    Ok(CopiedFiles { path, files, bytes, skipped })
}

fn failed(beeuni_archive::Error { path, cause }: beeuni_archive::Error) -> Failure {
    Failure::Failed(format!("Cannot copy {path:?}: {cause}. Check it, and try again."))
}

fn summary(CopiedFiles { path, files, bytes, skipped }: &CopiedFiles) -> View {
    let plural = if *files == 1 { "" } else { "s" };
    let done = note(format!(
        "Copied {files} file{plural}, {}, to {}.",
        HumanBytes(*bytes),
        crate::view::cell(path.as_str().into())
    ));
    skipped.iter().fold(done, |view, path| view.note(format!("Left out {path:?}, which is not a file or a folder.")))
}

/// Counts bytes on standard error if that is a terminal, with a bar once it knows how many to expect.
#[derive(Clone)]
struct Progress(ProgressBar);

impl Progress {
    fn new(cli: &Cli) -> Self {
        let bar = if cli.flags.json { ProgressBar::hidden() } else { ProgressBar::no_length() };
        Self(bar.with_style(style("{bytes}  {bytes_per_sec}")).with_finish(ProgressFinish::AndClear))
    }

    fn expect(&self, bytes: u64) {
        self.0.set_length(bytes);
        self.0.set_style(style("{bar:30} {bytes} of {total_bytes}  {bytes_per_sec}  {eta} left"));
    }

    fn follow(&self, body: Body) -> Body {
        let bar = self.0.clone();
        Body::from_stream(body.into_stream().inspect_ok(move |chunk| bar.inc(chunk.len() as u64)))
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
