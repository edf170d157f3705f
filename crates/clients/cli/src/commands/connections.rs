//! Connectors' accounts, and their OAuth clients.

use beeuni_api::{
    ConnectorAccountId, Name,
    connections::{
        ClientSource, ConnectConnector, Connected, GetConnectOptions, KeyKind, ListConnectorAccounts, OauthOffer,
        RemoveConnectorAccount, RemoveConnectorClient, ReusableAccount, ReuseConnectorAccount, SetConnectorClient,
        SetConnectorCredential, UpdateConnectorAccount,
    },
    connectors::{ConnectorAccount, Owner},
};

use super::prelude::*;

commands! {
    /// Print the link that a person opens to connect an account
    Connect: "connectors connect" => connect,
    args: {
        connector: String,
        #[command(flatten)]
        slot: Slot,
    },
    examples: ["connectors connect github", "connectors connect stripe --owner project --label live"],

    /// Connect an account with a key, a token or user:password from standard input
    Credential: "connectors credential" => credential,
    args: {
        connector: String,
        /// The user name or OAuth client id, so that standard input has only the secret. For Composio, its user id
        #[arg(long, value_name = "NAME")]
        username: Option<String>,
        #[command(flatten)]
        slot: Slot,
    },
    examples: ["connectors credential tracker < key.txt", "connectors credential jira --username ada@example.com"],

    /// List a connector's accounts, or change one, named by its label or id
    #[command(group(clap::ArgGroup::new("change").args(["default", "no_default", "rename", "remove", "reusable", "reuse"])))]
    Accounts: "connectors accounts" => accounts,
    args: {
        connector: String,
        /// Use it where a call names no account
        #[arg(long, value_name = "ACCOUNT")]
        default: Option<String>,
        /// Stop doing so
        #[arg(long, value_name = "ACCOUNT")]
        no_default: Option<String>,
        /// Give it the new --label
        #[arg(long, value_name = "ACCOUNT", requires = "label")]
        rename: Option<String>,
        #[arg(long, requires = "rename")]
        label: Option<Name>,
        /// Delete it, with its credential
        #[arg(long, value_name = "ACCOUNT")]
        remove: Option<String>,
        /// List your accounts for the same service in other projects
        #[arg(long)]
        reusable: bool,
        /// Use one of those here too
        #[arg(long, value_name = "ID")]
        reuse: Option<ConnectorAccountId>,
    },
    examples: [
        "connectors accounts github",
        "connectors accounts github --default work",
        "connectors accounts github --remove personal",
    ],

    /// Show a connector's callback URL and OAuth client, or set the client that you registered with its service
    OauthClient: "connectors oauth-client" => oauth_client,
    args: {
        connector: String,
        #[arg(long, value_name = "ID")]
        client_id: Option<String>,
        /// Read its secret from standard input
        #[arg(long, requires = "client_id")]
        secret_stdin: bool,
        /// Remove the client
        #[arg(long, conflicts_with = "client_id")]
        remove: bool,
        /// For every project on the server, as its operator
        #[arg(long)]
        everywhere: bool,
    },
    examples: ["connectors oauth-client gmail", "connectors oauth-client gmail --client-id 1234 --secret-stdin < secret.txt"],
}

#[derive(clap::Args)]
struct Slot {
    /// me, or project to share it with everyone who works there [default: me]
    #[arg(long)]
    owner: Option<Owner>,
    /// It replaces the owner's account of this label [default: personal, or shared for the project]
    #[arg(long)]
    label: Option<Name>,
}

rows! {
    ConnectorAccount: |account| {
        "Label" => account.label,
        "Owner" => account.owner,
        "Default" => account.is_default,
        "Id" => account.id,
        "Problem" => account.problem.as_deref().or(account.is_withheld.then_some("You have no grant on it.")),
    }
    ReusableAccount: |account| { "Label" => account.label, "Project" => account.project_name, "Id" => account.id }
    OauthOffer: |offer| {
        "Callback URL" => offer.callback_url,
        "Token URL" => offer.token_url,
        "Scopes" => offer.scopes,
        "Client" => offer.client,
        "Client id" => offer.client_id,
    }
}

fn connected(Connected { connector, account, recipient, sync_error, .. }: Connected) -> View {
    let (label, owner) = (account.label, account.owner);
    let done =
        note(format!("Connected {connector} as “{label}” (owner: {owner}). The credential goes only to {recipient}."));
    sync_error.into_iter().fold(done, |view, cause| view.note(format!("Its actions could not be read. {cause}")))
}

async fn connect(cli: &Cli, Connect { connector, slot: Slot { owner, label } }: Connect) -> Result {
    let input = ConnectConnector { project_id: cli.project().await?, connector, owner, label };
    cli.show(input, |link| text(link.url).note("Open this link in a browser, signed in to Beeuni.")).await
}

async fn credential(cli: &Cli, Credential { connector, username, slot: Slot { owner, label } }: Credential) -> Result {
    let project_id = cli.project().await?;
    if cli.machine.is_none() {
        let instead = "Standard input is empty in this tool. Give a person the link from `connect_connector`.";
        return Err(Failure::Usage(instead.into()));
    }
    let (mut what, mut fingerprint) = ("credential".to_owned(), None);
    // Someone who is about to type it can still look at where it would go.
    if cli.terminal().is_some() {
        let options = cli.call(GetConnectOptions { project_id, connector: connector.clone() }).await?;
        let kind = match (options.key, &username) {
            (KeyKind::Key, _) => "key",
            (_, Some(_)) => "secret",
            (KeyKind::Password, None) => "user:password",
            (KeyKind::ClientSecret, None) => "client_id:secret",
        };
        let recipient = options.token_url.unwrap_or(options.recipient);
        (what, fingerprint) = (format!("{kind} for {}", recipient.escape_debug()), Some(options.fingerprint));
    }
    let value = cli.read_secret(&what)?;
    let input = SetConnectorCredential { project_id, connector, value, username, owner, label, fingerprint };
    cli.show(input, connected).await
}

async fn accounts(cli: &Cli, args: Accounts) -> Result {
    let Accounts { connector, default, no_default, rename, label, remove, reusable, reuse } = args;
    let project_id = cli.project().await?;
    let is_default = default.as_ref().map(|_| true).or(no_default.as_ref().map(|_| false));
    if let Some(account) = default.or(no_default).or(rename) {
        cli.show(UpdateConnectorAccount { project_id, connector, account, label, is_default }, |it| details(&it)).await
    } else if let Some(account) = remove {
        cli.confirm(&format!("Delete the account {account} of {connector}, with its credential?"))?;
        let done = note(format!("Removed {account}. To end its access for good, also revoke it at the service."));
        cli.show(RemoveConnectorAccount { project_id, connector, account }, |_| done).await
    } else if let Some(account) = reuse {
        cli.show(ReuseConnectorAccount { project_id, connector, account }, connected).await
    } else if reusable {
        let if_empty = "You have no account for this service in another project.";
        cli.show(GetConnectOptions { project_id, connector }, |options| table(&options.reusable, if_empty)).await
    } else {
        let if_empty = format!("No accounts. Connect one with `beeuni connectors connect {connector}`.");
        cli.show(ListConnectorAccounts { project_id, connector }, |reply| table(&reply.accounts, &if_empty)).await
    }
}

async fn oauth_client(
    cli: &Cli,
    OauthClient { connector, client_id, secret_stdin, remove, everywhere }: OauthClient,
) -> Result {
    let project_id = cli.project().await?;
    if remove {
        cli.confirm(&format!("Remove the OAuth client of {connector}?"))?;
        return cli.show(RemoveConnectorClient { project_id, connector, everywhere }, |_| note("Removed it.")).await;
    }
    if let Some(client_id) = client_id {
        let client_secret = cli.read_key_if(secret_stdin, "client secret")?;
        let next = format!("People can now sign in, with `beeuni connectors connect {connector}`.");
        let input = SetConnectorClient { project_id, connector, client_id, client_secret, everywhere, token_url: None };
        return cli.show(input, |offer| details(&offer).note(next)).await;
    }
    let options = cli.call(GetConnectOptions { project_id, connector: connector.clone() }).await?;
    let unused =
        format!("{connector} has no OAuth sign-in. Give it a key with `beeuni connectors credential {connector}`.");
    let offer = options.oauth.ok_or(Failure::Failed(options.oauth_error.unwrap_or(unused)))?;
    let last = "Register a client with this callback URL, and run this again with --client-id and --secret-stdin.";
    let steps = options.steps.into_iter().chain([last.into()]).filter(|_| offer.client == ClientSource::Missing);
    cli.print(&offer, steps.fold(details(&offer), View::note))
}
