//! The rules of access, as simply as they can be said. Time is in whole hours.

use beeuni_api::{AccountRole, Permission, ProjectRole};

pub const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    /// The last one is a service account.
    User(usize),
    Group(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Account(AccountRole),
    Project(ProjectRole),
    Custom(usize),
}

/// A project, or the whole account.
pub type Place = Option<usize>;

#[derive(Clone, Copy, Debug)]
pub struct Given {
    pub who: Who,
    pub place: Place,
    pub role: Role,
    pub until: u32,
}

#[derive(Clone, Debug)]
pub enum Change {
    Grant(Given),
    Revoke(Who, Place),
    AddToGroup { group: usize, user: usize },
    RemoveFromGroup { group: usize, user: usize },
    EditRole(usize, Vec<Permission>),
    SetMember(usize, AccountRole),
    RemoveMember(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub now: u32,
    /// For each person.
    pub members: Vec<Option<AccountRole>>,
    /// Pairs of a group and a person.
    pub grouped: Vec<(usize, usize)>,
    pub custom_roles: Vec<Vec<Permission>>,
    pub given: Vec<Given>,
}

impl Model {
    fn permissions(&self, role: Role, place: Place) -> Vec<Permission> {
        let all: Vec<_> = match role {
            Role::Account(role) => role.permissions().collect(),
            Role::Project(role) => role.permissions().collect(),
            Role::Custom(role) => self.custom_roles[role].clone(),
        };
        all.into_iter().filter(|permission| place.is_none() || permission.least_project_role().is_some()).collect()
    }

    fn joined_as(&self, who: Who) -> Option<AccountRole> {
        let Who::User(user) = who else { return None };
        self.members.get(user).copied().flatten()
    }

    pub fn exists(&self, who: Who) -> bool {
        !matches!(who, Who::User(user) if self.members.get(user) == Some(&None))
    }

    fn roles(&self, who: Who) -> Vec<Given> {
        let is_theirs = |given: &&Given| match (given.who, who) {
            (Who::Group(group), Who::User(user)) => self.grouped.contains(&(group, user)),
            (holder, _) => holder == who,
        };
        let own = self.joined_as(who).map(|role| Given { who, place: None, role: Role::Account(role), until: NEVER });
        self.given.iter().filter(is_theirs).copied().chain(own).collect()
    }

    /// When they lose a permission, if they hold it.
    pub fn holds_until(&self, user: usize, place: Place, permission: Permission) -> Option<u32> {
        let counts = |given: &Given| {
            [None, place].contains(&given.place) && self.permissions(given.role, given.place).contains(&permission)
        };
        self.roles(Who::User(user)).into_iter().filter(counts).map(|given| given.until).max()
    }

    pub fn holds(&self, user: usize, place: Place, permission: Permission) -> bool {
        self.holds_until(user, place, permission).is_some()
    }

    fn may_give(&self, actor: usize, Given { place, role, until, .. }: Given) -> bool {
        self.permissions(role, place).into_iter().all(|it| self.holds_until(actor, place, it) >= Some(until))
    }

    fn may_take(&self, actor: usize, given: Given) -> bool {
        self.may_give(actor, Given { until: 0, ..given })
    }

    pub fn pass_an_hour(&mut self) {
        self.now += 1;
        self.given.retain(|given| given.until > self.now);
    }

    /// What the change leads to, if the actor may make it.
    pub fn after(&self, actor: usize, change: &Change) -> Option<Self> {
        let mut next = self.clone();
        let may = |permission| self.holds(actor, None, permission);
        let manages = |place: Place| {
            self.holds(actor, place, place.map_or(Permission::ManageMembers, |_| Permission::ManageProject))
        };
        let on_account = |role| Given { who: Who::User(actor), place: None, role, until: NEVER };
        let is_allowed = match *change {
            Change::Grant(new) => {
                let is_built_in = |given: &Given| !matches!(given.role, Role::Custom(_));
                let replaces_built_in = is_built_in(&new) && new.until == NEVER;
                let is_replaced = |old: &mut Given| {
                    (old.who, old.place) == (new.who, new.place)
                        && (old.role == new.role || (replaces_built_in && is_built_in(old)))
                };
                let replaced: Vec<_> = next.given.extract_if(.., is_replaced).collect();
                next.given.push(new);
                let makes_sense = match new.place {
                    Some(_) => self.joined_as(new.who) < Some(AccountRole::Admin),
                    None => {
                        new.role != Role::Account(AccountRole::Owner)
                            && !(replaces_built_in && self.joined_as(new.who).is_some())
                    }
                };
                manages(new.place)
                    && self.exists(new.who)
                    && makes_sense
                    && !self.permissions(new.role, new.place).is_empty()
                    && self.may_give(actor, new)
                    && replaced.into_iter().all(|old| self.may_take(actor, old))
            }
            Change::Revoke(who, place) => {
                let taken: Vec<_> = next.given.extract_if(.., |old| (old.who, old.place) == (who, place)).collect();
                manages(place) && !taken.is_empty() && taken.into_iter().all(|old| self.may_take(actor, old))
            }
            Change::AddToGroup { group, user } => {
                next.grouped.push((group, user));
                may(Permission::ManageGroups)
                    && self.joined_as(Who::User(user)).is_some()
                    && self.roles(Who::Group(group)).into_iter().all(|given| self.may_give(actor, given))
            }
            Change::RemoveFromGroup { group, user } => {
                next.grouped.retain(|pair| *pair != (group, user));
                may(Permission::ManageGroups)
                    && self.grouped.contains(&(group, user))
                    && self.roles(Who::Group(group)).into_iter().all(|given| self.may_take(actor, given))
            }
            Change::EditRole(role, ref asked) => {
                next.custom_roles[role] = asked.iter().flat_map(|permission| permission.includes()).collect();
                may(Permission::ManageRoles)
                    && self.may_take(actor, on_account(Role::Custom(role)))
                    && next.custom_roles[role].iter().all(|it| self.holds_until(actor, None, *it) == Some(NEVER))
            }
            Change::SetMember(user, role) => {
                next.members[user] = Some(role);
                manages(None)
                    && self.may_give(actor, on_account(Role::Account(role)))
                    && self.members[user].is_none_or(|old| self.may_take(actor, on_account(Role::Account(old))))
            }
            Change::RemoveMember(user) => {
                next.members[user] = None;
                next.grouped.retain(|(_, member)| *member != user);
                next.given.retain(|given| given.who != Who::User(user));
                let mut lost = self.roles(Who::User(user)).into_iter().filter(|given| given.place.is_none());
                manages(None) && self.members[user].is_some() && lost.all(|given| self.may_take(actor, given))
            }
        };
        is_allowed.then_some(next)
    }
}
