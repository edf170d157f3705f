//! Random shares, grants and groups, against a plain model of the rules.

use std::collections::{BTreeMap, BTreeSet};

use beeuni_api::{
    projects::ListAgents,
    sessions::{GetSession, InterruptSession},
    skills::ListSkills,
    terminals::ListTerminals,
};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::*;

const STEPS: usize = 60;
const GROUP: &str = "group:crew";
const NARROWABLE: [(GrantKind, &str); 2] = [(GrantKind::Agent, "deployer"), (GrantKind::Skill, "payroll")];

#[derive(Debug, Default)]
struct Model<'a> {
    crew: BTreeSet<&'a str>,
    shares: BTreeMap<(SessionId, &'a str), ShareLevel>,
    grants: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

impl Model<'_> {
    fn names(&self, principal: &str, email: &str) -> bool {
        principal == email || principal == "project" || (principal == GROUP && self.crew.contains(email))
    }

    fn level(&self, session_id: SessionId, email: &str) -> Option<ShareLevel> {
        let theirs = self.shares.iter().filter(|((id, with), _)| *id == session_id && self.names(with, email));
        theirs.map(|(_, level)| *level).max()
    }

    fn may_use(&self, name: &str, email: &str) -> bool {
        self.grants.get(name).is_none_or(|holders| holders.iter().any(|holder| self.names(holder, email)))
    }
}

#[tokio::test]
async fn lists_and_direct_calls_agree_with_a_model_of_shares_and_grants() -> TestResult {
    let team = Team::start().await?;
    let (people, group) = ([&team.ada, &team.omar, &team.noor, &team.vera], team.ada.create_group("crew", &[]).await?);
    let principals: Vec<&str> = people.iter().map(|person| &*person.email).chain([GROUP]).collect();
    let mut sessions = Vec::new();
    for (owner, agent) in [(&team.omar, "builder"), (&team.omar, "deployer"), (&team.noor, "deployer")] {
        sessions.push((team.open(owner, agent).await?, owner, agent));
    }

    let (mut random, mut model, mut outcomes) = (StdRng::seed_from_u64(5), Model::default(), BTreeSet::new());
    for _ in 0..STEPS {
        let (&(session_id, owner, _), &(kind, name)) =
            (sessions.choose(&mut random).unwrap(), NARROWABLE.choose(&mut random).unwrap());
        let (&principal, &person) = (principals.choose(&mut random).unwrap(), people.choose(&mut random).unwrap());
        let with = if random.random_bool(0.25) { "project" } else { principal };
        let level = *ShareLevel::ALL.choose(&mut random).unwrap();
        match random.random_range(0..10) {
            0..=2 if share(owner, session_id, with, level).await.is_ok() => {
                _ = model.shares.insert((session_id, with), level)
            }
            0..=2 => assert!(with.contains('@'), "only a share with one person can be of no use"),
            3 | 4 => assert_eq!(
                unshare(owner, session_id, with).await.is_ok(),
                model.shares.remove(&(session_id, with)).is_some()
            ),
            5 => {
                team.assign(kind, name, &[principal]).await?;
                model.grants.entry(name).or_default().insert(principal);
            }
            6 => {
                let had = model.grants.get_mut(name).is_some_and(|holders| holders.remove(principal));
                assert_eq!(team.revoke(kind, name, principal).await.is_ok(), had);
            }
            7 => assert_eq!(team.reopen(kind, name).await.is_ok(), model.grants.remove(name).is_some()),
            _ => {
                let joins = !model.crew.remove(&*person.email);
                let opens_sessions = joins && model.shares.keys().any(|(_, with)| *with == GROUP);
                let is_allowed = !(opens_sessions && person.user_id == team.ada.user_id);
                assert_eq!(team.set_in_group(group, person, joins).await.is_ok(), is_allowed);
                model.crew.extend((joins && is_allowed).then_some(&*person.email));
            }
        }

        for person in people {
            let (email, project_id, visible) = (&*person.email, team.project_id, listed(person, team.listing()).await?);
            for &(session_id, owner, agent) in &sessions {
                let level =
                    if owner.email == person.email { Some(ShareLevel::Write) } else { model.level(session_id, email) };
                let writes =
                    level == Some(ShareLevel::Write) && email != &*team.vera.email && model.may_use(agent, email);
                let seen = [
                    visible.contains(&session_id),
                    person.call(GetSession { session_id }).await.is_ok(),
                    person.call(InterruptSession { session_id }).await.is_ok(),
                    person.call(ListTerminals { session_id }).await.is_ok(),
                ];
                assert_eq!(seen, [level.is_some(), level.is_some(), writes, writes], "{email} {session_id} {model:#?}");
                outcomes.insert((owner.email == person.email, seen));
            }
            let agents = person.call(ListAgents { project_id }).await?.agents;
            let has_agent = agents.iter().any(|agent| agent.name == "Deployer" && !agent.is_withheld);
            let has_skill =
                person.call(ListSkills { project_id }).await?.skills.iter().any(|skill| skill.name == "payroll");
            assert_eq!(
                [has_agent, has_skill],
                NARROWABLE.map(|(_, name)| model.may_use(name, email)),
                "{email} {model:#?}"
            );
        }
    }
    assert_eq!(outcomes.len(), 5, "the steps must reach each outcome: {outcomes:?}");
    team.server.finish().await
}
