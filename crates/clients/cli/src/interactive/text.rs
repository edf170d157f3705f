//! Styled lines. Text from the server enters them through [`span`] alone, which is what keeps it text.

use beeuni_api::diff::shown_name;
use ratatui::{buffer::CellWidth, style::Style, text::StyledGrapheme};

pub type Line = ratatui::text::Line<'static>;
pub type Span = ratatui::text::Span<'static>;

// The terminal's own colours, so that they suit its theme.
pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dim();
pub const ACCENT: Style = Style::new().yellow().bold();
pub const CODE: Style = Style::new().cyan();
pub const GOOD: Style = Style::new().green();
pub const BAD: Style = Style::new().red();

/// On one line, with whatever a terminal would act on, or would not show, spelled out.
pub fn span(text: &str, style: Style) -> Span {
    let is_a_space = |character: char| character.is_whitespace() && !character.is_control();
    // Terminals disagree on how wide the emoji selector makes a character.
    Span::styled(shown_name(&text.replace('\t', "    ").replace(is_a_space, " ").replace('\u{fe0f}', "")), style)
}

/// Each of the text's lines, wrapped.
pub fn paragraph(text: &str, style: Style, width: usize) -> Vec<Line> {
    text.lines().flat_map(|line| wrap(&[span(line, style)], width)).collect()
}

fn graphemes(spans: &[Span]) -> impl Iterator<Item = (StyledGrapheme<'_>, usize)> {
    spans.iter().flat_map(|span| span.styled_graphemes(PLAIN)).map(|grapheme| {
        let columns = grapheme.symbol.cell_width().into();
        (grapheme, columns)
    })
}

pub fn columns(spans: &[Span]) -> usize {
    graphemes(spans).map(|(_, columns)| columns).sum()
}

/// Neighbours of one style share a span.
pub fn joined<'a>(pieces: impl Iterator<Item = (&'a str, Style)>) -> Line {
    let mut spans = Vec::<Span>::new();
    for (text, style) in pieces {
        match spans.last_mut().filter(|last| last.style == style) {
            Some(last) => last.content.to_mut().push_str(text),
            None => spans.push(Span::styled(text.to_owned(), style)),
        }
    }
    spans.into()
}

fn line_of(row: &[(StyledGrapheme, usize)]) -> Line {
    joined(row.iter().map(|(grapheme, _)| (grapheme.symbol, grapheme.style)))
}

/// Breaks at spaces, and inside a word that fills a line by itself. There is always one line.
pub fn wrap(spans: &[Span], width: usize) -> Vec<Line> {
    let (mut lines, mut row, mut used) = (Vec::new(), Vec::<(StyledGrapheme, usize)>::new(), 0);
    for (grapheme, columns) in graphemes(spans) {
        let is_full = used + columns > width && !row.is_empty();
        if is_full {
            let is_word_end = |pair: &[(StyledGrapheme, usize)]| pair[0].0.symbol != " " && pair[1].0.symbol == " ";
            // After a wide character too, since the scripts that use them have no spaces.
            let may_break = |pair: &[_]| is_word_end(pair) || pair[1].1 > 1;
            let end = row.windows(2).rposition(may_break).filter(|_| grapheme.symbol != " ");
            let carried = row.split_off(end.map_or(row.len(), |end| end + 2));
            lines.push(line_of(&row));
            (used, row) = (carried.iter().map(|(_, columns)| columns).sum(), carried);
        }
        if !(is_full && grapheme.symbol == " ") {
            used += columns;
            row.push((grapheme, columns));
        }
    }
    lines.push(line_of(&row));
    lines
}

/// What fits, with `…` in place of the rest.
pub fn cut(spans: Vec<Span>, width: usize) -> Line {
    if columns(&spans) <= width {
        return spans.into();
    }
    let mut used = 0;
    let fits = |(_, columns): &(_, usize)| {
        used += columns;
        used < width
    };
    let mut line = line_of(&graphemes(&spans).take_while(fits).collect::<Vec<_>>());
    line.spans.extend((width > 0).then(|| Span::styled("…", DIM)));
    line
}

/// One part at each end of a line. The right one goes where it would crowd out the left.
pub fn spread(left: Vec<Span>, right: Vec<Span>, width: usize) -> Line {
    let taken = columns(&right);
    if taken > width / 2 && columns(&left) + taken >= width {
        return cut(left, width);
    }
    let mut spans = cut(left, width.saturating_sub(taken + 1)).spans;
    spans.push(" ".repeat(width.saturating_sub(columns(&spans) + taken)).into());
    [spans, right].concat().into()
}

pub fn indent(lines: Vec<Line>, first: Span, rest: Span) -> Vec<Line> {
    let prefixes = [first].into_iter().chain(std::iter::repeat(rest));
    lines.into_iter().zip(prefixes).map(|(line, prefix)| [vec![prefix], line.spans].concat().into()).collect()
}

/// A paragraph that hangs from a marker two columns wide.
pub fn marked(marker: &'static str, marker_style: Style, text: &str, style: Style, width: usize) -> Vec<Line> {
    indent(paragraph(text, style, width.saturating_sub(2)), Span::styled(marker, marker_style), "  ".into())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn lines_break_between_words_and_keep_their_indentation() {
        let wrapped = |text, width| paragraph(text, PLAIN, width).iter().map(Line::to_string).collect::<Vec<_>>();
        assert_eq!(wrapped("one two three", 9), ["one two ", "three"]);
        assert_eq!(wrapped("one two three", 7), ["one two", "three"]);
        assert_eq!(wrapped("\tabcdefgh", 8), ["    abcd", "efgh"]);
        assert_eq!(wrapped("a 日本語です", 7), ["a 日本", "語です"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn wrapping_loses_nothing_and_fits(text in "[ab 日🐝é]{0,60}", width in 2..20usize) {
            let lines = paragraph(&text, PLAIN, width);
            prop_assert!(lines.iter().all(|line| columns(&line.spans) <= width));
            prop_assert_eq!(lines.iter().map(Line::to_string).collect::<String>().replace(' ', ""), text.replace(' ', ""));
            prop_assert!(columns(&spread(vec![span(&text, PLAIN)], vec!["right".into()], width).spans) <= width);
        }
    }
}
