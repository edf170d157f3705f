//! Connecting accounts to connectors.

use super::shell::Shell;
use crate::{connectors::*, support::*};

#[tokio::test]
async fn accounts_are_connected_chosen_renamed_and_removed() -> TestResult {
    let service = Service::echoing().await?;
    let oauth = "{ type: oauth, authorization_url: https://id.example/auth, token_url: https://id.example/token }";
    let more =
        format!("    auth: {{ type: basic }}\n  wiki: {{ provider: http, base_url: {}, auth: {oauth} }}", service.url);
    let workspace = Workspace::with_tracker(&service, &more).await?;
    assert_prints!(
        Shell::of(&workspace.server, &workspace.ada)?,
        "connector_accounts",
        r"
        beeuni connectors accounts tracker
        beeuni connectors call tracker.list_issues
        beeuni connectors connect tracker --owner project --label 'Our team'
        beeuni connectors credential tracker
        echo just-a-key | beeuni connectors credential tracker
        printf '\xef\xbb\xbfada:first-password\r\n' | beeuni connectors credential tracker
        echo second-password | beeuni connectors credential tracker --username ada --label work
        beeuni connectors call tracker.list_issues
        beeuni connectors accounts tracker --default work
        beeuni connectors call tracker.list_issues --json
        beeuni connectors accounts tracker --rename personal --label home
        beeuni connectors accounts tracker --remove work
        beeuni connectors accounts tracker --remove work --yes
        beeuni connectors accounts tracker
        beeuni connectors accounts tracker --reusable
        beeuni connectors oauth-client tracker
        beeuni connectors oauth-client wiki
        echo the-secret | beeuni connectors oauth-client wiki --client-id 1234 --secret-stdin
        beeuni connectors oauth-client wiki --remove --yes
        "
    );
    workspace.server.finish().await
}

#[tokio::test]
async fn a_terminal_says_where_a_key_will_go_and_does_not_show_it() -> TestResult {
    let service = Service::echoing().await?;
    let workspace = Workspace::with_tracker(&service, "").await?;
    let shell = Shell::of(&workspace.server, &workspace.ada)?;
    let terminal = shell.terminal().await?;
    terminal.enter("beeuni connectors credential tracker", &format!("Paste the key for {}", service.url)).await?;
    terminal.hides_typing().await?;
    assert!(!terminal.enter("typed-key-4f9a", "Connected tracker").await?.contains("typed-key"));
    workspace.call("tracker.list_issues", serde_json::json!({})).await?;
    assert_eq!(service.last().header("authorization"), "Bearer typed-key-4f9a");
    workspace.server.finish().await
}
