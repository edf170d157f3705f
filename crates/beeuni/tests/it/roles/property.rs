//! Random people make random changes, and the real API agrees with the model after each.

use std::time::Duration;

use beeuni_api::{
    AccountId, AccountRole, Body, Client, GroupId, Handle, Operation, Permission, Principal, Problem, ProjectId,
    ProjectRole, Spec, Timestamp,
    accounts::{ListAccounts, ListMembers, RemoveMember, SetMember},
    assignments::{ExplainAccess, GrantAccountAccess, RevokeAccess, RevokeAccountAccess},
    audit::ListAudit,
    changes::MergeChange,
    groups::{AddToGroup, CreateGroup, RemoveGroupMember},
    projects::{CreateProject, GetProject, ListProjects, UpdateProject},
    roles::{CreateRole, UpdateRole},
    secrets::SetSecrets,
    sessions::StartSession,
};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::model::{Change, Given, Model, NEVER, Place, Role, Who};
use crate::support::*;

const HOUR: Duration = Duration::from_hours(1);
const PEOPLE: usize = 5;
const STEPS: usize = 150;

/// An operation for each permission that custom roles are made of here.
const PROBES: &[&Spec] = &[
    ListMembers::SPEC,
    CreateProject::SPEC,
    SetMember::SPEC,
    CreateGroup::SPEC,
    CreateRole::SPEC,
    ListAudit::SPEC,
    GetProject::SPEC,
    StartSession::SPEC,
    SetSecrets::SPEC,
    MergeChange::SPEC,
    UpdateProject::SPEC,
];

/// The first person owns the account throughout.
struct Company {
    start: Timestamp,
    account_id: AccountId,
    people: Vec<Person>,
    /// The people's, and then the service account's.
    users: Vec<(Principal, Client)>,
    groups: Vec<GroupId>,
    projects: Vec<ProjectId>,
}

impl Company {
    async fn found(server: &TestServer, model: &mut Model) -> TestResult<Self> {
        let mut people = vec![server.sign_up("owner").await?];
        for number in 1..PEOPLE {
            people.push(people[0].hire(server, &format!("person{number}")).await?);
        }
        model.members = [&[Some(AccountRole::Owner)][..], &[Some(AccountRole::Member); PEOPLE - 1]].concat();
        let (owner, mut groups, mut projects) = (&people[0], Vec::new(), Vec::new());
        for number in 0..3 {
            groups.push(owner.create_group(&format!("group{number}"), &[]).await?);
            projects.push(owner.create_project(&format!("project{number}")).await?.project_id);
            owner.create_role(&format!("role{number}"), &[Permission::ReadAccount]).await?;
            model.custom_roles.push(vec![Permission::ReadAccount]);
        }
        let mut users: Vec<_> = people.iter().map(|it| (it.email.clone().into(), Client::clone(it))).collect();
        let (bot, token) = owner.create_service_account("bot").await?;
        users.push((bot, server.client(&token)));
        Ok(Self { start: Timestamp::now(), account_id: owner.account_id, people, users, groups, projects })
    }

    fn principal(&self, who: Who) -> Principal {
        match who {
            Who::User(user) => self.users[user].0.clone(),
            Who::Group(group) => self.groups[group].into(),
        }
    }

    async fn make(&self, actor: usize, change: Change) -> Result<(), Problem> {
        let (client, account_id) = (&self.users[actor].1, self.account_id);
        match change {
            Change::Grant(Given { who, place, role, until }) => {
                let (principal, expires_at) =
                    (self.principal(who), (until != NEVER).then(|| self.start + HOUR * until));
                let role: Handle = match role {
                    Role::Account(role) => role.as_str().parse()?,
                    Role::Project(role) => role.as_str().parse()?,
                    Role::Custom(number) => format!("role{number}").parse()?,
                };
                match place {
                    Some(at) => client.call(granting(self.projects[at], principal, role, expires_at)).await.map(drop),
                    None => client.call(GrantAccountAccess { account_id, principal, role, expires_at }).await.map(drop),
                }
            }
            Change::Revoke(who, Some(at)) => {
                let (project_id, principal) = (self.projects[at], self.principal(who));
                client.call(RevokeAccess { project_id, principal, role: None }).await.map(drop)
            }
            Change::Revoke(who, None) => client
                .call(RevokeAccountAccess { account_id, principal: self.principal(who), role: None })
                .await
                .map(drop),
            Change::AddToGroup { group, user } => {
                let (group_id, members) = (self.groups[group], vec![self.principal(Who::User(user))]);
                client.call(AddToGroup { account_id, group_id, members }).await.map(drop)
            }
            Change::RemoveFromGroup { group, user } => {
                let (group_id, member) = (self.groups[group], self.principal(Who::User(user)));
                client.call(RemoveGroupMember { account_id, group_id, member }).await.map(drop)
            }
            Change::EditRole(number, asked) => {
                let (role, permissions) = (format!("role{number}").parse()?, Some(asked));
                client.call(UpdateRole { account_id, role, name: None, description: None, permissions }).await.map(drop)
            }
            Change::SetMember(user, role) => {
                client.call(SetMember { account_id, email: self.people[user].email.clone(), role }).await.map(drop)
            }
            Change::RemoveMember(user) => {
                client.call(RemoveMember { account_id, user_id: self.people[user].user_id }).await.map(drop)
            }
        }
    }

    /// Checks, lists and explanations all say of one user what the model says.
    async fn compare(&self, model: &Model, user: usize, project: usize) -> TestResult {
        let ((principal, client), project_id) = (&self.users[user], self.projects[project]);
        let held = |place| Vec::from_iter(Permission::ALL.iter().copied().filter(|it| model.holds(user, place, *it)));
        for spec in PROBES {
            let place = spec.path().contains("{projectId}").then_some(project);
            let path = spec.path().replace("{projectId}", project_id.as_str());
            let path = path.replace("{accountId}", self.account_id.as_str()).replace(['{', '}'], "");
            // Input is read after access is decided, so a bad one shows the decision and changes nothing.
            let request = http::Request::builder().method(spec.method()).uri(format!("{path}?not_a_field=1"));
            let status = client.send(request.body(Body::from("[]"))?).await?.status();
            let expected = if model.holds(user, place, spec.permission.unwrap()) { 400 } else { 403 };
            assert_eq!(status.as_u16(), expected, "{} by user {user} in {model:?}", spec.name);
        }

        let listed = client.call(ListProjects {}).await?.projects;
        let open =
            (0..3).filter(|at| model.holds(user, Some(*at), Permission::ReadProject)).map(|at| self.projects[at]);
        assert_eq!(Vec::from_iter(listed.iter().map(|it| it.project_id)), Vec::from_iter(open), "{user}: {model:?}");
        let mut accounts = client.call(ListAccounts {}).await?.accounts;
        accounts.retain(|account| account.account_id == self.account_id);
        let expected = Some(held(None)).filter(|held| held.contains(&Permission::ReadAccount));
        assert_eq!(accounts.pop().map(|account| account.permissions), expected, "{user}: {model:?}");

        let mut expected = held(Some(project));
        expected.retain(|permission| permission.least_project_role().is_some());
        let shown = client.call(GetProject { project_id }).await.map(|project| project.permissions);
        assert_eq!(shown.unwrap_or_default(), expected, "{user}: {model:?}");
        let explain = ExplainAccess { project_id, principal: Some(principal.clone()), permission: None };
        let verdicts = self.people[0].call(explain).await.map(|it| it.verdicts).unwrap_or_default();
        assert_eq!(Vec::from_iter(verdicts.iter().filter(|it| it.allowed).map(|it| it.permission)), expected);
        Ok(())
    }
}

fn any_change(random: &mut StdRng, model: &Model) -> Change {
    let (user, person) = (random.random_range(1..=PEOPLE), random.random_range(1..PEOPLE));
    let (group, custom) = (random.random_range(0..3), random.random_range(0..3));
    let who = if random.random_bool(0.6) { Who::User(user) } else { Who::Group(group) };
    let place: Place = random.random_bool(0.55).then(|| random.random_range(0..3));
    let on_account = *AccountRole::ALL.choose(random).unwrap();
    match random.random_range(0..20) {
        0..=8 => {
            let role = match place {
                _ if random.random_bool(0.5) => Role::Custom(custom),
                Some(_) => Role::Project(*ProjectRole::ALL.choose(random).unwrap()),
                None => Role::Account(on_account),
            };
            let until = if random.random_bool(0.6) { NEVER } else { model.now + random.random_range(1..4) };
            Change::Grant(Given { who, place, role, until })
        }
        9 | 10 => model.given.choose(random).map_or(Change::Revoke(who, place), |it| Change::Revoke(it.who, it.place)),
        11..=13 => Change::AddToGroup { group, user },
        14 => {
            let (group, user) = model.grouped.choose(random).copied().unwrap_or((group, user));
            Change::RemoveFromGroup { group, user }
        }
        15..=17 => Change::EditRole(custom, (0..4).filter_map(|_| PROBES.choose(random)?.permission).collect()),
        18 if random.random_bool(0.5) => Change::RemoveMember(person),
        _ => Change::SetMember(person, if random.random_bool(0.6) { AccountRole::Member } else { on_account }),
    }
}

async fn run(seed: u64) -> TestResult {
    let (server, mut model, random) = (TestServer::start().await?, Model::default(), &mut StdRng::seed_from_u64(seed));
    let company = Company::found(&server, &mut model).await?;
    let (mut made_by_others, mut refused) = (0, 0);
    for _ in 0..STEPS {
        if random.random_bool(0.06) {
            server.advance(HOUR)?;
            model.pass_an_hour();
        }
        let change = any_change(random, &model);
        let first = random.random_range(0..PEOPLE);
        // Each of the others tries, and then the owner, until one may.
        for actor in (0..PEOPLE).map(|turn| 1 + (first + turn) % PEOPLE).chain([0]) {
            let (outcome, next) = (company.make(actor, change.clone()).await, model.after(actor, &change));
            assert_eq!(outcome.is_ok(), next.is_some(), "{change:?} by user {actor}: {outcome:?} in {model:?}");
            let Some(next) = next else {
                assert!([400, 403, 404, 409].contains(&status(outcome)));
                refused += 1;
                continue;
            };
            for place in [None, Some(0), Some(1), Some(2)] {
                let is_raised =
                    |it: &&Permission| next.holds_until(actor, place, **it) > model.holds_until(actor, place, **it);
                assert_eq!(Permission::ALL.iter().find(is_raised), None, "{change:?} by user {actor} in {model:?}");
            }
            made_by_others += usize::from(actor != 0);
            model = next;
            break;
        }
        company.compare(&model, random.random_range(1..=PEOPLE), random.random_range(0..3)).await?;
    }
    assert!(made_by_others > 20 && refused > 20, "the run tried too little: {made_by_others}, {refused}");
    server.finish().await
}

#[tokio::test]
async fn the_api_agrees_with_the_model_and_nobody_raises_their_own_access() -> TestResult {
    tokio::try_join!(run(1), run(2)).map(drop)
}
