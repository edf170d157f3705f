//! Writes and deletes one file on the default branch, and never a version that the caller has not seen.

use std::sync::Arc;

use beeuni_api::{
    Problem,
    changes::Edited,
    excerpt,
    files::{DeleteRepositoryFile, WriteRepositoryFile},
};
use beeuni_core::{Call, Result, Routes};

use crate::{Projects, edits::Edit, files::in_repository};

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(write_file).add(delete_file);
}

fn require_version(edit: &Edit<'_>, path: &str, seen: Option<&str>) -> Result<(), Problem> {
    let what_happened = match (edit.files.version(path).as_deref(), seen) {
        (present, seen) if present == seen => return Ok(()),
        (Some(_), None) => "is there already. Edit that file, or choose another name.",
        (Some(_), Some(_)) => "has changed since you read it. Look at the newer version, and try again.",
        (None, _) => "has been deleted since you read it. Add it as a new file, if it is still wanted.",
    };
    Err(Problem::conflict(format!("{} {what_happened}", excerpt(path))).with_code("file_changed"))
}

fn or_else(message: Option<String>, verb: &str, path: &str) -> String {
    message.filter(|message| !message.trim().is_empty()).unwrap_or_else(|| format!("{verb} {path}"))
}

async fn write_file(
    service: Arc<Projects>,
    Call { proof, input, writer, .. }: Call<WriteRepositoryFile>,
) -> Result<Edited> {
    let WriteRepositoryFile { path, content, version, message, propose, .. } = input;
    let path = in_repository(&path).to_owned();
    let message = or_else(message, if version.is_some() { "Update" } else { "Add" }, &path);
    let change = move |edit: &mut Edit<'_>| {
        require_version(edit, &path, version.as_deref())?;
        edit.write(&path, content.clone());
        edit.propose = propose == Some(true);
        Ok(message.clone())
    };
    service.edit(&proof, &writer, change).await
}

async fn delete_file(
    service: Arc<Projects>,
    Call { proof, input, writer, .. }: Call<DeleteRepositoryFile>,
) -> Result<Edited> {
    let DeleteRepositoryFile { path, version, message, propose, .. } = input;
    let path = in_repository(&path).to_owned();
    let message = or_else(message, "Delete", &path);
    let change = move |edit: &mut Edit<'_>| {
        require_version(edit, &path, Some(&version))?;
        edit.remove(&path);
        edit.propose = propose == Some(true);
        Ok(message.clone())
    };
    service.edit(&proof, &writer, change).await
}
