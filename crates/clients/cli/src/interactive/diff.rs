//! A diff to read on the full screen.

use beeuni_api::{
    Client, Problem,
    changes::{OpenChange, PushSession},
    diff::{Compared, Selection},
    sessions::Session,
};
use clap::builder::styling::{Color, Effects, Style};
use ratatui::style::Modifier;

use super::{
    reader::{Offer, Reader},
    text::{BAD, DIM, PLAIN, Span, span},
};
use crate::commands::diff::{styled_file, totals};

const MAX_PAGES: usize = 10;

/// All that a session has changed, which can then be proposed.
pub async fn of_session(client: Client, session: Session) -> Result<Reader, Problem> {
    let Session { session_id, project_id, title, .. } = session;
    let mut reader = Reader::new(format!("Changes in {title}"));
    let whole = format!("beeuni sessions diff {session_id}");
    if add(&mut reader, &client, Compared::Sandbox(session_id), &whole).await? > 0 {
        let question = format!("The change request's title? Enter alone takes “{title}”.");
        let propose = async move |words: Option<String>| {
            let title = words.or(Some(title));
            let branch = Some(client.call(PushSession { session_id, message: title.clone() }).await?.branch);
            let opened = client.call(OpenChange { project_id, branch, title, description: None }).await?;
            let done = if opened.is_new { "Opened" } else { "Updated" };
            Ok(format!("{done} change request #{}: {}", opened.change.number, opened.change.url))
        };
        reader.offer(Offer::new("o", "open a change request", question, propose).with_words());
    }
    Ok(reader)
}

/// Returns how many files changed. `whole` is the command that prints a diff that is too long for here.
pub async fn add(reader: &mut Reader, client: &Client, compared: Compared, whole: &str) -> Result<u64, Problem> {
    let mut page = compared.diff(client, Selection::default()).await?;
    reader.text("  ", &format!("\n{}\n", totals(&page)), DIM);
    for pages in 1.. {
        for file in &page.files {
            reader.begin_file();
            for pieces in styled_file(file).split(|(_, text)| text == "\n") {
                let gutter = pieces.first().map(|(_, text)| text.as_str()).filter(|text| text.ends_with('│'));
                let spans = pieces[usize::from(gutter.is_some())..].iter().map(|(style, text)| converted(*style, text));
                reader.row(gutter.unwrap_or("  "), spans.collect());
            }
        }
        match page.next_offset {
            None => break,
            Some(shown) if pages == MAX_PAGES => {
                let rest = page.changed_files.saturating_sub(shown);
                reader.text("  ", &format!("{rest} more files are not shown. `{whole}` prints all."), BAD);
                break;
            }
            offset => page = compared.diff(client, Selection { offset, ..Selection::default() }).await?,
        }
    }
    Ok(page.changed_files)
}

fn converted(style: Style, text: &str) -> Span {
    let effects =
        [(Effects::BOLD, Modifier::BOLD), (Effects::DIMMED, Modifier::DIM), (Effects::INVERT, Modifier::REVERSED)];
    let modifiers = effects.into_iter().filter(|(effect, _)| style.get_effects().contains(*effect));
    let plain = modifiers.fold(PLAIN, |plain, (_, modifier)| plain.add_modifier(modifier));
    match style.get_fg_color() {
        Some(Color::Ansi(colour)) => span(text, plain.fg(ratatui::style::Color::Indexed(colour as u8))),
        _ => span(text, plain),
    }
}
