//! Runs full-screen views, each in front of the one that opened it.

use beeuni_api::SessionId;
use crossterm::event::{Event, KeyCode};
use futures_util::{FutureExt, future::BoxFuture};

use super::{
    screen::Screen,
    text::{DIM, Span},
    view::{Key, Loaded, Notice, Page, Step, View, hints},
};
use crate::{
    context::Cli,
    failure::{Failure, Result},
    shell::{self, Which},
};

/// Returns what the first view had to say as it closed.
pub async fn full_screen(cli: &Cli, first: Box<dyn View>) -> Result<Option<Notice>> {
    let (mut screen, mut views, mut notice) = (Screen::whole(cli)?, vec![first], None);
    while let Some(view) = views.last_mut() {
        let (width, height) = screen.size();
        screen.draw(Vec::new(), view.draw(width, height))?;
        match screen.next(view.as_mut()).await? {
            Step::Stay => {}
            Step::Open(loading) => views.push(Box::new(Loading(loading))),
            Step::Replace(next) => *view = next,
            Step::Back(outcome) => {
                views.pop();
                match views.last_mut() {
                    Some(view) => view.resume(outcome),
                    None => notice = outcome,
                }
            }
            Step::Shell(session_id) => {
                drop(screen);
                view.resume(visit_shell(cli, session_id).await?);
                screen = Screen::whole(cli)?;
            }
            Step::Quit => break,
        }
    }
    Ok(notice)
}

/// No screen may have the terminal meanwhile.
pub async fn visit_shell(cli: &Cli, session_id: SessionId) -> Result<Option<Notice>> {
    match shell::run(cli, session_id, Which::Latest).await {
        Ok(_) => Ok(None),
        Err(Failure::Problem(problem)) => Ok(Some(problem.into())),
        Err(Failure::Failed(message)) => Ok(Some(Notice::Failed(message))),
        Err(other) => Err(other),
    }
}

/// Stands in for a view until the server has given what that needs.
pub struct Loading(pub BoxFuture<'static, Loaded>);

impl View for Loading {
    fn draw(&mut self, width: usize, height: usize) -> Page {
        let footer = vec![hints(&[("Esc", "back")], width)];
        Page::framed(Page::default(), footer.into(), height, |_| vec![Span::styled("  Loading…", DIM).into()])
    }

    fn handle(&mut self, event: &Event) -> Step {
        match Key::of(event) {
            Key::Plain(KeyCode::Esc) | Key::Ctrl('c') => Step::Back(None),
            _ => Step::Stay,
        }
    }

    fn changed(&mut self) -> BoxFuture<'_, Step> {
        (&mut self.0).map(|view| view.map_or_else(|problem| Step::Back(Some(problem.into())), Step::Replace)).boxed()
    }
}
