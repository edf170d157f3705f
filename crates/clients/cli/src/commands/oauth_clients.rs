use beeuni_api::{
    AccountId, ClientId, Name,
    oauth_clients::{
        CreateOauthClient, DeleteOauthClient, ListOauthClients, NewOauthClient, OauthClient, RotateOauthClientSecret,
    },
};

use super::prelude::*;

commands! {
    /// List the OAuth clients that an account has registered
    Ls: "tokens oauth-clients ls" => list,
    args: {},
    examples: ["tokens oauth-clients ls --account acme"],

    /// Register an app of the account's own. It is not labelled unverified, and reaches only this account
    New: "tokens oauth-clients new" => new,
    args: {
        /// What people see when they are asked to approve it
        name: Name,
        /// Where people may be sent back to. Repeatable
        #[arg(long, required = true, value_name = "URI")]
        redirect_uri: Vec<String>,
        /// Give it a secret, for an app that runs on a server
        #[arg(long)]
        secret: bool,
    },
    examples: ["tokens oauth-clients new Portal --redirect-uri https://portal.example.com/callback --secret"],

    /// Replace a client's secret. The old one stops at once, and people's approvals stay
    Rotate: "tokens oauth-clients rotate" => rotate,
    args: {
        /// Its client id or name
        client: String,
    },
    examples: ["tokens oauth-clients rotate Portal"],

    /// Delete a client, with every approval and token that it has
    Rm: "tokens oauth-clients rm" => remove,
    args: {
        /// Its client id or name
        client: String,
    },
    examples: ["tokens oauth-clients rm Portal"],
}

named!(OauthClient: "OAuth client", client_id: ClientId, name, "tokens oauth-clients ls");

rows! {
    OauthClient: |client| {
        "Client ID" => client.client_id,
        "Name" => client.name,
        "Secret" => client.has_secret,
        "People" => client.people,
        "Redirect URIs" => client.redirect_uris,
    }
    NewOauthClient: |client| {
        "Client ID" => client.client_id,
        "Client secret" => client.client_secret,
    }
}

fn issued(client: NewOauthClient) -> View {
    client.client_secret.iter().fold(details(&client), |view, _| view.note("The secret is shown only this once."))
}

async fn find(cli: &Cli, client: &str) -> Result<(AccountId, ClientId)> {
    let account_id = cli.account().await?;
    Ok((account_id, id_of(client, async { Ok(cli.call(ListOauthClients { account_id }).await?.clients) }).await?))
}

async fn list(cli: &Cli, _: Ls) -> Result {
    let if_empty = "No OAuth clients. Register one with `beeuni tokens oauth-clients new`.";
    cli.show(ListOauthClients { account_id: cli.account().await? }, |reply| table(&reply.clients, if_empty)).await
}

async fn new(cli: &Cli, New { name, redirect_uri, secret }: New) -> Result {
    let account_id = cli.account().await?;
    cli.show(CreateOauthClient { account_id, name, redirect_uris: redirect_uri, has_secret: secret }, issued).await
}

async fn rotate(cli: &Cli, Rotate { client }: Rotate) -> Result {
    let (account_id, client_id) = find(cli, &client).await?;
    cli.confirm(&format!("Replace the secret of {client}?"))?;
    cli.show(RotateOauthClientSecret { account_id, client_id }, issued).await
}

async fn remove(cli: &Cli, Rm { client }: Rm) -> Result {
    let (account_id, client_id) = find(cli, &client).await?;
    cli.confirm(&format!("Delete the client {client}, and disconnect everyone who uses it?"))?;
    cli.show(DeleteOauthClient { account_id, client_id }, |_| note(format!("Deleted the client {client}."))).await
}
