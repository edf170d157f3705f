//! A project's secrets.

use askama::Template;
use beeuni_api::secrets::{ImportSecrets, ImportedSecrets, ListSecrets, Secret, SetSecrets, UnsetSecret};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "secrets.html")]
struct SecretsPage {
    visit: Visit,
    frame: Frame,
    secrets: Vec<Secret>,
    imported: Option<ImportedSecrets>,
}

pub async fn show(visit: Visit) -> Result {
    let secrets = visit.call(ListSecrets { project_id: visit.project_id()? }).await?.secrets;
    render(&SecretsPage { frame: Frame::load(&visit).await?, visit, secrets, imported: None })
}

pub async fn import(visit: Visit) -> Result {
    let env_file = visit.form.text("env_file").into();
    let imported = visit.call(ImportSecrets { project_id: visit.project_id()?, env_file }).await?;
    let secrets = imported.secrets.clone();
    render(&SecretsPage { frame: Frame::load(&visit).await?, visit, secrets, imported: Some(imported) })
}

pub async fn set(visit: Visit) -> Result {
    // A browser sends each line break as CRLF, which would spoil a key in PEM.
    let value = visit.form.lines("value");
    let secrets = [(visit.form.parse("name")?, value.into())].into();
    visit.call(SetSecrets { project_id: visit.project_id()?, secrets }).await?;
    visit.reload()
}

pub async fn unset(visit: Visit) -> Result {
    visit.call(UnsetSecret { project_id: visit.project_id()?, name: visit.form.parse("target")? }).await?;
    visit.reload()
}
