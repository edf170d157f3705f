//! One session on the full screen, with its whole history.

use std::future::pending;

use beeuni_api::{
    Client, Problem, SessionId,
    sessions::{ReadTranscript, Transcript},
};
use crossterm::event::{Event, KeyCode};
use futures_util::{FutureExt, future::BoxFuture};
use ratatui_textarea::CursorMove;

use super::{
    scroll::Scroll,
    talk::Talk,
    text::{BOLD, DIM, Line, Span, marked, span, spread},
    view::{Key, Notice, Page, Step, View, rule},
};
use crate::commands::newest;

const PAGE_MESSAGES: u32 = 100;
/// Older messages are fetched once the top of the window is within this many blocks of the first.
const READ_AHEAD: usize = 20;

pub struct SessionView {
    talk: Talk,
    scroll: Scroll,
    older: Option<BoxFuture<'static, Result<Transcript, Problem>>>,
    /// It goes on fetching until it has the first message.
    seeks_start: bool,
}

impl SessionView {
    pub fn new(talk: Talk) -> Self {
        Self { talk, scroll: Scroll::default(), older: None, seeks_start: false }
    }

    pub async fn open(client: Client, session_id: SessionId) -> Result<Self, Problem> {
        Ok(Self::new(Talk::open(client, session_id, PAGE_MESSAGES).await?))
    }

    fn fetch_older_if_near(&mut self) {
        let is_near = self.seeks_start || self.scroll.top_block().is_some_and(|top| top < READ_AHEAD);
        let conversation = &self.talk.conversation;
        if let Some(session_id) = self.talk.session_id().filter(|_| is_near && conversation.older > 0) {
            let read = ReadTranscript { before: conversation.oldest_id, ..newest(session_id, Some(PAGE_MESSAGES)) };
            let client = self.talk.client.clone();
            self.older.get_or_insert_with(|| async move { client.call(read).await }.boxed());
        }
    }

    fn header(&self, width: usize) -> Vec<Line> {
        let Some(session) = &self.talk.session else { return vec![span("  New session", BOLD).into(), rule(width)] };
        let about = match (self.talk.conversation.older, self.scroll.top_block()) {
            (older @ 1.., Some(..READ_AHEAD)) => format!("{older} earlier messages"),
            _ => format!("{} · {}", session.agent, session.session_id),
        };
        vec![
            spread(vec!["  ".into(), span(&session.title, BOLD)], vec![span(&about, DIM), " ".into()], width),
            rule(width),
        ]
    }
}

impl View for SessionView {
    fn draw(&mut self, width: usize, height: usize) -> Page {
        let inner = width.saturating_sub(1);
        let mut status = self.talk.status(inner);
        if self.scroll.top_block().is_some() {
            status[0] = spread(Vec::new(), vec![Span::styled("↓ End goes to the newest", DIM)], inner);
        }
        let details = if self.scroll.shape.has_details { "less detail" } else { "details" };
        let hints = self.talk.hints(&[("^O", details), ("PgUp", "scroll"), ("Esc", "back")], width);
        let footer = Page::from(status).then(vec![rule(width)]).then(self.talk.input(width, height)).then(vec![hints]);
        Page::framed(self.header(width).into(), footer, height, |room| match &mut self.talk.conversation.blocks[..] {
            [] => marked(
                "  ",
                DIM,
                "\nNo messages yet. The agent works in a sandbox, on a branch of its own.",
                DIM,
                inner,
            ),
            blocks => self.scroll.visible(blocks, inner, room),
        })
    }

    fn handle(&mut self, event: &Event) -> Step {
        let (talk, scroll, key) = (&mut self.talk, &mut self.scroll, Key::of(event));
        let is_empty = talk.composer.is_empty();
        self.seeks_start = key == Key::WithCtrl(KeyCode::Home) || (key == Key::Plain(KeyCode::Home) && is_empty);
        let blocks = &mut talk.conversation.blocks;
        match key {
            _ if self.seeks_start => scroll.go_to(0),
            Key::WithCtrl(KeyCode::End) => scroll.go_to_end(),
            Key::Plain(KeyCode::End) if is_empty || scroll.top_block().is_some() => scroll.go_to_end(),
            Key::Plain(KeyCode::PageUp) => scroll.up(blocks, scroll.page()),
            Key::Plain(KeyCode::PageDown) => scroll.down(blocks, scroll.page()),
            // The mouse's wheel arrives as these, which leaves the mouse free to select text.
            Key::Plain(KeyCode::Up) if !talk.composer.moves(CursorMove::Up) => scroll.up(blocks, 1),
            Key::Plain(KeyCode::Down) if !talk.composer.moves(CursorMove::Down) => scroll.down(blocks, 1),
            Key::Plain(KeyCode::Up | KeyCode::Down) => {}
            Key::Ctrl('o') => scroll.shape.has_details ^= true,
            Key::Plain(KeyCode::Esc) if is_empty => return talk.leave(),
            Key::Plain(KeyCode::Esc) => drop(talk.composer.take()),
            _ => {
                if key == Key::Plain(KeyCode::Enter) {
                    scroll.go_to_end();
                }
                return talk.handle(event);
            }
        }
        self.fetch_older_if_near();
        Step::Stay
    }

    fn changed(&mut self) -> BoxFuture<'_, Step> {
        Box::pin(async {
            let older = self.older.as_mut().map_or(pending().right_future(), FutureExt::left_future);
            let page = tokio::select! {
                step = self.talk.changed() => return step,
                page = older => page,
            };
            self.older = None;
            match page {
                Ok(page) => {
                    let added = self.talk.conversation.prepend(page);
                    if self.seeks_start {
                        self.scroll.go_to(0)
                    } else {
                        self.scroll.shift(added)
                    }
                    self.fetch_older_if_near();
                }
                Err(problem) => self.talk.notice = Some(problem.into()),
            }
            Step::Stay
        })
    }

    fn resume(&mut self, notice: Option<Notice>) {
        self.talk.notice = notice;
    }
}
