//! Finding and running connectors' actions.

use beeuni_api::connectors::{
    ActionDetails, ActionSummary, CallAction, CallResult, CallStatus, Connector, DescribeAction, ListConnectors,
    SearchActions, SkippedOperation, SyncConnector,
};
use beeuni_api::json;
use serde_json::{Map, Value};

use super::prelude::*;

commands! {
    /// List the project's connectors
    Ls: "connectors ls" => list,
    args: {},
    examples: ["connectors ls"],

    /// Show a connector, or one action with the schema of its arguments
    Show: "connectors show" | "describe" => show,
    args: {
        /// <connector>, or <connector>.<action>
        name: String,
    },
    examples: ["connectors show github", "connectors show github.issues_create"],

    /// Find actions by what they do. With no words, list them
    Search: "connectors search" => search,
    args: {
        words: Vec<String>,
        /// Only this connector's actions
        #[arg(long)]
        connector: Option<String>,
        /// How many to show [default: 10]
        #[arg(long)]
        limit: Option<u32>,
        /// Where the page before ended
        #[arg(long)]
        cursor: Option<u32>,
    },
    examples: ["connectors search send an email", "connectors search --connector github --limit 100"],

    /// Run an action, and print its data. Here --account names one of the connector's accounts
    Call: "connectors call" => call,
    args: {
        #[command(flatten)]
        call: WhichCall,
        /// Why, for whoever is asked to approve
        #[arg(long)]
        reason: Option<String>,
        /// Keep only what this JSONPath matches
        #[arg(long, value_name = "PATH")]
        select: Option<String>,
    },
    examples: [
        "connectors call tracker.list_issues --select '$[*].title'",
        "connectors call tracker.create_issue '{\"body\": {\"title\": \"Fix the footer\"}}' --account work",
    ],

    /// Read a connector's description or list of tools again
    Sync: "connectors sync" => sync,
    args: {
        /// Without it, every connector
        connector: Option<String>,
    },
    examples: ["connectors sync github"],
}

#[derive(clap::Args)]
pub(super) struct WhichCall {
    /// <connector>.<action>
    tool: String,
    /// Its arguments, or - to read them from standard input
    #[arg(value_name = "JSON")]
    arguments: Option<String>,
    /// The same, as a flag
    #[arg(long, value_name = "JSON", conflicts_with = "arguments")]
    args: Option<String>,
}

impl WhichCall {
    pub(super) fn read(self, cli: &Cli) -> Result<(String, Option<Map<String, Value>>)> {
        Ok((self.tool, self.arguments.or(self.args).map(|json| cli.read_json("arguments", json)).transpose()?))
    }
}

rows! {
    Connector: |connector| {
        "Slug" => connector.slug,
        "Provider" => connector.provider,
        "Connected" => connector.connected,
        "Actions" => connector.action_count,
        "Accounts" => connector.accounts.iter().map(|account| &account.label).collect::<Vec<_>>(),
        "Address" => connector.address,
    }
    SkippedOperation: |skipped| { "Skipped" => skipped.operation, "Cause" => skipped.cause }
    ActionSummary: |action| { "Tool" => action.tool, "Risk" => action.risk, "Description" => action.description }
    ActionDetails: |action| {
        "Tool" => action.tool,
        "Risk" => action.risk,
        "Request" => action.method.as_ref().zip(action.path.as_ref()).map(|(method, path)| format!("{method} {path}")),
    }
}

/// Adds what keeps a connector from working in full, and the next step.
pub(super) fn with_notes(view: View, connector: &Connector) -> View {
    let Connector { slug, connected, may_call, sync_error, skipped_count, .. } = connector;
    match sync_error {
        _ if *may_call && !connected => {
            view.note(format!("Connect an account with `beeuni connectors connect {slug}`."))
        }
        Some(cause) => view.note(format!("{slug} is not in sync. {cause}")),
        None if *skipped_count > 0 && connector.skipped.is_empty() => view
            .note(format!("Operations skipped in {slug}: {skipped_count}. `beeuni connectors show {slug}` says why.")),
        None => view,
    }
}

async fn list(cli: &Cli, _: Ls) -> Result {
    let if_empty = "No connectors. Find an app with `beeuni connectors apps`, and add it with `beeuni connectors add`.";
    let input = ListConnectors { project_id: cli.project().await?, connector: None };
    cli.show(input, |reply| reply.connectors.iter().fold(table(&reply.connectors, if_empty), with_notes)).await
}

async fn show(cli: &Cli, Show { name }: Show) -> Result {
    let project_id = cli.project().await?;
    if name.contains('.') {
        let render = |action: ActionDetails| {
            details(&action).text(format_args!("\n{}\n\n{:#}", action.description, action.input_schema))
        };
        return cli.show(DescribeAction { project_id, tool: name }, render).await;
    }
    for connector in cli.call(ListConnectors { project_id, connector: Some(name) }).await?.connectors {
        let view = match &connector.skipped[..] {
            [] => details(&connector),
            skipped => details(&connector).text("").and(table(skipped, "")),
        };
        cli.print(&connector, with_notes(view, &connector))?;
    }
    Ok(())
}

async fn search(cli: &Cli, Search { words, connector, limit, cursor }: Search) -> Result {
    let query = Some(words.join(" ")).filter(|query| !query.is_empty());
    let if_empty = "No actions found. Try other words, or find an app to add with `beeuni connectors apps`.";
    let is_listing = query.is_none();
    let input = SearchActions { project_id: cli.project().await?, query, connector, limit, cursor };
    cli.show(input, |reply| table(&reply.actions, if_empty).paged(reply.next_cursor.filter(|_| is_listing))).await
}

async fn call(cli: &Cli, Call { call, reason, select }: Call) -> Result {
    let (tool, args) = call.read(cli)?;
    let (project_id, account) = (cli.project_in_any_account().await?, cli.flags.account.clone());
    let result = cli.call(CallAction { project_id, tool, args, account, reason, select }).await?;
    cli.print(&result, describe(&result, cli.streams.stdout.is_terminal))?;
    // A script must not go on as if a held call had run. With `--json` it reads the status.
    let is_held = result.status == CallStatus::PendingApproval && cli.flags.json;
    if result.status == CallStatus::Ok || is_held { Ok(()) } else { Err(Failure::Exit(1)) }
}

fn describe(result: &CallResult, is_for_people: bool) -> View {
    let data =
        result.data.as_deref().map(|data| if is_for_people { json::indented(data.get()) } else { data.get().into() });
    let held = result.approval_id.filter(|_| result.status == CallStatus::PendingApproval);
    let notes = [
        result.detail.clone(),
        result.approval_url.clone(),
        held.map(|id| format!("A person can also answer in their own terminal: `beeuni review act {id} approve`.")),
        result.replayed.then(|| "This is the stored result of the approved call, which did not run again.".into()),
    ];
    notes.into_iter().flatten().fold(data.map(text).unwrap_or_default(), View::note)
}

async fn sync(cli: &Cli, Sync { connector }: Sync) -> Result {
    let project_id = cli.project().await?;
    let mut failure = None;
    for Connector { slug, .. } in cli.call(ListConnectors { project_id, connector }).await?.connectors {
        let synced = |it: Connector| with_notes(note(format!("Synced {}: {} actions.", it.slug, it.action_count)), &it);
        // One service that is down does not keep the others from syncing.
        if let Err(Failure::Problem(problem)) = cli.show(SyncConnector { project_id, connector: slug }, synced).await
            && let Some(earlier) = failure.replace(problem)
        {
            cli.note(&earlier.detail)?;
        }
    }
    failure.map_or(Ok(()), |problem| Err(problem.into()))
}
