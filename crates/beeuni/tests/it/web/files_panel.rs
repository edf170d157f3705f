use serde_json::json;

use super::browser::walk;
use crate::support::*;

#[tokio::test]
async fn files_are_browsed_edited_and_uploaded_and_no_save_undoes_a_change_in_the_sandbox() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let session = mira.open_sandbox(&mira.create_project("Storefront").await?).await?;
    let given = json!({ "session_url": session.url, "session_id": session.session_id, "token": mira.token });
    walk("files-panel", &server, given).await?;
    server.finish().await
}
