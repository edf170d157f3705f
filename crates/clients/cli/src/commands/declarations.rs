//! Adding and removing connectors.

use beeuni_api::{
    connectors::{Auth, Connector, Provider, Transport},
    declarations::{AddConnector, RemoveConnector},
};
use serde_json::Value;

use super::{changes::unless_proposed, connectors::with_notes, prelude::*};

commands! {
    /// Add an app from the catalogue, or with --provider any API or MCP server. Commits it to beeuni.yaml
    Add: "connectors add" => add,
    args: {
        /// The app's id. With --provider, the connector's slug
        #[arg(value_name = "APP|SLUG", required_unless_present_any = ["app", "slug"])]
        what: Option<String>,
        /// openapi, mcp, graphql, http or composio
        #[arg(long)]
        provider: Option<Provider>,
        /// An app's id, or for composio the toolkit
        #[arg(long)]
        app: Option<String>,
        /// Starts the names of its actions [default: the app's own]
        #[arg(long)]
        slug: Option<String>,
        /// For people to read
        #[arg(long)]
        name: Option<String>,
        /// openapi: the URL of its description, or a path in the repository
        #[arg(long)]
        spec: Option<String>,
        /// http: where requests go. openapi: the same, in place of the description's server
        #[arg(long, value_name = "URL")]
        base_url: Option<String>,
        /// openapi: a value for a variable in the server's address
        #[arg(long, value_name = "NAME=VALUE")]
        variable: Vec<String>,
        /// mcp: the server's URL
        #[arg(long)]
        url: Option<String>,
        /// mcp: http or sse [default: http]
        #[arg(long)]
        transport: Option<Transport>,
        /// mcp: a shell command that starts a stdio server
        #[arg(long)]
        command: Option<String>,
        /// graphql: the endpoint's URL
        #[arg(long, value_name = "URL")]
        endpoint: Option<String>,
        /// Sent with each request. Never a credential
        #[arg(long, value_name = "NAME=VALUE")]
        header: Vec<String>,
        /// none, bearer, basic or oauth; or JSON, as in beeuni.yaml [default: what the service asks for]
        #[arg(long, value_name = "TYPE|JSON")]
        auth: Option<String>,
    },
    examples: [
        "connectors add linear",
        "connectors add tracker --provider openapi --spec https://tracker.example.com/openapi.json",
        "connectors add crm --provider http --base-url https://crm.example.com --auth '{\"type\": \"api_key\", \"name\": \"X-Key\"}'",
    ],

    /// Remove a connector, with the accounts that were connected to it
    Rm: "connectors rm" | "remove" => remove,
    args: { connector: String },
    examples: ["connectors rm tracker"],
}

fn pairs<T: FromIterator<(String, String)>>(flag: &str, typed: &[String]) -> Result<Option<T>> {
    let pairs = typed.iter().map(|pair| pair.split_once(['=', ':']));
    let pairs = pairs.map(|pair| pair.map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned())));
    pairs.collect::<Option<_>>().map(Some).ok_or_else(|| Failure::Usage(format!("Write each {flag} as NAME=VALUE.")))
}

async fn add(cli: &Cli, typed: Add) -> Result {
    let Add { what, provider, app, slug, name, spec, base_url, url, transport, command, endpoint, .. } = typed;
    let (app, slug) = match (provider.is_some() || app.is_some(), slug) {
        (true, Some(_)) if what.is_some() => return Err(Failure::Usage("The slug is given twice. Keep one.".into())),
        (true, slug) => (app, what.or(slug)),
        (false, slug) => (what, slug),
    };
    let auth = typed.auth.map(|auth| serde_json::from_str(&auth).unwrap_or(Value::String(auth)));
    let auth =
        Auth::word_or_fields(auth.unwrap_or_default()).map_err(|error| Failure::Usage(format!("--auth: {error}")))?;
    let (variables, headers) = (pairs("--variable", &typed.variable)?, pairs("--header", &typed.header)?);
    let project_id = cli.project().await?;
    let input = AddConnector {
        project_id,
        app,
        provider,
        slug,
        name,
        spec,
        base_url,
        variables,
        url,
        transport,
        command,
        endpoint,
        headers,
        auth,
    };
    cli.show(input, |it: Connector| {
        let added = note(format!("Added {}. Actions: {}.", it.slug, it.action_count));
        unless_proposed(it.change_request.as_ref(), with_notes(added, &it))
    })
    .await
}

async fn remove(cli: &Cli, Rm { connector }: Rm) -> Result {
    let project_id = cli.project().await?;
    cli.confirm(&format!("Remove {connector}, and every account that is connected to it?"))?;
    cli.show(RemoveConnector { project_id, connector }, |reply| {
        unless_proposed(reply.change_request.as_ref(), note(format!("Removed {}.", reply.slug)))
    })
    .await
}
