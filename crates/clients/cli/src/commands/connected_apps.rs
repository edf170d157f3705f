use beeuni_api::{
    ClientId,
    oauth::{Grant, ListGrants, RevokeGrant},
};

use super::prelude::*;

commands! {
    /// List the apps that you have connected
    Ls: "tokens apps ls" => list,
    args: {},
    examples: ["tokens apps ls"],

    /// Revoke an app's access. Its next request fails, and it has to ask again
    Rm: "tokens apps rm" => remove,
    args: {
        /// Its client id or name
        app: String,
    },
    examples: ["tokens apps rm Cursor"],
}

named!(Grant: "connected app", client_id: ClientId, name, "tokens apps ls");

rows! {
    Grant: |grant| {
        "Client ID" => grant.client_id,
        "Name" => grant.name,
        "Label" => (!grant.verified).then_some("Unverified app"),
        "Signs in at" => grant.redirect_host,
        "Read-only" => grant.narrowing.read_only,
        "Projects" => grant.narrowing.project_ids.as_ref().map_or("all".into(), |ids| ids.len().to_string()),
        "Last used" => time(grant.last_used_at),
    }
}

async fn list(cli: &Cli, _: Ls) -> Result {
    cli.show(ListGrants {}, |reply| table(&reply.grants, "No connected apps.")).await
}

async fn remove(cli: &Cli, Rm { app }: Rm) -> Result {
    let client_id = id_of(&app, async { Ok(cli.call(ListGrants {}).await?.grants) }).await?;
    cli.confirm(&format!("Revoke the access of {app}?"))?;
    cli.show(RevokeGrant { client_id }, |_| note(format!("Revoked the access of {app}."))).await
}
