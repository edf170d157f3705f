//! Where `beeuni tui` begins: three lists, with a search.

mod page;

use std::time::Duration;

use beeuni_api::{Client, Problem, projects::ProjectSummary, review::ReviewId, sessions::StartSession};
use crossterm::event::{Event, KeyCode};
use futures_util::{FutureExt, future::BoxFuture};

use super::{
    composer::Composer,
    listing::{self, Listing, PAGE_ROWS, Row, Target},
    review,
    session::SessionView,
    talk::Talk,
    view::{Key, Notice, Page, Step, View},
};

/// Each look leaves a record in the audit log, so a quiet list is looked at seldom.
const BUSY_REFRESH: Duration = Duration::from_secs(3);
const QUIET_REFRESH: Duration = Duration::from_secs(20);
/// A search waits for the typing to pause.
const TYPING_PAUSE: Duration = Duration::from_millis(80);

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Sessions,
    Review,
    Projects,
}

const TABS: [(Tab, &str); 3] = [(Tab::Sessions, "Sessions"), (Tab::Review, "Review"), (Tab::Projects, "Projects")];

#[derive(Clone, Copy, PartialEq)]
enum Search {
    Closed,
    /// The list does not show the results yet.
    Typed,
    /// Enter came before the results, and opens the first of them.
    Entered,
    Shown,
}

/// The list in front, and how many things wait in the inbox.
type Fetched = Result<(Listing, usize), Problem>;

pub struct Home {
    client: Client,
    project: Option<ProjectSummary>,
    tab: Tab,
    /// Absent until it has come.
    listing: Option<Listing>,
    waiting: usize,
    wanted: usize,
    selected: usize,
    first_shown: usize,
    rows_shown: usize,
    query: Composer,
    search: Search,
    fetching: BoxFuture<'static, Fetched>,
    fault: Option<Notice>,
    notice: Option<Notice>,
}

impl Home {
    pub fn new(client: Client, project: Option<ProjectSummary>) -> Self {
        let mut home = Self {
            client,
            tab: if project.is_some() { Tab::Sessions } else { Tab::Projects },
            project,
            listing: None,
            waiting: 0,
            wanted: PAGE_ROWS,
            selected: 0,
            first_shown: 0,
            rows_shown: 0,
            query: Composer::new(Vec::new()),
            search: Search::Closed,
            fetching: std::future::pending().boxed(),
            fault: None,
            notice: None,
        };
        home.fetch_after(Duration::ZERO);
        home
    }

    /// It takes the place of any fetch under way, whose answer would be out of date.
    fn fetch_after(&mut self, pause: Duration) {
        let (client, tab, wanted, query) = (self.client.clone(), self.tab, self.wanted, self.query.text());
        let project_id = self.project.as_ref().map(|project| project.project_id);
        self.fetching = Box::pin(async move {
            tokio::time::sleep(pause).await;
            let inbox = listing::inbox(&client, if tab == Tab::Review { wanted } else { 1 }).await?;
            let waiting = inbox.rows.len();
            let listing = match (tab, project_id) {
                (Tab::Sessions, Some(project_id)) => listing::sessions(&client, project_id, &query, wanted).await?,
                (Tab::Sessions, None) => Listing::default(),
                (Tab::Review, _) => inbox.matching(&query),
                (Tab::Projects, _) => listing::projects(&client).await?.matching(&query),
            };
            Ok((listing, waiting))
        });
    }

    fn rows(&self) -> &[Row] {
        self.listing.as_ref().map_or(&[], |listing| &listing.rows)
    }

    fn is_searching(&self) -> bool {
        self.search != Search::Closed
    }

    fn show(&mut self, listing: Listing, waiting: usize) -> Step {
        // The selection stays on its row, so that Enter never opens one that slid under it.
        let chosen = self.rows().get(self.selected).map(|row| &row.target);
        let moved = listing.rows.iter().position(|row| Some(&row.target) == chosen);
        self.selected = moved.unwrap_or(self.selected).min(listing.rows.len().saturating_sub(1));
        (self.listing, self.waiting, self.fault) = (Some(listing), waiting, None);
        if matches!(self.search, Search::Typed | Search::Entered) {
            self.selected = 0;
            if std::mem::replace(&mut self.search, Search::Shown) == Search::Entered {
                return self.open();
            }
        }
        Step::Stay
    }

    fn switch_to(&mut self, tab: Tab) {
        (self.tab, self.listing, self.selected, self.wanted, self.search) = (tab, None, 0, PAGE_ROWS, Search::Closed);
        self.query.set("");
        self.fetch_after(Duration::ZERO);
    }

    fn select(&mut self, step: isize) {
        self.selected = self.selected.saturating_add_signed(step).min(self.rows().len().saturating_sub(1));
        let is_near_end = self.selected + self.rows_shown >= self.rows().len();
        if is_near_end
            && self.wanted <= self.rows().len()
            && self.listing.as_ref().is_some_and(|listing| listing.has_more)
        {
            self.wanted = self.rows().len() * 2;
            self.fetch_after(Duration::ZERO);
        }
    }

    fn open(&mut self) -> Step {
        let client = self.client.clone();
        match self.rows().get(self.selected).map(|row| row.target.clone()) {
            Some(Target::Session(id) | Target::Review(ReviewId::Question(id))) => {
                Step::open(SessionView::open(client, id))
            }
            Some(Target::Review(ReviewId::Approval(id))) => Step::open(review::approval(client, id)),
            Some(Target::Review(ReviewId::Change(Some(id), number))) => Step::open(review::change(client, id, number)),
            Some(Target::Project(project)) => {
                self.project = Some(project);
                self.switch_to(Tab::Sessions);
                Step::Stay
            }
            _ => Step::Stay,
        }
    }

    fn start_session(&mut self) -> Step {
        let Some(ProjectSummary { project_id, .. }) = self.project else {
            self.notice = Some(Notice::Failed("Choose a project first.".into()));
            return Step::Stay;
        };
        let start = StartSession { project_id, prompt: None, name: None, agent: None, model: None, run_agent: None };
        Step::open(std::future::ready(Ok(SessionView::new(Talk::new(self.client.clone(), start)))))
    }
}

impl View for Home {
    fn draw(&mut self, width: usize, height: usize) -> Page {
        self.page(width, height)
    }

    fn handle(&mut self, event: &Event) -> Step {
        self.notice = None;
        let (page, tab) = (self.rows_shown as isize, self.tab as usize);
        match Key::of(event) {
            Key::Ctrl('c') => return Step::Quit,
            Key::Plain(KeyCode::Enter) if matches!(self.search, Search::Typed | Search::Entered) => {
                self.search = Search::Entered
            }
            Key::Plain(KeyCode::Enter) => return self.open(),
            Key::Plain(KeyCode::Up) | Key::Ctrl('p') => self.select(-1),
            Key::Plain(KeyCode::Down) | Key::Ctrl('n') => self.select(1),
            Key::Plain(KeyCode::PageUp) => self.select(-page),
            Key::Plain(KeyCode::PageDown) => self.select(page),
            Key::Plain(KeyCode::Tab) => self.switch_to(TABS[(tab + 1) % TABS.len()].0),
            Key::Plain(KeyCode::BackTab) => self.switch_to(TABS[(tab + TABS.len() - 1) % TABS.len()].0),
            Key::Plain(KeyCode::Esc) if self.is_searching() || !self.query.is_empty() => self.switch_to(self.tab),
            _ if self.is_searching() => {
                self.query.handle(event);
                self.search = Search::Typed;
                self.fetch_after(TYPING_PAUSE);
            }
            Key::Char('q') | Key::Ctrl('d') => return Step::Quit,
            Key::Char('n') => return self.start_session(),
            Key::Char('k') => self.select(-1),
            Key::Char('j') => self.select(1),
            Key::Char('g') | Key::Plain(KeyCode::Home) => self.select(isize::MIN),
            Key::Char('G') | Key::Plain(KeyCode::End) => self.select(isize::MAX),
            Key::Char('/') => self.search = Search::Shown,
            Key::Char(digit @ '1'..='3') => self.switch_to(TABS[digit as usize - '1' as usize].0),
            Key::Char('r') => self.fetch_after(Duration::ZERO),
            _ => {}
        }
        Step::Stay
    }

    fn changed(&mut self) -> BoxFuture<'_, Step> {
        Box::pin(async {
            let fetched = (&mut self.fetching).await;
            let is_quiet = fetched.as_ref().is_ok_and(|(listing, _)| !listing.is_busy);
            self.fetch_after(if is_quiet { QUIET_REFRESH } else { BUSY_REFRESH });
            match fetched {
                Ok((listing, waiting)) => return self.show(listing, waiting),
                Err(problem) => self.fault = Some(problem.into()),
            }
            Step::Stay
        })
    }

    fn resume(&mut self, notice: Option<Notice>) {
        (self.notice, self.search) = (notice, Search::Closed);
        self.fetch_after(Duration::ZERO);
    }
}
