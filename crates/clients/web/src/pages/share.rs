//! The forms of a session's Share dialog.

use beeuni_api::{
    PrincipalInfo,
    groups::ListPrincipals,
    shares::{DismissWriter, ShareSession, UnshareSession, WHOLE_PROJECT},
};

use crate::{Result, frame::Frame, respond::redirect, visit::Visit};

const MAX_SUGGESTIONS: u32 = 200;

/// Names to offer in a field that takes a principal. Any other can be typed.
pub async fn suggestions(visit: &Visit, frame: &Frame) -> Result<Vec<PrincipalInfo>> {
    let first =
        ListPrincipals { account_id: frame.account_id, search: None, limit: Some(MAX_SUGGESTIONS), cursor: None };
    Ok(visit.call(first).await?.principals)
}

/// With the dialog still open.
fn show_again(visit: &Visit) -> Result {
    redirect(&format!("{}?share", visit.uri.path()))
}

pub async fn share(visit: Visit) -> Result {
    let (with, level) = (visit.form.text("with").into(), visit.form.parse_filled("level")?);
    visit.call(ShareSession { session_id: visit.session_id()?, with, level }).await?;
    show_again(&visit)
}

pub async fn unshare(visit: Visit) -> Result {
    visit.call(UnshareSession { session_id: visit.session_id()?, with: visit.form.text("target").into() }).await?;
    show_again(&visit)
}

pub async fn set_for_project(visit: Visit) -> Result {
    let (session_id, with) = (visit.session_id()?, WHOLE_PROJECT.into());
    match visit.form.parse_filled("project_level")? {
        None => visit.call(UnshareSession { session_id, with }).await?,
        level => visit.call(ShareSession { session_id, with, level }).await?,
    };
    show_again(&visit)
}

pub async fn dismiss(visit: Visit) -> Result {
    visit.call(DismissWriter { session_id: visit.session_id()?, writer: visit.form.text("target").into() }).await?;
    redirect(visit.uri.path())
}
