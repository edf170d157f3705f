//! One viewer's emulator, and what its page has been sent.

use std::{
    sync::mpsc,
    time::{Duration, Instant},
};

use alacritty_terminal::{
    Term,
    event::{Event, EventListener},
    grid::{Dimensions, Scroll},
    index::Line,
    term::{Config, TermMode, test::TermSize},
    vte::ansi::{CursorShape, Handler, NamedColor, Processor, Rgb, Timeout},
};
use beeuni_api::terminals::{Piece, Sieve, Size};
use bytes::Bytes;
use serde_json::json;
use unicode_width::UnicodeWidthChar;

use super::row::Row;

const SCROLLBACK_ROWS: usize = 2000;
/// One frame's scrollback ends at this many changes of style, which is about what a browser draws without a hitch.
const MAX_SCROLLBACK_RUNS: usize = 30_000;
/// The emulator would pile combining marks on one cell without end.
const MAX_MARKS: usize = 6;
/// Answers to a flood of queries would be typed into the shell long after it.
const MAX_ANSWER_BYTES: usize = 512;
const TURN: Duration = Duration::from_millis(5);
/// Two bytes can repaint the whole screen, so the clock is read often.
const BYTES_BETWEEN_LOOKS: usize = 128;
const MODES: [(TermMode, &str); 8] = [
    (TermMode::APP_CURSOR, "cursor_keys"),
    (TermMode::BRACKETED_PASTE, "bracketed_paste"),
    (TermMode::ALT_SCREEN, "alternate"),
    (TermMode::FOCUS_IN_OUT, "focus"),
    (TermMode::MOUSE_MODE, "mouse"),
    (TermMode::MOUSE_DRAG, "mouse_drag"),
    (TermMode::MOUSE_MOTION, "mouse_motion"),
    (TermMode::SGR_MOUSE, "mouse_sgr"),
];

pub(super) struct Screen {
    pub(super) sieve: Sieve,
    processor: Processor<NeverHeld>,
    term: Term<Answerer>,
    answers: mpsc::Receiver<String>,
    is_dark: bool,
    shown: Vec<Row>,
    has_reflowed: bool,
}

impl Screen {
    pub(super) fn new(is_dark: bool) -> Box<Self> {
        let (sender, answers) = mpsc::channel();
        let config = Config { scrolling_history: SCROLLBACK_ROWS, ..Config::default() };
        let term = Term::new(config, &TermSize::new(80, 24), Answerer { answers: sender, is_dark });
        let (sieve, processor) = Default::default();
        Box::new(Self { sieve, processor, term, answers, is_dark, shown: Vec::new(), has_reflowed: true })
    }

    /// Empty, and of the same size.
    pub(super) fn cleared(self) -> Box<Self> {
        let mut screen = Self::new(self.is_dark);
        screen.term.resize(TermSize::new(self.term.columns(), self.term.screen_lines()));
        screen.shown = self.shown;
        screen
    }

    pub(super) fn resize(&mut self, Size { columns, rows }: Size) {
        self.term.resize(TermSize::new(columns.into(), rows.into()));
        self.has_reflowed = true;
    }

    /// Works for one turn, and gives back the rest.
    pub(super) fn feed_some(&mut self, mut output: Bytes) -> Bytes {
        let started = Instant::now();
        while !output.is_empty() && started.elapsed() < TURN {
            self.sieve.sift(&output.split_to(output.len().min(BYTES_BETWEEN_LOOKS)), &mut |piece| match piece {
                Piece::Character(mark) if mark.width() == Some(0) && is_full_of_marks(&self.term) => {}
                Piece::Character(character) => self.term.input(character),
                Piece::Control(control) => self.processor.advance(&mut self.term, control.as_bytes()),
            });
        }
        output
    }

    /// What a terminal says to the queries that it has been fed.
    pub(super) fn answers(&mut self) -> Option<String> {
        Some(self.answers.try_iter().collect::<String>())
            .filter(|answers| (1..=MAX_ANSWER_BYTES).contains(&answers.len()))
    }

    /// What has changed since the last frame. The type `Frame` in terminal-screen.js describes it.
    pub(super) fn frame(&mut self) -> String {
        let (keeps_scrollback, scrolled) = self.take_scrolled();
        // The page moves its rows up by as many, which keeps a selection in them.
        self.shown.drain(..scrolled.len().min(self.shown.len()));
        self.shown.resize(self.term.screen_lines(), Row::default());
        let mut changed = Vec::new();
        for (line, shown) in self.shown.iter_mut().enumerate() {
            let row = Row::of(&self.term.grid()[Line(line as i32)]);
            if row != *shown || !keeps_scrollback {
                *shown = row;
                changed.push((line, &*shown));
            }
        }

        let (mode, cursor) = (*self.term.mode(), self.term.grid().cursor.point);
        let shape = match self.term.cursor_style().shape {
            _ if !mode.contains(TermMode::SHOW_CURSOR) => "none",
            CursorShape::Beam => "beam",
            CursorShape::Underline => "underline",
            _ => "block",
        };
        let modes: Vec<_> = MODES.iter().filter(|(flags, _)| mode.intersects(*flags)).map(|(_, name)| name).collect();
        let rest = json!({
            "type": "frame",
            "size": { "columns": self.term.columns(), "rows": self.term.screen_lines() },
            "cursor": { "column": cursor.column.0, "row": cursor.line.0, "shape": shape },
            "modes": modes,
        });
        serde_json::to_string(&Frame { rest, keeps_scrollback, scrolled, changed }).unwrap_or_default()
    }

    /// Whether the page's scrollback still holds, and the rows to put after it.
    fn take_scrolled(&mut self) -> (bool, Vec<Row>) {
        if self.term.mode().contains(TermMode::ALT_SCREEN) {
            return (true, Vec::new());
        }
        // A view that is scrolled back stays on its row, and so counts those that pass. Clearing returns it to 0.
        let grid = self.term.grid_mut();
        let is_counted =
            !std::mem::take(&mut self.has_reflowed) && (1..SCROLLBACK_ROWS).contains(&grid.display_offset());
        let count = if is_counted { grid.display_offset() - 1 } else { grid.history_size() };
        grid.scroll_display(Scroll::Bottom);
        grid.scroll_display(Scroll::Delta(1));

        let mut runs = 0;
        let newest_first = (1..=count).map(|back| Row::of(&grid[Line(-(back as i32))]));
        let fitting = newest_first.take_while(|row| {
            runs += row.runs.len();
            runs <= MAX_SCROLLBACK_RUNS
        });
        let mut rows: Vec<_> = fitting.collect();
        rows.reverse();
        (is_counted && rows.len() == count, rows)
    }
}

#[derive(serde::Serialize)]
struct Frame<'a> {
    #[serde(flatten)]
    rest: serde_json::Value,
    keeps_scrollback: bool,
    scrolled: Vec<Row>,
    changed: Vec<(usize, &'a Row)>,
}

/// A mark goes on the cell at the cursor, or on one of the two before it.
fn is_full_of_marks(term: &Term<Answerer>) -> bool {
    let cursor = term.grid().cursor.point;
    let near = term.grid()[cursor.line][..cursor.column + 1].iter().rev().take(3);
    near.filter_map(|cell| cell.zerowidth()).any(|marks| marks.len() >= MAX_MARKS)
}

struct Answerer {
    answers: mpsc::Sender<String>,
    is_dark: bool,
}

impl EventListener for Answerer {
    fn send_event(&self, event: Event) {
        let answer = match event {
            Event::PtyWrite(answer) => answer,
            Event::ColorRequest(colour, spell) => {
                let level = if (colour == NamedColor::Background as usize) == self.is_dark { 0x17 } else { 0xff };
                spell(Rgb { r: level, g: level, b: level })
            }
            _ => return,
        };
        let _ = self.answers.send(answer);
    }
}

/// A program may ask that its drawing be held back until it is whole. Frames come close enough to that.
#[derive(Default)]
struct NeverHeld;

impl Timeout for NeverHeld {
    fn set_timeout(&mut self, _: Duration) {}

    fn clear_timeout(&mut self) {}

    fn pending_timeout(&self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests;
