//! A file as the model sees it, and the way back to its real bytes.

use std::ops::Range;

use beeuni_api::turn::Masked;

const BOM: &str = "\u{feff}";

pub(crate) struct View<'a> {
    original: &'a str,
    /// With no BOM, with LF for CRLF, and with a label for each secret.
    pub(crate) text: String,
    /// The places where the two differ, in order.
    gaps: Vec<Gap>,
    secrets: Vec<Masked>,
}

struct Gap {
    seen: Range<usize>,
    original_end: usize,
}

impl<'a> View<'a> {
    pub(crate) fn new(original: &'a str, secrets: Vec<Masked>) -> Self {
        let mut swaps: Vec<_> = secrets.iter().map(|secret| (secret.range.clone(), &*secret.label)).collect();
        swaps.extend(original.starts_with(BOM).then_some((0..BOM.len(), "")));
        swaps.extend(original.match_indices("\r\n").map(|(at, _)| (at..at + 2, "\n")));
        swaps.sort_by_key(|(range, _)| range.start);

        let (mut text, mut gaps, mut copied) = (String::new(), Vec::new(), 0);
        for (range, shown) in swaps {
            // A line ending inside a secret is hidden with it.
            let Some(between) = original.get(copied..range.start) else { continue };
            text.extend([between, shown]);
            gaps.push(Gap { seen: text.len() - shown.len()..text.len(), original_end: range.end });
            copied = range.end;
        }
        text += &original[copied..];
        Self { original, text, gaps, secrets }
    }

    /// Where a part of the text lies in the file. A part that begins or ends inside a label lies nowhere.
    pub(super) fn locate(&self, seen: Range<usize>) -> Option<Range<usize>> {
        let offset = |at: usize| {
            let passed = self.gaps.partition_point(|gap| gap.seen.end <= at);
            let is_inside = self.gaps.get(passed).is_some_and(|gap| gap.seen.start < at);
            (!is_inside).then(|| self.gaps[..passed].last().map_or(at, |gap| gap.original_end + at - gap.seen.end))
        };
        Some(offset(seen.start)?..offset(seen.end)?)
    }

    /// Each line with its number in the file, which skips ahead after a secret of several lines.
    pub(crate) fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.text.split_inclusive('\n').scan((1, 0), |(next_number, start), line| {
            let (number, end) = (*next_number, *start + line.len());
            *next_number += self.locate(*start..end).map_or(1, |range| self.original[range].matches('\n').count());
            *start = end;
            Some((number, line.strip_suffix('\n').unwrap_or(line)))
        })
    }

    /// The file with new text in these places, which are in order and apart.
    pub(super) fn splice<'t>(&self, changes: impl IntoIterator<Item = (Range<usize>, &'t str)>) -> String {
        let endings: Vec<_> = self.text.match_indices('\n').filter_map(|(at, _)| self.locate(at..at + 1)).collect();
        let (mut file, mut copied) = (String::new(), 0);
        for (place, new) in changes {
            // A file may mix its line endings, so new lines end as the line that they go into does.
            let ending = endings.get(endings.partition_point(|ending| ending.start < place.start)).or(endings.last());
            let is_crlf = ending.is_some_and(|ending| ending.len() == 2);
            let new = if is_crlf { with_lf(new).replace('\n', "\r\n") } else { new.to_owned() };
            file += &self.original[copied..place.start];
            file += &self.unmask(&new, &place);
            copied = place.end;
        }
        file + &self.original[copied..]
    }

    /// The file with all of its text replaced.
    pub(crate) fn rewrite(&self, text: &str) -> String {
        let start = if self.original.starts_with(BOM) && !text.starts_with(BOM) { BOM.len() } else { 0 };
        self.splice([(start..self.original.len(), text)])
    }

    /// Puts back the file's own secrets. One secret may be spelled in several ways, so those of the replaced place
    /// come first, in their order.
    fn unmask(&self, new: &str, place: &Range<usize>) -> String {
        let mut labels: Vec<&str> = self.secrets.iter().map(|secret| &*secret.label).collect();
        labels.sort_unstable();
        labels.dedup();
        labels.into_iter().filter(|label| new.contains(label)).fold(new.to_owned(), |text, label| {
            let named = self.secrets.iter().filter(|secret| secret.label == label);
            let replaced = named.clone().filter(|secret| place.contains(&secret.range.start));
            let mut values = replaced.chain(named.cycle()).map(|secret| &self.original[secret.range.clone()]);
            let mut pieces = text.split(label);
            let first = pieces.next().unwrap_or_default().to_owned();
            pieces.fold(first, |text, piece| text + values.next().unwrap_or(label) + piece)
        })
    }
}

pub(super) fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}
