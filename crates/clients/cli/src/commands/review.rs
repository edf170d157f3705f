use beeuni_api::{
    ApprovalId, ProjectId, SessionId, excerpt,
    review::{
        AnswerApproval, Approval, GetApproval, HeldCall, ListReview, ReviewId, ReviewItem, ReviewStatus, Verdict,
    },
    sessions::{AnswerQuestion, GetSession, WaitKind, Waiting},
};

use super::{changes, prelude::*};

commands! {
    /// List what waits for your answer, in all of your projects
    Ls: "review ls" => list,
    args: {
        /// Those of the last 30 days that no longer wait
        #[arg(long)]
        settled: bool,
        /// How many: 50 by default, 200 at most
        #[arg(long)]
        limit: Option<u32>,
        /// Where the page before said to go on
        #[arg(long)]
        cursor: Option<String>,
    },
    examples: ["review ls", "review ls --project website --settled"],

    /// Show a change request, an agent's question, or an approval with the whole request that it would send
    Show: "review show" => show,
    args: {
        /// Its id, or a change request's number
        id: ReviewId,
    },
    examples: ["review show $APPROVAL", "review show 1"],

    /// Answer what waits. Only a person answers an approval, and never through MCP or in a sandbox
    Act: "review act" => act,
    args: {
        /// Its id, or a change request's number
        id: ReviewId,
        /// An approval: approve or deny. A change request: merge, request-changes or close. A question: your answer
        verdict: String,
        /// Why, or what to change
        #[arg(long, short = 'm', alias = "message", allow_hyphen_values = true)]
        note: Option<String>,
        /// With approve: also commit a rule that allows this action from now on
        #[arg(long)]
        always: bool,
    },
    examples: [
        "review act $APPROVAL approve",
        "review act $APPROVAL deny --note 'Use the staging team'",
        "review act 1 request-changes --note 'Add a test'",
        "review act $SESSION 'Use the blue one'",
    ],
}

rows! {
    ReviewItem: |item| {
        "Id" => item.id,
        "Kind" => item.kind,
        "What" => clipped(&item.title),
        "Status" => item.status,
        "Project" => item.project_name,
        "For" => item.requested_by,
        "Via" => item.via,
        "Asked" => time(item.created_at),
        "Detail" => item.gist,
    }
    Approval: |approval| {
        "Id" => approval.approval_id,
        "Action" => approval.tool,
        "Risk" => approval.call.risk,
        "Status" => approval.status,
        "Project" => approval.project_name,
        "For" => approval.requested_by,
        "Via" => approval.via,
        "Account" => approval.call.account,
        "Second person" => approval.needs_second_person,
        "Expires" => time(approval.expires_at),
        "Answered by" => approval.answered_by,
        "Note" => approval.note,
        "Outcome" => approval.outcome,
        "Link" => approval.url,
    }
}

fn clipped(title: &str) -> String {
    let mut start = title.to_owned();
    if beeuni_api::keep_start(&mut start, 80) { start + "…" } else { start }
}

async fn list(cli: &Cli, Ls { settled, limit, cursor }: Ls) -> Result {
    let project_id = match cli.named_project() {
        Some(_) => Some(cli.project().await?),
        None => None,
    };
    let if_empty = if settled { "Nothing was settled in the last 30 days." } else { "Nothing waits for you." };
    let input = ListReview { project_id, settled: Some(settled), limit, cursor };
    cli.show(input, |page| table(&page.items, if_empty).paged(page.next_cursor)).await
}

/// The caller's text is set off by a bar, so that none of its lines can pass for a heading.
pub(super) fn with_section(view: View, heading: &str, body: String) -> View {
    if body.is_empty() {
        return view;
    }
    view.heading(format!("\n{heading}")).text(body.lines().map(|line| format!("| {line}\n")).collect::<String>())
}

async fn project_of(cli: &Cli, named: Option<ProjectId>) -> Result<ProjectId> {
    cli.project_or(named.map(|id| id.to_string())).await
}

async fn question(cli: &Cli, session_id: SessionId) -> Result<Waiting> {
    let waiting = cli.call(GetSession { session_id }).await?.waiting_for;
    let absent = || Failure::Failed("This session asks nothing now. `beeuni review ls` lists what waits.".into());
    waiting.into_iter().find(|waiting| waiting.kind == WaitKind::Question).ok_or_else(absent)
}

async fn show(cli: &Cli, Show { id }: Show) -> Result {
    match id {
        ReviewId::Change(project_id, number) => changes::show(cli, project_of(cli, project_id).await?, number).await,
        ReviewId::Approval(id) => show_approval(cli, id).await,
        ReviewId::Question(id) => {
            let asked = question(cli, id).await?;
            let view = with_section(text(&asked.url), "The agent asks", asked.text.clone());
            let view = with_section(view, "It suggests", asked.options.join("\n"));
            cli.print(&asked, view.note(format!("Answer with `beeuni review act {id} '<answer>'`.")))
        }
    }
}

async fn show_approval(cli: &Cli, id: ApprovalId) -> Result {
    cli.show(GetApproval { approval_id: id }, |approval| {
        let view = details(&approval);
        let sections = held_call_sections(approval.call).into_iter();
        let view = sections.fold(view, |view, (heading, body)| with_section(view, heading, body));
        match approval.status {
            _ if approval.can_approve => view.note(format!("Answer with `beeuni review act {id} approve`, or `deny`.")),
            ReviewStatus::Pending if approval.needs_second_person => {
                view.note("Someone else must approve it. Send its link to a manager.")
            }
            ReviewStatus::Pending => view.note("You cannot approve it here. Give its link to a person who can."),
            _ => view,
        }
    })
    .await
}

async fn act(cli: &Cli, Act { id, verdict, note: words, always }: Act) -> Result {
    match id {
        ReviewId::Approval(id) => answer_approval(cli, id, verdict.parse().map_err(usage)?, words, always).await,
        _ if always => Err(Failure::Usage("--always is for an approval. Leave it out.".into())),
        ReviewId::Change(project_id, number) => {
            let project_id = project_of(cli, project_id).await?;
            match &*verdict.to_lowercase().replace('_', "-") {
                "merge" | "approve" => changes::merge(cli, project_id, number, None).await,
                "request-changes" => changes::request_changes(cli, project_id, number, words).await,
                "close" | "deny" => changes::close(cli, project_id, number, words).await,
                _ => {
                    Err(Failure::Usage(format!("{} is not one of: merge, request-changes, close.", excerpt(&verdict))))
                }
            }
        }
        ReviewId::Question(session_id) => {
            let text = match (&*verdict, words) {
                ("answer", Some(answer)) => answer,
                ("answer", None) => return Err(Failure::Usage("Give the answer with --note.".into())),
                (_, words) => [Some(verdict), words].into_iter().flatten().collect::<Vec<_>>().join("\n\n"),
            };
            let question = question(cli, session_id).await?.text;
            let done = format!("Answered {}. The agent goes on.", excerpt(&question));
            cli.show(AnswerQuestion { session_id, question, text }, |_| note(done)).await
        }
    }
}

async fn answer_approval(cli: &Cli, id: ApprovalId, verdict: Verdict, words: Option<String>, always: bool) -> Result {
    cli.show(AnswerApproval { approval_id: id, verdict, note: words, always: Some(always) }, |approval| {
        let tool = approval.tool;
        let done = match verdict {
            Verdict::Deny => note(format!("Denied the call of {tool}.")),
            Verdict::Approve => {
                note(format!("Approved. {tool} runs once, when its caller repeats it within 15 minutes."))
            }
        };
        if always { done.note("The project's policy allows it from now on.") } else { done }
    })
    .await
}

/// All that a person judges a call by, under headings. Some may be empty.
pub fn held_call_sections(call: HeldCall) -> [(&'static str, String); 3] {
    let files = call.attachments.iter().map(|file| {
        format!("{}  {}  {} bytes  sha256 {}\n", file.filename, file.content_type, file.bytes, file.sha256)
    });
    [
        ("The caller's reason, in its own words", call.reason.unwrap_or_default()),
        ("Attachments", files.collect()),
        ("The request, without its credential", call.request),
    ]
}
