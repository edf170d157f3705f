use beeuni_api::{
    AccountId, AccountRole, Operation, UserId,
    accounts::{ListMembers, Member, MemberList, RemoveMember, SetMember},
    users::Email,
};

use super::prelude::*;

commands! {
    /// List the account's members
    Ls: "members ls" => list,
    args: {
        /// Only those with this in their address
        #[arg(long)]
        search: Option<String>,
    },
    examples: ["members ls"],

    /// Add a user of this server to the account
    Add: "members add" => add,
    args: {
        /// The address that they sign in with
        email: Email,
        /// member, admin or owner
        #[arg(long, default_value = "member")]
        role: AccountRole,
    },
    examples: ["members add noor@example.com --role admin"],

    /// Change a member's role
    SetRole: "members set-role" => set_role,
    args: {
        /// Their email address or user id
        member: String,
        /// member, admin or owner
        role: AccountRole,
    },
    examples: ["members set-role noor@example.com owner"],

    /// Remove a member from the account and all of its projects
    Rm: "members rm" => remove,
    args: {
        /// Their email address or user id
        member: String,
    },
    examples: ["members rm noor@example.com"],
}

named!(Member: "member", user_id: UserId, email, "members ls");

rows! {
    Member: |member| { "ID" => member.user_id, "Email" => member.email, "Role" => member.role }
}

/// All the items of a list. `page` asks for what follows a cursor, and `split` gives a reply's items and its cursor.
pub async fn every_page<O: Operation, T>(
    cli: &Cli,
    page: impl Fn(Option<String>) -> O,
    split: impl Fn(O::Output) -> (Vec<T>, Option<String>),
) -> Result<Vec<T>> {
    let (mut all, mut cursor) = (Vec::new(), None);
    loop {
        let (items, next) = split(cli.call(page(cursor)).await?);
        all.extend(items);
        if next.is_none() {
            return Ok(all);
        }
        cursor = next;
    }
}

async fn search(cli: &Cli, account_id: AccountId, search: Option<String>) -> Result<Vec<Member>> {
    let page = |cursor| ListMembers { account_id, search: search.clone(), limit: None, cursor };
    every_page(cli, page, |page| (page.members, page.next_cursor)).await
}

pub async fn members(cli: &Cli, account_id: AccountId) -> Result<Vec<Member>> {
    search(cli, account_id, None).await
}

async fn set(cli: &Cli, input: SetMember) -> Result {
    cli.show(input, |member| note(format!("{} now has the role {}.", member.email, member.role))).await
}

async fn list(cli: &Cli, arguments: Ls) -> Result {
    let members = search(cli, cli.account().await?, arguments.search).await?;
    let view = table(&members, "No members.");
    cli.print(&MemberList { members, next_cursor: None }, view)
}

async fn add(cli: &Cli, Add { email, role }: Add) -> Result {
    let account_id = cli.account().await?;
    // The one operation both adds and changes, and adding someone twice must not demote them.
    match pick(&email, members(cli, account_id).await?) {
        Ok(member) if member.role != role => Err(Failure::Failed(format!(
            "{email} is already in the account, with the role {}. Change it with `beeuni members set-role`.",
            member.role
        ))),
        _ => set(cli, SetMember { account_id, email, role }).await,
    }
}

async fn set_role(cli: &Cli, SetRole { member, role }: SetRole) -> Result {
    let account_id = cli.account().await?;
    let email = pick(&member, members(cli, account_id).await?)?.email.parse()?;
    set(cli, SetMember { account_id, email, role }).await
}

async fn remove(cli: &Cli, Rm { member }: Rm) -> Result {
    let account_id = cli.account().await?;
    let user_id = id_of(&member, members(cli, account_id)).await?;
    cli.confirm(&format!("Remove {member} from the account and all of its projects?"))?;
    cli.show(RemoveMember { account_id, user_id }, |_| note(format!("Removed {member}."))).await
}
