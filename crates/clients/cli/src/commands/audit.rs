use beeuni_api::audit::{AuditEvent, ListAudit, Outcome};

use super::{members::members, prelude::*};

commands! {
    /// List audit events, newest first. With --project, only that project's
    Ls: "audit ls" => list,
    args: {
        /// Only this action, such as secret.set
        #[arg(long)]
        action: Option<String>,
        /// Only this person's, by email address or user id
        #[arg(long)]
        actor: Option<String>,
        /// Only those that ended ok, denied or failed
        #[arg(long)]
        outcome: Option<Outcome>,
        /// How many: 50 by default, 1000 at most
        #[arg(long)]
        limit: Option<u32>,
        /// Where the page before ended
        #[arg(long)]
        cursor: Option<i64>,
    },
    examples: ["audit ls --limit 20", "audit ls --outcome denied --json"],
}

rows! {
    AuditEvent: |event| {
        "Time" => time(event.time),
        "Actor" => event.actor,
        "Credential" => event.credential_kind,
        "App" => event.app_name,
        "Tool" => event.mcp_tool,
        "Action" => event.action,
        "Outcome" => event.outcome,
        "Target" => event.target,
    }
}

async fn list(cli: &Cli, Ls { action, actor, outcome, limit, cursor }: Ls) -> Result {
    let account_id = cli.account().await?;
    let mut input = ListAudit { account_id, action, actor_id: None, project_id: None, outcome, limit, cursor };
    if let Some(actor) = actor {
        input.actor_id = Some(id_of(&actor, members(cli, account_id)).await?);
    }
    if cli.flags.project.is_some() {
        input.project_id = Some(cli.project().await?);
    }
    cli.show(input, |page| table(&page.events, "No events match.").paged(page.next_cursor)).await
}
