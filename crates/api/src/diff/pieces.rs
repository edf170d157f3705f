//! A line as a reviewer sees it: its changed words marked, and what would not be seen spelled out.

use std::{borrow::Cow, ops::Range};

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Hunk, Line, LineKind};
use crate::UNSEEN;

/// Past either, comparing words would cost more than it tells.
const MAX_LINE_BYTES: usize = 2000;
const MAX_COMPARED_WORDS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceKind {
    Plain,
    Changed,
    /// An escape that stands for what would be invisible, or would act on the text around it.
    Unseen,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    pub kind: PieceKind,
    pub text: Cow<'a, str>,
}

type Marks = Vec<Range<usize>>;

impl<'a> Hunk<'a> {
    /// For each of its lines. They are safe to write to a terminal.
    pub fn pieces(&self) -> Vec<Vec<Piece<'a>>> {
        let mut marks = vec![Marks::new(); self.lines.len()];
        let mut start = 0;
        for run in self.runs() {
            let deleted = run.iter().take_while(|line| line.kind == LineKind::Deleted).count();
            for (index, (old, new)) in run[..deleted].iter().zip(&run[deleted..]).enumerate() {
                (marks[start + index], marks[start + deleted + index]) = changed_words(old.text, new.text);
            }
            start += run.len();
        }
        self.lines.iter().zip(marks).map(|(line, marks)| pieces(line.text, marks)).collect()
    }

    /// Its lines in stretches: unchanged ones, or deleted ones with those that were added in their place.
    pub fn runs(&self) -> impl Iterator<Item = &[Line<'a>]> {
        let is_replaced = |line: &Line, next: &Line| (line.kind, next.kind) == (LineKind::Deleted, LineKind::Added);
        self.lines.chunk_by(move |line, next| line.kind == next.kind || is_replaced(line, next))
    }
}

/// A line by itself, with what would not be seen spelled out.
pub fn revealed(line: &str) -> Vec<Piece<'_>> {
    pieces(line, Marks::new())
}

/// A file's or a branch's name on one line, with nothing in it that is not seen.
pub fn shown_name(name: &str) -> String {
    let mut pieces = Vec::new();
    reveal(name, PieceKind::Plain, &mut pieces);
    pieces.into_iter().map(|piece| piece.text).collect::<String>().replace('\n', r"\n").replace('\t', r"\t")
}

fn words(line: &str) -> Vec<&str> {
    let class = |letter: char| (letter.is_alphanumeric() || letter == '_', matches!(letter, ' ' | '\t'));
    let (mut words, mut rest) = (Vec::new(), line);
    while let Some(first) = rest.chars().next() {
        let end = match class(first) {
            (false, false) => first.len_utf8(),
            kind => rest.find(|letter| class(letter) != kind).unwrap_or(rest.len()),
        };
        words.push(&rest[..end]);
        rest = &rest[end..];
    }
    words
}

/// Nothing is marked in two lines that have little in common.
fn changed_words(old: &str, new: &str) -> (Marks, Marks) {
    if old.len().max(new.len()) > MAX_LINE_BYTES {
        return Default::default();
    }
    let (old_words, new_words) = (words(old), words(new));
    let before = old_words.iter().zip(&new_words).take_while(|(old, new)| old == new).count();
    let ends = old_words[before..].iter().rev().zip(new_words[before..].iter().rev());
    let after = ends.take_while(|(old, new)| old == new).count();
    let (old_middle, new_middle) =
        (&old_words[before..old_words.len() - after], &new_words[before..new_words.len() - after]);

    let changes = if (2..=MAX_COMPARED_WORDS).contains(&old_middle.len().max(new_middle.len())) {
        let steps = capture_diff_slices(Algorithm::Myers, old_middle, new_middle);
        let changes = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
        changes.map(|step| (step.old_range(), step.new_range())).collect()
    } else {
        vec![(0..old_middle.len(), 0..new_middle.len())]
    };
    let (old_changes, new_changes) = changes.into_iter().unzip();
    let marks = (in_bytes(old, &old_words, before, old_changes), in_bytes(new, &new_words, before, new_changes));
    let is_mostly_kept =
        |line: &str, marks: &Marks| marks.iter().map(Range::len).sum::<usize>() * 3 <= line.trim().len() * 2;
    if is_mostly_kept(old, &marks.0) || is_mostly_kept(new, &marks.1) { marks } else { Default::default() }
}

/// Stretches of the words after the first `skipped`, with those joined that only spaces part.
fn in_bytes(line: &str, words: &[&str], skipped: usize, stretches: Marks) -> Marks {
    let offset = |word: usize| words[..skipped + word].iter().map(|word| word.len()).sum::<usize>();
    let mut marks = Marks::new();
    for stretch in stretches.into_iter().filter(|stretch| !stretch.is_empty()) {
        let (start, end) = (offset(stretch.start), offset(stretch.end));
        match marks.last_mut().filter(|last| line[last.end..start].trim().is_empty()) {
            Some(last) => last.end = end,
            None => marks.push(start..end),
        }
    }
    marks
}

/// The carriage return of a CRLF is shown only where it is what changed.
fn pieces(line: &str, marks: Marks) -> Vec<Piece<'_>> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for mark in marks {
        reveal(&line[done..mark.start], PieceKind::Plain, &mut pieces);
        done = mark.end;
        reveal(&line[mark], PieceKind::Changed, &mut pieces);
    }
    reveal(line[done..].strip_suffix('\r').unwrap_or(&line[done..]), PieceKind::Plain, &mut pieces);
    pieces
}

fn reveal<'a>(text: &'a str, kind: PieceKind, pieces: &mut Vec<Piece<'a>>) {
    let mut add = |kind, text: Cow<'a, str>| pieces.extend((!text.is_empty()).then_some(Piece { kind, text }));
    let mut done = 0;
    if !text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t')) {
        for found in UNSEEN.find_iter(text) {
            // Emoji, and several scripts, are written with these.
            let shapes_a_letter = matches!(found.as_str(), "\u{200c}" | "\u{200d}" | "\u{fe0f}")
                && text[..found.start()]
                    .ends_with(|before: char| !before.is_ascii() && !"\u{200c}\u{200d}".contains(before));
            if !shapes_a_letter {
                add(kind, text[done..found.start()].into());
                add(PieceKind::Unseen, found.as_str().escape_default().to_string().into());
                done = found.end();
            }
        }
    }
    add(kind, text[done..].into());
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// Changed words are in brackets, and escapes in angles.
    fn shown(old: &str, new: &str) -> [String; 2] {
        let (old_marks, new_marks) = changed_words(old, new);
        let write = |piece: Piece| match piece.kind {
            PieceKind::Plain => piece.text.into_owned(),
            PieceKind::Changed => format!("[{}]", piece.text),
            PieceKind::Unseen => format!("<{}>", piece.text),
        };
        [(old, old_marks), (new, new_marks)].map(|(line, marks)| pieces(line, marks).into_iter().map(write).collect())
    }

    #[test]
    fn changed_words_are_marked_where_the_lines_are_alike() {
        assert_eq!(
            shown("let total = sum(a, b);", "const total = sum(a, c, d);"),
            ["[let] total = sum(a, [b]);", "[const] total = sum(a, [c, d]);"]
        );
        assert_eq!(shown("one thing", "quite another"), ["one thing", "quite another"]);
    }

    #[test]
    fn what_would_not_be_seen_is_spelled_out() {
        assert_eq!(shown("same\r", "same"), [r"same<\r>", "same"]);
        assert_eq!(shown("x = 1\r", "x = 2\r"), ["x = [1]", "x = [2]"]);
        assert_eq!(shown("", "a\u{202e}b\u{200d}\x1b ❤️")[1], r"[a]<\u{202e}>[b]<\u{200d}><\u{1b}>[ ❤️]");
        assert_eq!(shown_name("a\nb\u{202e}"), r"a\nb\u{202e}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn marking_loses_no_text(old in "[ab é(,]{0,40}", new in "[ab é(,]{0,40}") {
            prop_assert_eq!(shown(&old, &new).map(|line| line.replace(['[', ']'], "")), [old, new]);
        }
    }
}
