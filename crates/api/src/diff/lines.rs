//! A file's patch as hunks of numbered lines. The text can come from a sandbox, so nothing here relies on its form.

use super::{FileDiff, Side};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Unchanged,
    Added,
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    pub kind: LineKind,
    pub old_number: Option<u32>,
    pub new_number: Option<u32>,
    /// Without its newline, but with a carriage return before that.
    pub text: &'a str,
    /// It ends the file, with no newline.
    pub lacks_newline: bool,
}

impl Line<'_> {
    pub fn number(&self, side: Side) -> Option<u32> {
        match side {
            Side::Old => self.old_number,
            Side::New => self.new_number,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk<'a> {
    /// The whole `@@` line.
    pub header: &'a str,
    /// The number of its first line in each file, or of the line that follows it where it has none.
    pub old_start: u32,
    pub new_start: u32,
    pub lines: Vec<Line<'a>>,
}

impl<'a> Hunk<'a> {
    fn from_header(header: &'a str) -> Self {
        let start = |range: &str| {
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            start.trim_start_matches(['-', '+']).parse::<u32>().unwrap_or(0).saturating_add((count == "0").into())
        };
        let mut starts = header.split(' ').skip(1).map(start);
        let (old_start, new_start) = (starts.next().unwrap_or(0), starts.next().unwrap_or(0));
        Self { header, old_start, new_start, lines: Vec::new() }
    }

    /// The line above it that git takes for the start of its function.
    pub fn heading(&self) -> &'a str {
        self.header.splitn(3, "@@").nth(2).unwrap_or_default().trim()
    }
}

impl FileDiff {
    pub fn hunks(&self) -> Vec<Hunk<'_>> {
        let (mut hunks, mut old, mut new) = (Vec::<Hunk>::new(), 0, 0);
        let take = |next: &mut u32| std::mem::replace(next, next.saturating_add(1));
        for line in self.patch.split_terminator('\n') {
            if line.starts_with("@@") {
                let hunk = Hunk::from_header(line);
                (old, new) = (hunk.old_start, hunk.new_start);
                hunks.push(hunk);
                continue;
            }
            let (Some(hunk), Some((sign, text))) = (hunks.last_mut(), line.split_at_checked(1)) else { continue };
            let kind = match sign {
                "+" => LineKind::Added,
                "-" => LineKind::Deleted,
                "\\" => {
                    hunk.lines.iter_mut().rev().take(1).for_each(|last| last.lacks_newline = true);
                    continue;
                }
                _ => LineKind::Unchanged,
            };
            let old_number = (kind != LineKind::Added).then(|| take(&mut old));
            let new_number = (kind != LineKind::Deleted).then(|| take(&mut new));
            hunk.lines.push(Line { kind, old_number, new_number, text, lacks_newline: false });
        }
        hunks
    }
}
