use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use beeuni_api::{
    Body,
    browse::{ArchiveFormat, BrowseRepository, DownloadRepositoryArchive, Findings, SearchRepository},
    files::{DownloadRepositoryFile, EntryKind},
    history::{Commit, GetCommit, ListCommits},
};
use clap::builder::styling::AnsiColor;
use futures_util::TryStreamExt;
use serde_json::json;

use super::prelude::*;
use crate::{
    streams::{DIM, PLAIN},
    view::cell,
};

commands! {
    /// Search the text and the names of files
    Search: "files search" | "grep" => search,
    args: {
        /// What to find, in any letter case
        query: String,
        /// Only under this folder
        path: Option<String>,
        /// A branch, tag or commit [default: the default branch]
        #[arg(long)]
        r#ref: Option<String>,
        /// Read the query as a regular expression
        #[arg(long, short = 'E')]
        regex: bool,
        /// Match letter case too
        #[arg(long, short = 's')]
        case_sensitive: bool,
        /// How many lines: 100 by default, 1000 at most
        #[arg(long)]
        limit: Option<u32>,
        /// Where the page before ended
        #[arg(long)]
        cursor: Option<String>,
    },
    examples: ["files search TODO", "files search --regex 'fn \\w+_total' src"],

    /// List the commits of a branch, or those that changed a file or a folder
    History: "files history" | "log" => history,
    args: {
        /// [default: the whole repository]
        path: Option<String>,
        /// A branch, tag or commit [default: the default branch]
        #[arg(long)]
        r#ref: Option<String>,
        /// Leave out the commits that this branch, tag or commit has
        #[arg(long, value_name = "REF")]
        not_in: Option<String>,
        /// How many: 50 by default, 500 at most
        #[arg(long, short = 'n')]
        limit: Option<u32>,
        /// Where the page before ended
        #[arg(long)]
        cursor: Option<String>,
    },
    examples: ["files history beeuni.yaml", "files history --ref redesign --not-in main"],

    /// Show a commit, with its whole message
    Show: "files commit" => commit,
    args: {
        /// Its id, or a branch or tag
        #[arg(default_value = "HEAD")]
        commit: String,
    },
    examples: ["files commit 1a2b3c4"],

    /// Save a file, or a folder as an archive
    Download: "files download" => download,
    args: {
        /// [default: the whole repository]
        path: Option<String>,
        /// A branch, tag or commit [default: the default branch]
        #[arg(long)]
        r#ref: Option<String>,
        /// A file, a folder, or - for standard output [default: its own name, in this folder]
        #[arg(long, short, alias = "out", value_name = "PATH")]
        output: Option<PathBuf>,
        /// zip, tar.gz or tar [default: as --output ends, or else zip]
        #[arg(long)]
        format: Option<ArchiveFormat>,
    },
    needs: [needs::LOCAL_COPY],
    examples: ["files download docs/logo.png", "files download --ref v1.2 --output site.tar.gz"],
}

rows! {
    Commit: |commit| {
        "Commit" => commit.commit.get(..12),
        "Committed" => time(commit.committed_at),
        "Author" => commit.author_name,
        "Subject" => commit.subject,
    }
}

async fn search(cli: &Cli, Search { query, path, r#ref, regex, case_sensitive, limit, cursor }: Search) -> Result {
    let (project_id, regex, case_sensitive) = (cli.project().await?, Some(regex), Some(case_sensitive));
    let input = SearchRepository { project_id, query, path, r#ref, regex, case_sensitive, limit, cursor };
    if cli.flags.json {
        return cli.show_json(input).await;
    }
    let Findings { paths, matching_paths, lines, next_cursor } = cli.call(input).await?;
    let (stdout, name, hit) =
        (&cli.streams.stdout, AnsiColor::Magenta.on_default(), AnsiColor::Red.on_default().bold());
    for path in &paths {
        stdout.styled(name, &cell(json!(path))).and_then(|()| stdout.text("\n"))?;
    }
    for found in &lines {
        let (path, number, [before, matched, after]) =
            (cell(json!(found.path)), format!(":{}:", found.line), found.parts());
        let parts = [(name, &*path), (DIM, &number), (PLAIN, before), (hit, matched), (PLAIN, after), (PLAIN, "\n")];
        parts.into_iter().try_for_each(|(style, text)| stdout.styled(style, text))?;
    }
    let view = match matching_paths.saturating_sub(paths.len() as u64) {
        0 if paths.is_empty() && lines.is_empty() && next_cursor.is_none() => note("Nothing matches."),
        0 => View::default(),
        more => note(format!("{more} more paths match. Narrow the query, or name a folder.")),
    };
    view.paged(next_cursor).print(&cli.streams)
}

async fn history(cli: &Cli, History { path, r#ref, not_in, limit, cursor }: History) -> Result {
    let if_empty =
        if path.is_some() { "No commit changed that path. Give it from the top folder." } else { "No commits." };
    let input = ListCommits { project_id: cli.project().await?, r#ref, not_in, path, limit, cursor };
    cli.show(input, |page| table(&page.commits, if_empty).paged(page.next_cursor)).await
}

async fn commit(cli: &Cli, Show { commit }: Show) -> Result {
    let described = |commit: Commit| match &*commit.body {
        "" => details(&commit),
        body => details(&commit).text(format!("\n{body}")),
    };
    cli.show(GetCommit { project_id: cli.project().await?, commit }, described).await
}

async fn download(cli: &Cli, Download { path, r#ref, output, format }: Download) -> Result {
    let (_, project) = (cli.machine()?, super::projects::fetch(cli, None).await?);
    let project_id = project.project_id;
    let entry = cli.call(BrowseRepository { project_id, path: path.clone(), r#ref, offset: Some(u64::MAX) }).await?;
    let named = path.as_deref().filter(|_| !entry.path.is_empty()).unwrap_or(project.git_url.trim_end_matches(".git"));
    let (mut name, r#ref) =
        (Path::new(named).file_name().unwrap_or("download".as_ref()).to_owned(), Some(entry.commit.clone()));

    let body = if entry.kind == EntryKind::Folder {
        let format = format.or_else(|| format_of(output.as_ref()?)).unwrap_or(ArchiveFormat::Zip);
        name.push(format!(".{format}"));
        cli.call(DownloadRepositoryArchive { project_id, path, r#ref, format: Some(format) }).await?.0
    } else {
        cli.call(DownloadRepositoryFile { project_id, path: entry.path, r#ref }).await?.0
    };
    let file = match output {
        Some(dash) if dash == Path::new("-") => return cli.streams.stdout.copy(body, 0).await,
        Some(folder) if folder.is_dir() => folder.join(name),
        output => output.unwrap_or(name.into()),
    };
    if file.symlink_metadata().is_ok() {
        cli.confirm(&format!("Replace {}?", file.display()))?;
    }
    let bytes = save(body, &file).await.map_err(|error| {
        Failure::Failed(format!("Cannot save {} ({error}). Check the path, and try again.", file.display()))
    })?;
    let reply = json!({ "file": file.to_string_lossy(), "bytes": bytes, "commit": entry.commit });
    cli.print(&reply, note(format!("Saved {}.", file.display())))
}

fn format_of(output: &Path) -> Option<ArchiveFormat> {
    let name = output.to_string_lossy().to_lowercase().replace(".tgz", ".tar.gz");
    ArchiveFormat::ALL.iter().copied().find(|format| name.ends_with(&format!(".{format}")))
}

/// Whole or not at all.
async fn save(body: Body, file: &Path) -> io::Result<usize> {
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut draft = tempfile::Builder::new().make_in(std::path::absolute(file)?.with_file_name(""), create)?;
    let (mut chunks, mut bytes) = (body.into_stream(), 0);
    while let Some(chunk) = chunks.try_next().await? {
        draft.write_all(&chunk)?;
        bytes += chunk.len();
    }
    draft.persist(file)?;
    Ok(bytes)
}
