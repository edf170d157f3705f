//! A project's secrets. Values go in, and never come out.

use std::collections::BTreeMap;

use crate::{
    Done, Plaintext, ProjectId, Timestamp, can, excerpt,
    operation::{operation, types},
    text::checked_text,
};

pub const MAX_ENV_FILE_KIB: usize = 512;

operation! {
    /// List the names of a project's secrets (environment variables). Values are never returned.
    ListSecrets: GET "/v1/projects/{projectId}/secrets",
    input: { project_id: ProjectId },
    output: SecretList,
    requires: can::ReadProject,
    credentials: Any,
    audit: "secret.list",

    /// Set secrets (environment variables), or replace their values: all of them or none. Sandboxes get them from
    /// their next command on.
    SetSecrets: POST "/v1/projects/{projectId}/secrets",
    input: {
        project_id: ProjectId,
        /// Each name with its value, such as `{"NPM_TOKEN": "…"}`.
        secrets: BTreeMap<SecretName, Plaintext>,
    },
    output: SecretList,
    requires: can::ManageSecrets,
    credentials: NotSessions,
    audit: "secret.set",

    /// Set secrets from the text of a `.env` (dotenv) file. A blank value replaces no secret, and none is deleted.
    ImportSecrets: POST "/v1/projects/{projectId}/secrets/import",
    input: {
        project_id: ProjectId,
        /// Lines of `NAME=value`. A `$` is only a character.
        env_file: Plaintext,
    },
    output: ImportedSecrets,
    requires: can::ManageSecrets,
    credentials: NotSessions,
    audit: "secret.import",

    /// Unset (delete) a secret.
    UnsetSecret: DELETE "/v1/projects/{projectId}/secrets/{name}",
    input: { project_id: ProjectId, name: SecretName },
    output: Done,
    requires: can::ManageSecrets,
    credentials: NotSessions,
    audit: "secret.unset",
}

types! {
    Secret {
        name: String,
        /// The agents that list it in `beeuni.yaml`, and so get it.
        agents: Vec<String>,
        /// The email of whoever set it last.
        updated_by: String,
        updated_at: Timestamp,
    }
    SecretList { secrets: Vec<Secret> }

    ImportedSecrets {
        set: Vec<String>,
        /// Those that are blank in the file, and keep the value that they had.
        kept: Vec<String>,
        skipped: Vec<SkippedVariable>,
        /// All that the project now has.
        secrets: Vec<Secret>,
    }
    /// One whose name no secret can have, such as `PATH`.
    SkippedVariable { name: String, reason: String }
}

/// What a sandbox's shell, network and CLI rest on. Compared without case, since the proxy variables have both.
const RESERVED_NAMES: &str = "ALL_PROXY BASHOPTS BASH_ENV HOME HTTPS_PROXY HTTP_PROXY IFS LOGNAME NODE_USE_ENV_PROXY \
    NO_PROXY PATH PWD SHELL SHELLOPTS USER LD_AUDIT LD_LIBRARY_PATH LD_PRELOAD GIT_DIR GIT_WORK_TREE";
const RESERVED_PREFIXES: [&str; 2] = ["BEEUNI_", "GIT_CONFIG"];

checked_text! {
    /// The name of an environment variable: up to 128 letters, digits and underscores, with no digit first.
    SecretName,
    |name| {
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_word || !(1..=128).contains(&name.len()) || name.starts_with(|first: char| first.is_ascii_digit()) {
            // What follows an equals sign is likely the value.
            return Err(format!(
                "{} cannot name a secret. Use up to 128 letters, digits and underscores, with no digit first.",
                excerpt(name.split_inclusive('=').next().unwrap_or_default())
            ));
        }
        let upper = name.to_ascii_uppercase();
        if RESERVED_NAMES.split(' ').any(|reserved| reserved == upper)
            || RESERVED_PREFIXES.iter().any(|prefix| upper.starts_with(prefix))
        {
            return Err(format!("{name} is a variable that the sandbox itself needs. Choose another name."));
        }
        Ok(name.to_owned())
    }
}
