use GrantKind::{Account, Agent, Skill};
use beeuni_api::{
    accounts::RemoveMember,
    agents::{AddAgent, RemoveAgent, UpdateAgent},
    assignments::ExplainAccess,
    audit::ListAudit,
    connections::{ListConnectorAccounts, RemoveConnectorAccount, UpdateConnectorAccount},
    connectors::CallAction,
    grants::ListProjectGrants,
    projects::ListAgents,
    sessions::{DeleteSession, GetSession, SendMessage, SessionStatus},
};

use super::*;

impl Team {
    fn grants(&self) -> ListProjectGrants {
        ListProjectGrants { project_id: self.project_id, kind: None, query: None, limit: None, cursor: None }
    }

    async fn narrowed(&self, listing: ListProjectGrants) -> TestResult<Vec<String>> {
        let grants = self.ada.call(listing).await?.grants.into_iter();
        Ok(grants.map(|grant| format!("{} {}", grant.name, grant.holders.len())).collect())
    }

    async fn agents_of(&self, who: &Person) -> TestResult<Vec<(String, bool)>> {
        let agents = who.call(ListAgents { project_id: self.project_id }).await?.agents;
        Ok(agents.into_iter().map(|agent| (agent.name, agent.is_withheld)).collect())
    }

    async fn key_of(&self, who: &Person, account: Option<&str>) -> Result<String, Problem> {
        let (project_id, tool, account) = (self.project_id, "tracker.list_issues".into(), account.map(Into::into));
        who.call(CallAction { project_id, tool, args: None, account, reason: None, select: None }).await?;
        Ok(self.last_key())
    }
}

#[tokio::test]
async fn an_agent_stays_narrowed_even_to_nobody_until_it_is_reopened() -> TestResult {
    let team = Team::start().await?;
    let (Team { ada, omar, noor, .. }, project_id) = (&team, team.project_id);
    let group = team.ada.create_group("Platform", &[omar]).await?;
    team.assign(Agent, " DEPLOYER ", &["group:platform", &noor.email]).await?;
    team.open(omar, "deployer").await?;
    assert_refused(team.open(ada, "Deployer").await, 403, "only for those who have a grant");
    assert_eq!(team.agents_of(ada).await?, [("builder".into(), false), ("Deployer".into(), true)]);
    assert_eq!(team.agents_of(&team.vera).await?, [("builder".into(), false)]);

    team.delete_group(group).await?;
    ada.call(RemoveMember { account_id: team.project.account_id, user_id: noor.user_id }).await?;
    ada.share_project(&team.project, noor, ProjectRole::Member).await?;
    ada.call(RemoveAgent { project_id, name: "deployer".into() }).await?;
    assert_eq!(team.narrowed(team.grants()).await?, ["deployer 0"]);
    ada.call(AddAgent::from(UpdateAgent::named(project_id, "deployer".into()))).await?;
    for person in [ada, omar, noor] {
        assert_eq!(status(team.open(person, "deployer").await), 403);
    }

    team.reopen(Agent, "deployer").await?;
    team.open(noor, "deployer").await?;
    team.assign(Agent, "builder", &[]).await?;
    assert_refused(noor.call(new_session(&team.project, "Hi")).await, 403, "beeuni agents ls");

    let assigned = ListAudit { action: Some("grant.assign".into()), ..crate::audit::events_of(ada.account_id) };
    let targets: Vec<_> = ada.call(assigned).await?.events.into_iter().filter_map(|event| event.target).collect();
    assert_eq!(targets, ["agent builder to nobody", "agent deployer to group:Platform, noor@example.com"]);
    team.server.finish().await
}

#[tokio::test]
async fn losing_an_agents_grant_stops_its_sessions_and_their_children_and_leaves_them_readable() -> TestResult {
    let team = Team::start().await?;
    let omar = &team.omar;
    let group = team.ada.create_group("Platform", &[omar]).await?;
    let is_stopped =
        async |session_id| TestResult::Ok(omar.call(GetSession { session_id }).await?.status == SessionStatus::Stopped);
    let (kept, parent) = (team.open(omar, "builder").await?, team.open(omar, "deployer").await?);
    let child = omar.run(parent, "beeuni sessions new --agent builder").await?.stdout.trim().parse()?;

    team.assign(Agent, "deployer", &[]).await?;
    for session_id in [parent, child] {
        assert_refused(omar.call(SendMessage { session_id, text: "Hi".into() }).await, 403, "have a grant");
        eventually("the stop", async || is_stopped(session_id).await).await?;
    }
    team.assign(Agent, "deployer", &["group:Platform"]).await?;
    omar.run(parent, "true").await?;
    team.set_in_group(group, omar, false).await?;
    eventually("the stop", async || is_stopped(parent).await).await?;

    assert!(!is_stopped(kept).await?);
    omar.call(transcript_of(parent)).await?;
    omar.call(DeleteSession { session_id: parent }).await?;
    team.server.finish().await
}

#[tokio::test]
async fn a_narrowed_skill_is_in_no_list_or_prompt_of_anyone_else() -> TestResult {
    let team = Team::start().await?;
    let (Team { omar, noor, .. }, model) = (&team, ScriptedModel::of(&team.ada).await?);
    team.assign(Skill, "Payroll", &[&omar.email]).await?;

    for (number, (person, may)) in [(omar, true), (noor, false)].into_iter().enumerate() {
        let mcp = team.server.mcp(&person.token);
        let all = mcp.text("read_skill", json!({ "project_id": team.project_id })).await?;
        assert!(all.contains("release") && all.contains("payroll") == may, "{all}");
        let (_, is_refused) =
            mcp.outcome("read_skill", json!({ "project_id": team.project_id, "name": "payroll" })).await?;
        assert_eq!(is_refused, !may);

        model.calls("skill", json!({ "name": "payroll" })).says("Done.");
        person.settled(person.start_session(&team.project, "Pay").await?.session_id).await?;
        let seen = model.request(2 * number + 1).await?;
        assert_eq!([seen.system.contains("Run the payroll"), seen.last().contains("Pay everyone")], [may, may]);
    }
    assert_says(
        &Checkout::of(&team.project, &noor.token).await?.git("show HEAD:skills/payroll/SKILL.md").await?,
        "Pay",
    );
    model.finish()?;
    team.server.finish().await
}

#[tokio::test]
async fn a_narrowed_account_stays_so_when_it_is_renamed_or_its_key_is_replaced() -> TestResult {
    let team = Team::start().await?;
    let (Team { ada, omar, noor, .. }, project_id) = (&team, team.project_id);
    let accounts_of =
        async |who: &Person| who.call(ListConnectorAccounts { project_id, connector: "tracker".into() }).await;
    team.give_key(ada, "project", "live", "live-key").await?;
    team.assign(Account, "Tracker/Live", &[&omar.email]).await?;
    assert_eq!(team.key_of(omar, None).await?, "live-key");
    assert_refused(team.key_of(noor, None).await, 409, "takes a grant");
    assert_eq!(accounts_of(noor).await?.accounts, []);
    assert!(accounts_of(ada).await?.accounts[0].is_withheld);
    let shown = team.server.mcp(&noor.token).call("list_connectors", json!({ "project_id": project_id })).await?;
    assert_eq!(shown["connectors"][0]["connected"], false);

    team.give_key(ada, "project", "test", "test-key").await?;
    team.give_key(ada, "project", "live", "new-live-key").await?;
    let (connector, account, label) = ("tracker".into(), "live".into(), Some("prod".parse()?));
    let renamed =
        ada.call(UpdateConnectorAccount { project_id, connector, account, label, is_default: Some(true) }).await?;
    assert_eq!(team.narrowed(team.grants()).await?, ["tracker/prod 1"]);
    assert_eq!([team.key_of(omar, None).await?, team.key_of(noor, None).await?], ["new-live-key", "test-key"]);
    for (person, name) in [(noor, "prod"), (noor, renamed.id.as_str()), (ada, "prod")] {
        assert_refused(team.key_of(person, Some(name)).await, 404, "Name one of: \"test\"");
    }

    ada.call(RemoveConnectorAccount { project_id, connector: "tracker".into(), account: "prod".into() }).await?;
    assert!(team.narrowed(team.grants()).await?.is_empty());
    team.server.finish().await
}

#[tokio::test]
async fn a_grant_is_explained_and_nobody_takes_one_by_joining_its_group() -> TestResult {
    let team = Team::start().await?;
    let (Team { ada, omar, noor, .. }, account_id) = (&team, team.project.account_id);
    let group_id = team.ada.create_group("Platform", &[omar]).await?;
    team.assign(Agent, "deployer", &["group:platform"]).await?;
    team.assign(Skill, "payroll", &[]).await?;
    let explained = async |asker: &Person, about: &Person| {
        let asked =
            ExplainAccess { project_id: team.project_id, principal: Some(about.user_id.into()), permission: None };
        let grants = asker.call(asked).await?.grants.into_iter();
        TestResult::Ok(grants.map(|it| format!("{} {} {}", it.name, it.allowed, it.reason)).collect::<Vec<_>>())
    };
    let through_the_group = "deployer true By a grant to group:Platform.";
    let by_nobody = "payroll false It is narrowed, and no grant names them or a group of theirs.";
    assert_eq!(explained(ada, omar).await?, [through_the_group, by_nobody]);
    assert_eq!(explained(omar, omar).await?, [through_the_group]);
    assert!(explained(noor, omar).await?.is_empty());

    team.give_custom_role(noor, &[Permission::ManageGroups, Permission::StartSessions]).await?;
    let join = || AddToGroup { account_id, group_id, members: vec![noor.user_id.into()] };
    assert_refused(noor.call(join()).await, 403, "grants.manage");
    team.assign(Agent, "deployer", &[&noor.email]).await?;
    noor.call(join()).await?;
    team.server.finish().await
}

#[tokio::test]
async fn grants_are_paged_and_searched_and_a_mistake_narrows_nothing() -> TestResult {
    let team = Team::start().await?;
    let (Team { omar, noor, .. }, stranger) = (&team, team.server.sign_up("stranger").await?);
    team.give_key(&team.ada, "me", "own", "adas-key").await?;
    assert_refused(team.assign(Agent, "deploier", &[]).await, 404, "deployer");
    assert_refused(team.assign(Skill, "beeuni", &[]).await, 404, "guides take no grant");
    assert_refused(team.assign(Account, "tracker/own", &[]).await, 404, "that the project shares");
    assert_eq!(status(team.assign(Agent, "builder", &[&omar.email, &stranger.email]).await), 404);
    assert_refused(team.assign(Agent, "builder", &[&*omar.email; 101]).await, 413, "Use a group");
    assert_refused(team.revoke(Agent, "builder", &omar.email).await, 404, "not narrowed");
    assert_refused(team.reopen(Agent, "builder").await, 404, "not narrowed");
    assert!(team.narrowed(team.grants()).await?.is_empty());

    for (kind, name) in [(Agent, "deployer"), (Skill, "payroll"), (Skill, "release")] {
        team.assign(kind, name, &[&omar.email, omar.user_id.as_str()]).await?;
    }
    assert_refused(team.revoke(Skill, "release", &noor.email).await, 404, "no grant of their own");
    assert_eq!(team.revoke(Skill, "release", &omar.email).await?.holders, []);
    let cursor = team.ada.call(ListProjectGrants { limit: Some(1), ..team.grants() }).await?.next_cursor;
    assert_eq!(team.narrowed(ListProjectGrants { cursor, ..team.grants() }).await?, ["payroll 1", "deployer 1"]);
    assert_eq!(team.narrowed(ListProjectGrants { kind: Some(Agent), ..team.grants() }).await?, ["deployer 1"]);
    assert_eq!(team.narrowed(ListProjectGrants { query: Some("LEAS".into()), ..team.grants() }).await?, ["release 0"]);
    team.server.finish().await
}
