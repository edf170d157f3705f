use beeuni_api::{
    Handle, Name, Principal, Timestamp,
    service_accounts::{
        CreateServiceAccount, CreateServiceToken, DeleteServiceAccount, DeleteServiceToken, ListServiceAccounts,
        ListServiceTokens, ServiceAccount, ServiceAccountList,
    },
};

use super::{
    members::every_page,
    prelude::*,
    tokens::{expiry, new_token},
};

commands! {
    /// List the account's service accounts
    Ls: "tokens service-accounts ls" => list,
    args: {
        /// Only those with this in their name
        #[arg(long)]
        search: Option<String>,
    },
    examples: ["tokens service-accounts ls"],

    /// Create a service account. It starts with no access and no token
    Create: "tokens service-accounts create" => create,
    args: {
        /// Letters, digits, - and _
        name: Handle,
        /// What it is for
        #[arg(long)]
        description: Option<String>,
    },
    examples: ["tokens service-accounts create deploy"],

    /// List a service account's tokens
    Show: "tokens service-accounts show" => show,
    args: {
        /// Its name
        service_account: Handle,
    },
    examples: ["tokens service-accounts show deploy"],

    /// Create a token for a service account. It is shown this once
    NewToken: "tokens service-accounts new-token" => create_token,
    args: {
        /// Its name
        service_account: Handle,
        /// Where the token is used
        name: Name,
        /// After how long (12h, 90d, 1y), or when (2030-01-31, in UTC) [default: never]
        #[arg(long, value_name = "WHEN", value_parser = expiry)]
        expires: Option<Timestamp>,
    },
    examples: ["tokens service-accounts new-token deploy ci --expires 90d"],

    /// Revoke a service account's token
    RmToken: "tokens service-accounts rm-token" => remove_token,
    args: {
        /// Its name
        service_account: Handle,
        /// The token's id or name
        token: String,
    },
    examples: ["tokens service-accounts rm-token deploy ci"],

    /// Delete a service account, with its tokens and roles
    Rm: "tokens service-accounts rm" => remove,
    args: {
        /// Its name
        service_account: Handle,
    },
    examples: ["tokens service-accounts rm deploy"],
}

rows! {
    ServiceAccount: |service| {
        "ID" => service.user_id,
        "Name" => service.name,
        "Tokens" => service.token_count,
        "Last used" => time(service.last_used_at),
        "Description" => service.description,
    }
}

async fn list(cli: &Cli, Ls { search }: Ls) -> Result {
    let account_id = cli.account().await?;
    let page = |cursor| ListServiceAccounts { account_id, search: search.clone(), limit: None, cursor };
    let service_accounts = every_page(cli, page, |page| (page.service_accounts, page.next_cursor)).await?;
    let view = table(&service_accounts, "None. Make one with `beeuni tokens service-accounts create <name>`.");
    cli.print(&ServiceAccountList { service_accounts, next_cursor: None }, view)
}

async fn create(cli: &Cli, Create { name, description }: Create) -> Result {
    let done = format!(
        "Created {name}. Give it a role with `beeuni access grant {}`, and a token with \
         `beeuni tokens service-accounts new-token {name} <name>`.",
        Principal::service(&name)
    );
    cli.show(CreateServiceAccount { account_id: cli.account().await?, name, description }, |_| note(done)).await
}

async fn show(cli: &Cli, Show { service_account }: Show) -> Result {
    cli.show(ListServiceTokens { account_id: cli.account().await?, service_account }, |reply| {
        table(&reply.tokens, "No tokens. Make one with `beeuni tokens service-accounts new-token`.")
    })
    .await
}

async fn create_token(cli: &Cli, NewToken { service_account, name, expires }: NewToken) -> Result {
    let account_id = cli.account().await?;
    cli.show(CreateServiceToken { account_id, service_account, name, expires_at: expires }, new_token).await
}

async fn remove_token(cli: &Cli, RmToken { service_account, token }: RmToken) -> Result {
    let account_id = cli.account().await?;
    let list = ListServiceTokens { account_id, service_account: service_account.clone() };
    let token_id = id_of(&token, async { Ok(cli.call(list).await?.tokens) }).await?;
    cli.confirm(&format!("Revoke the token {token}?"))?;
    let input = DeleteServiceToken { account_id, service_account, token_id };
    cli.show(input, |_| note(format!("Revoked the token {token}."))).await
}

async fn remove(cli: &Cli, Rm { service_account }: Rm) -> Result {
    let (account_id, done) = (cli.account().await?, format!("Deleted {service_account}."));
    cli.confirm(&format!("Delete the service account {service_account}, with its tokens and roles?"))?;
    cli.show(DeleteServiceAccount { account_id, service_account }, |_| note(done)).await
}
