//! The rows of the three lists: a project's sessions, the review inbox, and the projects.

use beeuni_api::{
    Client, Problem, ProjectId, SessionId, Timestamp,
    projects::{ListProjects, ProjectSummary},
    review::{ListReview, ReviewId, ReviewItem, ReviewKind, ReviewStatus},
    sessions::{ListSessions, Session, SessionStatus, TurnState},
};
use ratatui::style::Style;

use super::text::{ACCENT, BAD, CODE, DIM, GOOD};

pub const PAGE_ROWS: usize = 100;

#[derive(Clone, PartialEq)]
pub enum Target {
    Session(SessionId),
    Review(ReviewId),
    Project(ProjectSummary),
}

pub struct Row {
    pub badge: (&'static str, Style),
    pub title: String,
    pub detail: String,
    pub target: Target,
}

#[derive(Default)]
pub struct Listing {
    pub rows: Vec<Row>,
    pub has_more: bool,
    /// Whether an agent is at work in one of them, so that it is likely to change soon.
    pub is_busy: bool,
}

impl Listing {
    /// For the lists that the server does not search.
    pub fn matching(mut self, query: &str) -> Self {
        let query = query.to_lowercase();
        self.rows.retain(|row| {
            let text = format!("{} {} {}", row.badge.0, row.title, row.detail).to_lowercase();
            query.split_whitespace().all(|word| text.contains(word))
        });
        self
    }
}

/// At least `wanted` rows, if there are that many.
pub async fn sessions(client: &Client, project_id: ProjectId, query: &str, wanted: usize) -> Result<Listing, Problem> {
    let query = Some(query.trim().to_owned()).filter(|query| !query.is_empty());
    let mut list =
        ListSessions { project_id, query, mine: None, deleted: None, limit: Some(PAGE_ROWS as u32), cursor: None };
    let mut listing = Listing { has_more: true, ..Listing::default() };
    while listing.has_more && listing.rows.len() < wanted {
        let page = client.call(list.clone()).await?;
        (listing.has_more, list.cursor) = (page.next_cursor.is_some(), page.next_cursor);
        listing.is_busy |= page.sessions.iter().any(|session| session.turn != TurnState::Idle);
        listing.rows.extend(page.sessions.into_iter().map(session_row));
    }
    Ok(listing)
}

fn session_row(session: Session) -> Row {
    let badge = match session.status {
        _ if !session.waiting_for.is_empty() => ("? Needs you", ACCENT),
        _ if session.turn != TurnState::Idle => ("● Working", GOOD),
        _ if session.last_turn_error.is_some() => ("✗ Failed", BAD),
        SessionStatus::Stopped => ("○ Stopped", DIM),
        _ => ("○ Idle", DIM),
    };
    let detail = format!("{}  {}", session.agent, age(session.updated_at));
    Row { badge, title: session.title, detail, target: Target::Session(session.session_id) }
}

pub async fn inbox(client: &Client, wanted: usize) -> Result<Listing, Problem> {
    let mut list = ListReview { project_id: None, settled: None, limit: Some(PAGE_ROWS as u32), cursor: None };
    let mut listing = Listing { has_more: true, ..Listing::default() };
    while listing.has_more && listing.rows.len() < wanted {
        let page = client.call(list.clone()).await?;
        (listing.has_more, list.cursor) = (page.next_cursor.is_some(), page.next_cursor);
        listing.rows.extend(page.items.into_iter().map(inbox_row).collect::<Result<Vec<_>, _>>()?);
    }
    Ok(listing)
}

fn inbox_row(item: ReviewItem) -> Result<Row, Problem> {
    let (title, number) = (item.title.replace('\n', " "), item.number.unwrap_or_default());
    let (badge, title) = match item.kind {
        ReviewKind::Question => (("? Question", ACCENT), title),
        ReviewKind::Approval => (("! Approval", ACCENT), format!("{title} {}", item.gist)),
        ReviewKind::ChangeRequest if item.status == ReviewStatus::Pending => {
            (("± Change", CODE), format!("#{number} {title}"))
        }
        ReviewKind::ChangeRequest => (("± Sent back", DIM), format!("#{number} {title}")),
    };
    let detail = format!("{}  {}", item.project_name, age(item.created_at));
    Ok(Row { badge, title, detail, target: Target::Review(item.id.parse()?) })
}

pub async fn projects(client: &Client) -> Result<Listing, Problem> {
    let row = |project: ProjectSummary| Row {
        badge: ("", DIM),
        title: project.name.clone(),
        detail: project.role.to_string(),
        target: Target::Project(project),
    };
    Ok(Listing {
        rows: client.call(ListProjects {}).await?.projects.into_iter().map(row).collect(),
        ..Listing::default()
    })
}

fn age(time: Timestamp) -> String {
    let age = match Timestamp::now().since(time).as_secs() / 60 {
        0 => "now".into(),
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..1440 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    };
    format!("{age:>4}")
}
