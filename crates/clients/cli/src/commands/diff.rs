//! Diffs: in colour for a person, and in a pipe as a patch that `git apply` takes.

use std::fmt::Write;

use beeuni_api::diff::{
    Compared, Diff, FileDiff, FileStatus, Hunk, LineKind, Omission, PieceKind, Selection, shown_name,
};
use clap::builder::styling::{AnsiColor, Style};

use super::prelude::*;
use crate::streams::{BOLD, DIM, PLAIN};

const ADDED: Style = AnsiColor::Green.on_default();
const DELETED: Style = AnsiColor::Red.on_default();
const HUNK: Style = AnsiColor::Cyan.on_default();
const UNSEEN: Style = AnsiColor::Yellow.on_default().invert();

commands! {
    /// Show what a branch or a commit changed, or compare two
    Files: "files diff" => of_repository,
    args: {
        /// A branch, for its changes since it left the default one; a commit of that, for its own; or two, as in git:
        /// `A B`, `A..B` or `A...B` [default: the newest commit]
        #[arg(num_args = 0..=2, value_name = "REF")]
        revisions: Vec<String>,
        #[command(flatten)]
        flags: DiffFlags,
    },
    examples: ["files diff fix-login", "files diff v1.0 v1.1 --stat", "files diff main...fix-login --path src"],

    /// Show what a session has changed, with its uncommitted and new files
    Session: "sessions diff" => async |cli: &Cli, Session { session, flags }| show(cli, Compared::Sandbox(session.id(cli)?), flags).await,
    args: {
        #[command(flatten)]
        session: WhichSession,
        #[command(flatten)]
        flags: DiffFlags,
    },
    examples: ["sessions diff $SESSION", "sessions diff $SESSION --stat"],
}

#[derive(clap::Args, Default)]
#[group(skip)]
pub struct DiffFlags {
    /// Only this file or folder
    #[arg(long)]
    path: Option<String>,
    /// List the files and their counts, with no lines
    #[arg(long)]
    stat: bool,
    /// Unchanged lines around each change: 3 by default
    #[arg(long, short = 'U', value_name = "LINES", alias = "context")]
    unified: Option<u32>,
    /// Leave out changes of white space
    #[arg(long, short = 'w', alias = "ignore-all-space")]
    ignore_whitespace: bool,
    /// Print a patch that `git apply` takes, as a pipe gets by default
    #[arg(long, conflicts_with_all = ["json", "stat", "unified", "ignore_whitespace"])]
    patch: bool,
    /// Files to skip. With --json, each page gives the next one's
    #[arg(long, conflicts_with = "patch")]
    offset: Option<u64>,
}

async fn of_repository(cli: &Cli, Files { revisions, flags }: Files) -> Result {
    let (base, head, is_direct) = match revisions.as_slice() {
        [base, head] => (Some(base.as_str()), head.as_str(), true),
        [one] => match (one.split_once("..."), one.split_once("..")) {
            (Some((base, head)), _) => (Some(base), head, false),
            (_, Some((base, head))) => (Some(base), head, true),
            _ => (None, one.as_str(), false),
        },
        _ => (None, "", false),
    };
    let (base, head, direct) = (base.map(Into::into), Some(head.into()), Some(is_direct));
    show(cli, Compared::Commits { project_id: cli.project().await?, base, head, direct }, flags).await
}

pub async fn show(cli: &Cli, compared: Compared, flags: DiffFlags) -> Result {
    let DiffFlags { path, stat, unified, ignore_whitespace, patch, offset } = flags;
    let stdout = &cli.streams.stdout;
    // A model reads the `beeuni` tool's output, and has no use for a binary file's bytes.
    let is_piped = !stdout.is_terminal && cli.machine.is_some();
    if patch || (is_piped && !(cli.flags.json || stat || ignore_whitespace || unified.is_some() || offset.is_some())) {
        return stdout.copy(compared.patch(&cli.client, path).await?.0, 0).await;
    }

    let ignore_whitespace = Some(ignore_whitespace);
    let mut selection = Selection { path, old_path: None, context: unified, ignore_whitespace, offset };
    let mut written = 0;
    loop {
        let page = compared.diff(&cli.client, selection.clone()).await?;
        if cli.flags.json {
            return cli.print(&page, View::default());
        }
        let mut output = Output { is_terminal: stdout.is_terminal, pieces: Vec::new() };
        page.files.iter().for_each(|file| if stat { output.summary(file) } else { output.file(file) });
        let text = output.text(stdout.has_colour);
        stdout.send(text.as_bytes())?;
        written += text.len();
        selection.offset = page.next_offset.filter(|_| written < stdout.max_bytes);
        if selection.offset.is_none() {
            return cli.note(&totals(&page));
        }
    }
}

pub fn totals(Diff { changed_files, additions, deletions, .. }: &Diff) -> String {
    match changed_files {
        0 => "No changes.".into(),
        1 => format!("1 file changed: +{additions} -{deletions}"),
        _ => format!("{changed_files} files changed: +{additions} -{deletions}"),
    }
}

/// A file's diff as a terminal shows it. Each line feed is a piece of its own.
pub fn styled_file(file: &FileDiff) -> Vec<(Style, String)> {
    let mut output = Output { is_terminal: true, pieces: Vec::new() };
    output.file(file);
    output.pieces
}

/// Only text with nothing unseen in it goes in, so it is safe for a terminal.
struct Output {
    is_terminal: bool,
    pieces: Vec<(Style, String)>,
}

impl Output {
    fn add(&mut self, style: Style, text: &str) {
        self.pieces.push((style, text.to_owned()));
    }

    fn end_line(&mut self) {
        self.add(PLAIN, "\n");
    }

    fn text(&self, has_colour: bool) -> String {
        let mut text = String::new();
        for (style, piece) in &self.pieces {
            let style = if has_colour { *style } else { PLAIN };
            let _ = write!(text, "{style}{piece}{style:#}");
        }
        text
    }

    fn summary(&mut self, file: &FileDiff) {
        let gap = if self.is_terminal { "  " } else { "\t" };
        let width = if self.is_terminal { "modified".len() } else { 0 };
        self.add(DIM, &format!("{:width$}{gap}", file.status));
        let renamed = file.old_path.as_deref().map(|old| format!("{} → ", shown_name(old))).unwrap_or_default();
        self.add(BOLD, &format!("{renamed}{}", shown_name(&file.path)));
        self.add(ADDED, &format!("{gap}+{}", file.additions));
        self.add(DELETED, &format!(" -{}", file.deletions));
        for remark in file.remark().into_iter().chain((file.omitted == Some(Omission::Binary)).then_some("binary")) {
            self.add(DIM, &format!("{gap}{remark}"));
        }
        self.end_line();
    }

    fn file(&mut self, file: &FileDiff) {
        self.summary(file);
        if file.omitted == Some(Omission::TooLarge) {
            self.add(DIM, "Too large to show here. Name it with --path, or use --patch.");
            self.end_line();
        }
        let hunks = file.hunks();
        let last = hunks.last().and_then(|hunk| hunk.lines.last());
        let digits = last.and_then(|line| line.old_number.max(line.new_number)).unwrap_or(0).to_string().len().max(3);
        for hunk in &hunks {
            if matches!(file.status, FileStatus::Modified | FileStatus::Renamed) || !self.is_terminal {
                self.add(HUNK, &shown_name(hunk.header.trim_end()));
                self.end_line();
            }
            self.hunk(hunk, digits);
        }
        self.end_line();
    }

    fn hunk(&mut self, hunk: &Hunk, digits: usize) {
        let number = |number: Option<u32>| number.map(|number| number.to_string()).unwrap_or_default();
        for (line, pieces) in hunk.lines.iter().zip(hunk.pieces()) {
            if self.is_terminal {
                self.add(DIM, &format!("{:>digits$} {:>digits$} │", number(line.old_number), number(line.new_number)));
            }
            let (style, sign) = match line.kind {
                LineKind::Unchanged => (PLAIN, " "),
                LineKind::Added => (ADDED, "+"),
                LineKind::Deleted => (DELETED, "-"),
            };
            self.add(style, sign);
            for piece in pieces {
                let style = match piece.kind {
                    PieceKind::Plain => style,
                    PieceKind::Changed => style.invert(),
                    PieceKind::Unseen => UNSEEN,
                };
                self.add(style, &piece.text);
            }
            self.end_line();
            if line.lacks_newline {
                self.add(DIM, "\\ No newline at end of file");
                self.end_line();
            }
        }
    }
}
