use beeuni_api::{
    ApprovalId,
    review::{AnswerApproval, Approval, GetApproval, ListReview, ReviewItem, ReviewStatus, Verdict},
};

use super::prelude::*;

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

    /// Show an approval, with the whole request that it would send
    Show: "review show" => show,
    args: {
        /// Its id
        id: ApprovalId,
    },
    examples: ["review show $APPROVAL"],

    /// Approve or deny a held call. Only a person can, and never through MCP or in a sandbox
    Act: "review act" => act,
    args: {
        /// The approval's id
        id: ApprovalId,
        /// approve or deny
        verdict: Verdict,
        /// For the caller, such as why it is denied
        #[arg(long, allow_hyphen_values = true)]
        note: Option<String>,
        /// With approve: also commit a rule that allows this action from now on
        #[arg(long)]
        always: bool,
    },
    examples: ["review act $APPROVAL approve", "review act $APPROVAL deny --note 'Use the staging team'"],
}

rows! {
    ReviewItem: |item| {
        "Id" => item.id,
        "Kind" => item.kind,
        "What" => item.title,
        "Status" => item.status,
        "Project" => item.project_name,
        "For" => item.requested_by,
        "Via" => item.via,
        "Asked" => time(item.created_at),
        "Arguments" => item.gist,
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
fn with_section(view: View, heading: &str, body: String) -> View {
    if body.is_empty() {
        return view;
    }
    view.heading(format!("\n{heading}")).text(body.lines().map(|line| format!("| {line}\n")).collect::<String>())
}

async fn show(cli: &Cli, Show { id }: Show) -> Result {
    cli.show(GetApproval { approval_id: id }, |approval| {
        let (view, call) = (details(&approval), approval.call);
        let files = call.attachments.iter().map(|file| {
            format!("{}  {}  {} bytes  sha256 {}\n", file.filename, file.content_type, file.bytes, file.sha256)
        });
        let view = with_section(view, "The caller's reason, in its own words", call.reason.unwrap_or_default());
        let view = with_section(view, "Attachments", files.collect());
        let view = with_section(view, "The request, without its credential", call.request);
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
