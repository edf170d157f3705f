//! This terminal's input, byte for byte, and the keys that leave.

use std::io::{self, PipeReader, PipeWriter};

use tokio::sync::{
    mpsc::{self, UnboundedReceiver},
    oneshot,
};

use crate::failure::{Failure, Result};

/// The terminal is raw, and is read, until this is dropped.
pub(super) struct Keyboard {
    _hold: PipeWriter,
}

impl Keyboard {
    /// Also gives what is typed, and a channel that closes when the person leaves or the terminal is gone.
    pub(super) fn take() -> Result<(Self, UnboundedReceiver<Vec<u8>>, oneshot::Receiver<()>)> {
        let failed = |error| Failure::Failed(format!("Cannot take over this terminal ({error}). Try another."));
        let (held, hold) = io::pipe().map_err(failed)?;
        let keyboard = Self { _hold: hold };
        crossterm::terminal::enable_raw_mode().and_then(|()| spell_keys_as_escapes(true)).map_err(failed)?;

        let ((typing, typed), (present, left)) = (mpsc::unbounded_channel(), oneshot::channel());
        std::thread::spawn(move || {
            let (_present, mut escape, mut chunk) = (present, Escape::AtLineStart, [0; 16 << 10]);
            while let Ok(length @ 1..) = read_while(&held, &mut chunk) {
                if typing.send(escape.filter(&chunk[..length])).is_err() || escape == Escape::Left {
                    break;
                }
            }
        });
        Ok((keyboard, typed, left))
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        let _ = spell_keys_as_escapes(false);
        let _ = crossterm::terminal::disable_raw_mode();
    }
}

/// Gives nothing once `held` closes, and so takes no key that is meant for whatever reads the terminal next.
#[cfg(unix)]
fn read_while(held: &PipeReader, chunk: &mut [u8]) -> io::Result<usize> {
    use rustix::{
        event::{PollFd, PollFlags, poll},
        io::retry_on_intr,
    };
    let stdin = io::stdin();
    let mut watched = [PollFd::new(held, PollFlags::IN), PollFd::new(&stdin, PollFlags::IN)];
    retry_on_intr(|| poll(&mut watched, None))?;
    Ok(if watched[0].revents().is_empty() { retry_on_intr(|| rustix::io::read(&stdin, &mut *chunk))? } else { 0 })
}

#[cfg(windows)]
fn read_while(_: &PipeReader, chunk: &mut [u8]) -> io::Result<usize> {
    io::Read::read(&mut io::stdin(), chunk)
}

#[cfg(unix)]
fn spell_keys_as_escapes(_: bool) -> io::Result<()> {
    Ok(())
}

#[cfg(windows)]
fn spell_keys_as_escapes(is_on: bool) -> io::Result<()> {
    const VIRTUAL_TERMINAL_INPUT: u32 = 0x200;
    crossterm::ansi_support::supports_ansi();
    let console = crossterm_winapi::ConsoleMode::from(crossterm_winapi::Handle::current_in_handle()?);
    let others = console.mode()? & !VIRTUAL_TERMINAL_INPUT;
    console.set_mode(if is_on { others | VIRTUAL_TERMINAL_INPUT } else { others })
}

/// As in ssh: at the start of a line, `~.` leaves and `~~` is one tilde.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Escape {
    WithinLine,
    AtLineStart,
    AfterTilde,
    /// What is pasted is text, whatever it holds.
    Pasting,
    Left,
}

impl Escape {
    fn filter(&mut self, typed: &[u8]) -> Vec<u8> {
        let mut passed = Vec::with_capacity(typed.len());
        for key in typed {
            match (*self, key) {
                (Self::AtLineStart, b'~') => *self = Self::AfterTilde,
                (Self::AfterTilde, b'.') | (Self::Left, _) => *self = Self::Left,
                (state, key) => {
                    passed.extend((state == Self::AfterTilde && *key != b'~').then_some(b'~'));
                    passed.push(*key);
                    *self = match key {
                        b'~' if passed.ends_with(b"\x1b[200~") => Self::Pasting,
                        // A read may end within the mark that ends a paste, but nothing else in one is an escape.
                        _ if state == Self::Pasting && *key != 0x1b => Self::Pasting,
                        b'\r' | b'\n' => Self::AtLineStart,
                        _ => Self::WithinLine,
                    };
                }
            }
        }
        passed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_typed_tilde_and_dot_at_a_lines_start_leave() {
        for (typed, passed, has_left) in [
            ("ls\r~.more", "ls\r", true),
            ("~/bin/x ~.\r~~.", "~/bin/x ~.\r~.", false),
            ("\x1b[200~a\r~.\x1b[201~", "\x1b[200~a\r~.\x1b[201~", false),
            ("\x1b[200~a\x1b[201~\r~.", "\x1b[200~a\x1b[201~\r", true),
        ] {
            let mut escape = Escape::AtLineStart;
            assert_eq!((&*escape.filter(typed.as_bytes()), escape == Escape::Left), (passed.as_bytes(), has_left));
        }
    }
}
