//! The CLI, as people type it into a shell. `INSTA_UPDATE=always` rewrites the snapshots.

/// Runs each line, and compares what they all print, and their exit codes, with the snapshot of this name.
macro_rules! assert_prints {
    ($shell:expr, $name:literal, $lines:expr) => {
        let transcript = $shell.transcript($lines).await?;
        insta::with_settings!({ filters => super::shell::VOLATILE.to_vec(), omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!($name, transcript);
        });
    };
}

mod accounts;
mod changes;
mod clients;
mod connectors;
mod copy;
mod diffs;
mod folder;
mod interactive;
mod login;
mod people;
mod policy;
mod projects;
mod remote_shell;
mod repository;
mod review;
mod roles;
mod sessions;
mod sharing;
pub mod shell;
mod ship;
mod sign_in;
mod terminal;
mod tool;
