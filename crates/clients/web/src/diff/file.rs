//! One file of a diff, laid out in rows.

use std::collections::BTreeMap;

use beeuni_api::{
    changes::ChangeEvent,
    diff::{FileDiff, FileStatus, Hunk, Line, LineKind, Omission, Piece, Side},
};

use super::{DiffView, anchor, digest, line_anchor};

/// A browser lays out a block only when it nears the screen.
const BLOCK_ROWS: usize = 100;
const CONTEXT_LINES: usize = 3;
/// A file with a longer line is taken to be minified.
const LONGEST_WRITTEN_LINE: usize = 20_000;
const GENERATED: [&str; 7] = [".lock", "-lock.json", "-lock.yaml", "go.sum", ".min.js", ".min.css", ".map"];

/// Comments by the line that they are on.
type Threads<'a> = BTreeMap<(Side, u32), Vec<&'a ChangeEvent>>;

pub struct FileView<'a> {
    pub diff: &'a FileDiff,
    pub anchor: String,
    /// Differs when its changes do, however much context they have.
    pub version: String,
    /// Of the page with this file alone.
    pub query: String,
    /// Why its lines wait for a click.
    pub held_back: Option<&'static str>,
    pub hunks: Vec<HunkView<'a>>,
    /// The lines after the last hunk, if there may be any.
    pub tail: Option<Gap>,
    /// On lines that are not shown.
    pub other_threads: Vec<Thread<'a>>,
}

pub struct HunkView<'a> {
    pub gap: Option<Gap>,
    pub heading: &'a str,
    pub blocks: Vec<Vec<Run<'a>>>,
}

/// Lines that are left out, by their new numbers.
pub struct Gap {
    pub first: u32,
    pub last: Option<u32>,
}

/// Unchanged rows, or deleted ones and then those that stand beside them in the split view.
pub type Run<'a> = Vec<Row<'a>>;

pub struct Row<'a> {
    pub line: Line<'a>,
    pub pieces: Vec<Piece<'a>>,
    pub thread: Option<Thread<'a>>,
}

pub struct Thread<'a> {
    pub line_anchor: String,
    pub line: u32,
    pub comments: Vec<&'a ChangeEvent>,
}

impl<'a> FileView<'a> {
    pub fn of(diff: &'a FileDiff, view: &'a DiffView) -> Self {
        let mut threads = Threads::new();
        for comment in &view.comments {
            if let Some(place) = comment.anchor.as_ref().filter(|place| place.path == diff.path)
                && let Some(line) = place.current_line
            {
                threads.entry((place.side, line)).or_default().push(comment);
            }
        }
        let changes = diff.patch.split_inclusive('\n').filter(|line| line.starts_with(['+', '-']));
        // The patch of a file that is omitted tells nothing.
        let facts = [diff.omitted.and(view.diff.head.as_deref()), diff.new_mode.as_deref(), diff.old_path.as_deref()];
        let mut file = Self {
            diff,
            anchor: anchor(&diff.path),
            version: digest(changes.chain(facts.into_iter().flatten()), 16),
            query: view.query_of(diff),
            held_back: why_held_back(diff).filter(|_| !view.has("file")),
            hunks: Vec::new(),
            tail: None,
            other_threads: Vec::new(),
        };
        if file.held_back.is_none() {
            file.lay_out(&mut threads, view.has("whole"));
        }
        file.other_threads = threads.into_iter().map(|(place, comments)| file.thread(place, comments)).collect();
        file
    }

    pub fn has_both_sides(&self) -> bool {
        matches!(self.diff.status, FileStatus::Modified | FileStatus::Renamed)
    }

    /// Stands in for the lines of a file that has none to show.
    pub fn explanation(&self) -> &'static str {
        match (self.diff.omitted, self.diff.status) {
            (Some(Omission::Binary), _) => "This is a binary file.",
            (Some(Omission::TooLarge), _) => "This diff is too large to show. Download the patch to read it.",
            (None, FileStatus::Renamed) => "Renamed, with the same content.",
            (None, FileStatus::Modified) => "Its content is the same.",
            (None, FileStatus::Added | FileStatus::Deleted) => "An empty file.",
        }
    }

    fn thread(&self, (side, line): (Side, u32), comments: Vec<&'a ChangeEvent>) -> Thread<'a> {
        Thread { line_anchor: line_anchor(&self.anchor, side, line), line, comments }
    }

    fn lay_out(&mut self, threads: &mut Threads<'a>, is_whole: bool) {
        let (hunks, mut first) = (self.diff.hunks(), 1);
        for hunk in &hunks {
            let gap = (hunk.new_start > first).then(|| Gap { first, last: Some(hunk.new_start - 1) });
            let last = hunk.lines.iter().rev().find_map(|line| line.new_number);
            first = last.map_or(hunk.new_start, |last| last.saturating_add(1)).max(1);
            self.hunks.push(HunkView { gap, heading: hunk.heading(), blocks: self.blocks(hunk, threads) });
        }
        let trailing = hunks.last().and_then(|hunk| hunk.runs().last()).unwrap_or_default();
        let may_go_on = trailing.len() >= CONTEXT_LINES
            && trailing.iter().all(|line| line.kind == LineKind::Unchanged && !line.lacks_newline);
        self.tail = (may_go_on && !is_whole).then_some(Gap { first, last: None });
    }

    fn blocks(&self, hunk: &Hunk<'a>, threads: &mut Threads<'a>) -> Vec<Vec<Run<'a>>> {
        let mut pieces = hunk.pieces().into_iter();
        let mut row = |line: &Line<'a>| {
            let mut places = [Side::Old, Side::New].into_iter().filter_map(|side| Some((side, line.number(side)?)));
            let comments =
                places.clone().flat_map(|place| threads.remove(&place).unwrap_or_default()).collect::<Vec<_>>();
            let thread = places.next_back().filter(|_| !comments.is_empty()).map(|place| self.thread(place, comments));
            Row { line: *line, pieces: pieces.next().unwrap_or_default(), thread }
        };
        let mut blocks: Vec<Vec<Run>> = Vec::new();
        for run in hunk.runs() {
            let (old, new): (Run, Run) = run.iter().map(&mut row).partition(|row| row.line.kind == LineKind::Deleted);
            let (mut old, mut new) = (old.into_iter(), new.into_iter());
            while old.len() + new.len() > 0 {
                let run = old.by_ref().take(BLOCK_ROWS).chain(new.by_ref().take(BLOCK_ROWS)).collect::<Run>();
                match blocks
                    .last_mut()
                    .filter(|block| block.iter().map(Vec::len).sum::<usize>() + run.len() <= BLOCK_ROWS)
                {
                    Some(block) => block.push(run),
                    None => blocks.push(vec![run]),
                }
            }
        }
        blocks
    }
}

fn why_held_back(diff: &FileDiff) -> Option<&'static str> {
    match diff.omitted {
        Some(Omission::TooLarge) => Some("This diff is large."),
        None if diff.patch.len() > 10_000 && GENERATED.iter().any(|end| diff.path.ends_with(end)) => {
            Some("This looks like a generated file.")
        }
        None if diff.patch.lines().any(|line| line.len() > LONGEST_WRITTEN_LINE) => Some("This has very long lines."),
        _ => None,
    }
}
