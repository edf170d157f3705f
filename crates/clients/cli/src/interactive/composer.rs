//! Where a person types: several lines, the usual editing keys, pasting, and what they sent before.

use crossterm::event::{Event, KeyCode};
use ratatui::{
    buffer::{Buffer, Cell, CellWidth},
    layout::Rect,
    widgets::Widget,
};
use ratatui_textarea::{CursorMove, TextArea, WrapMode};

use super::{
    text::{ACCENT, DIM, Line, PLAIN, Span, cut, indent, joined, span},
    view::{Key, Page},
};

pub struct Composer {
    editor: TextArea<'static>,
    history: Vec<String>,
    /// Which of them is shown, and what was typed before.
    recalled: Option<(usize, String)>,
}

impl Composer {
    pub fn new(history: Vec<String>) -> Self {
        let mut editor = TextArea::default();
        editor.set_wrap_mode(WrapMode::WordOrGlyph);
        editor.set_cursor_line_style(PLAIN);
        // The terminal's own cursor is shown, which input methods and screen readers follow.
        editor.set_cursor_style(PLAIN);
        Self { editor, history, recalled: None }
    }

    pub fn text(&self) -> String {
        self.editor.lines().join("\n")
    }

    pub fn is_empty(&self) -> bool {
        self.editor.is_empty()
    }

    pub fn set(&mut self, text: &str) {
        self.editor.clear();
        self.insert(text);
    }

    fn insert(&mut self, text: &str) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        self.editor
            .insert_str(text.replace(|character: char| character.is_control() && !"\n\t".contains(character), ""));
    }

    /// Empties it. What it held can be recalled.
    pub fn take(&mut self) -> String {
        let text = self.text().trim_end().to_owned();
        if !text.is_empty() && self.history.last() != Some(&text) {
            self.history.push(text.clone());
        }
        self.recalled = None;
        self.editor.clear();
        text
    }

    /// Returns whether it was the Enter that ends the text.
    pub fn handle(&mut self, event: &Event) -> bool {
        let (row, column) = (self.editor.cursor().0, self.editor.cursor().1);
        let follows_backslash = column > 0 && self.editor.lines()[row].chars().skip(column - 1).eq(['\\']);
        match (Key::of(event), event) {
            (Key::Plain(KeyCode::Enter), _) if follows_backslash => {
                self.editor.delete_char();
                self.editor.insert_newline();
            }
            (Key::Plain(KeyCode::Enter), _) => return true,
            (Key::Ctrl('j'), _) => self.editor.insert_newline(),
            (Key::Ctrl('u'), _) => drop(self.editor.delete_line_by_head()),
            (Key::Ctrl('z' | '_' | '7'), _) => drop(self.editor.undo()),
            (Key::Plain(KeyCode::Up) | Key::Ctrl('p'), _) if !self.moves(CursorMove::Up) => self.recall(-1),
            (Key::Plain(KeyCode::Down) | Key::Ctrl('n'), _) if !self.moves(CursorMove::Down) => self.recall(1),
            (Key::Plain(KeyCode::Up | KeyCode::Down) | Key::Ctrl('p' | 'n'), _) => {}
            (_, Event::Paste(text)) => self.insert(text),
            (_, Event::Key(key)) => drop(self.editor.input(*key)),
            _ => {}
        }
        false
    }

    /// Whether there was a row to move to.
    pub fn moves(&mut self, direction: CursorMove) -> bool {
        let before = self.editor.cursor();
        self.editor.move_cursor(direction);
        self.editor.cursor() != before
    }

    fn recall(&mut self, step: isize) {
        let at = self.recalled.as_ref().map_or(self.history.len(), |(at, _)| *at);
        let Some(next) = at.checked_add_signed(step).filter(|next| *next <= self.history.len()) else { return };
        let typed = self.recalled.take().map_or_else(|| self.text(), |(_, typed)| typed);
        let earlier = self.history.get(next).cloned();
        self.set(earlier.as_ref().unwrap_or(&typed));
        self.recalled = earlier.map(|_| (next, typed));
    }

    /// As many rows as the text takes, up to `most`.
    pub fn page(&self, marker: &'static str, placeholder: &str, width: usize, most: usize) -> Page {
        // The last column is for the cursor.
        let area = Rect::new(0, 0, width.saturating_sub(3).max(2) as u16, most.max(1) as u16);
        let mut buffer = Buffer::empty(area);
        self.editor.render(area, &mut buffer);
        let cursor = self.editor.screen_cursor();
        let cursor_row = cursor.row.saturating_sub(self.editor.scroll_offset().0.into());

        let mut rows: Vec<_> = buffer.content.chunks(area.width.into()).map(row_of).collect();
        let last_written = rows.iter().rposition(|row| !row.spans.is_empty()).unwrap_or(0);
        rows.truncate((last_written.max(cursor_row) + 1).max(self.editor.lines().len()));
        if self.is_empty() {
            rows = vec![cut(vec![span(placeholder, DIM)], area.width.into())];
        }
        Page {
            lines: indent(rows, Span::styled(marker, ACCENT), "  ".into()),
            cursor: Some((cursor_row, cursor.col + 2)),
        }
    }
}

fn row_of(cells: &[Cell]) -> Line {
    let end = cells.iter().rposition(|cell| cell.symbol() != " ").map_or(0, |last| last + 1);
    // A wide character covers the cell after it.
    let places = std::iter::successors(Some(0), |at| Some(at + usize::from(cells.get(*at)?.cell_width().max(1))));
    joined(places.take_while(|at| *at < end).map(|at| (cells[at].symbol(), cells[at].style())))
}
