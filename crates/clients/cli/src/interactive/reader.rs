//! A document to scroll through, such as a diff, with what can be done about it.

use std::future::pending;

use beeuni_api::Problem;
use crossterm::event::{Event, KeyCode};
use futures_util::{FutureExt, future::BoxFuture};
use ratatui::style::Style;

use super::{
    block::{Block, Content},
    composer::Composer,
    scroll::Scroll,
    text::{ACCENT, BOLD, DIM, PLAIN, Span, marked, span, spread},
    view::{Key, Notice, Page, Step, View, hints, rule},
};

type Acting = BoxFuture<'static, Result<String, Problem>>;

/// An action, which always asks first.
pub struct Offer {
    key: &'static str,
    label: &'static str,
    question: String,
    /// Whether the answer is words, and not yes or no.
    takes_words: bool,
    /// Gets the words, and says what was done.
    act: Box<dyn Fn(Option<String>) -> Acting + Send>,
}

impl Offer {
    pub fn new<F: Future<Output = Result<String, Problem>> + Send + 'static>(
        key: &'static str,
        label: &'static str,
        question: impl Into<String>,
        act: impl FnOnce(Option<String>) -> F + Clone + Send + 'static,
    ) -> Self {
        Self {
            key,
            label,
            question: question.into(),
            takes_words: false,
            act: Box::new(move |words| act.clone()(words).boxed()),
        }
    }

    pub fn with_words(self) -> Self {
        Self { takes_words: true, ..self }
    }
}

pub struct Reader {
    title: String,
    blocks: Vec<Block>,
    /// The blocks at which files begin.
    files: Vec<usize>,
    offers: Vec<Offer>,
    scroll: Scroll,
    /// The offer whose question is shown.
    asked: Option<usize>,
    composer: Composer,
    acting: Option<Acting>,
    notice: Option<Notice>,
}

impl Reader {
    pub fn new(title: String) -> Self {
        let mut scroll = Scroll::default();
        scroll.go_to(0);
        let (blocks, files, offers, composer) = (Vec::new(), Vec::new(), Vec::new(), Composer::new(Vec::new()));
        Self { title, blocks, files, offers, scroll, asked: None, composer, acting: None, notice: None }
    }

    pub fn add(&mut self, content: Content) {
        self.blocks.push(content.into());
    }

    pub fn row(&mut self, gutter: impl Into<String>, spans: Vec<Span>) {
        self.add(Content::Row { gutter: Span::styled(gutter.into(), DIM), spans });
    }

    pub fn text(&mut self, gutter: &str, text: &str, style: Style) {
        text.split('\n').for_each(|line| self.row(gutter, vec![span(line.trim_end_matches('\r'), style)]));
    }

    pub fn fact(&mut self, label: &str, value: &str) {
        self.row(format!("  {label:12}"), vec![span(value, PLAIN)]);
    }

    /// Other people's text is set off by a bar, so that none of its lines can pass for a heading.
    pub fn section(&mut self, heading: &str, body: &str) {
        if !body.is_empty() {
            self.text("  ", &format!("\n{heading}"), BOLD);
            self.text("  │ ", body.trim_end(), PLAIN);
        }
    }

    pub fn begin_file(&mut self) {
        self.files.push(self.blocks.len());
    }

    pub fn offer(&mut self, offer: Offer) {
        self.offers.push(offer);
    }

    fn answer(&mut self, asked: usize, event: &Event) {
        let offer = &self.offers[asked];
        match (Key::of(event), offer.takes_words) {
            (Key::Plain(KeyCode::Esc) | Key::Ctrl('c'), _) => self.asked = None,
            (Key::Char('y' | 'Y'), false) => self.acting = Some((offer.act)(None)),
            (_, false) => self.asked = None,
            (_, true) if self.composer.handle(event) => {
                self.acting = Some((offer.act)(Some(self.composer.text()).filter(|words| !words.trim().is_empty())));
            }
            _ => {}
        }
    }

    fn footer(&self, width: usize, height: usize) -> Page {
        let notice = self.notice.iter().flat_map(|notice| notice.lines(width));
        let page = Page::from([rule(width)].into_iter().chain(notice).collect::<Vec<_>>());
        let Some(offer) = self.asked.map(|asked| &self.offers[asked]) else {
            let offers = self.offers.iter().map(|offer| (offer.key, offer.label));
            let files = (self.files.len() > 1).then_some(("n/p", "next/previous file"));
            let keys: Vec<_> = offers.chain(files).chain([("↑↓", "scroll"), ("Esc", "back")]).collect();
            return page.then(vec![hints(&keys, width)]);
        };
        let page = page.then(marked("? ", ACCENT, &offer.question, BOLD, width));
        match offer.takes_words {
            _ if self.acting.is_some() => page.then(vec![Span::styled("  Working…", DIM).into()]),
            false => page.then(vec![hints(&[("y", offer.label), ("Esc", "cancel")], width)]),
            true => {
                let hints = hints(&[("Enter", offer.label), ("^J", "new line"), ("Esc", "cancel")], width);
                page.then(self.composer.page("› ", "", width, height / 3)).then(vec![hints])
            }
        }
    }
}

impl View for Reader {
    fn draw(&mut self, width: usize, height: usize) -> Page {
        let place =
            self.scroll.top_block().map_or("end".into(), |top| format!("{}%", top * 100 / self.blocks.len().max(1)));
        let title = spread(vec!["  ".into(), span(&self.title, BOLD)], vec![span(&place, DIM), " ".into()], width);
        let (header, footer) = (vec![title, rule(width)], self.footer(width, height));
        Page::framed(header.into(), footer, height, |room| self.scroll.visible(&mut self.blocks, width, room))
    }

    fn handle(&mut self, event: &Event) -> Step {
        let key = Key::of(event);
        if self.acting.is_some() {
            let unknown = || Some(Notice::Failed("The server had not answered. It may have been done.".into()));
            return if key == Key::Ctrl('c') { Step::Back(unknown()) } else { Step::Stay };
        }
        self.notice = None;
        if let Some(asked) = self.asked {
            self.answer(asked, event);
            return Step::Stay;
        }
        let (scroll, blocks) = (&mut self.scroll, &mut self.blocks);
        let top = scroll.top_block().unwrap_or(usize::MAX);
        match key {
            Key::Plain(KeyCode::Esc) | Key::Char('q') | Key::Ctrl('c' | 'g') => return Step::Back(None),
            Key::Plain(KeyCode::Up) | Key::Char('k') => scroll.up(blocks, 1),
            Key::Plain(KeyCode::Down) | Key::Char('j') => scroll.down(blocks, 1),
            Key::Plain(KeyCode::PageUp) | Key::Char('b') => scroll.up(blocks, scroll.page()),
            Key::Plain(KeyCode::PageDown) | Key::Char(' ') => scroll.down(blocks, scroll.page()),
            Key::Plain(KeyCode::Home) | Key::Char('g') => scroll.go_to(0),
            Key::Plain(KeyCode::End) | Key::Char('G') => scroll.go_to_end(),
            Key::Char('n') => {
                self.files.iter().find(|file| **file > top).into_iter().for_each(|file| scroll.go_to(*file))
            }
            Key::Char('p') => {
                scroll.up(blocks, 1);
                let above = scroll.top_block().unwrap_or(0);
                scroll.go_to(self.files.iter().copied().rfind(|file| *file <= above).unwrap_or(0));
            }
            Key::Char(letter) => self.asked = self.offers.iter().position(|offer| offer.key.starts_with(letter)),
            _ => {}
        }
        Step::Stay
    }

    fn changed(&mut self) -> BoxFuture<'_, Step> {
        Box::pin(async {
            let Some(acting) = &mut self.acting else { return pending().await };
            let outcome = acting.await;
            (self.acting, self.asked) = (None, None);
            match outcome {
                Ok(done) => return Step::Back(Some(Notice::Done(done))),
                Err(problem) => self.notice = Some(problem.into()),
            }
            Step::Stay
        })
    }
}
