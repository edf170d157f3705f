use beeuni_api::{
    ProjectRole, UserId,
    accounts::{Access, GrantAccess, ListAccess, RevokeAccess},
    users::Email,
};

use super::prelude::*;

commands! {
    /// List who has a role on the project
    Ls: "access ls" => list,
    args: {},
    examples: ["access ls --project website"],

    /// Give a member of the account a role on the project
    Grant: "access grant" => grant,
    args: {
        /// The address that they sign in with
        email: Email,
        /// viewer, member or manager
        #[arg(long, default_value = "member")]
        role: ProjectRole,
    },
    examples: ["access grant noor@example.com --role viewer"],

    /// Take away a person's role on the project
    Revoke: "access revoke" => revoke,
    args: {
        /// Their email address or user id
        person: String,
    },
    examples: ["access revoke noor@example.com"],
}

named!(Access: "project member", user_id: UserId, email, "access ls");

rows! {
    Access: |access| { "ID" => access.user_id, "Email" => access.email, "Role" => access.role }
}

async fn list(cli: &Cli, _: Ls) -> Result {
    let project_id = cli.project().await?;
    cli.show(ListAccess { project_id }, |reply| table(&reply.access, "Nobody has access.")).await
}

async fn grant(cli: &Cli, Grant { email, role }: Grant) -> Result {
    let input = GrantAccess { project_id: cli.project().await?, email, role };
    cli.show(input, |access| note(format!("{} is now a {} of the project.", access.email, access.role))).await
}

async fn revoke(cli: &Cli, Revoke { person }: Revoke) -> Result {
    let project_id = cli.project().await?;
    let user_id = id_of(&person, async { Ok(cli.call(ListAccess { project_id }).await?.access) }).await?;
    cli.show(RevokeAccess { project_id, user_id }, |_| note(format!("{person} no longer has access."))).await
}
