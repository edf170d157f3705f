//! `beeuni chat`: what is finished is printed into the terminal's own scrollback, and only the rest is drawn again.

use crossterm::event::Event;
use futures_util::{FutureExt, future::BoxFuture};

use super::{
    block::{Content, Shape},
    markdown::settled_bytes,
    screen::Screen,
    stack::{Loading, full_screen, visit_shell},
    talk::Talk,
    text::Line,
    view::{Notice, Page, Step, View},
};
use crate::{context::Cli, failure::Result};

struct Chat {
    talk: Talk,
    /// The start of the first block, where that was printed while it was being written.
    printed: String,
}

pub async fn chat(cli: &Cli, talk: Talk) -> Result {
    let (mut screen, mut chat) = (Screen::inline(cli)?, Chat { talk, printed: String::new() });
    let mut opening = Vec::new();
    if let (older @ 1.., Some(session_id)) = (chat.talk.conversation.older, chat.talk.session_id()) {
        let note =
            Content::Note(format!("{older} earlier messages are not shown. `beeuni connect {session_id}` has all."));
        opening = note.lines(shape(screen.size().0));
    }
    let farewell = loop {
        let (width, height) = screen.size();
        screen.draw([std::mem::take(&mut opening), chat.settle(width)].concat(), chat.draw(width, height))?;
        let step = match screen.next(&mut chat).await? {
            Step::Stay => continue,
            Step::Back(notice) => break notice,
            Step::Quit => break None,
            step => step,
        };
        drop(screen);
        chat.resume(match step {
            Step::Shell(session_id) => visit_shell(cli, session_id).await?,
            Step::Open(loading) => full_screen(cli, Box::new(Loading(loading))).await?,
            _ => None,
        });
        screen = Screen::inline(cli)?;
    };

    let width = screen.size().0;
    let mut last = [chat.settle(width), chat.unsettled(width), vec![Line::default()]].concat();
    last.extend(farewell.iter().flat_map(|notice| notice.lines(width)));
    screen.draw(last, Page::default())?;
    drop(screen);
    let Some(session_id) = chat.talk.session_id() else { return Ok(()) };
    let still = if chat.talk.conversation.is_working() { "The agent is still at work. " } else { "" };
    cli.note(&format!("{still}Go on with `beeuni chat {session_id}`."))
}

/// The last column stays empty, since terminals differ in where the cursor goes from there.
fn shape(width: usize) -> Shape {
    Shape { width: width.saturating_sub(1), has_details: false }
}

impl Chat {
    /// Takes from the conversation all that will not change any more.
    fn settle(&mut self, width: usize) -> Vec<Line> {
        let (conversation, shape, mut lines) = (&mut self.talk.conversation, shape(width), Vec::new());
        while let Some(first) = conversation.blocks.first() {
            let is_draft = conversation.has_draft && conversation.blocks.len() == 1;
            let is_last_message = conversation.blocks.iter().all(|block| matches!(block.content(), Content::Tool(_)));
            match first.content() {
                Content::Markdown(text) if let Some(rest) = text.strip_prefix(&self.printed) => {
                    let whole = &rest[..if is_draft { settled_bytes(rest) } else { rest.len() }];
                    lines.extend(Content::Markdown(whole.into()).lines(shape));
                    if is_draft {
                        self.printed.push_str(whole);
                        break;
                    }
                    self.printed.clear();
                }
                _ if !self.printed.is_empty() => {
                    lines.extend(Content::Note("That answer broke off, and does not count.".into()).lines(shape));
                    self.printed.clear();
                    continue;
                }
                Content::Tool(call) if call.output.is_none() && is_last_message => break,
                content => lines.extend(content.lines(shape)),
            }
            conversation.blocks.remove(0);
        }
        lines
    }

    fn unsettled(&self, width: usize) -> Vec<Line> {
        let lines = |content: &Content| match content {
            Content::Markdown(text) => Content::Markdown(text[self.printed.len()..].into()).lines(shape(width)),
            other => other.lines(shape(width)),
        };
        self.talk.conversation.blocks.iter().flat_map(|block| lines(block.content())).collect()
    }
}

impl View for Chat {
    fn draw(&mut self, width: usize, height: usize) -> Page {
        let (unsettled, width) = (self.unsettled(width), shape(width).width);
        let mut status = self.talk.status(width);
        status.extend((status.len() > 1).then(Line::default));
        let page = Page::from(unsettled).then(status).then(self.talk.input(width, height));
        page.then(vec![self.talk.hints(&[("↑", "history"), ("^D", "leave")], width)])
            .within(height.saturating_sub(1).max(1))
    }

    fn handle(&mut self, event: &Event) -> Step {
        self.talk.handle(event)
    }

    fn changed(&mut self) -> BoxFuture<'_, Step> {
        self.talk.changed().boxed()
    }

    fn resume(&mut self, notice: Option<Notice>) {
        self.talk.notice = notice;
    }
}
