use beeuni_api::{
    Handle, Permission, Principal, Timestamp,
    assignments::{
        Access, AccessList, ExplainAccess, ExplainAccountAccess, Explanation, GrantAccess, GrantAccountAccess,
        HeldRole, ListAccess, ListAccountAccess, ListHeldRoles, RevokeAccess, RevokeAccountAccess, Revoked, Verdict,
    },
    roles::Level,
};

use super::{members::every_page, prelude::*, tokens::expiry};

commands! {
    /// List who has a role on the project
    Ls: "access ls" => list,
    args: {
        /// Only those with this in their name or address
        #[arg(long)]
        search: Option<String>,
        /// List the roles given on the whole account
        #[arg(long)]
        account_wide: bool,
        /// List every role that this person, group:NAME or service:NAME holds in the account
        #[arg(long, value_name = "WHO", conflicts_with_all = ["search", "account_wide"])]
        of: Option<Principal>,
    },
    examples: ["access ls --project website", "access ls --of group:design"],

    /// Give a person, a group or a service account a role on the project
    Grant: "access grant" => grant,
    args: {
        /// An email address, group:NAME or service:NAME
        who: Principal,
        /// viewer, member, manager or a custom role. On the account: member, admin or a custom role
        #[arg(long, default_value = "member")]
        role: Handle,
        /// After how long (12h, 90d), or when (2030-01-31, in UTC). They keep their other roles [default: never]
        #[arg(long, value_name = "WHEN", value_parser = expiry)]
        expires: Option<Timestamp>,
        /// Give it on the whole account, and so on every project
        #[arg(long)]
        account_wide: bool,
    },
    examples: [
        "access grant noor@example.com --role viewer",
        "access grant group:on-call --role manager --expires 12h",
        "access grant group:security --role auditor --account-wide",
    ],

    /// Take away someone's roles on the project
    Revoke: "access revoke" => revoke,
    args: {
        /// An email address, group:NAME, service:NAME or an id
        who: Principal,
        /// Only this role
        #[arg(long)]
        role: Option<Handle>,
        /// Take away those that were given on the whole account
        #[arg(long)]
        account_wide: bool,
    },
    examples: ["access revoke noor@example.com", "access revoke group:on-call --role manager"],

    /// Say why someone can or cannot do a thing
    Explain: "access explain" => explain,
    args: {
        /// An email address, group:NAME or service:NAME [default: you]
        who: Option<Principal>,
        /// One of `beeuni permissions ls` [default: all]
        permission: Option<Permission>,
        /// Explain what is held on the account
        #[arg(long)]
        account_wide: bool,
    },
    examples: ["access explain noor@example.com secrets.manage", "access explain --account-wide"],
}

rows! {
    Access: |access| {
        "ID" => access.principal.principal_id,
        "Name" => access.principal.name,
        "Role" => access.role,
        "Given on" => access.given_on,
        "Expires" => time(access.expires_at),
    }
    HeldRole: |held| {
        "Role" => held.role,
        "On" => held.project_name.as_deref().unwrap_or("(the account)"),
        "Through" => held.group,
        "Expires" => time(held.expires_at),
    }
    Verdict: |verdict| { "Permission" => verdict.permission, "Allowed" => verdict.allowed, "Why" => verdict.reason }
}

async fn list(cli: &Cli, Ls { search, account_wide, of }: Ls) -> Result {
    if let Some(principal) = of {
        let input = ListHeldRoles { account_id: cli.account().await?, principal };
        return cli.show(input, |held| table(&held.roles, "No roles. Give one with `beeuni access grant`.")).await;
    }
    let split = |page: AccessList| (page.access, page.next_cursor);
    let access = if account_wide {
        let account_id = cli.account().await?;
        let page = |cursor| ListAccountAccess { account_id, search: search.clone(), limit: None, cursor };
        every_page(cli, page, split).await?
    } else {
        let project_id = cli.project().await?;
        every_page(cli, |cursor| ListAccess { project_id, search: search.clone(), limit: None, cursor }, split).await?
    };
    let view = table(&access, "Nobody was given a role here.");
    cli.print(&AccessList { access, next_cursor: None }, view)
}

async fn grant(cli: &Cli, Grant { who: principal, role, expires: expires_at, account_wide }: Grant) -> Result {
    let view = |Access { principal, role, given_on, expires_at, .. }| {
        let until = time(expires_at).map(|time| format!(", until {time}")).unwrap_or_default();
        note(format!("{} now has the role {role} on the {given_on}{until}.", principal.name))
    };
    if account_wide {
        cli.show(GrantAccountAccess { account_id: cli.account().await?, principal, role, expires_at }, view).await
    } else {
        cli.show(GrantAccess { project_id: cli.project().await?, principal, role, expires_at }, view).await
    }
}

async fn revoke(cli: &Cli, Revoke { who, role, account_wide }: Revoke) -> Result {
    let principal = who.clone();
    let view = |Revoked { remaining }| {
        let remaining: Vec<_> = remaining.iter().map(HeldRole::to_string).collect();
        match remaining.join("; and as ") {
            roles if roles.is_empty() => note(format!("{who} no longer has access.")),
            roles => note(format!("Revoked. {who} still has access as {roles}.")),
        }
    };
    if account_wide {
        cli.show(RevokeAccountAccess { account_id: cli.account().await?, principal, role }, view).await
    } else {
        cli.show(RevokeAccess { project_id: cli.project().await?, principal, role }, view).await
    }
}

async fn explain(cli: &Cli, Explain { who: principal, permission, account_wide }: Explain) -> Result {
    let view = |explanation: Explanation| match &explanation.grants[..] {
        [] => table(&explanation.verdicts, ""),
        grants => table(&explanation.verdicts, "").text("").and(table(grants, "")),
    };
    if account_wide || permission.and_then(Permission::info).is_some_and(|info| info.level == Level::Account) {
        cli.show(ExplainAccountAccess { account_id: cli.account().await?, principal, permission }, view).await
    } else {
        cli.show(ExplainAccess { project_id: cli.project().await?, principal, permission }, view).await
    }
}
