//! Reading, writing, listing and searching a sandbox's files. The guest does it all: the server opens none of them.
//!
//! No path or pattern is audited: it can hold a secret, and admins read the log while the session is private.

use std::{io, pin::pin, sync::Arc, time::Duration};

use beeuni_api::{
    Body, Download, Problem, SessionId,
    attachments::decode_base64,
    excerpt,
    files::{EntryKind, FileContent, FileEntry, FileListing, Pager, Window},
    page_size,
    sandbox::{
        DownloadSandboxFile, Encoding, FoundFiles, FoundLine, FoundLines, GlobSandboxFiles, GrepSandboxFiles,
        ListSandboxFiles, MAX_WRITE_BYTES, ReadSandboxFile, WriteSandboxFile, WrittenFile,
    },
};
use beeuni_core::{Call, Channel, Result, Routes};
use beeuni_sandbox::{Entry, FileChange, Found, Match, Search};
use beeuni_sandboxes::problem;
use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};

use super::{Awake, Sandboxes};

/// For passing over the lines before a page.
const PAGING_TIME: Duration = Duration::from_secs(40);

pub(super) fn mount(routes: &mut Routes, sandboxes: &Arc<Sandboxes>) {
    let mut routes = routes.of(sandboxes);
    routes.add(read_file).add(download_file).add(write_file).add(list_files).add(glob_files).add(grep_files);
}

async fn read_file(sandboxes: Arc<Sandboxes>, call: Call<ReadSandboxFile>) -> Result<FileContent> {
    let ReadSandboxFile { path, offset, limit, column, .. } = call.input;
    let sandbox = sandboxes.reach(call.proof.session_id).await?;
    if let Channel::Agent(_) = Channel::of(&call.request) {
        sandbox.guest.change(path.clone(), FileChange::Seen).await.map_err(problem)?;
    }
    let mut chunks = pin!(sandbox.guest.read(path.clone()).await.map_err(problem)?);

    let mut pager = Pager::new(Window { offset, limit, column });
    let paging = async {
        while chunks.try_next().await?.is_some_and(|chunk| pager.push(&chunk)) {}
        Ok(())
    };
    let failed = |why: &str| Problem::conflict(format!("{} {why}", excerpt(&path)));
    tokio::time::timeout(PAGING_TIME, paging)
        .await
        .map_err(|_| failed("is too long to read this far into. Use `tail` or `sed` in a command."))?
        .map_err(|_: io::Error| failed("shrank, or its sandbox stopped, while it was read. Read it again."))?;
    Ok(pager.finish(&path)?)
}

async fn download_file(sandboxes: Arc<Sandboxes>, call: Call<DownloadSandboxFile>) -> Result<Download> {
    let sandbox = sandboxes.reach(call.proof.session_id).await?;
    let chunks = sandbox.guest.read(call.input.path).await.map_err(problem)?;
    Ok(download(sandbox, chunks))
}

pub(super) fn download<C: Into<Bytes>>(
    sandbox: Awake,
    chunks: impl Stream<Item = io::Result<C>> + Send + 'static,
) -> Download {
    Download(Body::from_stream(chunks.map_ok(move |chunk| {
        let _awake_until_the_end = &sandbox;
        chunk.into()
    })))
}

async fn write_file(sandboxes: Arc<Sandboxes>, call: Call<WriteSandboxFile>) -> Result<WrittenFile> {
    let WriteSandboxFile { path, content, encoding, .. } = call.input;
    let content = match encoding {
        Some(Encoding::Base64) => decode_base64(content).map_err(|error| {
            Problem::invalid_input(format!("`content` is not base64 ({error}). For text, leave out `encoding`."))
        })?,
        _ => content.into_bytes(),
    };
    if content.len() > MAX_WRITE_BYTES {
        let detail = format!("The file is over {} MiB. Write it in parts, and join them.", MAX_WRITE_BYTES >> 20);
        return Err(Problem::too_large(detail).into());
    }
    let sandbox = sandboxes.reach_to_change(call.proof.session_id, &call.writer).await?;
    let path = sandbox.guest.write(path, &content, true).await.map_err(problem)?;
    Ok(WrittenFile { path, bytes: content.len() as u64 })
}

async fn list_files(sandboxes: Arc<Sandboxes>, call: Call<ListSandboxFiles>) -> Result<FileListing> {
    let path = call.input.path.unwrap_or_else(|| ".".into());
    let entries = sandboxes.reach(call.proof.session_id).await?.guest.list(path).await.map_err(problem)?;
    let entries = entries.into_iter().map(|Entry { name, kind }| {
        let (kind, size) = match kind {
            beeuni_sandbox::EntryKind::File { size } => (EntryKind::File, Some(size)),
            beeuni_sandbox::EntryKind::Folder => (EntryKind::Folder, None),
            beeuni_sandbox::EntryKind::Symlink => (EntryKind::Symlink, None),
        };
        FileEntry { path: name, kind, size }
    });
    Ok(FileListing::page(entries, call.input.offset))
}

async fn glob_files(sandboxes: Arc<Sandboxes>, call: Call<GlobSandboxFiles>) -> Result<FoundFiles> {
    let GlobSandboxFiles { pattern, path, limit, .. } = call.input;
    let asked = Search { glob: Some(pattern), ..everything_under(path, limit) };
    let found = search(&sandboxes, call.proof.session_id, asked).await?;
    Ok(FoundFiles { paths: found.matches.into_iter().map(|file| file.path).collect(), truncated: found.is_cut_short })
}

async fn grep_files(sandboxes: Arc<Sandboxes>, call: Call<GrepSandboxFiles>) -> Result<FoundLines> {
    let GrepSandboxFiles { pattern, path, glob, ignore_case, limit, .. } = call.input;
    let asked =
        Search { regex: Some(pattern), glob, ignore_case: ignore_case == Some(true), ..everything_under(path, limit) };
    let found = search(&sandboxes, call.proof.session_id, asked).await?;
    let matches = found.matches.into_iter().map(|Match { path, line, text }| FoundLine { path, line, text });
    Ok(FoundLines { matches: matches.collect(), truncated: found.is_cut_short })
}

fn everything_under(path: Option<String>, limit: Option<u32>) -> Search {
    let (path, limit) = (path.unwrap_or_else(|| ".".into()), page_size(limit, 200, 2000));
    Search { path, glob: None, regex: None, ignore_case: false, limit }
}

async fn search(sandboxes: &Arc<Sandboxes>, session_id: SessionId, asked: Search) -> Result<Found> {
    Ok(sandboxes.reach(session_id).await?.guest.search(asked).await.map_err(problem)?)
}
