//! An edit that its caller may not land.

use beeuni_api::{
    connectors::{ListConnectors, Provider},
    declarations::{AddConnector, RemoveConnector},
    policy::{Fallback, GetPolicy, SetPolicy},
};

use super::*;

#[tokio::test]
async fn a_members_edit_does_nothing_until_it_is_merged() -> TestResult {
    let (team, service) = (Team::start().await?, Service::echoing().await?);
    let Team { omar, clone, project_id, .. } = &team;
    let (project_id, before) = (*project_id, team.main().await?);
    let connectors = async || omar.call(ListConnectors { project_id, connector: None }).await.unwrap().connectors.len();
    let (provider, slug, url) = (Some(Provider::Mcp), Some("crm".into()), Some(service.url.clone()));
    let addition = AddConnector { provider, slug, url, ..AddConnector::to(project_id) };

    let proposal = omar.call(addition.clone()).await?.change_request.unwrap();
    assert!(proposal.detail.contains(&proposal.url) && proposal.url.ends_with("/changes/1"), "{proposal:?}");
    assert_eq!(omar.call(addition).await?.change_request, Some(proposal));
    assert_eq!((team.main().await?, connectors().await, service.received().len()), (before, 0, 0));

    let merged = team.merge(&team.ada, 1).await?;
    assert_eq!((&*merged.title, &*merged.author, connectors().await), ("Add the connector crm", &*omar.email, 1));
    assert_eq!(clone.git(&format!("ls-remote origin {}", merged.branch)).await?, "");

    let removal = omar.call(RemoveConnector { project_id, connector: "crm".into() }).await?;
    assert_eq!((removal.removed, removal.change_request.unwrap().number, connectors().await), (false, 2, 1));
    let policy = omar.call(SetPolicy { project_id, default: Some(Fallback::Allow), rules: None }).await?;
    assert_eq!((policy.default, policy.change_request.unwrap().number), (Fallback::AskOnWrite, 3));
    team.merge(&team.ada, 3).await?;
    assert_eq!(omar.call(GetPolicy { project_id }).await?.default, Fallback::Allow);
    team.finish().await
}
