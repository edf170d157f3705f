//! What every view takes and gives.

use beeuni_api::{Problem, SessionId};
use crossterm::event::{Event, KeyCode, KeyModifiers};
use futures_util::{FutureExt, future::BoxFuture};

use super::text::{BAD, BOLD, DIM, GOOD, Line, Span, columns, cut, marked};

pub trait View: Send {
    fn draw(&mut self, width: usize, height: usize) -> Page;

    /// A key or a paste.
    fn handle(&mut self, event: &Event) -> Step;

    /// Ends when something has changed by itself. It is dropped at each key, and must lose nothing by that.
    fn changed(&mut self) -> BoxFuture<'_, Step>;

    /// It is in front again, with what came of the view that was.
    fn resume(&mut self, _: Option<Notice>) {}
}

pub type Loaded = Result<Box<dyn View>, Problem>;

pub enum Step {
    Stay,
    Open(BoxFuture<'static, Loaded>),
    Replace(Box<dyn View>),
    Back(Option<Notice>),
    Shell(SessionId),
    Quit,
}

impl Step {
    pub fn open<V: View + 'static>(loading: impl Future<Output = Result<V, Problem>> + Send + 'static) -> Self {
        Self::Open(loading.map(|view| Ok(Box::new(view?) as Box<dyn View>)).boxed())
    }
}

/// What came of an action.
pub enum Notice {
    Done(String),
    Failed(String),
}

impl From<Problem> for Notice {
    fn from(problem: Problem) -> Self {
        Self::Failed(problem.detail)
    }
}

impl Notice {
    pub fn into_text(self) -> String {
        let (Self::Done(text) | Self::Failed(text)) = self;
        text
    }

    pub fn lines(&self, width: usize) -> Vec<Line> {
        match self {
            Self::Done(text) => marked("✓ ", GOOD, text, GOOD, width),
            Self::Failed(text) => marked("✗ ", BAD, text, BAD, width),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    Char(char),
    Ctrl(char),
    Plain(KeyCode),
    WithCtrl(KeyCode),
    Other,
}

impl Key {
    pub fn of(event: &Event) -> Self {
        let Event::Key(key) = event else { return Self::Other };
        match (key.code, key.modifiers) {
            (KeyCode::Char(character), KeyModifiers::NONE | KeyModifiers::SHIFT) => Self::Char(character),
            (KeyCode::Char(character), KeyModifiers::CONTROL) => Self::Ctrl(character),
            (code, KeyModifiers::NONE) | (code @ KeyCode::BackTab, _) => Self::Plain(code),
            (code, KeyModifiers::CONTROL) => Self::WithCtrl(code),
            _ => Self::Other,
        }
    }
}

#[derive(Default)]
pub struct Page {
    pub lines: Vec<Line>,
    /// Its row and column, where one can type.
    pub cursor: Option<(usize, usize)>,
}

impl From<Vec<Line>> for Page {
    fn from(lines: Vec<Line>) -> Self {
        Self { lines, cursor: None }
    }
}

impl Page {
    pub fn then(mut self, below: impl Into<Self>) -> Self {
        let below = below.into();
        self.cursor = self.cursor.or(below.cursor.map(|(row, column)| (row + self.lines.len(), column)));
        self.lines.extend(below.lines);
        self
    }

    /// `body` gets the rows that are left between the two.
    pub fn framed(header: Self, footer: Self, height: usize, body: impl FnOnce(usize) -> Vec<Line>) -> Self {
        let room = height.saturating_sub(header.lines.len() + footer.lines.len());
        let mut lines = body(room);
        lines.resize(room, Line::default());
        header.then(lines).then(footer).within(height)
    }

    /// Where it is too tall, its top goes first, and the cursor's row never.
    pub fn within(mut self, height: usize) -> Self {
        let excess = self.lines.len().saturating_sub(height).min(self.cursor.map_or(usize::MAX, |(row, _)| row));
        self.lines.drain(..excess);
        self.lines.truncate(height);
        Self { cursor: self.cursor.map(|(row, column)| (row - excess, column)), ..self }
    }
}

pub fn rule(width: usize) -> Line {
    Span::styled("─".repeat(width), DIM).into()
}

/// Keys and what they do. Where they do not all fit, the last, which is the way out, stays.
pub fn hints(keys: &[(&str, &str)], width: usize) -> Line {
    let hint = |(key, action): &(&str, &str)| {
        [Span::styled(format!("  {key}"), BOLD), Span::styled(format!(" {action}"), DIM)]
    };
    let mut hints: Vec<_> = keys.iter().map(hint).collect();
    while hints.len() > 1 && columns(hints.as_flattened()) > width {
        hints.remove(hints.len() - 2);
    }
    cut(hints.concat(), width)
}
