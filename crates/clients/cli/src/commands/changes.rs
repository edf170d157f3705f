//! Change requests.

mod open;
mod show;

use beeuni_api::{
    ProjectId,
    changes::{
        Change, ChangeStatus, CloseChange, CommentOnChange, GetChange, ListChanges, MergeChange, Proposal,
        ReopenChange, RequestChanges, RequestedChanges, UpdateChange, parse_number,
    },
    diff::{Compared, Side},
};
pub(super) use show::show;

use super::{diff::DiffFlags, prelude::*};

commands! {
    /// Open a change request. A session's work is committed and pushed first, and a clone's branch is pushed
    Open: "cr open" | "create" | "new" => open::open,
    args: {
        /// What it changes [default: the last commit's subject]
        #[arg(long, short, allow_hyphen_values = true)]
        title: Option<String>,
        /// Why, and how it was tested, in markdown. `-` reads standard input
        #[arg(long, short, aliases = ["body", "message"], allow_hyphen_values = true)]
        description: Option<String>,
        /// A branch that is already pushed [default: the current session's, or this clone's]
        #[arg(long, alias = "head")]
        branch: Option<String>,
        /// The session whose work it is [default: the current session]
        #[arg(long, conflicts_with = "branch")]
        session: Option<beeuni_api::SessionId>,
    },
    examples: ["cr open --title 'Add a contact page'", "cr open --title 'Fix the login' --branch fix-login"],

    /// List change requests, newest first
    Ls: "cr ls" => list,
    args: {
        /// open, merged, closed or all
        #[arg(long, alias = "state", default_value = "open")]
        status: String,
        /// The same as --status all
        #[arg(long, conflicts_with = "status")]
        all: bool,
        /// Only those from this branch
        #[arg(long)]
        branch: Option<String>,
        /// How many: 50 by default, 200 at most
        #[arg(long)]
        limit: Option<u32>,
        /// Where the page before said to go on
        #[arg(long)]
        cursor: Option<u32>,
    },
    examples: ["cr ls", "cr ls --status merged"],

    /// Show a change request: its commits, its comments, and whether it can be merged
    Show: "cr show" | "view" | "info" => async |cli: &Cli, Show { which }| show(cli, cli.project().await?, which.number).await,
    args: {
        #[command(flatten)]
        which: Which,
    },
    examples: ["cr show 1"],

    /// Show what a change request changes
    Diff: "cr diff" => diff,
    args: {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        flags: DiffFlags,
    },
    examples: ["cr diff 1", "cr diff 1 --stat"],

    /// Comment on a change request, or on one of its lines
    Comment: "cr comment" => comment,
    args: {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        words: Words,
        /// With --line, the file that it is about
        #[arg(long, alias = "file", requires = "line")]
        path: Option<String>,
        #[arg(long, requires = "path")]
        line: Option<u32>,
        /// old, for a line that was removed [default: new]
        #[arg(long, requires = "line")]
        side: Option<Side>,
        /// The commit in whose diff the line was seen [default: the present one]
        #[arg(long, requires = "line")]
        commit: Option<String>,
    },
    examples: ["cr comment 1 'Looks right to me'", "cr comment 1 'Escape this' --path src/page.js --line 12"],

    /// Ask for changes. Its session wakes with your note and your comments
    Request: "cr request-changes" => async |cli: &Cli, Request { which, words }| {
        request_changes(cli, cli.project().await?, which.number, words.read(cli)?).await
    },
    args: {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        words: Words,
    },
    examples: ["cr request-changes 1 'Add a test for an empty cart'"],

    /// Merge a change request, if its branch still stands where you last saw it
    Merge: "cr merge" => async |cli: &Cli, Merge { which, commit }| merge(cli, cli.project().await?, which.number, commit).await,
    args: {
        #[command(flatten)]
        which: Which,
        /// The commit that was reviewed [default: the one that `cr show` or `cr diff` last showed you]
        #[arg(long, alias = "sha")]
        commit: Option<String>,
    },
    examples: ["cr merge 1", "cr merge 1 --commit 3f2a9c1 --yes"],

    /// Change a change request's title or description
    Edit: "cr edit" => edit,
    args: {
        #[command(flatten)]
        which: Which,
        #[arg(long, short, allow_hyphen_values = true, required_unless_present = "description")]
        title: Option<String>,
        /// Markdown. `-` reads standard input
        #[arg(long, short, alias = "body", allow_hyphen_values = true)]
        description: Option<String>,
    },
    examples: ["cr edit 1 --title 'Add a contact form'"],

    /// Close a change request without merging it. Its branch stays
    Close: "cr close" => async |cli: &Cli, Close { which, words }| {
        close(cli, cli.project().await?, which.number, words.read(cli)?).await
    },
    args: {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        words: Words,
    },
    examples: ["cr close 1 'Replaced by #2'"],

    /// Open a closed change request again
    Reopen: "cr reopen" => reopen,
    args: {
        #[command(flatten)]
        which: Which,
    },
    examples: ["cr reopen 1"],
}

#[derive(clap::Args)]
#[group(skip)]
struct Which {
    /// The change request's number
    #[arg(value_parser = parse_number)]
    number: u32,
}

#[derive(clap::Args)]
#[group(skip)]
struct Words {
    /// Markdown. `-` reads standard input
    text: Option<String>,
    /// The same, for text that starts with a hyphen
    #[arg(long, short = 'm', aliases = ["message", "body", "comment"], allow_hyphen_values = true)]
    #[arg(value_name = "TEXT", conflicts_with = "text")]
    note: Option<String>,
}

impl Words {
    fn read(self, cli: &Cli) -> Result<Option<String>> {
        or_input(cli, self.text.or(self.note))
    }
}

fn or_input(cli: &Cli, typed: Option<String>) -> Result<Option<String>> {
    typed.map(|typed| if typed == "-" { cli.read_input("text") } else { Ok(typed) }).transpose()
}

rows! {
    Change: |change| {
        "Number" => change.number,
        "Title" => change.title,
        "Status" => status(change),
        "Author" => change.author,
        "Branch" => change.branch,
        "Updated" => time(change.updated_at),
    }
}

fn status(change: &Change) -> &'static str {
    if change.changes_requested { "changes requested" } else { change.status.as_str() }
}

/// What became of an edit through the API.
pub(super) fn unless_proposed(proposal: Option<&Proposal>, landed: View) -> View {
    proposal.map_or(landed, |proposal| text(&proposal.detail))
}

async fn list(cli: &Cli, Ls { status, all, branch, limit, cursor }: Ls) -> Result {
    let status = if all || status.eq_ignore_ascii_case("all") { None } else { Some(status.parse().map_err(usage)?) };
    let if_empty = match status {
        None | Some(ChangeStatus::Open) => {
            "No open change requests. Open one with `beeuni cr open --title <title>`.".into()
        }
        Some(status) => format!("No {status} change requests."),
    };
    let input = ListChanges { project_id: cli.project().await?, status, branch, limit, cursor };
    cli.show(input, |page| table(&page.changes, &if_empty).paged(page.next_cursor)).await
}

async fn diff(cli: &Cli, Diff { which: Which { number }, flags }: Diff) -> Result {
    let project_id = cli.project().await?;
    let details = cli.call(GetChange { project_id, number, peek: None }).await?;
    super::diff::show(cli, Compared::commits(project_id, Some(&details.base_commit), &details.change.commit), flags)
        .await
}

async fn comment(cli: &Cli, Comment { which: Which { number }, words, path, line, side, commit }: Comment) -> Result {
    let missing = || Failure::Usage(format!("Give the comment: `beeuni cr comment {number} '<text>'`."));
    let (text, project_id) = (words.read(cli)?.ok_or_else(missing)?, cli.project().await?);
    let input = CommentOnChange { project_id, number, text, path, line, side, commit };
    cli.show(input, |_| note(format!("Commented on #{number}."))).await
}

pub(super) async fn request_changes(cli: &Cli, project_id: ProjectId, number: u32, words: Option<String>) -> Result {
    cli.show(RequestChanges { project_id, number, note: words }, |RequestedChanges { wakes_session, .. }| {
        let next =
            if wakes_session { "Its session has your note." } else { "It has no session to wake: tell its author." };
        note(format!("Asked for changes on #{number}. {next}"))
    })
    .await
}

pub(super) async fn merge(cli: &Cli, project_id: ProjectId, number: u32, commit: Option<String>) -> Result {
    if !cli.flags.yes {
        let details = cli.call(GetChange { project_id, number, peek: Some(true) }).await?;
        let Change { title, target_branch, .. } = details.change;
        cli.confirm(&format!("Merge #{number} ({title}) into {target_branch}?"))?;
    }
    cli.show(MergeChange { project_id, number, commit }, |Change { target_branch, merge_commit, .. }| {
        note(format!("Merged #{number}. {target_branch} is at {:.7}.", merge_commit.unwrap_or_default()))
    })
    .await
}

async fn edit(cli: &Cli, Edit { which: Which { number }, title, description }: Edit) -> Result {
    let input =
        UpdateChange { project_id: cli.project().await?, number, title, description: or_input(cli, description)? };
    cli.show(input, |_| note(format!("Edited #{number}."))).await
}

pub(super) async fn close(cli: &Cli, project_id: ProjectId, number: u32, words: Option<String>) -> Result {
    let done = format!("Closed #{number}. `beeuni cr reopen {number}` opens it again.");
    cli.show(CloseChange { project_id, number, note: words }, |_| note(done)).await
}

async fn reopen(cli: &Cli, Reopen { which: Which { number } }: Reopen) -> Result {
    cli.show(ReopenChange { project_id: cli.project().await?, number }, |_| note(format!("Reopened #{number}."))).await
}
