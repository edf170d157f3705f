//! Diffs. Git writes a patch, in a repository or in a sandbox, and one reader makes a page of it.

mod patch;

use std::{io, sync::Arc, time::Duration};

use beeuni_api::{
    Body, Download, Problem, ProjectId,
    diff::{Diff, DiffRepository, DownloadRepositoryPatch, Selection, WHOLE_FILE},
    excerpt,
};
use beeuni_core::{Call, Result, Routes};
use bytes::Bytes;
use futures_util::TryStreamExt;

use self::patch::PatchReader;
use crate::{Projects, files::in_repository, repository::Comparison};

/// Leaves time to answer within the limit of an MCP request.
const READING_TIME: Duration = Duration::from_secs(40);

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(diff_repository).add(download_patch);
}

/// What `git diff-tree` or `git diff-index` is asked for.
pub struct DiffRequest {
    pub flags: Vec<String>,
    /// To be taken literally.
    pub paths: Vec<String>,
    offset: u64,
}

impl DiffRequest {
    pub fn of_page(Selection { path, old_path, context, ignore_whitespace, offset }: Selection) -> Result<Self> {
        let mut flags = vec!["--patch".into(), "--find-renames".into()];
        flags.push(format!("--unified={}", context.unwrap_or(3).min(WHOLE_FILE)));
        flags.extend((ignore_whitespace == Some(true)).then(|| "--ignore-all-space".into()));
        let paths = [path, old_path].into_iter().flatten().map(|path| pathspec(&path)).collect::<Result<Vec<_>>>()?;
        let is_for_everything = paths.iter().any(String::is_empty);
        Ok(Self { flags, paths: if is_for_everything { Vec::new() } else { paths }, offset: offset.unwrap_or(0) })
    }

    pub fn of_patch(path: Option<String>) -> Result<Self> {
        let mut request = Self::of_page(Selection { path, ..Selection::default() })?;
        request.flags.push("--binary".into());
        Ok(request)
    }

    /// The page that was asked for, and the counts of all. It holds no more than a page, whatever the patch is.
    pub async fn read(&self, patch: Body) -> Result<Diff> {
        let (mut chunks, mut reader) = (patch.into_stream(), PatchReader::new(self.offset, !self.paths.is_empty()));
        let reading = async {
            while let Some(chunk) = chunks.try_next().await? {
                reader.push(&chunk);
            }
            Ok(())
        };
        let too_slow = || Problem::too_large("The diff takes too long to work out. Narrow it to a `path`.");
        tokio::time::timeout(READING_TIME, reading).await.map_err(|_| too_slow())?.map_err(Self::failure)?;
        Ok(reader.finish())
    }

    pub fn failure(cause: io::Error) -> Problem {
        Problem::conflict(format!("Git could not make the diff ({cause}). In a sandbox, `git status` tells more."))
    }
}

fn pathspec(path: &str) -> Result<String> {
    let names: Vec<_> = in_repository(path).split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    if names.contains(&"..") || path.contains('\0') || path.len() > 4096 {
        let detail = format!("{} is no path in the repository. Give one from its top, such as `src`.", excerpt(path));
        return Err(Problem::invalid_input(detail).into());
    }
    Ok(names.join("/"))
}

impl Projects {
    async fn patch(
        &self,
        project_id: ProjectId,
        (base, head, direct): (Option<String>, Option<String>, Option<bool>),
        request: &DiffRequest,
    ) -> Result<(Comparison, Body)> {
        let repository = self.repositories.of(project_id);
        let commits = repository.compare(self.row(project_id).await?, base, head, direct == Some(true)).await?;
        let mut arguments = vec!["diff-tree", "-r"];
        arguments.extend(request.flags.iter().map(String::as_str));
        arguments.extend([commits.base_or_nothing(), &commits.head, "--"]);
        arguments.extend(request.paths.iter().map(String::as_str));
        let patch = repository.git(&arguments).env("GIT_LITERAL_PATHSPECS", "1").stream(Bytes::new())?;
        Ok((commits, patch))
    }
}

async fn diff_repository(service: Arc<Projects>, Call { proof, input, .. }: Call<DiffRepository>) -> Result<Diff> {
    let DiffRepository { base, head, direct, path, old_path, context, ignore_whitespace, offset, .. } = input;
    let request = DiffRequest::of_page(Selection { path, old_path, context, ignore_whitespace, offset })?;
    let (Comparison { base, head }, patch) = service.patch(proof.project_id, (base, head, direct), &request).await?;
    Ok(Diff { base, head: Some(head), ..request.read(patch).await? })
}

async fn download_patch(service: Arc<Projects>, call: Call<DownloadRepositoryPatch>) -> Result<Download> {
    let DownloadRepositoryPatch { base, head, direct, path, .. } = call.input;
    Ok(Download(service.patch(call.proof.project_id, (base, head, direct), &DiffRequest::of_patch(path)?).await?.1))
}
