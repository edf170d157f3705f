use std::collections::BTreeMap;

use beeuni_api::{
    Done,
    secrets::{ListSecrets, Secret, SecretName, SetSecrets, UnsetSecret},
};

use super::prelude::*;

commands! {
    /// List the names of the project's secrets. Values are never shown
    Ls: "secrets ls" => list,
    args: {},
    examples: ["secrets ls"],

    /// Set secrets, which sandboxes get as environment variables
    Set: "secrets set" => set,
    args: {
        // Plain text, since clap would repeat a value that it could not parse.
        /// A KEY alone takes its value from standard input, or asks for it
        #[arg(required = true, value_name = "KEY=value")]
        secrets: Vec<String>,
    },
    examples: ["secrets set NPM_TOKEN=npm_abc123 REGION=eu", "secrets set DEPLOY_KEY < key.pem"],

    /// Delete secrets
    Unset: "secrets unset" => unset,
    args: {
        /// Their names
        #[arg(required = true, value_name = "KEY")]
        names: Vec<SecretName>,
    },
    examples: ["secrets unset NPM_TOKEN"],
}

rows! {
    Secret: |secret| {
        "Name" => secret.name,
        "Agents" => secret.agents,
        "Updated" => time(secret.updated_at),
        "By" => secret.updated_by,
    }
}

fn listed<'a>(names: impl IntoIterator<Item = &'a SecretName>) -> String {
    names.into_iter().map(|name| &**name).collect::<Vec<_>>().join(", ")
}

async fn list(cli: &Cli, _: Ls) -> Result {
    let input = ListSecrets { project_id: cli.project().await? };
    cli.show(input, |reply| table(&reply.secrets, "No secrets. Set one with `beeuni secrets set KEY=value`.")).await
}

async fn set(cli: &Cli, Set { secrets: pairs }: Set) -> Result {
    if pairs.len() > 1 && !pairs.iter().all(|pair| pair.contains('=')) {
        let how = "Write each as KEY=value, with quotes around a value that has spaces, or give one KEY alone.";
        return Err(Failure::Usage(format!("An argument has no equals sign. {how}")));
    }
    let mut secrets = BTreeMap::new();
    for pair in &pairs {
        let (name, value) = pair.split_once('=').map_or((&**pair, None), |(name, value)| (name, Some(value)));
        let name: SecretName = name.parse().map_err(usage)?;
        secrets.insert(name, value.map_or_else(|| cli.read_secret("value"), |value| Ok(value.into()))?);
    }
    let done = note(format!("Set {}.", listed(secrets.keys())));
    cli.show(SetSecrets { project_id: cli.project().await?, secrets }, |_| done).await
}

async fn unset(cli: &Cli, Unset { names }: Unset) -> Result {
    let project_id = cli.project().await?;
    cli.confirm(&format!("Delete {} for good?", listed(&names)))?;
    for name in names {
        cli.call(UnsetSecret { project_id, name: name.clone() }).await?;
        cli.note(&format!("Unset {name}."))?;
    }
    cli.print(&Done {}, View::default())
}
