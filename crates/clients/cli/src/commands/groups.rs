use beeuni_api::{
    AccountId, GroupId, Name, Principal,
    accounts::MemberList,
    groups::{
        AddToGroup, CreateGroup, DeleteGroup, Group, GroupList, ListGroupMembers, ListGroups, RemoveGroupMember,
        RenameGroup,
    },
};

use super::{members::every_page, prelude::*};
use crate::view::counted;

commands! {
    /// List the account's groups
    Ls: "groups ls" => list,
    args: {
        /// Only those with this in their name
        #[arg(long)]
        search: Option<String>,
    },
    examples: ["groups ls"],

    /// Create a group. `beeuni access grant group:NAME` gives it a role
    Create: "groups create" => create,
    args: {
        /// What it is called
        name: Name,
    },
    examples: ["groups create design"],

    /// List who is in a group
    Members: "groups members" => members,
    args: {
        /// Its name or id
        group: String,
        /// Only those with this in their address
        #[arg(long)]
        search: Option<String>,
    },
    examples: ["groups members design"],

    /// Put members of the account into a group
    Add: "groups add" => add,
    args: {
        /// Its name or id
        group: String,
        /// Their email addresses or user ids
        #[arg(required = true)]
        people: Vec<Principal>,
    },
    examples: ["groups add design noor@example.com omar@example.com"],

    /// Take a person out of a group
    Remove: "groups remove" => remove,
    args: {
        /// Its name or id
        group: String,
        /// Their email address or user id
        person: Principal,
    },
    examples: ["groups remove design noor@example.com"],

    /// Rename a group
    Rename: "groups rename" => rename,
    args: {
        /// Its name or id
        group: String,
        /// Its new name
        name: Name,
    },
    examples: ["groups rename design 'Product design'"],

    /// Delete a group. Its people lose what they held through it
    Rm: "groups rm" => delete,
    args: {
        /// Its name or id
        group: String,
    },
    examples: ["groups rm design"],
}

named!(Group: "group", group_id: GroupId, name, "groups ls");

rows! {
    Group: |group| { "ID" => group.group_id, "Name" => group.name, "Members" => group.member_count }
}

async fn groups(cli: &Cli, account_id: AccountId, search: Option<String>) -> Result<Vec<Group>> {
    let page = |cursor| ListGroups { account_id, search: search.clone(), limit: None, cursor };
    every_page(cli, page, |page| (page.groups, page.next_cursor)).await
}

/// Also takes the `group:NAME` of other commands.
async fn find(cli: &Cli, wanted: &str) -> Result<(AccountId, GroupId)> {
    let (account_id, name) = (cli.account().await?, wanted.strip_prefix("group:").unwrap_or(wanted));
    Ok((account_id, id_of(name, groups(cli, account_id, Some(name.into()))).await?))
}

async fn list(cli: &Cli, Ls { search }: Ls) -> Result {
    let groups = groups(cli, cli.account().await?, search).await?;
    let view = table(&groups, "No groups. Make one with `beeuni groups create <name>`.");
    cli.print(&GroupList { groups, next_cursor: None }, view)
}

async fn create(cli: &Cli, Create { name }: Create) -> Result {
    cli.show(CreateGroup { account_id: cli.account().await?, name }, |group| {
        note(format!("Created the group {}. Put people into it with `beeuni groups add`.", group.name))
    })
    .await
}

async fn members(cli: &Cli, Members { group, search }: Members) -> Result {
    let (account_id, group_id) = find(cli, &group).await?;
    let page = |cursor| ListGroupMembers { account_id, group_id, search: search.clone(), limit: None, cursor };
    let members = every_page(cli, page, |page| (page.members, page.next_cursor)).await?;
    let view = table(&members, "Nobody. Put people into it with `beeuni groups add`.");
    cli.print(&MemberList { members, next_cursor: None }, view)
}

async fn add(cli: &Cli, Add { group, people }: Add) -> Result {
    let (account_id, group_id) = find(cli, &group).await?;
    cli.show(AddToGroup { account_id, group_id, members: people }, |group| {
        note(format!("{} now has {}.", group.name, counted(group.member_count as usize, "member")))
    })
    .await
}

async fn remove(cli: &Cli, Remove { group, person }: Remove) -> Result {
    let (account_id, group_id) = find(cli, &group).await?;
    let input = RemoveGroupMember { account_id, group_id, member: person.clone() };
    cli.show(input, |_| note(format!("{person} is no longer in {group}."))).await
}

async fn rename(cli: &Cli, Rename { group, name }: Rename) -> Result {
    let (account_id, group_id) = find(cli, &group).await?;
    cli.show(RenameGroup { account_id, group_id, name }, |group| note(format!("Renamed it to {}.", group.name))).await
}

async fn delete(cli: &Cli, Rm { group }: Rm) -> Result {
    let (account_id, group_id) = find(cli, &group).await?;
    cli.confirm(&format!("Delete the group {group}, and take from its people what they hold through it?"))?;
    cli.show(DeleteGroup { account_id, group_id }, |_| note(format!("Deleted the group {group}."))).await
}
