//! What a reply looks like without `--json`.

use beeuni_api::Timestamp;
use comfy_table::{Table, presets};
use serde_json::Value;

use crate::{
    failure::Result,
    streams::{BOLD, DIM, Stream, Streams, is_control},
};

/// A type that is a row of a table, or a list of labelled values when it is shown alone. Made by `rows!`.
pub trait Row {
    const LABELS: &[&str];

    fn cells(&self) -> Vec<String>;
}

macro_rules! rows {
    ($($type:ty: |$row:ident| { $($label:literal => $cell:expr),+ $(,)? })+) => {$(
        impl $crate::view::Row for $type {
            const LABELS: &[&str] = &[$($label),+];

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

/// A time to the second.
pub fn time(time: impl Into<Option<Timestamp>>) -> Option<String> {
    time.into().map(|time| format!("{:.0}", time.to_jiff()))
}

/// Data for standard output, and then notes for standard error.
#[must_use]
pub struct View {
    data: Data,
    notes: Vec<String>,
}

enum Data {
    None,
    Text(String),
    Table(&'static [&'static str], Vec<Vec<String>>),
    Details(&'static [&'static str], Vec<String>),
}

impl From<Data> for View {
    fn from(data: Data) -> Self {
        Self { data, notes: Vec::new() }
    }
}

pub fn note(note: impl Into<String>) -> View {
    View::from(Data::None).note(note)
}

pub fn text(text: impl Into<String>) -> View {
    Data::Text(text.into()).into()
}

/// `if_empty` says what to do first.
pub fn table<R: Row>(rows: &[R], if_empty: &str) -> View {
    if rows.is_empty() { note(if_empty) } else { Data::Table(R::LABELS, rows.iter().map(R::cells).collect()).into() }
}

pub fn details<R: Row>(row: &R) -> View {
    Data::Details(R::LABELS, row.cells()).into()
}

impl View {
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Says how to get the next page, if there is one.
    pub fn paged(self, next_cursor: Option<impl std::fmt::Display>) -> Self {
        match next_cursor {
            Some(cursor) => self.note(format!("There are more. Add `--cursor {cursor}` for the next page.")),
            None => self,
        }
    }

    pub fn print(self, Streams { stdout, stderr }: &Streams) -> Result {
        match self.data {
            Data::None => {}
            Data::Text(text) => stdout.line(&text)?,
            Data::Table(labels, rows) => print_table(stdout, labels, rows)?,
            Data::Details(labels, values) => print_details(stdout, labels, &values)?,
        }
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
