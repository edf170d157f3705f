//! What a reply looks like without `--json`.

use std::fmt::Display;

use beeuni_api::Timestamp;
use comfy_table::{Table, presets};
use serde_json::Value;

use crate::{
    failure::Result,
    streams::{BOLD, DIM, Stream, Streams, is_control},
};

/// A type that is a row of a table, or a list of labelled values when it is shown alone. Made by `rows!`.
pub trait Row {
    const LABELS: &'static [&'static str];

    fn cells(&self) -> Vec<String>;
}

macro_rules! rows {
    ($($type:ty: |$row:pat_param| { $($label:literal => $cell:expr),+ $(,)? })+) => {$(
        impl $crate::view::Row for $type {
            const LABELS: &'static [&'static str] = &[$($label),+];

            fn cells(&self) -> Vec<String> {
                let $row = self;
                vec![$($crate::view::cell(serde_json::json!($cell))),+]
            }
        }
    )+};
}
pub(crate) use rows;

/// One line, so that no value can break a table or forge a row.
pub fn cell(value: Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::Bool(is_so) => if is_so { "yes" } else { "no" }.into(),
        Value::String(text) => text.replace(is_control, " "),
        Value::Array(items) if items.is_empty() => "-".into(),
        Value::Array(items) => items.into_iter().map(cell).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A time to the second.
pub fn time(time: impl Into<Option<Timestamp>>) -> Option<String> {
    time.into().map(|time| format!("{:.0}", time.to_jiff()))
}

/// Data for standard output, and then notes for standard error.
#[must_use]
#[derive(Default)]
pub struct View {
    data: Vec<Block>,
    notes: Vec<String>,
}

enum Block {
    Heading(String),
    Text(String),
    Table(&'static [&'static str], Vec<Vec<String>>),
    Details(&'static [&'static str], Vec<String>),
}

pub fn note(note: impl Into<String>) -> View {
    View::default().note(note)
}

pub fn text(text: impl Display) -> View {
    View::default().text(text)
}

/// `if_empty` says what to do first.
pub fn table<R: Row>(rows: &[R], if_empty: &str) -> View {
    if rows.is_empty() {
        return note(if_empty);
    }
    View::default().with(Block::Table(R::LABELS, rows.iter().map(R::cells).collect()))
}

pub fn details<R: Row>(row: &R) -> View {
    View::default().with(Block::Details(R::LABELS, row.cells()))
}

impl View {
    fn with(mut self, block: Block) -> Self {
        self.data.push(block);
        self
    }

    pub fn and(mut self, more: Self) -> Self {
        self.data.extend(more.data);
        self.notes.extend(more.notes);
        self
    }

    pub fn heading(self, heading: String) -> Self {
        self.with(Block::Heading(heading))
    }

    pub fn text(self, text: impl Display) -> Self {
        self.with(Block::Text(text.to_string()))
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Says how to get the next page, if there is one.
    pub fn paged(self, next_cursor: Option<impl Display>) -> Self {
        match next_cursor {
            Some(cursor) => self.note(format!("There are more. Add `--cursor {cursor}` for the next page.")),
            None => self,
        }
    }

    pub fn print(self, Streams { stdout, stderr }: &Streams) -> Result {
        self.data.into_iter().try_for_each(|block| match block {
            Block::Heading(heading) => stdout.styled(BOLD, &heading).and_then(|()| stdout.text("\n")),
            Block::Text(text) => stdout.line(&text),
            Block::Table(labels, rows) => print_table(stdout, labels, rows),
            Block::Details(labels, values) => print_details(stdout, labels, &values),
        })?;
        self.notes.iter().try_for_each(|note| stderr.line(note))
    }
}

fn print_table(stdout: &Stream, labels: &[&str], rows: Vec<Vec<String>>) -> Result {
    let headings: Vec<_> = labels.iter().map(|label| label.to_uppercase()).collect();
    if !stdout.is_terminal {
        return stdout.text(&[headings].iter().chain(&rows).map(|row| row.join("\t") + "\n").collect::<String>());
    }
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(headings).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    let aligned = table.trim_fmt();
    let (headings, rows) = aligned.split_once('\n').unwrap_or_default();
    stdout.styled(BOLD, headings)?;
    stdout.text(&format!("\n{rows}\n"))
}

fn print_details(stdout: &Stream, labels: &[&str], values: &[String]) -> Result {
    let width = labels.iter().map(|label| label.len()).max().unwrap_or_default();
    labels.iter().zip(values).try_for_each(|(label, value)| {
        stdout.styled(DIM, &if stdout.is_terminal { format!("{label:width$}  ") } else { format!("{label}\t") })?;
        stdout.line(value)
    })
}
