use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::Value;

use super::*;

/// Applies frames as the page's script does.
#[derive(Default)]
struct Page {
    scrollback: Vec<Value>,
    screen: Vec<Value>,
}

impl Page {
    fn follow(&mut self, screen: &mut Screen) {
        let frame: Value = serde_json::from_str(&screen.frame()).unwrap();
        if frame["keeps_scrollback"] == false {
            self.scrollback.clear();
        }
        let scrolled = frame["scrolled"].as_array().unwrap();
        self.scrollback.extend(scrolled.clone());
        self.screen.drain(..scrolled.len().min(self.screen.len()));
        self.screen.resize(frame["size"]["rows"].as_u64().unwrap() as usize, json!({ "runs": [] }));
        for change in frame["changed"].as_array().unwrap() {
            self.screen[change[0].as_u64().unwrap() as usize] = change[1].clone();
        }
    }
}

fn feed(screen: &mut Screen, output: &str) {
    let mut output = Bytes::from(output.to_owned());
    while !output.is_empty() {
        output = screen.feed_some(output);
    }
}

fn first_row(output: &str) -> Value {
    let (mut screen, mut page) = (Screen::new(false), Page::default());
    feed(&mut screen, output);
    page.follow(&mut screen);
    page.screen[0]["runs"].take()
}

#[test]
fn styles_and_wide_characters_become_runs() {
    let expected = json!([
        { "text": "a", "classes": "bold ink-1" },
        { "text": "界界", "cells": 4 },
        { "text": "b", "ink": "#ff8700" },
        { "text": "c", "ink": "#1d1d20", "paper": "#ffffff" },
        { "text": " ", "classes": "inverse" },
    ]);
    assert_eq!(first_row("\x1b[1;31ma\x1b[m界界\x1b[38;5;208mb\x1b[97;107mc\x1b[0;7m "), expected);
}

#[test]
fn a_cell_takes_only_a_few_marks() {
    let marks = "\u{301}\x1b[500b\x1b[m".repeat(50);
    assert_eq!(first_row(&format!("e{marks}"))[0]["text"], format!("e{}", "\u{301}".repeat(MAX_MARKS)));
}

#[test]
fn only_a_live_query_is_answered() {
    let mut screen = Screen::new(true);
    feed(&mut screen, "\x1b[6n");
    assert_eq!(screen.answers(), None);
    screen.sieve.passes_queries = true;
    feed(&mut screen, "ab\x1b[6n\x1b]11;?\x07\x1b]52;c;?\x07");
    assert_eq!(screen.answers().unwrap(), "\x1b[1;3R\x1b]11;rgb:1717/1717/1717\x07");
    feed(&mut screen, &"\x1b[6n".repeat(500));
    assert_eq!(screen.answers(), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, ..Default::default() })]

    #[test]
    fn a_page_that_follows_frames_shows_what_a_reloaded_one_does(steps in prop::collection::vec((
        r"([a-z界]{1,12}|(\r\n){1,6}|\x1b\[[0-9]?[ABHJKLMSTm]|\x1b\[3J|\x1b\[1;3r|\x1b\[r|\x1b\[\?1049[hl]|\x1bc){0,8}",
        prop::option::weighted(0.2, (2..20u16, 2..8u16)),
    ), 1..12)) {
        let [mut followed, mut replayed] = [Screen::new(false), Screen::new(false)];
        let (mut following, mut reloaded) = (Page::default(), Page::default());
        for (output, size) in [(String::new(), Some((10, 4)))].into_iter().chain(steps).chain([("\x1b[?1049l".into(), None)]) {
            for screen in [&mut followed, &mut replayed] {
                size.inspect(|&(columns, rows)| screen.resize(Size { columns, rows }));
                feed(screen, &output);
            }
            following.follow(&mut followed);
        }
        reloaded.follow(&mut replayed);
        prop_assert_eq!((following.scrollback, following.screen), (reloaded.scrollback, reloaded.screen));
    }
}
