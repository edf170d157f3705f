//! Finding one's way in a repository: folders, search, archives and history.

use std::sync::Arc;

use beeuni_api::{
    Download, Problem,
    browse::{ArchiveFormat, BrowseRepository, DownloadRepositoryArchive, Findings, RepositoryEntry, SearchRepository},
    can, excerpt,
    history::{Commit, CommitList, GetCommit, ListCommits},
    page_size,
};
use beeuni_core::{Allowed, Call, Result, Routes};
use bytes::Bytes;
use regex::bytes::{Regex, RegexBuilder};

use crate::{
    Projects,
    files::in_repository,
    repository::{Search, Walk},
};

const MAX_QUERY_BYTES: usize = 1000;
const MAX_PATTERN_BYTES: usize = 2 << 20;

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(browse).add(search).add(download_archive).add(list_commits).add(get_commit);
}

impl Projects {
    async fn commit_named(&self, proof: &Allowed<can::ReadProject>, name: Option<String>) -> Result<String> {
        self.read_tree(proof, name, |tree| Ok(tree.commit.to_string())).await
    }
}

fn folder(path: Option<String>) -> String {
    in_repository(&path.unwrap_or_default()).into()
}

/// A cursor holds the commit that the first page was of, so that a push moves nothing, and then a position there.
fn resume<const N: usize>(name: Option<String>, cursor: Option<String>) -> Result<(Option<String>, [u32; N])> {
    let Some(cursor) = cursor else { return Ok((name, [0; N])) };
    let read = cursor.split_once('.').and_then(|(commit, position)| {
        let numbers = position.split('.').map(|number| number.parse::<i32>().ok()?.try_into().ok());
        Some((Some(commit.into()), numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?))
    });
    Ok(read.ok_or_else(|| Problem::invalid_input("This is no cursor. Pass the `next_cursor` of the page before."))?)
}

async fn browse(service: Arc<Projects>, call: Call<BrowseRepository>) -> Result<RepositoryEntry> {
    let BrowseRepository { path, r#ref, offset, .. } = call.input;
    service.read_tree(&call.proof, r#ref, move |tree| tree.browse(&folder(path), offset.unwrap_or(0))).await
}

fn pattern(query: &str, is_regex: bool, is_case_sensitive: bool) -> Result<Regex, Problem> {
    if query.is_empty() || query.len() > MAX_QUERY_BYTES || query.contains('\n') {
        return Err(Problem::invalid_input(format!("Search for one line of 1 to {MAX_QUERY_BYTES} bytes.")));
    }
    let mut pattern = RegexBuilder::new(&if is_regex { query.into() } else { regex::escape(query) });
    pattern.case_insensitive(!is_case_sensitive).multi_line(true).crlf(true).size_limit(MAX_PATTERN_BYTES);
    pattern.build().map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        let next_step = "Correct it, or search for plain text.";
        Problem::invalid_input(format!("{} is no regular expression ({cause}). {next_step}", excerpt(query)))
    })
}

async fn search(service: Arc<Projects>, call: Call<SearchRepository>) -> Result<Findings> {
    let SearchRepository { query, path, r#ref, regex, case_sensitive, limit, cursor, .. } = call.input;
    let pattern = pattern(&query, regex == Some(true), case_sensitive == Some(true))?;
    let (name, from) = resume(r#ref, cursor)?;
    let search = Search { pattern, folder: folder(path), limit: page_size(limit, 100, 1000) as usize, from };
    service.read_tree(&call.proof, name, |tree| tree.search(search)).await
}

async fn download_archive(service: Arc<Projects>, call: Call<DownloadRepositoryArchive>) -> Result<Download> {
    let Call { proof, input: DownloadRepositoryArchive { path, r#ref, format, .. }, writer, .. } = call;
    let (tree, name) = service.read_tree(&proof, r#ref, move |tree| tree.archived(&folder(path))).await?;
    let name = name.unwrap_or(service.row(proof.project_id).await?.folder_name());
    writer.name_target(&name);
    let options = [format!("--format={}", format.unwrap_or(ArchiveFormat::Zip)), format!("--prefix={name}/")];
    let git = service.repositories.of(proof.project_id).git(&["archive", &options[0], &options[1], &tree]);
    Ok(Download(git.config("tar.umask", "022").stream(Bytes::new())?))
}

async fn list_commits(service: Arc<Projects>, Call { proof, input, .. }: Call<ListCommits>) -> Result<CommitList> {
    let (path, limit) = (folder(input.path), page_size(input.limit, 50, 500));
    let steps: Vec<_> = path.split('/').filter(|step| !matches!(*step, "" | ".")).collect();
    if steps.contains(&"..") || path.contains('\0') || path.len() > 4096 {
        let detail = format!("{} is no path in a repository. Give it from the top folder.", excerpt(&path));
        return Err(Problem::invalid_input(detail).into());
    }
    let (name, [skip]) = resume(input.r#ref, input.cursor)?;
    let tip = service.commit_named(&proof, name).await?;
    let not_in = match input.not_in {
        Some(name) => Some(service.commit_named(&proof, Some(name)).await?),
        None => None,
    };
    let walk = Walk { tip: &tip, not_in: not_in.as_deref(), path: &steps.join("/"), skip, limit: limit + 1 };
    let mut commits = service.repositories.of(proof.project_id).history(walk).await?;
    let next_cursor = (commits.len() > limit as usize).then(|| format!("{tip}.{}", skip + limit));
    commits.truncate(limit as usize);
    Ok(CommitList { commits, next_cursor })
}

async fn get_commit(service: Arc<Projects>, Call { proof, input, .. }: Call<GetCommit>) -> Result<Commit> {
    let commit = service.commit_named(&proof, Some(input.commit)).await?;
    service.repositories.of(proof.project_id).describe(&commit).await
}
