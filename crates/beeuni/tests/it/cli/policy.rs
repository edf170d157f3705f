//! Adding and removing connectors, and their policy.

use super::shell::Shell;
use crate::{
    connectors::{TRACKER, Workspace},
    support::*,
};

#[tokio::test]
async fn a_connector_is_added_and_put_under_rules() -> TestResult {
    let (here, service) = (Workspace::open().await?, Service::echoing().await?);
    here.push(&[("tracker.yaml", TRACKER)]).await?;
    let shell = Shell::of(&here.server, &here.ada)?.with("URL", &service.url);
    assert_prints!(
        shell,
        "policy",
        r#"
        beeuni connectors policy ls
        beeuni connectors add tracker --provider openapi --base-url $URL
        beeuni connectors add tracker --provider openapi --spec tracker.yaml --base-url $URL --auth sk-123
        beeuni connectors add tracker --provider OpenAPI --spec tracker.yaml --base-url $URL --header 'Api-Version: 2'
        beeuni connectors add --slug crm --provider openapi --url tracker.yaml --base-url $URL --auth '{"type": "api_key", "name": "X-Key"}'
        beeuni connectors policy add 'tracker.*' ask --second-person --risk destructive
        beeuni connectors policy add tracker.create_issue allow --when 'body.team=sandbox-*' --when 'body.title=["a", "b"]'
        beeuni connectors policy add tracker.delete_issue block --risk destructive
        beeuni connectors policy add tracker.remove_issue block --position 1 | tail -n 1
        beeuni connectors policy rm tracker.remove_issue --yes | tail -n 1
        beeuni connectors policy add tracker block
        beeuni connectors policy add 'crm.*' allow --second-person
        beeuni connectors policy add 'crm.*' block --when 'body.amount>=100'
        beeuni connectors policy explain tracker.create_issue '{"body": {"title": "a", "team": "sandbox-1"}}'
        beeuni connectors policy explain tracker.create_issue '{"body": {"title": "c"}}'
        beeuni connectors policy explain tracker.delete_issue --json
        beeuni connectors policy set ask | tail -n 1
        beeuni connectors policy set block
        beeuni connectors policy rm 9
        beeuni files cat beeuni.yaml | tail -n +9
        beeuni connectors rm crm --yes
        beeuni audit ls --action policy.add_rule --limit 1 --json | grep -o '"action": *"[^"]*"'
        "#
    );
    here.server.finish().await
}
