use super::*;
use crate::web::browser::{HOSTILE, walk};

#[tokio::test]
async fn a_session_is_shared_and_an_agent_is_narrowed_in_the_browser() -> TestResult {
    let team = Team::start().await?;
    let (Team { ada, omar, noor, .. }, model) = (&team, ScriptedModel::of(&team.ada).await?);
    team.ada.create_group("Design", &[omar]).await?;
    team.give_key(ada, "project", HOSTILE, "live-key").await?;
    for answer in ["The page is in `contact.html`.", "It now asks for a phone number.", "The invoices add up."] {
        model.says(answer);
    }
    let own = ada.start_session(&team.project, "Add a contact page").await?;
    ada.settled(own.session_id).await?;
    share(ada, own.session_id, &noor.email, ShareLevel::Write).await?;
    noor.say(own.session_id, "Ask for a phone number too").await?;
    ada.settled(own.session_id).await?;
    let other = omar.start_session(&team.project, "Check the invoices").await?;
    omar.settled(other.session_id).await?;
    share(omar, other.session_id, "project", ShareLevel::Read).await?;

    walk("sharing", &team.server, json!({ "email": ada.email, "own": own.url, "project_id": team.project_id })).await?;
    let sharing = ada.call(GetSharing { session_id: own.session_id }).await?;
    let shares: Vec<_> = sharing.shares.iter().map(|share| (&*share.principal.name, share.level)).collect();
    assert_eq!((sharing.project, shares, sharing.writers), (None, vec![("group:Design", ShareLevel::Write)], vec![]));
    model.finish()?;
    team.server.finish().await
}
