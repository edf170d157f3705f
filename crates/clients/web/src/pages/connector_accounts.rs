//! The forms in the accounts section of a connector's page.

use beeuni_api::connections::{RemoveConnectorAccount, UpdateConnectorAccount};

use crate::{Result, visit::Visit};

pub async fn edit(visit: Visit) -> Result {
    let (form, project_id, connector) = (&visit.form, visit.project_id()?, visit.connector());
    let (label, is_default) = (Some(form.parse("label")?), Some(form.has("is_default", "yes")));
    visit
        .call(UpdateConnectorAccount { project_id, connector, account: form.text("target").into(), label, is_default })
        .await?;
    visit.reload()
}

pub async fn remove(visit: Visit) -> Result {
    let account = visit.form.text("target").into();
    visit
        .call(RemoveConnectorAccount { project_id: visit.project_id()?, connector: visit.connector(), account })
        .await?;
    visit.reload()
}
