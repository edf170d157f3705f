//! The one rule by which actions are named, whatever their provider.

use std::collections::{HashMap, HashSet};

use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Action, Binding, Description};

const MAX_NAME_CHARS: usize = 120;

/// The name that a sync gave to an operation. It is stored, so that later syncs give the same.
#[derive(Debug, Deserialize, Serialize)]
pub struct GivenName {
    written: String,
    identity: String,
    name: String,
}

impl GivenName {
    fn of(action: &Action) -> Self {
        Self { written: action.written_name.clone(), identity: identity(action), name: action.name.clone() }
    }
}

impl Description {
    pub fn given_names(&self) -> Vec<GivenName> {
        self.actions.iter().map(GivenName::of).collect()
    }

    /// Gives each action the name that it had, so that a newcomer takes neither that nor the rules that go with it.
    pub fn keep_names(&mut self, earlier: &[GivenName]) {
        if !earlier.is_empty() {
            let kept = recognize(&self.given_names(), earlier);
            name_the_rest(&mut self.actions, &kept);
        }
    }
}

/// Names actions that have had no names before.
pub(crate) fn name_uniquely(actions: &mut [Action]) {
    name_the_rest(actions, &HashMap::new());
}

/// The earlier names, by position in `now`. An operation is known by its id and what it calls, or, as vendors move
/// operations to new paths, by its id alone where that leaves no doubt.
fn recognize<'e>(now: &[GivenName], earlier: &'e [GivenName]) -> HashMap<usize, &'e str> {
    let (mut kept, mut used) = (HashMap::new(), HashSet::new());
    for has_moved in [false, true] {
        let key = |given: &GivenName| (given.written.clone(), (!has_moved).then(|| given.identity.clone()));
        let mut alike: HashMap<_, (Vec<usize>, Vec<&str>)> = HashMap::new();
        for (position, given) in now.iter().enumerate().filter(|(position, _)| !kept.contains_key(position)) {
            alike.entry(key(given)).or_default().0.push(position);
        }
        for given in earlier.iter().filter(|given| !used.contains(given.name.as_str())) {
            alike.entry(key(given)).or_default().1.push(&given.name);
        }
        for (positions, names) in alike.values() {
            if let (&[position], &[name]) = (&positions[..], &names[..]) {
                kept.insert(position, name);
                used.insert(name);
            }
        }
    }
    kept
}

/// Turns each other action's name, as its vendor wrote it, into a unique one in snake case.
///
/// Policies refer to names, so none may depend on the order of the actions. Where several come to one free name, it
/// goes to the one that was written exactly so. Each of the others gets a suffix, made from what it calls.
fn name_the_rest(actions: &mut [Action], kept: &HashMap<usize, &str>) {
    let mut rest = Vec::new();
    for (position, action) in actions.iter_mut().enumerate() {
        match kept.get(&position) {
            Some(name) => action.name = (*name).to_owned(),
            None => rest.push(action),
        }
    }
    let wanted: Vec<String> = rest.iter().map(|action| snake_case(&action.written_name)).collect();
    // For each name: how many want it, and how many of those wrote it so.
    let mut claims: HashMap<&str, (usize, usize)> = HashMap::new();
    for (action, name) in rest.iter().zip(&wanted) {
        let (all, exact) = claims.entry(name).or_default();
        *all += 1;
        *exact += usize::from(action.written_name == *name);
    }
    let mut taken: HashSet<String> = kept.values().map(|name| (*name).to_owned()).collect();
    for (action, name) in rest.into_iter().zip(&wanted) {
        let (all, exact) = claims[name.as_str()];
        if !taken.contains(name) && (all == 1 || (exact == 1 && action.written_name == *name)) {
            action.name.clone_from(name);
            continue;
        }
        let mut digest = Sha256::digest(identity(action));
        loop {
            action.name = format!("{name}_{:02x}{:02x}{:02x}", digest[0], digest[1], digest[2]);
            if !claims.contains_key(action.name.as_str()) && taken.insert(action.name.clone()) {
                break;
            }
            digest = Sha256::digest(digest);
        }
    }
}

fn snake_case(written: &str) -> String {
    let name: String = written.to_snake_case().chars().take(MAX_NAME_CHARS).collect();
    if name.is_empty() { "action".to_owned() } else { name }
}

fn identity(action: &Action) -> String {
    match &action.binding {
        Binding::Http(operation) => format!("{} {}", operation.method, operation.path),
        Binding::Method(method) => method.to_string(),
        Binding::Graphql(operation) => operation.to_string(),
        Binding::Tool(name) => name.clone(),
    }
}
