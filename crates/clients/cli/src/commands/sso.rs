use beeuni_api::{
    Name,
    sso::{Domain, GetSso, GroupMapping, RemoveSso, SetSso, Sso, SsoName, SsoProvider, UnlinkSso},
    users::Email,
};

use super::prelude::*;

commands! {
    /// Show the account's single sign-on, and the redirect URI to register
    Show: "sso show" => show,
    args: {},
    examples: ["sso show"],

    /// Set up or change single sign-on through OpenID Connect. What is left out stays as it is
    Set: "sso set" => set,
    args: {
        /// The last part of the sign-in link
        #[arg(long)]
        name: Option<SsoName>,
        /// The provider's issuer
        #[arg(long, value_name = "URL")]
        issuer: Option<String>,
        /// The client that you registered with it
        #[arg(long, value_name = "ID")]
        client_id: Option<String>,
        /// Read the client's secret from standard input
        #[arg(long)]
        client_secret_stdin: bool,
        /// Anyone with a verified address there joins by signing in. Repeatable; replaces the list
        #[arg(long = "domain", value_name = "DOMAIN")]
        domains: Vec<Domain>,
        /// Let nobody join by signing in
        #[arg(long, conflicts_with = "domains")]
        no_domains: bool,
        /// Keep a group in step with one of the provider's. Repeatable; replaces the list
        #[arg(long = "map-group", value_name = "THEIRS=OURS")]
        mappings: Vec<GroupMapping>,
        /// Keep no group in step
        #[arg(long, conflicts_with = "mappings")]
        no_group_mappings: bool,
        /// The claim that lists a person's groups [default: groups]
        #[arg(long, value_name = "CLAIM")]
        groups_claim: Option<Name>,
        /// Have all but the owners come through the provider
        #[arg(long, num_args = 0..=1, default_missing_value = "true")]
        required: Option<bool>,
        /// Offer it on the server's sign-in page, which only the operator can
        #[arg(long, num_args = 0..=1, default_missing_value = "true")]
        listed: Option<bool>,
    },
    examples: [
        "sso set --name acme --issuer https://acme.okta.com --client-id 0oa1b2 --client-secret-stdin < secret.txt",
        "sso set --domain acme.com --map-group Engineering=developers",
        "sso set --required",
    ],

    /// Forget who a person is at the provider, so that they can be linked again
    Unlink: "sso unlink" => unlink,
    args: {
        /// Their address here
        email: Email,
    },
    examples: ["sso unlink noor@acme.com"],

    /// Turn off single sign-on
    Rm: "sso rm" => remove,
    args: {},
    examples: ["sso rm"],
}

rows! {
    SsoProvider: |provider| {
        "Sign-in link" => provider.sign_in_url,
        "Issuer" => provider.issuer,
        "Client ID" => provider.client_id,
        "Secret" => provider.has_secret,
        "Domains" => provider.domains,
        "Groups claim" => provider.groups_claim,
        "Group mappings" => provider.group_mappings.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "Required" => provider.required,
        "Listed" => provider.listed,
        "Linked people" => provider.linked_people,
    }
}

fn view(Sso { redirect_uri, provider }: Sso) -> View {
    let settings =
        provider.as_ref().map_or_else(|| note("Single sign-on is off. `beeuni sso set` sets it up."), details);
    settings.note(format!("The redirect URI to register with the provider is {redirect_uri}"))
}

async fn show(cli: &Cli, _: Show) -> Result {
    cli.show(GetSso { account_id: cli.account().await? }, view).await
}

async fn set(cli: &Cli, set: Set) -> Result {
    let Set { name, issuer, client_id, domains, mappings, groups_claim, required, listed, .. } = set;
    let input = SetSso {
        account_id: cli.account().await?,
        name,
        issuer,
        client_id,
        client_secret: cli.read_key_if(set.client_secret_stdin, "client secret")?,
        domains: (set.no_domains || !domains.is_empty()).then_some(domains),
        groups_claim,
        group_mappings: (set.no_group_mappings || !mappings.is_empty()).then_some(mappings),
        required,
        listed,
    };
    cli.show(input, view).await
}

async fn unlink(cli: &Cli, Unlink { email }: Unlink) -> Result {
    let (account_id, done) = (cli.account().await?, note(format!("Unlinked {email}.")));
    cli.confirm(&format!("Let whoever next has the address {email} at the provider be linked to this user?"))?;
    cli.show(UnlinkSso { account_id, email }, |_| done).await
}

async fn remove(cli: &Cli, _: Rm) -> Result {
    let account_id = cli.account().await?;
    cli.confirm("Turn off single sign-on? People who have no password can no longer sign in.")?;
    cli.show(RemoveSso { account_id }, |_| note("Single sign-on is off.")).await
}
