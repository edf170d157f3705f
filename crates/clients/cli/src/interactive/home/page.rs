//! What the lists look like.

use super::{Home, TABS, Tab};
use crate::interactive::{
    listing::Row,
    text::{ACCENT, BOLD, DIM, Line, PLAIN, Span, marked, span, spread},
    view::{Page, hints, rule},
};

impl Home {
    pub(super) fn page(&mut self, width: usize, height: usize) -> Page {
        let keys: &[_] = match self.is_searching() {
            true => &[("Enter", "open"), ("↑↓", "choose"), ("Esc", "end the search")],
            false => &[("Enter", "open"), ("n", "new session"), ("/", "search"), ("Tab", "next list"), ("q", "quit")],
        };
        let notices = self.fault.iter().chain(&self.notice).flat_map(|notice| notice.lines(width));
        let footer: Vec<_> = notices.chain([rule(width), hints(keys, width)]).collect();
        Page::framed(self.header(width), footer.into(), height, |room| self.body(width, room))
    }

    fn header(&self, width: usize) -> Page {
        let mut tabs = Vec::new();
        for (tab, name) in TABS {
            tabs.extend(["  ".into(), Span::styled(name, if tab == self.tab { BOLD.underlined() } else { DIM })]);
            tabs.extend(
                (tab == Tab::Review && self.waiting > 0).then(|| Span::styled(format!(" {}", self.waiting), ACCENT)),
            );
            tabs.push(" ".into());
        }
        let project = span(self.project.as_ref().map_or("", |project| &project.name), BOLD);
        let header = Page::from(vec![spread(tabs, vec![project, " ".into()], width), rule(width)]);
        let mut search = self.query.page("/ ", "Search", width, 1);
        search.cursor.take_if(|_| !self.is_searching());
        if self.is_searching() || !self.query.is_empty() { header.then(search) } else { header }
    }

    fn body(&mut self, width: usize, room: usize) -> Vec<Line> {
        self.rows_shown = room;
        self.first_shown = self.first_shown.max((self.selected + 1).saturating_sub(room)).min(self.selected);
        let empty = match self.tab {
            _ if !self.rows().is_empty() || self.listing.is_none() => None,
            _ if !self.query.is_empty() => Some("Nothing matches."),
            Tab::Sessions if self.project.is_none() => Some("Choose a project first, under Projects."),
            Tab::Sessions => Some("No sessions yet. Press n, and say what the agent should do."),
            Tab::Review => Some("Nothing waits for you. Change requests, approvals and agents' questions come here."),
            Tab::Projects => Some("You have no project yet. Make one with `beeuni projects create <name>`."),
        };
        if let Some(advice) = empty {
            return marked("  ", DIM, &format!("\n{advice}"), DIM, width);
        }
        let line = |(index, row): (usize, &Row)| {
            let (marker, style) = if index == self.selected { ("› ", BOLD) } else { ("  ", PLAIN) };
            let badge = if row.badge.0.is_empty() { String::new() } else { format!("{:13}", row.badge.0) };
            let left = vec![Span::styled(marker, ACCENT), Span::styled(badge, row.badge.1), span(&row.title, style)];
            spread(left, vec![span(&row.detail, DIM), " ".into()], width)
        };
        self.rows().iter().enumerate().skip(self.first_shown).take(room).map(line).collect()
    }
}
