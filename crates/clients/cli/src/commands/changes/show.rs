//! One change request, with its whole conversation.

use beeuni_api::{
    ProjectId,
    changes::{Anchor, Change, ChangeDetails, ChangeEvent, ChangeEventKind, GetChange, ListChangeEvents, MergePreview},
};
use serde::Serialize;

use super::{
    super::{prelude::*, review::with_section},
    status,
};
use crate::view::cell;

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    details: ChangeDetails,
    events: Vec<ChangeEvent>,
}

rows! {
    ChangeDetails: |ChangeDetails { change, .. }| {
        "Number" => change.number,
        "Title" => change.title,
        "Status" => status(change),
        "Author" => by(Some(&change.author), change.via.as_deref()),
        "Branch" => format!("{} into {}", change.branch, change.target_branch),
        "Commit" => change.commit,
        "Link" => change.url,
    }
}

fn by(author: Option<&str>, via: Option<&str>) -> String {
    format!("{}{}", author.unwrap_or("Someone"), via.map(|via| format!(", through {via}")).unwrap_or_default())
}

fn with_event(
    view: View,
    ChangeEvent { kind, author, via, text, commit, anchor, created_at, .. }: &ChangeEvent,
) -> View {
    let did = match (kind, anchor) {
        (_, Some(Anchor { path, side, line, current_line, .. })) => match current_line {
            Some(line) => format!("commented on {path}:{line} ({side})"),
            None => format!("commented on {path}:{line} ({side}, since changed)"),
        },
        (ChangeEventKind::Comment, _) => "commented".into(),
        (ChangeEventKind::ChangesRequested, _) => "asked for changes".into(),
        (ChangeEventKind::Pushed, _) => format!("pushed {commit:.7}"),
        (ChangeEventKind::ForcePushed, _) => format!("force-pushed {commit:.7}"),
        (ChangeEventKind::BranchDeleted, _) => "deleted the branch, which closed this".into(),
        (ChangeEventKind::Merged, _) => format!("merged this in {commit:.7}"),
        (ChangeEventKind::Closed | ChangeEventKind::Reopened, _) => format!("{kind} this"),
    };
    let (who, when) = (by(author.as_deref(), via.as_deref()), time(*created_at).unwrap_or_default());
    let heading = cell(format!("{who}: {did}  {when}").into());
    let quoted = anchor.as_ref().map(|anchor| format!("> {}\n", anchor.line_text.trim())).unwrap_or_default();
    if text.is_empty() { view.heading(format!("\n{heading}")) } else { with_section(view, &heading, quoted + text) }
}

fn with_preview(view: View, Change { number, target_branch: main, .. }: &Change, preview: &MergePreview) -> View {
    let MergePreview { mergeable, conflicts, fault, needs_a_person, can_merge } = preview;
    let paths = conflicts.iter().map(|path| cell(path.as_str().into()) + "\n");
    let view = with_section(view, &format!("Conflicts with {main}"), paths.collect());
    let view = with_section(view, "It cannot be merged", fault.clone().unwrap_or_default());
    view.note(match mergeable {
        false => format!("\nPush a fix to its branch, or ask for one with `beeuni cr request-changes {number}`."),
        true if *can_merge => {
            format!("\nIt merges cleanly: `beeuni cr diff {number}`, then `beeuni cr merge {number}`.")
        }
        true if *needs_a_person => {
            "\nIt changes the policy or what that names, so a manager merges it in person.".into()
        }
        true => "\nIt merges cleanly, and waits for a manager.".into(),
    })
}

pub async fn show(cli: &Cli, project_id: ProjectId, number: u32) -> Result {
    let shown = cli.call(GetChange { project_id, number, peek: None }).await?;
    let (mut events, mut next) = (Vec::new(), Some(0));
    while next.is_some() {
        let page = cli.call(ListChangeEvents { project_id, number, limit: Some(500), cursor: next }).await?;
        events.extend(page.events);
        next = page.next_cursor;
    }

    let commits = shown.commits.iter().map(|it| cell(format!("{:.7} {}", it.commit, it.subject).into()) + "\n");
    let mut view = with_section(details(&shown), "Description", shown.change.description.clone());
    view = with_section(view, &format!("Commits ({})", shown.commit_count), commits.collect());
    view = events.iter().fold(view, with_event);
    if let Some(preview) = &shown.merge_preview {
        view = with_preview(view, &shown.change, preview);
    }
    cli.print(&Shown { details: shown, events }, view)
}
