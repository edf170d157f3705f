use beeuni_api::{
    GrantId, Principal,
    grants::{
        AssignProjectGrant, GrantKind, GrantVerdict, ListProjectGrants, ProjectGrant, ReopenProjectGrant,
        RevokeProjectGrant,
    },
};

use super::prelude::*;

#[derive(clap::Args)]
struct Resource {
    /// agent, skill or account
    kind: GrantKind,
    /// Its name. For a shared connector account, <connector>/<label>
    name: String,
}

commands! {
    /// List what is narrowed in the project, and who may use it
    Ls: "grants ls" => list,
    args: {
        /// agent, skill or account
        #[arg(long)]
        kind: Option<GrantKind>,
        /// Only those with this text in their name
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
        /// How many: 50 by default, 200 at most
        #[arg(long)]
        limit: Option<u32>,
        /// Where the page before ended
        #[arg(long)]
        cursor: Option<GrantId>,
    },
    examples: ["grants ls"],

    /// Narrow an agent, a skill or a shared account to these principals, and to those who have a grant already
    Assign: "grants assign" => assign,
    args: {
        #[command(flatten)]
        resource: Resource,
        /// Email addresses, group:<name> or service:<name>
        #[arg(required_unless_present = "nobody")]
        principals: Vec<Principal>,
        /// Narrow it without giving anyone a grant
        #[arg(long, conflicts_with = "principals")]
        nobody: bool,
    },
    examples: ["grants assign agent deployer group:platform noor@example.com", "grants assign account stripe/live group:finance"],

    /// Take away a principal's grant. What it was on stays narrowed, even to nobody
    Revoke: "grants revoke" => revoke,
    args: {
        #[command(flatten)]
        resource: Resource,
        /// An email address, group:<name> or service:<name>
        principal: Principal,
    },
    examples: ["grants revoke agent deployer noor@example.com"],

    /// Open what was narrowed to all of the project again
    Reopen: "grants reopen" => reopen,
    args: { #[command(flatten)] resource: Resource },
    examples: ["grants reopen skill payroll"],
}

fn holders(grant: &ProjectGrant) -> String {
    match &grant.holders[..] {
        [] => "nobody".into(),
        some => some.iter().map(|holder| holder.name.as_str()).collect::<Vec<_>>().join(", "),
    }
}

rows! {
    ProjectGrant: |grant| { "Kind" => grant.kind, "Name" => grant.name, "For" => holders(grant) }
    GrantVerdict: |grant| {
        "Narrowed" => format!("{} {}", grant.kind, grant.name),
        "Allowed" => grant.allowed,
        "Why" => grant.reason,
    }
}

fn now(grant: ProjectGrant) -> View {
    note(format!("The {} {} is now narrowed to {}.", grant.kind, grant.name, holders(&grant)))
}

async fn list(cli: &Cli, Ls { kind, search, limit, cursor }: Ls) -> Result {
    let if_empty = match (kind, &search) {
        (None, None) => "Nothing is narrowed. `beeuni grants assign` narrows an agent, a skill or a shared account.",
        _ => "Nothing like that is narrowed.",
    };
    let input = ListProjectGrants { project_id: cli.project().await?, kind, query: search, limit, cursor };
    cli.show(input, |page| table(&page.grants, if_empty).paged(page.next_cursor)).await
}

async fn assign(cli: &Cli, Assign { resource: Resource { kind, name }, principals, nobody }: Assign) -> Result {
    let principals = if nobody { Vec::new() } else { principals };
    cli.show(AssignProjectGrant { project_id: cli.project().await?, kind, name, principals }, now).await
}

async fn revoke(cli: &Cli, Revoke { resource: Resource { kind, name }, principal }: Revoke) -> Result {
    cli.show(RevokeProjectGrant { project_id: cli.project().await?, kind, name, principal }, now).await
}

async fn reopen(cli: &Cli, Reopen { resource: Resource { kind, name } }: Reopen) -> Result {
    let project_id = cli.project().await?;
    cli.confirm(&format!("Open the {kind} {name} to all of the project?"))?;
    let done = note(format!("The {kind} {name} is open to all of the project."));
    cli.show(ReopenProjectGrant { project_id, kind, name }, |_| done).await
}
