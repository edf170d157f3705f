//! Markdown as styled lines.

use std::mem::take;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;

use super::text::{BOLD, CODE, DIM, Line, PLAIN, Span, columns, span, wrap};

fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS)
}

pub fn render(text: &str, width: usize) -> Vec<Line> {
    let mut writer = Writer { width, ..Writer::default() };
    parser(text).for_each(|event| writer.take(event));
    writer.lines
}

/// How much of a text that is still being written is whole blocks, which what follows cannot change.
pub fn settled_bytes(text: &str) -> usize {
    // A line that is not finished may yet turn out to belong to the block before it.
    let whole_lines = &text[..text.rfind('\n').map_or(0, |end| end + 1)];
    let (mut depth, mut last_block) = (0, 0);
    for (event, range) in parser(whole_lines).into_offset_iter() {
        if depth == 0 {
            last_block = range.start;
        }
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
    }
    text[..last_block].rfind('\n').map_or(0, |end| end + 1)
}

/// A quote, a list's item or a block of code.
struct Container {
    first: Option<Span>,
    rest: Span,
}

#[derive(Default)]
struct Writer {
    width: usize,
    lines: Vec<Line>,
    /// The line that is being put together.
    spans: Vec<Span>,
    styles: Vec<Style>,
    containers: Vec<Container>,
    /// The next number of each list that is open.
    lists: Vec<Option<u64>>,
    /// The address of each link that is open, and where its text begins.
    links: Vec<(String, usize)>,
    table: Vec<Vec<Vec<Span>>>,
    wants_gap: bool,
}

impl Writer {
    fn take(&mut self, event: Event) {
        let style = self.styles.last().copied().unwrap_or(PLAIN);
        match event {
            Event::Start(tag) => {
                let added = self.start(tag);
                self.styles.push(style.patch(added));
            }
            Event::End(tag) => {
                self.styles.pop();
                self.end(tag);
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                for line in text.split_inclusive('\n') {
                    self.spans.push(span(line.trim_end_matches(['\r', '\n']), style));
                    if line.ends_with('\n') {
                        self.end_line();
                    }
                }
            }
            Event::Code(code) => self.spans.push(span(&code, style.patch(CODE))),
            // In a chat, a line's end is meant.
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::TaskListMarker(is_done) => self.spans.push(if is_done { "[x] " } else { "[ ] " }.into()),
            Event::Rule => {
                self.end_line();
                self.spans.push(Span::styled("─".repeat(self.room().min(40)), DIM));
                self.end_block();
            }
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => {}
        }
    }

    /// Gives the style of what the tag holds.
    fn start(&mut self, tag: Tag) -> Style {
        match tag {
            Tag::Heading { level: HeadingLevel::H1, .. } => return BOLD.underlined(),
            Tag::Heading { .. } | Tag::Strong => return BOLD,
            Tag::Emphasis => return PLAIN.italic(),
            Tag::Strikethrough => return PLAIN.crossed_out(),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.into_string(), self.spans.len()));
                return PLAIN.underlined();
            }
            Tag::CodeBlock(_) => {
                self.open(None, "  ".into());
                return CODE;
            }
            Tag::BlockQuote(_) => self.open(None, Span::styled("│ ", DIM)),
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let marker = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "• ".into(),
                };
                let hanging = " ".repeat(marker.chars().count());
                self.open(Some(Span::styled(marker, DIM)), hanging.into());
            }
            Tag::TableHead => {
                self.end_line();
                self.table.push(Vec::new());
                return BOLD;
            }
            Tag::TableRow => self.table.push(Vec::new()),
            _ => {}
        }
        PLAIN
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock => self.end_block(),
            TagEnd::CodeBlock | TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.end_line();
                self.containers.pop();
                self.wants_gap |= tag != TagEnd::Item;
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.wants_gap |= self.lists.is_empty();
            }
            // The address is always shown, since a link's words can lie about it.
            TagEnd::Link | TagEnd::Image => {
                let (address, start) = self.links.pop().unwrap_or_default();
                if !matches!(self.spans.get(start..), Some([only]) if only.content == address) {
                    self.spans.push(span(&format!(" ({address})"), DIM));
                }
            }
            TagEnd::TableCell => self.table.last_mut().into_iter().for_each(|row| row.push(take(&mut self.spans))),
            TagEnd::Table => self.end_table(),
            _ => {}
        }
    }

    fn open(&mut self, first: Option<Span>, rest: Span) {
        self.end_line();
        self.leave_gap();
        self.containers.push(Container { first, rest });
    }

    /// Containers are shown only as deep as leaves half of the width.
    fn depth(&self) -> usize {
        let mut used = 0;
        let fits = |container: &&Container| {
            used += container.rest.width();
            used <= self.width / 2
        };
        self.containers.iter().take_while(fits).count()
    }

    fn room(&self) -> usize {
        self.width - self.containers[..self.depth()].iter().map(|container| container.rest.width()).sum::<usize>()
    }

    fn push(&mut self, spans: Vec<Span>) {
        let depth = self.depth();
        let prefix =
            self.containers[..depth].iter_mut().map(|within| within.first.take().unwrap_or(within.rest.clone()));
        self.lines.push(prefix.chain(spans).collect());
    }

    fn leave_gap(&mut self) {
        if take(&mut self.wants_gap) && !self.lines.is_empty() {
            self.push(Vec::new());
        }
    }

    fn end_line(&mut self) {
        if !self.spans.is_empty() {
            self.leave_gap();
            wrap(&take(&mut self.spans), self.room()).into_iter().for_each(|line| self.push(line.spans));
        }
    }

    fn end_block(&mut self) {
        self.end_line();
        self.wants_gap = true;
    }

    /// The widest columns give way until it fits, and their cells wrap.
    fn end_table(&mut self) {
        const GAP: usize = 2;
        let rows = take(&mut self.table);
        let count = rows.first().map_or(0, Vec::len);
        let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(|cell: &Vec<_>| columns(cell)).max();
        let natural: Vec<_> = (0..count).map(|column| widest(column).unwrap_or(0)).collect();
        let capped = |cap: usize| natural.iter().map(move |width| cap.min(*width));
        let room = self.room();
        let cap = (6..=room).rev().find(|cap| capped(*cap).map(|width| width + GAP).sum::<usize>() <= room + GAP);

        self.leave_gap();
        for (index, row) in rows.into_iter().enumerate() {
            let Some(cap) = cap else {
                self.spans = row.join(&Span::styled(" | ", DIM));
                self.end_line();
                continue;
            };
            let cells: Vec<_> = row.iter().zip(capped(cap)).map(|(cell, width)| wrap(cell, width)).collect();
            for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                let padded = cells.iter().zip(capped(cap)).map(|(cell, width)| {
                    let spans = cell.get(line).map(|line| line.spans.clone()).unwrap_or_default();
                    let padding = " ".repeat(width.saturating_sub(columns(&spans)));
                    [spans, vec![padding.into()]].concat()
                });
                self.push(padded.collect::<Vec<_>>().join(&Span::from(" ".repeat(GAP))));
            }
            if index == 0 {
                let rules: Vec<_> = capped(cap).map(|width| "─".repeat(width)).collect();
                self.push(vec![Span::styled(rules.join(&" ".repeat(GAP)), DIM)]);
            }
        }
        self.wants_gap = true;
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    fn shown(text: &str, width: usize) -> String {
        render(text, width).iter().map(|line| format!("{}\n", line.to_string().trim_end())).collect()
    }

    #[test]
    fn blocks_are_laid_out_within_the_width() {
        let text = "# Plan\nRead [the docs](http://x) *first*.\n\n1. one two three four five six\n   - inner\n2. `two`\n\n\
                    > quoted\n\n```sh\nls\n\n  pwd\n```\n| a | b |\n|-|-|\n| 1 | some words that must wrap |";
        let expected = "Plan\n\nRead the docs (http://x)\nfirst.\n\n1. one two three four\n   five six\n   • inner\n2. two\n\n\
                        │ quoted\n\n  ls\n\n    pwd\n\na  b\n─  ─────────────────────\n1  some words that must\n   wrap\n";
        assert_eq!(shown(text, 24), expected);
    }

    #[test]
    fn only_whole_blocks_are_settled() {
        let settled = |text: &'static str| &text[..settled_bytes(text)];
        assert_eq!(settled("one\n\ntwo\nthr"), "one\n\n");
        assert_eq!(settled("1. one\n\n2"), "");
        assert_eq!(settled("one\n```\ncode\n\nmore\n"), "one\n");
    }

    const PIECES: &[&str] = &[
        "a ",
        "日本",
        "\n",
        "\n\n",
        "> ",
        "- ",
        "1. ",
        "```\n",
        "`",
        "**",
        "[a](",
        ")",
        "|a|b|\n|-|-|\n",
        "|",
        "---\n",
        "<b>",
        "\x1b[2J",
        "&#27;",
        "&#x9b;",
        "&#10;",
        "\u{202e}",
        "&#x202e;",
        "\r",
        "\t",
        "    ",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..Default::default() })]

        #[test]
        fn any_text_fits_and_stays_text(pieces in prop::collection::vec(select(PIECES), 0..30), width in 4..40usize) {
            for line in render(&pieces.concat(), width) {
                prop_assert!(columns(&line.spans) <= width && !line.to_string().contains(beeuni_api::disturbs_a_line));
            }
        }
    }
}
