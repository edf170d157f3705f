//! The browser's terminal. The emulator runs here, one for each viewer, and sends the page the rows that changed.
//!
//! The page sends its keys as binary messages, and in text its size and when it has drawn a frame.

mod row;
mod screen;

use std::time::Duration;

use beeuni_api::{
    Problem, Socket,
    socket::{self, Message, Receiver, Sender},
    terminals::{Size, TerminalControl, TerminalEvent},
};
use bytes::Bytes;
use serde::Deserialize;
use tokio::{
    sync::{Semaphore, watch},
    time::{Instant, sleep_until, timeout},
};

use self::screen::Screen;
use crate::Result;

/// Emulators take turns on this many threads, so no output can use up those that the rest of the server needs.
static EMULATING: Semaphore = Semaphore::const_new(2);
/// Enough that a slow link adds no wait to typing.
const MAX_FRAMES_ON_THE_WAY: usize = 4;
const FRAME_GAP: Duration = Duration::from_millis(4);
/// A frame of this many bytes doubles the gap after it, which leaves a browser the time to lay it out.
const LARGE_FRAME_BYTES: usize = 2 << 10;
const LONGEST_FRAME_GAP: Duration = Duration::from_millis(250);
/// A program that asks and never reads gets no more answers.
const ANSWER_PATIENCE: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum FromPage {
    Resize(Size),
    Drawn,
}

/// `terminal` is the API's socket, and the result is the page's.
pub fn emulate(terminal: Socket, is_dark: bool) -> Socket {
    Socket::serve(|page| async move {
        let undrawn = watch::Sender::new(0);
        tokio::select! {
            outcome = pass_input(page.receiver, &terminal.sender, &undrawn) => outcome,
            outcome = show(terminal.receiver, &terminal.sender, &page.sender, &undrawn, is_dark) => outcome,
            () = page.sender.closed() => Ok(()),
        }
    })
}

async fn pass_input(mut page: Receiver, terminal: &Sender, undrawn: &watch::Sender<usize>) -> Result<()> {
    while let Some(mut message) = page.receive().await? {
        if let Message::Text(text) = &message {
            let FromPage::Resize(size) = socket::parse(text)? else {
                undrawn.send_modify(|frames| *frames = frames.saturating_sub(1));
                continue;
            };
            message = Message::json(&TerminalControl::Resize(size));
        }
        // If it has closed, its output says why.
        let _ = terminal.send(message).await;
    }
    Ok(())
}

async fn show(
    mut output: Receiver,
    terminal: &Sender,
    page: &Sender,
    undrawn: &watch::Sender<usize>,
    is_dark: bool,
) -> Result<()> {
    let (mut screen, mut frames) = (Screen::new(is_dark), undrawn.subscribe());
    let (mut is_live, mut has_changed, mut next_frame) = (false, false, Instant::now());
    loop {
        let frame_is_due = async {
            if next_frame > Instant::now() {
                sleep_until(next_frame).await;
            }
            let _ = frames.wait_for(|frames| *frames < MAX_FRAMES_ON_THE_WAY).await;
        };
        let message = tokio::select! {
            biased;
            () = frame_is_due, if is_live && has_changed => {
                let frame;
                (screen, frame) = work(screen, Screen::frame).await?;
                next_frame = Instant::now() + LONGEST_FRAME_GAP.min(FRAME_GAP * (1 + frame.len() / LARGE_FRAME_BYTES) as u32);
                has_changed = false;
                undrawn.send_modify(|frames| *frames += 1);
                page.send(Message::Text(frame)).await?;
                continue;
            }
            message = output.receive() => message?,
        };
        has_changed = true;
        match message {
            None => return Ok(()),
            Some(Message::Binary(output)) => screen = feed(screen, output, terminal).await?,
            Some(Message::Text(text)) => match socket::parse(&text)? {
                TerminalEvent::Position { modes, .. } => {
                    screen = feed(screen.cleared(), modes.into(), terminal).await?
                }
                TerminalEvent::Resized(size) => screen = work(screen, move |screen| screen.resize(size)).await?.0,
                TerminalEvent::Live { answers_queries } => {
                    (is_live, screen.sieve.passes_queries) = (true, answers_queries)
                }
                TerminalEvent::Exited { .. } => {
                    page.send(Message::Text(work(screen, Screen::frame).await?.1)).await?;
                    return page.send(Message::Text(text)).await;
                }
            },
        }
    }
}

async fn feed(mut screen: Box<Screen>, mut output: Bytes, terminal: &Sender) -> Result<Box<Screen>> {
    while !output.is_empty() {
        (screen, output) = work(screen, |screen| screen.feed_some(output)).await?;
    }
    if let Some(answers) = screen.answers() {
        let _ = timeout(ANSWER_PATIENCE, terminal.send(Message::Binary(answers.into()))).await;
    }
    Ok(screen)
}

async fn work<T: Send + 'static>(
    mut screen: Box<Screen>,
    step: impl FnOnce(&mut Screen) -> T + Send + 'static,
) -> Result<(Box<Screen>, T)> {
    let turn = EMULATING.acquire().await;
    let working = tokio::task::spawn_blocking(move || {
        let (_turn, outcome) = (turn, step(&mut screen));
        (screen, outcome)
    });
    working.await.map_err(|_| {
        Problem::conflict("This terminal's output cannot be shown. Close it and open another.").with_code("unshowable")
    })
}
