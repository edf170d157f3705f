//! What a conversation or a document is made of, and the lines that each part takes.

use beeuni_api::{json::indented, sessions::ToolCall};
use ratatui::style::Style;

use super::{
    markdown,
    text::{ACCENT, BAD, BOLD, DIM, GOOD, Line, PLAIN, Span, columns, cut, indent, marked, paragraph, span, wrap},
};

/// Of a tool's output, unless details are asked for.
const BRIEF_LINES: usize = 4;
/// Likewise a longer note, such as a compaction's summary, shows only its first paragraph.
const BRIEF_NOTE_BYTES: usize = 600;
/// The field of a tool's input that says what the call is about. The first that is there counts.
const SUBJECTS: &[&str] = &["command", "pattern", "path", "tool", "query", "name"];
/// Fields of a file's edit or of its whole writing, with the sign that their lines get.
const WRITTEN: &[(&str, &str, Style)] =
    &[("old_string", "- ", BAD), ("new_string", "+ ", GOOD), ("content", "+ ", GOOD)];

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Shape {
    pub width: usize,
    pub has_details: bool,
}

pub enum Content {
    User(String),
    /// It is indented, so that it cannot pass for any of the others.
    Markdown(String),
    Note(String),
    Tool(ToolCall),
    /// A line, which wraps beside its gutter.
    Row {
        gutter: Span,
        spans: Vec<Span>,
    },
}

/// Keeps its lines, so that only what comes into view is laid out, and only once.
pub struct Block {
    content: Content,
    laid_out: Option<(Shape, Vec<Line>)>,
}

impl From<Content> for Block {
    fn from(content: Content) -> Self {
        Self { content, laid_out: None }
    }
}

impl Block {
    pub fn content(&self) -> &Content {
        &self.content
    }

    pub fn content_mut(&mut self) -> &mut Content {
        self.laid_out = None;
        &mut self.content
    }

    pub fn lines(&mut self, shape: Shape) -> &[Line] {
        self.laid_out.take_if(|(before, _)| *before != shape);
        &self.laid_out.get_or_insert_with(|| (shape, self.content.lines(shape))).1
    }
}

impl Content {
    pub fn lines(&self, shape: Shape) -> Vec<Line> {
        let width = shape.width;
        let lines = match self {
            Self::User(text) => marked("› ", ACCENT, text, BOLD, width),
            Self::Markdown(text) => indent(markdown::render(text, width.saturating_sub(2)), "  ".into(), "  ".into()),
            Self::Note(text) => {
                let start = text.split_once("\n\n").filter(|_| !shape.has_details && text.len() > BRIEF_NOTE_BYTES);
                marked("! ", ACCENT, &start.map_or(text.clone(), |(start, _)| format!("{start} …")), DIM, width)
            }
            // The question follows as a message.
            Self::Tool(call) if call.name == "ask" && !call.is_error => Vec::new(),
            Self::Tool(call) => tool_call(call, shape),
            Self::Row { gutter, spans } => {
                let hanging = gutter.content.replace(|character| character != '│', " ");
                let lines = wrap(spans, width.saturating_sub(gutter.width()));
                return indent(lines, gutter.clone(), Span::styled(hanging, gutter.style));
            }
        };
        if lines.is_empty() { lines } else { [vec![Line::default()], lines].concat() }
    }
}

fn tool_call(call: &ToolCall, Shape { width, has_details }: Shape) -> Vec<Line> {
    let subject = SUBJECTS.iter().find_map(|field| call.input[field].as_str());
    let marker = match call.output {
        None => Span::styled("○ ", DIM),
        Some(_) if call.is_error => Span::styled("✗ ", BAD),
        Some(_) => Span::styled("● ", GOOD),
    };
    let about = subject.map_or_else(|| call.input.to_string(), |subject| subject.trim().replace('\n', " ⏎ "));
    let heading = vec![marker, span(&call.name, BOLD), " ".into(), span(&about, PLAIN)];
    let room = width.saturating_sub(4);

    let mut body = Vec::new();
    let mut add = |sign: &str, text: &str, style| {
        let mut lines = text.trim_end().lines().map(|line| format!("{sign}{line}"));
        if has_details {
            return body.extend(lines.flat_map(|line| wrap(&[span(&line, style)], room)));
        }
        body.extend(lines.by_ref().take(BRIEF_LINES).map(|line| cut(vec![span(&line, style)], room)));
        let rest = Some(lines.count()).filter(|rest| *rest > 0);
        body.extend(rest.into_iter().flat_map(|rest| paragraph(&format!("… {rest} more"), DIM, room)));
    };
    let edits = call.input["edits"].as_array().map_or(std::slice::from_ref(&call.input), Vec::as_slice);
    let fields =
        edits.iter().flat_map(|edit| WRITTEN.iter().map(move |(field, sign, style)| (*sign, &edit[field], *style)));
    let written: Vec<_> = fields.filter_map(|(sign, text, style)| Some((sign, text.as_str()?, style))).collect();
    let is_all_shown = call.input.as_object().is_some_and(|input| input.len() <= 1) && columns(&heading) <= width;
    if has_details && written.is_empty() && !is_all_shown {
        add("", &indented(&call.input.to_string()), PLAIN);
    }
    written.iter().for_each(|(sign, text, style)| add(sign, text, *style));
    if has_details || call.is_error || written.is_empty() {
        add("", call.output.as_deref().unwrap_or_default(), if call.is_error { BAD } else { DIM });
    }
    let bar = Span::styled("  │ ", DIM);
    [vec![cut(heading, width)], indent(body, bar.clone(), bar)].concat()
}
