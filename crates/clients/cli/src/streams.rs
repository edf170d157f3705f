//! Standard output, which carries only data, and standard error, which carries everything else.

use std::{borrow::Cow, io};

use beeuni_api::Body;
use clap::{
    builder::styling::{AnsiColor, Style},
    error::ContextValue,
};
use futures_util::StreamExt;

use crate::{
    failure::{Failure, Result},
    http::UNREACHABLE,
};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const ERROR: Style = AnsiColor::Red.on_default().bold();

type Sink = dyn Fn(&[u8]) -> io::Result<()> + Send + Sync;

pub struct Stream {
    pub sink: Box<Sink>,
    pub is_terminal: bool,
    pub has_colour: bool,
    /// The sink drops what comes after this many, so a copy need not fetch it.
    pub max_bytes: usize,
}

pub struct Streams {
    pub stdout: Stream,
    pub stderr: Stream,
}

/// Whether a terminal would act on it, and not just show it.
pub fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

impl Stream {
    /// A pipe gets the text as it is. A terminal gets no control character but line feeds and tabs.
    pub fn styled(&self, style: Style, text: &str) -> Result {
        let mut text = Cow::from(text);
        if self.is_terminal {
            text.to_mut().retain(|character| !is_control(character) || matches!(character, '\n' | '\t'));
        }
        if self.has_colour {
            text = format!("{style}{text}{style:#}").into();
        }
        self.send(text.as_bytes())
    }

    pub fn text(&self, text: &str) -> Result {
        self.styled(PLAIN, text)
    }

    /// Text that ends with a line feed, whether or not it had one.
    pub fn line(&self, text: &str) -> Result {
        self.text(&format!("{}\n", text.strip_suffix('\n').unwrap_or(text)))
    }

    pub fn bytes(&self, bytes: &[u8]) -> Result {
        if self.is_terminal { self.text(&String::from_utf8_lossy(bytes)) } else { self.send(bytes) }
    }

    /// Passes a body on as it arrives, less its first `skip` bytes. A terminal gets no split character.
    pub async fn copy(&self, body: Body, skip: usize) -> Result {
        let (mut chunks, mut held, mut seen) = (body.into_stream(), Vec::new(), 0);
        while seen < skip.saturating_add(self.max_bytes)
            && let Some(chunk) = chunks.next().await
        {
            let chunk =
                chunk.map_err(|error| Failure::Failed(format!("The answer broke off ({error}). Try again.")))?;
            held.extend_from_slice(chunk.get(skip.saturating_sub(seen)..).unwrap_or_default());
            seen += chunk.len();
            if !self.is_terminal || chunk.last().is_some_and(u8::is_ascii) {
                self.bytes(&std::mem::take(&mut held))?;
            }
        }
        self.bytes(&held)
    }

    /// As it is: the caller answers for what a terminal makes of it.
    pub fn send(&self, bytes: &[u8]) -> Result {
        (self.sink)(bytes).map_err(Failure::of_output)
    }
}

impl Streams {
    /// Says why a command failed, if it did, and gives its exit code.
    pub fn conclude(&self, outcome: Result) -> u8 {
        let Err(failure) = outcome else { return 0 };
        // There is nowhere left to report a failure of this.
        let _ = self.report(&failure);
        failure.exit_code()
    }

    fn report(&self, failure: &Failure) -> Result {
        let message = match failure {
            Failure::Exit(_) => return Ok(()),
            Failure::Parser(error) => {
                let stream = if error.use_stderr() { &self.stderr } else { &self.stdout };
                // An argument is quoted as it came, and its escape sequences cannot be told from the colours.
                let is_unsafe =
                    |value: &ContextValue| matches!(value, ContextValue::String(given) if given.contains(is_control));
                return match stream.has_colour && !error.context().any(|(_, value)| is_unsafe(value)) {
                    true => stream.send(error.render().ansi().to_string().as_bytes()),
                    false => stream.text(&error.render().to_string()),
                };
            }
            Failure::Problem(problem) if problem.code == UNREACHABLE => &problem.detail,
            Failure::Problem(problem) => &format!("{problem} ({} {})", problem.status, problem.code),
            Failure::Failed(message) | Failure::Usage(message) => message,
        };
        self.stderr.styled(ERROR, "error: ")?;
        self.stderr.line(message)
    }
}
