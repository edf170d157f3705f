use beeuni_api::{
    AccountId, Timestamp,
    audit::{
        AuditEvent, AuditFilter, AuditRetention, ExportAudit, ExportFormat, FollowAudit, GetAuditRetention, ListAudit,
        Outcome, SetAuditRetention,
    },
    excerpt,
};
use futures_util::TryStreamExt;

use super::{prelude::*, tokens::moment};
use crate::{feed::Pauses, http::is_passing, view::Row};

const FOLLOWED_AT_FIRST: u32 = 10;

#[derive(clap::Args)]
#[group(skip)]
struct Filters {
    /// Only this action, such as secret.set, or those that start so: 'secret.*'
    #[arg(long)]
    action: Option<String>,
    /// Only this person's, by email address or user id
    #[arg(long)]
    actor: Option<String>,
    /// Only those that ended ok, denied or failed
    #[arg(long)]
    outcome: Option<Outcome>,
    /// From how long ago (12h, 30d), or from when (2030-01-31, in UTC)
    #[arg(long, value_name = "WHEN", value_parser = past)]
    since: Option<Timestamp>,
    /// Before this, written the same way
    #[arg(long, value_name = "WHEN", value_parser = past)]
    until: Option<Timestamp>,
}

commands! {
    /// List audit events, newest first. With --project, only that project's
    Ls: "audit ls" => list,
    args: {
        #[command(flatten)]
        filters: Filters,
        /// How many: 50 by default, 1000 at most
        #[arg(long)]
        limit: Option<u32>,
        /// Where the page before ended
        #[arg(long)]
        cursor: Option<i64>,
        /// Print the last 10, or --limit, oldest first, and then each new one
        #[arg(long, short, conflicts_with_all = ["cursor", "until"])]
        follow: bool,
    },
    needs: [needs::ENDLESS],
    examples: ["audit ls --limit 20", "audit ls --outcome denied --since 24h --json", "audit ls --follow"],

    /// Print all audit events that match, oldest first, as CSV or JSON Lines
    Export: "audit export" => export,
    args: {
        #[command(flatten)]
        filters: Filters,
        /// csv or jsonl [default: csv, or jsonl with --json]
        #[arg(long)]
        format: Option<ExportFormat>,
    },
    examples: ["audit export --since 30d", "audit export --format jsonl"],

    /// Show or change how long audit events are kept
    Retention: "audit retention" => retention,
    args: {
        /// A number of days, or forever
        #[arg(value_parser = period)]
        days: Option<AuditRetention>,
    },
    examples: ["audit retention", "audit retention 90", "audit retention forever"],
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

fn past(text: &str) -> std::result::Result<Timestamp, String> {
    moment(text, |span| -span.abs()).ok_or_else(|| {
        format!("{} is not a time. Write it as 12h, 30d, 2030-01-31 or 2030-01-31T09:00:00Z.", excerpt(text))
    })
}

fn period(text: &str) -> std::result::Result<AuditRetention, String> {
    match text.to_lowercase().as_str() {
        "forever" => Ok(AuditRetention { days: None }),
        days => match days.trim_end_matches('d').parse() {
            Ok(days) => Ok(AuditRetention { days: Some(days) }),
            Err(_) => Err("give a number of days, such as 90, or forever".into()),
        },
    }
}

impl Filters {
    async fn resolve(self, cli: &Cli) -> Result<(AccountId, AuditFilter)> {
        let Self { action, actor, outcome, since, until } = self;
        let mut filter = AuditFilter { action, outcome, since, until, ..AuditFilter::default() }.by(actor.as_deref());
        if cli.flags.project.is_some() {
            filter.project_id = Some(cli.project().await?);
        }
        Ok((cli.account().await?, filter))
    }
}

async fn list(cli: &Cli, Ls { filters, limit, cursor, follow }: Ls) -> Result {
    let (account_id, filter) = filters.resolve(cli).await?;
    if follow {
        let last = limit.or(Some(FOLLOWED_AT_FIRST));
        return keep_following(cli, FollowAudit { last, ..FollowAudit::of(account_id, filter) }).await;
    }
    let input = ListAudit { limit, cursor, ..ListAudit::of(account_id, filter) };
    cli.show(input, |page| table(&page.events, "No events match.").paged(page.next_cursor)).await
}

/// Once it has started, it takes the stream up again wherever a connection drops.
async fn keep_following(cli: &Cli, mut request: FollowAudit) -> Result {
    let mut pauses = Pauses::default();
    loop {
        match print_stream(cli, &mut request).await {
            Err(Failure::Problem(problem)) if request.after.is_some() && is_passing(&problem) => {}
            outcome => outcome?,
        }
        pauses.wait().await;
    }
}

async fn print_stream(cli: &Cli, request: &mut FollowAudit) -> Result {
    let mut messages = cli.call(request.clone()).await?.0;
    if request.after.is_none() && !cli.flags.json {
        cli.streams.stdout.line(&AuditEvent::LABELS.join("\t").to_uppercase())?;
    }
    while let Some(message) = messages.try_next().await? {
        request.after = message.id.and_then(|id| id.parse().ok());
        if !message.data.events.is_empty() {
            let lines: Vec<_> = message.data.events.iter().map(|event| event.cells().join("\t")).collect();
            cli.print(&message.data, text(lines.join("\n")))?;
        }
    }
    Ok(())
}

async fn export(cli: &Cli, Export { filters, format }: Export) -> Result {
    let (account_id, filter) = filters.resolve(cli).await?;
    let format = format.or(cli.flags.json.then_some(ExportFormat::JsonLines));
    let file = cli.call(ExportAudit { format, ..ExportAudit::of(account_id, filter) }).await?;
    cli.streams.stdout.copy(file.0, 0).await
}

async fn retention(cli: &Cli, Retention { days: wanted }: Retention) -> Result {
    let account_id = cli.account().await?;
    let render = |kept: AuditRetention| text(kept.days.map_or("forever".into(), |days| format!("{days} days")));
    let Some(AuditRetention { days }) = wanted else { return cli.show(GetAuditRetention { account_id }, render).await };
    if let Some(days) = days {
        cli.confirm(&format!("Remove audit events for good once they are {days} days old?"))?;
    }
    cli.show(SetAuditRetention { account_id, days }, render).await
}
