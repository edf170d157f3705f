use beeuni_api::files::{Branch, DownloadRepositoryFile, ListBranches, ListRepositoryFiles, ReadRepositoryFile};

use super::prelude::*;

commands! {
    /// List all files under a path
    Ls: "files ls" => list,
    args: {
        /// [default: the whole repository]
        path: Option<String>,
        /// A branch, tag or commit [default: the default branch]
        #[arg(long)]
        r#ref: Option<String>,
        /// Entries to skip. With --json, each page gives the next one's
        #[arg(long)]
        offset: Option<u64>,
    },
    examples: ["files ls src --ref v1.2"],

    /// Print a file
    Cat: "files cat" => cat,
    args: {
        /// Its path in the repository
        path: String,
        /// A branch, tag or commit [default: the default branch]
        #[arg(long)]
        r#ref: Option<String>,
        /// With --json, which gives a page: lines to skip
        #[arg(long, requires = "json")]
        offset: Option<u64>,
        /// With --json: characters to skip in the first line
        #[arg(long, requires = "json")]
        column: Option<u64>,
    },
    examples: ["files cat beeuni.yaml"],

    /// List the repository's branches, and how far each is from the default one
    Branches: "files branches" => branches,
    args: {
        /// Only those whose names hold this
        query: Option<String>,
        /// How many: 200 by default, 1000 at most
        #[arg(long)]
        limit: Option<u32>,
        /// Where the page before ended
        #[arg(long)]
        cursor: Option<String>,
    },
    examples: ["files branches"],
}

rows! {
    Branch: |branch| {
        "Name" => branch.name,
        "Default" => branch.is_default,
        "Ahead" => branch.ahead,
        "Behind" => branch.behind,
        "Commit" => branch.commit.get(..12),
        "Committed" => time(branch.committed_at),
        "Subject" => branch.subject,
    }
}

async fn list(cli: &Cli, Ls { path, r#ref, offset }: Ls) -> Result {
    let mut input = ListRepositoryFiles { project_id: cli.project().await?, path, r#ref, offset };
    if cli.flags.json {
        return cli.show_json(input).await;
    }
    loop {
        let page = cli.call(input.clone()).await?;
        cli.streams.stdout.text(&page.entries.iter().map(|entry| format!("{entry}\n")).collect::<String>())?;
        let Some(next) = page.next_offset else { return Ok(()) };
        input.offset = Some(next);
    }
}

async fn cat(cli: &Cli, Cat { path, r#ref, offset, column }: Cat) -> Result {
    let project_id = cli.project().await?;
    if cli.flags.json {
        return cli.show_json(ReadRepositoryFile { project_id, path, r#ref, offset, limit: None, column }).await;
    }
    cli.streams.stdout.copy(cli.call(DownloadRepositoryFile { project_id, path, r#ref }).await?.0, 0).await
}

async fn branches(cli: &Cli, Branches { query, limit, cursor }: Branches) -> Result {
    let input = ListBranches { project_id: cli.project().await?, query, compare: Some(true), limit, cursor };
    cli.show(input, |page| table(&page.branches, "No branches.").paged(page.next_cursor)).await
}
