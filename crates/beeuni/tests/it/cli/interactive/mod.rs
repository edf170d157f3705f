//! `chat`, `connect` and `tui`, under tmux.

mod chat;
mod full_screen;
mod relay;
mod waiting;

use anyhow::Context;

use super::shell::Terminal;
use crate::support::*;

/// It would clear the screen, set the window's title and the clipboard, and reverse what follows.
const HOSTILE: &str = "a\x1b[2J\x1b]0;owned\x07\x1b]52;c;b3duZWQ=\x07\u{9b}2J\u{202e}z";
const HOSTILE_SHOWN: &str = r"a\u{1b}[2J\u{1b}]0;owned\u{7}\u{1b}]52;c;b3duZWQ=\u{7}\u{9b}2J\u{202e}z";

impl Terminal<'_> {
    /// The screen and all that has scrolled off it, without colours, once that holds `expected`.
    async fn reads(&self, expected: &str) -> TestResult<String> {
        let mut text = String::new();
        let waited = eventually(expected, async || {
            text = self.tmux(&["capture-pane", "-p", "-S", "-"]).await?;
            Ok(text.contains(expected))
        });
        waited.await.with_context(|| text.trim_end().to_owned())?;
        Ok(text)
    }

    /// Each is a key by its name in tmux, or else text.
    async fn presses(&self, keys: &[&str], expected: &str) -> TestResult<String> {
        self.tmux(&[&["send-keys"], keys].concat()).await?;
        self.reads(expected).await
    }

    async fn starts(&self, command: &str, expected: &str) -> TestResult<String> {
        let line = format!(
            "clear; before=$(stty -g); {command}; echo ended with $? $([ $before = $(stty -g) ] && echo as before)"
        );
        self.presses(&[&line, "Enter"], expected).await
    }

    async fn assert_restored(&self, exit_code: u8) -> TestResult {
        self.reads(&format!("ended with {exit_code} as before")).await?;
        let modes = self.tmux(&["display-message", "-p", "#{alternate_on} #{cursor_flag} #{pane_title}"]).await?;
        assert!(modes.starts_with("0 1 ") && !modes.contains("owned"), "{modes}");
        Ok(())
    }
}

#[track_caller]
fn assert_each_once(screen: &str, texts: &[&str]) {
    for text in texts {
        assert_eq!(screen.matches(text).count(), 1, "{text:?} in:\n{}", screen.trim_end());
    }
}
