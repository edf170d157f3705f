//! Secrets from a `.env` file.

use std::{collections::BTreeMap, sync::Arc};

use beeuni_api::{
    Problem,
    secrets::{ImportSecrets, ImportedSecrets, MAX_ENV_FILE_KIB, SecretName, SkippedVariable},
};
use beeuni_core::{Call, Result};
use beeuni_manifest::{Variable, parse_env_file};

use super::Blank;
use crate::Projects;

pub(super) async fn import_secrets(service: Arc<Projects>, call: Call<ImportSecrets>) -> Result<ImportedSecrets> {
    let Call { proof, input: ImportSecrets { env_file, .. }, writer, .. } = call;
    if env_file.expose().len() > MAX_ENV_FILE_KIB << 10 {
        return Err(Problem::too_large(format!("The .env file is over {MAX_ENV_FILE_KIB} KiB. Shorten it.")).into());
    }
    let variables = parse_env_file("The .env file", env_file.expose());
    let variables = variables.map_err(|fault| Problem::invalid_input(fault.to_string()))?;

    // As in a shell, the last of a name wins.
    let variables: BTreeMap<_, _> = variables.into_iter().map(|Variable { name, value }| (name, value)).collect();
    let (mut secrets, mut skipped) = (BTreeMap::new(), Vec::new());
    for (name, value) in variables {
        match name.parse::<SecretName>() {
            Ok(name) => drop(secrets.insert(name, value.into())),
            Err(problem) => skipped.push(SkippedVariable { name, reason: problem.detail }),
        }
    }
    let set = service.store_secrets(&proof, &writer, &secrets, Blank::ReplacesNothing).await?;
    let kept = secrets.keys().map(|name| name.to_string()).filter(|name| !set.contains(name)).collect();
    Ok(ImportedSecrets { set, kept, skipped, secrets: service.secret_list(proof.project_id).await?.secrets })
}
