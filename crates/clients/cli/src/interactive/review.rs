//! What waits for a person's verdict: a change request, or a connector call.

use beeuni_api::{
    ApprovalId, Client, Problem, ProjectId,
    changes::{
        Change, ChangeDetails, ChangeEventKind, ChangeStatus, CloseChange, GetChange, ListChangeEvents, MergeChange,
        MergePreview, RequestChanges,
    },
    diff::Compared,
    review::{AnswerApproval, GetApproval, ReviewStatus, Verdict},
};

use super::{
    block::Content,
    diff,
    reader::{Offer, Reader},
    text::{BAD, DIM, GOOD},
};

fn by(person: &str, via: Option<&str>) -> String {
    via.map_or(person.into(), |via| format!("{person}, via {via}"))
}

pub async fn change(client: Client, project_id: ProjectId, number: u32) -> Result<Reader, Problem> {
    let details = client.call(GetChange { project_id, number, peek: None }).await?;
    let Change { title, author, via, branch, target_branch, description, commit, url, status, .. } = &details.change;
    let mut reader = Reader::new(format!("#{number} {title}"));
    reader.fact("Status", if details.change.changes_requested { "changes requested" } else { status.as_str() });
    reader.fact("By", &by(author, via.as_deref()));
    reader.fact("Branch", &format!("{branch} → {target_branch}"));
    reader.fact("Link", url);
    details.merge_preview.iter().for_each(|preview| add_preview(&mut reader, preview));
    reader.add(Content::Markdown(description.clone()));
    add_comments(&mut reader, &client, project_id, number).await?;
    let compared = Compared::commits(project_id, Some(&details.base_commit), commit);
    diff::add(&mut reader, &client, compared, &format!("beeuni cr diff {number}")).await?;
    if *status == ChangeStatus::Open {
        offers(&client, details).into_iter().flatten().for_each(|offer| reader.offer(offer));
    }
    Ok(reader)
}

fn add_preview(reader: &mut Reader, preview: &MergePreview) {
    let conflicts =
        (!preview.conflicts.is_empty()).then(|| format!("It conflicts in: {}", preview.conflicts.join(", ")));
    match conflicts.or(preview.fault.clone()) {
        Some(obstacle) => reader.text("  ", &format!("\n{obstacle}"), BAD),
        None if preview.can_merge => reader.text("  ", "\nIt merges cleanly.", GOOD),
        None => reader.text("  ", "\nIt merges cleanly, and a manager can merge it.", DIM),
    }
}

async fn add_comments(reader: &mut Reader, client: &Client, project_id: ProjectId, number: u32) -> Result<(), Problem> {
    let mut cursor = None;
    loop {
        let page = client.call(ListChangeEvents { project_id, number, limit: None, cursor }).await?;
        for event in page.events {
            let author = by(event.author.as_deref().unwrap_or("Someone"), event.via.as_deref());
            let about = match (event.kind, event.anchor) {
                (ChangeEventKind::ChangesRequested, _) => " asked for changes".into(),
                (_, Some(anchor)) => format!(" on {}:{}", beeuni_api::diff::shown_name(&anchor.path), anchor.line),
                _ => String::new(),
            };
            reader.section(&format!("{author}{about}"), &event.text);
        }
        cursor = page.next_cursor;
        if cursor.is_none() {
            return Ok(());
        }
    }
}

fn offers(client: &Client, details: ChangeDetails) -> [Option<Offer>; 3] {
    let Change { project_id, number, commit, target_branch, .. } = details.change;
    let [merging, asking, closing] = [(); 3].map(|()| client.clone());
    let merge = async move |_| {
        // The commit whose diff is on the screen, whatever has been pushed since.
        let merged = merging.call(MergeChange { project_id, number, commit: Some(commit) }).await?;
        Ok(format!("Merged #{number} into {}.", merged.target_branch))
    };
    let ask = async move |note| {
        let asked = asking.call(RequestChanges { project_id, number, note }).await?;
        Ok(format!(
            "Asked for changes on #{number}.{}",
            if asked.wakes_session { " Its agent has the note." } else { "" }
        ))
    };
    let close = async move |note| {
        closing.call(CloseChange { project_id, number, note }).await.map(|_| format!("Closed #{number}."))
    };
    let can_merge = details.merge_preview.is_some_and(|preview| preview.can_merge);
    [
        can_merge.then(|| Offer::new("m", "merge", format!("Merge #{number} into {target_branch}?"), merge)),
        details.can_comment.then(|| Offer::new("r", "request changes", "What should change?", ask).with_words()),
        details.can_edit.then(|| Offer::new("c", "close", format!("Close #{number} without merging it?"), close)),
    ]
}

pub async fn approval(client: Client, approval_id: ApprovalId) -> Result<Reader, Problem> {
    let approval = client.call(GetApproval { approval_id }).await?;
    let (call, tool) = (approval.call, approval.tool);
    let mut reader = Reader::new(format!("Approve a call of {tool}"));
    reader.fact("Status", approval.status.as_str());
    reader.fact("Risk", &call.risk.to_string());
    reader.fact("Project", &approval.project_name);
    reader.fact("For", &by(&approval.requested_by, approval.via.as_deref()));
    call.account.iter().for_each(|account| reader.fact("Account", account));
    reader.fact("Link", &approval.url);
    for (heading, body) in crate::commands::held_call_sections(call) {
        reader.section(heading, &body);
    }
    if approval.status != ReviewStatus::Pending {
        return Ok(reader);
    }

    let question = format!("Let {tool} run once, with this request?");
    let answer = move |verdict, done: &'static str| {
        let (client, tool) = (client.clone(), tool.clone());
        async move |note| {
            client.call(AnswerApproval { approval_id, verdict, note, always: None }).await?;
            Ok(format!("{done} the call of {tool}."))
        }
    };
    if approval.can_approve {
        reader.offer(Offer::new("a", "approve", question, answer(Verdict::Approve, "Approved")));
    } else {
        reader.text("  ", "\nYou cannot approve it. Send its link to a manager.", DIM);
    }
    reader.offer(
        Offer::new("d", "deny", "Why is it denied? A note is optional.", answer(Verdict::Deny, "Denied")).with_words(),
    );
    Ok(reader)
}
