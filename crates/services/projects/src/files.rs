//! Reads a project's repository, with no sandbox.

use std::{path::Path, sync::Arc};

use beeuni_api::{
    Body, Download, can,
    files::{
        BranchList, DownloadRepositoryFile, FileContent, FileListing, ListBranches, ListRepositoryFiles, Pager,
        ReadRepositoryFile, Window,
    },
    page_size,
};
use beeuni_core::{Allowed, Call, Result, Routes, audit::Writer};
use futures_util::TryStreamExt;

use crate::{
    Projects,
    repository::{Distance, Revision, Tree},
};

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(read_file).add(download_file).add(list_files).add(list_branches);
}

impl Projects {
    pub(crate) async fn read_tree<T: Send + 'static>(
        &self,
        proof: &Allowed<can::ReadProject>,
        revision: Option<String>,
        read: impl FnOnce(&Tree<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let revision = Revision { project: self.row(proof.project_id).await?, name: revision };
        self.repositories.of(proof.project_id).read_tree(revision, read).await
    }

    async fn file(
        &self,
        proof: &Allowed<can::ReadProject>,
        writer: &Writer,
        revision: Option<String>,
        path: &str,
    ) -> Result<Body> {
        let wanted = in_repository(path).to_owned();
        let blob = self.read_tree(proof, revision, move |tree| tree.file(&wanted)).await?;
        // Only now: a path that leads to nothing could be anything, even a secret.
        writer.name_target(in_repository(path));
        self.repositories.of(proof.project_id).bytes_of(blob)
    }
}

/// A path as a sandbox gives it means the same file.
pub(crate) fn in_repository(path: &str) -> &str {
    Path::new(path).strip_prefix("/workspace").ok().and_then(Path::to_str).unwrap_or(path)
}

pub(crate) async fn page(file: Body, window: Window, path: &str) -> Result<FileContent> {
    let (mut chunks, mut pager) = (file.into_stream(), Pager::new(window));
    while chunks.try_next().await?.is_some_and(|chunk| pager.push(&chunk)) {}
    Ok(pager.finish(path)?)
}

async fn read_file(service: Arc<Projects>, call: Call<ReadRepositoryFile>) -> Result<FileContent> {
    let Call { proof, input: ReadRepositoryFile { path, r#ref, offset, limit, column, .. }, writer, .. } = call;
    page(service.file(&proof, &writer, r#ref, &path).await?, Window { offset, limit, column }, &path).await
}

async fn download_file(service: Arc<Projects>, call: Call<DownloadRepositoryFile>) -> Result<Download> {
    let Call { proof, input, writer, .. } = call;
    Ok(Download(service.file(&proof, &writer, input.r#ref, &input.path).await?))
}

async fn list_files(service: Arc<Projects>, call: Call<ListRepositoryFiles>) -> Result<FileListing> {
    let ListRepositoryFiles { path, r#ref, offset, .. } = call.input;
    service.read_tree(&call.proof, r#ref, move |tree| tree.list(in_repository(&path.unwrap_or_default()), offset)).await
}

async fn list_branches(service: Arc<Projects>, Call { proof, input, .. }: Call<ListBranches>) -> Result<BranchList> {
    let (project, limit) = (service.row(proof.project_id).await?, page_size(input.limit, 200, 1000) as usize);
    let (repository, main) = (service.repositories.of(proof.project_id), project.main_commit.clone());
    let part = input.query.as_deref().unwrap_or_default().trim();
    let mut branches = repository.branches(project, input.cursor, part, limit + 1).await?;
    let next_cursor = (branches.len() > limit).then(|| branches[limit - 1].name.clone());
    branches.truncate(limit);
    if input.compare == Some(true) {
        let tips: Vec<_> = branches.iter().map(|branch| &*branch.commit).collect();
        let distances = repository.distances(&main, &tips).await?;
        for (branch, Distance { ahead, behind }) in branches.iter_mut().zip(distances) {
            (branch.ahead, branch.behind) = (Some(ahead), Some(behind));
        }
    }
    Ok(BranchList { branches, next_cursor })
}
