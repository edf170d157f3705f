//! What may pass from a sandbox to a person's screen: text, and the sequences that draw it.
//!
//! Those that reach further are dropped: the clipboard, links, titles, windows, printers and other terminals'
//! commands. What passes is spelled anew, so it is whole and means one thing.

use std::fmt::Write;

use vte::{Params, Parser, Perform};

use super::MAX_COLUMNS;

/// The parser keeps an unfinished command in memory, however long it grows.
const MAX_COMMAND_BYTES: usize = 1 << 20;

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Character(char),
    /// A control character, or an escape sequence.
    Control(&'a str),
}

#[derive(Default)]
pub struct Sieve {
    /// Whether to pass what a terminal answers. Its answer to an old query would arrive as typing.
    pub passes_queries: bool,
    parser: Box<Parser>,
    last_character: Option<char>,
    unfinished_bytes: usize,
}

impl Sieve {
    /// `output` may end anywhere, even within a character.
    pub fn sift(&mut self, output: &[u8], take: &mut dyn FnMut(Piece)) {
        self.unfinished_bytes += output.len();
        let Self { passes_queries, parser, last_character, unfinished_bytes } = self;
        parser
            .advance(&mut Sifting { passes_queries: *passes_queries, last_character, unfinished_bytes, take }, output);
        if *unfinished_bytes > MAX_COMMAND_BYTES {
            (**parser, *unfinished_bytes) = (Parser::new(), 0);
        }
    }
}

struct Sifting<'a> {
    passes_queries: bool,
    last_character: &'a mut Option<char>,
    unfinished_bytes: &'a mut usize,
    take: &'a mut dyn FnMut(Piece),
}

impl Sifting<'_> {
    fn pass(&mut self, piece: Piece) {
        *self.unfinished_bytes = 0;
        (self.take)(piece);
    }
}

impl Perform for Sifting<'_> {
    fn print(&mut self, character: char) {
        if !character.is_control() && !matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            *self.last_character = Some(character);
            self.pass(Piece::Character(character));
        }
    }

    fn execute(&mut self, byte: u8) {
        if (0x07..=0x0f).contains(&byte) {
            self.pass(Piece::Control(char::from(byte).encode_utf8(&mut [0])));
        }
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], is_malformed: bool, last: u8) {
        if !is_malformed
            && matches!(
                (intermediates, last),
                ([b'(' | b')'], _) | ([], b'7' | b'8' | b'=' | b'>' | b'D' | b'E' | b'H' | b'M' | b'c')
            )
        {
            self.pass(Piece::Control(&format!("\x1b{}{}", String::from_utf8_lossy(intermediates), char::from(last))));
        }
    }

    fn csi_dispatch(&mut self, parameters: &Params, marks: &[u8], is_malformed: bool, action: char) {
        let passes = match (marks, action) {
            _ if is_malformed => false,
            // Repeats the last character, up to 65,535 times.
            ([], 'b') => {
                let times = parameters.iter().flatten().next().map_or(1, |times| (*times).clamp(1, MAX_COLUMNS));
                let repeated = std::iter::repeat_n(*self.last_character, times.into());
                return repeated.flatten().for_each(|character| self.print(character));
            }
            (_, 'c' | 'n') | ([.., b'$'], 'p') | ([b'?'], 'u') => self.passes_queries,
            ([], '@'..='M' | 'P' | 'S' | 'T' | 'X' | 'Z' | '`' | 'a' | 'd'..='h' | 'l' | 'm' | 'r' | 's' | 'u') => true,
            ([b'?'], 'h' | 'l') | ([b'>'], 'm') | ([b'<' | b'=' | b'>'], 'u') | ([b' '], 'q') | ([b'!'], 'p') => true,
            _ => false,
        };
        if passes {
            self.pass(Piece::Control(&spell(parameters, marks, action)));
        }
    }

    fn osc_dispatch(&mut self, parameters: &[&[u8]], _: bool) {
        // Editors ask for the colours of text and background, to choose a theme.
        if let (true, [colour @ (b"10" | b"11"), b"?"]) = (self.passes_queries, parameters) {
            self.pass(Piece::Control(&format!("\x1b]{};?\x07", String::from_utf8_lossy(colour))));
        }
    }
}

fn spell(parameters: &Params, marks: &[u8], action: char) -> String {
    let (private, intermediates) = marks.split_at(marks.iter().take_while(|mark| **mark >= b'<').count());
    let mut numbers = String::new();
    for parameter in parameters {
        for (at, number) in parameter.iter().enumerate() {
            let _ = write!(numbers, "{}{number}", if at == 0 { ';' } else { ':' });
        }
    }
    // The parser reads no number as one 0.
    let numbers = numbers.get(1..).filter(|numbers| *numbers != "0").unwrap_or_default();
    format!("\x1b[{}{numbers}{}{action}", String::from_utf8_lossy(private), String::from_utf8_lossy(intermediates))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn sifted<'a>(chunks: impl IntoIterator<Item = &'a [u8]>, passes_queries: bool) -> String {
        let (mut sieve, mut passed) = (Sieve { passes_queries, ..Sieve::default() }, String::new());
        for chunk in chunks {
            sieve.sift(chunk, &mut |piece| match piece {
                Piece::Character(character) => passed.push(character),
                Piece::Control(control) => passed.push_str(control),
            });
        }
        passed
    }

    #[test]
    fn what_draws_passes_and_what_reaches_further_does_not() {
        let drawing = "é界\r\n\x1b[m\x1b[1;38:5:0m\x1b[?1049h\x1b[2 q\x1b(0\x1b[H\x1b7";
        assert_eq!(sifted([drawing.as_bytes()], false), drawing);
        let reaching =
            "a\x1b]52;c;cm0=\x07\x1b]8;;https://a.example\x1b\\b\x1bPtmux;x\x1b\\\x1b[21t\x1b[5i\u{9b}\u{202e}\x05c";
        assert_eq!(sifted([reaching.as_bytes()], true), "abc");
        assert_eq!(sifted([&b"-\x1b[65535b"[..]], true).len(), 501);
    }

    #[test]
    fn queries_pass_only_when_asked_for() {
        let queries = "\x1b[6n\x1b[>c\x1b[?2026$p\x1b]11;?\x07";
        assert_eq!((&*sifted([queries.as_bytes()], true), &*sifted([queries.as_bytes()], false)), (queries, ""));
    }

    #[test]
    fn a_command_with_no_end_is_given_up() {
        let endless = std::iter::repeat_n(&[0x01; 1 << 15][..], 33);
        assert_eq!(sifted([&b"\x1b]0;"[..]].into_iter().chain(endless).chain([&b"after"[..]]), true), "after");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_passes_is_settled_wherever_the_output_was_cut(
            output in r"(\x1b\[|\x1b\]|\x1b|\x07|52;|[0-9;:?> $]|[a-zHJP\\]|界|\n){0,40}",
            chunk_bytes in 1..9usize,
        ) {
            let passed = sifted([output.as_bytes()], false);
            prop_assert!(!passed.contains("\x1b]") && !passed.contains("\x1bP"));
            prop_assert_eq!(&sifted(output.as_bytes().chunks(chunk_bytes), false), &passed);
            prop_assert_eq!(&sifted([passed.as_bytes()], false), &passed);
        }
    }
}
