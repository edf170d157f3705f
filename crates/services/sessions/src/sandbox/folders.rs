//! Arranging a sandbox's files, and streaming them in and out.

use std::sync::Arc;

use beeuni_api::{
    Done, Download, SessionId,
    sandbox::WrittenFile,
    sandbox_files::{
        CopiedFiles, DeleteSandboxFile, DownloadSandboxArchive, FolderNames, ListSandboxNames, MakeSandboxFolder,
        MoveSandboxFile, UploadSandboxArchive, UploadSandboxFile,
    },
};
use beeuni_core::{Call, Result, Routes, audit::Writer};
use beeuni_sandbox::{Copied, Destination, FileChange, Names, Replaces};
use beeuni_sandboxes::problem;

use super::{Awake, Sandboxes, files::download};

pub(super) fn mount(routes: &mut Routes, sandboxes: &Arc<Sandboxes>) {
    let mut routes = routes.of(sandboxes);
    routes.add(list_names).add(make_folder).add(move_file).add(delete_file);
    routes.add(upload_file).add(upload_archive).add(download_archive);
}

impl Sandboxes {
    /// Reaches it once the change that is to come has been audited.
    pub(super) async fn reach_to_change(self: &Arc<Self>, session_id: SessionId, writer: &Writer) -> Result<Awake> {
        writer.record_before_effect(session_id).await?;
        self.reach(session_id).await
    }
}

async fn list_names(sandboxes: Arc<Sandboxes>, call: Call<ListSandboxNames>) -> Result<FolderNames> {
    let sandbox = sandboxes.reach(call.proof.session_id).await?;
    let Names { folders, files } = sandbox.guest.names(call.input.path.unwrap_or_default()).await.map_err(problem)?;
    Ok(FolderNames { folders, files })
}

async fn make_folder(sandboxes: Arc<Sandboxes>, call: Call<MakeSandboxFolder>) -> Result<Done> {
    let sandbox = sandboxes.reach_to_change(call.proof.session_id, &call.writer).await?;
    change(&sandbox, call.input.path, FileChange::MakeFolder).await
}

async fn move_file(sandboxes: Arc<Sandboxes>, call: Call<MoveSandboxFile>) -> Result<Done> {
    let sandbox = sandboxes.reach_to_change(call.proof.session_id, &call.writer).await?;
    change(&sandbox, call.input.path, FileChange::Move { to: call.input.to }).await
}

async fn delete_file(sandboxes: Arc<Sandboxes>, call: Call<DeleteSandboxFile>) -> Result<Done> {
    let sandbox = sandboxes.reach_to_change(call.proof.session_id, &call.writer).await?;
    change(&sandbox, call.input.path, FileChange::Delete { is_recursive: call.input.recursive == Some(true) }).await
}

async fn change(sandbox: &Awake, path: String, change: FileChange) -> Result<Done> {
    sandbox.guest.change(path, change).await.map_err(problem)?;
    Ok(Done {})
}

async fn upload_file(sandboxes: Arc<Sandboxes>, call: Call<UploadSandboxFile>) -> Result<WrittenFile> {
    let sandbox = sandboxes.reach_to_change(call.proof.session_id, &call.writer).await?;
    let replaces = if call.input.replace == Some(true) { Replaces::Anything } else { Replaces::Nothing };
    let destination = Destination { path: call.input.path, replaces, is_durable: true };
    let (path, bytes) =
        sandbox.guest.upload(destination, call.request.into_body().into_stream()).await.map_err(problem)?;
    Ok(WrittenFile { path, bytes })
}

async fn upload_archive(sandboxes: Arc<Sandboxes>, call: Call<UploadSandboxArchive>) -> Result<CopiedFiles> {
    let sandbox = sandboxes.reach_to_change(call.proof.session_id, &call.writer).await?;
    let unpacking = sandbox.guest.unpack(call.input.path, call.input.name, call.request.into_body().into_stream());
    let Copied { path, files, bytes, skipped } = unpacking.await.map_err(problem)?;
    Ok(CopiedFiles { path, files, bytes, skipped })
}

async fn download_archive(sandboxes: Arc<Sandboxes>, call: Call<DownloadSandboxArchive>) -> Result<Download> {
    let sandbox = sandboxes.reach(call.proof.session_id).await?;
    let chunks = sandbox.guest.pack(call.input.path).await.map_err(problem)?;
    Ok(download(sandbox, chunks))
}
