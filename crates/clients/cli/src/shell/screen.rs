//! Shows a sandbox's terminal on this one, and takes back what its programs have switched on.

use beeuni_api::{
    socket::{self, Message, Receiver},
    terminals::{Piece, Sieve, TerminalEvent},
};

use crate::{
    failure::{Failure, Result},
    streams::Stream,
};

/// Style, character set, margins, insertion, the cursor, the keys, the mouse, focus, pasting and held drawing.
const RESET: &str = "\x1b[m\x0f\x1b(B\x1b7\x1b[r\x1b8\x1b[4l\x1b[?7h\x1b[?25h\x1b[0 q\x1b>\x1b[>4m\x1b[<99u\
                     \x1b[?1;1000;1002;1003;1004;1006;2004;2026l";
const LEAVE_ALTERNATE_SCREEN: &str = "\x1b[?1049l";

pub(super) struct Screen<'a> {
    stdout: &'a Stream,
    sieve: Sieve,
    /// How much of the terminal's output has been shown.
    pub(super) offset: u64,
    is_alternate: bool,
    is_within_line: bool,
}

impl<'a> Screen<'a> {
    pub(super) fn new(stdout: &'a Stream) -> Self {
        Self { stdout, sieve: Sieve::default(), offset: 0, is_alternate: false, is_within_line: false }
    }

    /// Gives the shell's exit code, or nothing if the socket closed first.
    pub(super) async fn show(&mut self, mut receiver: Receiver) -> Result<Option<i32>> {
        self.sieve.passes_queries = false;
        while let Some(message) = receiver.receive().await? {
            match message {
                Message::Binary(output) => {
                    self.offset += output.len() as u64;
                    self.draw(&output)?;
                }
                Message::Text(event) => match socket::parse(&event)? {
                    TerminalEvent::Position { offset, modes } => {
                        self.reset()?;
                        (self.offset, self.sieve) = (offset, Sieve::default());
                        self.draw(modes.as_bytes())?;
                    }
                    TerminalEvent::Live { answers_queries } => self.sieve.passes_queries = answers_queries,
                    TerminalEvent::Resized(_) => {}
                    TerminalEvent::Exited { exit_code } => return Ok(Some(exit_code)),
                },
            }
        }
        Ok(None)
    }

    /// A full-screen program would not draw over it again, and so gets none.
    pub(super) fn remark(&mut self, remark: &str) -> Result {
        if self.is_alternate { Ok(()) } else { self.draw(format!("\r\n{remark}\r\n").as_bytes()) }
    }

    fn draw(&mut self, output: &[u8]) -> Result {
        let mut passed = String::with_capacity(output.len());
        self.sieve.sift(output, &mut |piece| match piece {
            Piece::Character(character) => {
                passed.push(character);
                self.is_within_line |= !self.is_alternate;
            }
            Piece::Control(control) => {
                passed.push_str(control);
                self.is_within_line &= control != "\n";
                if control.starts_with("\x1b[?") && control.split(['?', ';', 'h', 'l']).any(|mode| mode == "1049") {
                    self.is_alternate = control.ends_with('h');
                }
            }
        });
        self.write(&passed)
    }

    fn reset(&mut self) -> Result {
        let leave = if std::mem::take(&mut self.is_alternate) { LEAVE_ALTERNATE_SCREEN } else { "" };
        let line_end = if std::mem::take(&mut self.is_within_line) { "\r\n" } else { "" };
        self.write(&format!("{leave}{RESET}{line_end}"))
    }

    fn write(&self, text: &str) -> Result {
        (self.stdout.sink)(text.as_bytes()).map_err(Failure::of_output)
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        let _ = self.reset();
    }
}
