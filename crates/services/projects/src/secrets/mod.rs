//! A project's secrets: sealed at rest, and opened only for a sandbox or to be masked.

mod import;
mod masker;
mod old;
mod spellings;

use std::{collections::BTreeMap, sync::Arc};

use beeuni_api::{
    Done, Plaintext, Problem, ProjectId, can,
    secrets::{ListSecrets, Secret, SecretList, SecretName, SetSecrets, UnsetSecret},
};
use beeuni_core::{Allowed, Call, Result, Routes, audit::Writer};
use beeuni_db::{Blob, Query, Sql, params, sql};
use bytes::Bytes;
pub use masker::{Masker, TOKEN_VARIABLE};

use crate::Projects;

// All of them must fit in a process's environment.
const MAX_SECRETS: u32 = 200;
const MAX_VALUE_KIB: usize = 32;
const MAX_TOTAL_KIB: u32 = 256;

/// It also makes changes to one project's secrets wait for each other.
const REVISE: Sql = sql!("UPDATE projects SET secrets_revision = secrets_revision + 1 WHERE project_id = $1");

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(list_secrets).add(set_secrets).add(import::import_secrets).add(unset_secret);
}

fn place<'a>(project_id: &'a ProjectId, name: &'a str) -> [&'a str; 3] {
    ["secret", project_id.as_str(), name]
}

impl Projects {
    /// The names and values of those that are `wanted`, as they are now.
    pub async fn secrets(
        &self,
        project_id: ProjectId,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<(String, Plaintext)>> {
        const ALL: Sql = sql!("SELECT name, sealed FROM secrets WHERE project_id = $1 ORDER BY name");
        let sealed: Vec<(String, Bytes)> = self.core.db.by_key().all(ALL, params![project_id]).await?;
        let open = |(name, sealed): (String, Bytes)| {
            self.core.vault.open(&place(&project_id, &name), &sealed).map(|value| (name, value))
        };
        sealed.into_iter().filter(|(name, _)| wanted(name)).map(open).collect()
    }

    /// Masks all of the project's secrets, their old values, and sessions' tokens.
    pub async fn masker(&self, project_id: ProjectId) -> Result<Arc<Masker>> {
        const REVISION: Sql = sql!("SELECT secrets_revision FROM projects WHERE project_id = $1");
        let revision = self.core.db.by_key().optional(REVISION, params![project_id]).await?;
        let revision = revision.ok_or_else(|| project_id.not_found())?;
        if let Some(masker) = self.maskers.get(project_id, &revision) {
            return Ok(masker);
        }
        // In this order, a value that is replaced between the two reads is in both.
        let (current, old) = (self.secrets(project_id, |_| true).await?, self.old_secrets(project_id).await?);
        let build = move || Masker::new(old.iter().chain(&current).map(|(name, value)| (&**name, value.expose())));
        Ok(self.maskers.keep(project_id, revision, tokio::task::spawn_blocking(build).await??))
    }

    async fn secret_list(&self, project_id: ProjectId) -> Result<SecretList> {
        const LIST: Sql = sql!(
            "SELECT name, email, updated_at FROM secrets JOIN users ON user_id = updated_by
             WHERE project_id = $1 ORDER BY name"
        );
        let config = self.config(&self.row(project_id).await?).await?;
        let rows: Vec<(String, _, _)> = self.core.db.by_key().all(LIST, params![project_id]).await?;
        let secrets = rows.into_iter().map(|(name, updated_by, updated_at)| {
            let agents = config.agents.iter().filter(|agent| agent.secrets.allows(&name));
            Secret { agents: agents.map(|agent| agent.name.clone()).collect(), name, updated_by, updated_at }
        });
        Ok(SecretList { secrets: secrets.collect() })
    }
}

async fn list_secrets(service: Arc<Projects>, Call { proof, .. }: Call<ListSecrets>) -> Result<SecretList> {
    service.secret_list(proof.project_id).await
}

fn check_value(name: &str, value: &str) -> Result<(), Problem> {
    if value.len() > MAX_VALUE_KIB << 10 {
        return Err(Problem::too_large(format!("{name} is over the limit of {MAX_VALUE_KIB} KiB. Split it in parts.")));
    }
    if value.contains('\0') {
        return Err(Problem::invalid_input(format!("{name} holds a NUL, which no variable can. Store it as base64.")));
    }
    Ok(())
}

#[derive(PartialEq)]
enum Blank {
    IsAValue,
    ReplacesNothing,
}

impl Projects {
    /// Stores all of them or none. Returns the names that it stored.
    async fn store_secrets(
        &self,
        proof: &Allowed<can::ManageSecrets>,
        writer: &Writer,
        secrets: &BTreeMap<SecretName, Plaintext>,
        blank: Blank,
    ) -> Result<Vec<String>> {
        const NAMES: Sql = sql!("SELECT name FROM secrets WHERE project_id = $1");
        const PUT: Sql = sql!(
            "INSERT INTO secrets (project_id, name, sealed, updated_by, updated_at) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (project_id, name) DO UPDATE SET sealed = $3, updated_by = $4, updated_at = $5"
        );
        const TOTALS: Sql = sql!(
            "SELECT count(*), CAST(coalesce(sum(length(sealed)), 0) AS BIGINT) FROM secrets WHERE project_id = $1"
        );
        let (core, project_id) = (&self.core, proof.project_id);
        let too_many = || {
            let limits = format!("{MAX_SECRETS} secrets, and {MAX_TOTAL_KIB} KiB of them");
            Problem::too_large(format!("A project holds at most {limits}. Remove some with `beeuni secrets unset`."))
        };
        if secrets.len() > MAX_SECRETS as usize {
            return Err(too_many().into());
        }
        secrets.iter().try_for_each(|(name, value)| check_value(name, value.expose()))?;

        let tx = writer.begin().await?;
        tx.execute(REVISE, params![project_id]).await?;
        let (existing, mut stored): (Vec<String>, _) = (tx.all(NAMES, params![project_id]).await?, Vec::new());
        for (name, value) in secrets {
            if blank == Blank::ReplacesNothing && value.expose().is_empty() && existing.contains(&name.to_string()) {
                continue;
            }
            self.retire(&tx, project_id, name, Some(value.expose())).await?;
            let sealed = core.vault.seal(&place(&project_id, name), value)?;
            tx.execute(PUT, params![project_id, name, Blob(&sealed), proof.caller().user_id, core.clock.now()]).await?;
            stored.push(name.to_string());
        }
        let (count, bytes): (u32, u32) = tx.one(TOTALS, params![project_id]).await?;
        if count > MAX_SECRETS || bytes > MAX_TOTAL_KIB << 10 {
            return Err(too_many().into());
        }
        tx.commit(stored.join(", ")).await?;
        Ok(stored)
    }
}

async fn set_secrets(service: Arc<Projects>, call: Call<SetSecrets>) -> Result<SecretList> {
    if call.input.secrets.is_empty() {
        return Err(Problem::invalid_input("`secrets` is empty. Give at least one name with its value.").into());
    }
    service.store_secrets(&call.proof, &call.writer, &call.input.secrets, Blank::IsAValue).await?;
    service.secret_list(call.proof.project_id).await
}

async fn unset_secret(service: Arc<Projects>, Call { proof, input, writer, .. }: Call<UnsetSecret>) -> Result<Done> {
    const DELETE: Sql = sql!("DELETE FROM secrets WHERE project_id = $1 AND name = $2");
    let tx = writer.begin().await?;
    tx.execute(REVISE, params![proof.project_id]).await?;
    service.retire(&tx, proof.project_id, &input.name, None).await?;
    if tx.execute(DELETE, params![proof.project_id, input.name]).await? == 0 {
        let detail = format!("This project has no secret {}. `beeuni secrets ls` lists those that it has.", input.name);
        return Err(Problem::not_found(detail).into());
    }
    tx.commit(input.name).await?;
    Ok(Done {})
}
