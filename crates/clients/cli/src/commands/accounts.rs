use beeuni_api::{
    Name,
    accounts::{Account, CreateAccount, ListAccounts},
};

use super::prelude::*;
use crate::saved::Choices;

commands! {
    /// List the accounts that you belong to
    Ls: "accounts ls" => list,
    args: {},
    examples: ["accounts ls"],

    /// Choose the account for later commands
    Use: "accounts use" => choose,
    args: {
        /// Its id or name
        name: String,
    },
    needs: [needs::SAVED_CHOICE],
    examples: ["accounts use Acme"],

    /// Create an account, as the server's operator
    Create: "accounts create" => create,
    args: {
        /// What to call it
        name: Name,
    },
    examples: ["accounts create Acme"],
}

rows! {
    Account: |account| {
        "ID" => account.account_id,
        "Name" => account.name,
        "Role" => account.role,
        "Created" => time(account.created_at),
    }
}

async fn list(cli: &Cli, _: Ls) -> Result {
    cli.show(ListAccounts {}, |reply| {
        table(&reply.accounts, "No account is open to this token. It may be for chosen projects only.")
    })
    .await
}

async fn choose(cli: &Cli, Use { name }: Use) -> Result {
    let (machine, account) = (cli.machine()?, pick(&name, cli.accounts().await?)?);
    let account_id = Some(account.account_id);
    let project_id = machine.choices.project_id.filter(|_| machine.choices.account_id == account_id);
    machine.choose(Choices { account_id, project_id })?;
    cli.print(&account, note(format!("Now using the account {}.", account.name)))
}

async fn create(cli: &Cli, Create { name }: Create) -> Result {
    cli.show(CreateAccount { name }, |account| details(&account)).await
}
