//! The one rule by which actions are named, whatever their provider.

use std::collections::{HashMap, HashSet};

use heck::ToSnakeCase;
use sha2::{Digest, Sha256};

use crate::{Action, Binding};

const MAX_NAME_CHARS: usize = 120;

/// Turns each action's name, as its vendor wrote it, into a unique one in snake case.
///
/// Policies refer to names, so none may depend on the order of the actions. Where several come to one name, it goes to
/// the one that was written exactly so. Each of the others gets a suffix, made from what it calls.
pub(crate) fn name_uniquely(actions: &mut [Action]) {
    let wanted: Vec<String> = actions.iter().map(|action| snake_case(&action.name)).collect();
    // For each name: how many want it, and how many of those wrote it so.
    let mut claims: HashMap<&str, (usize, usize)> = HashMap::new();
    for (action, name) in actions.iter().zip(&wanted) {
        let (all, exact) = claims.entry(name).or_default();
        *all += 1;
        *exact += usize::from(action.name == *name);
    }
    let mut suffixed = HashSet::new();
    for (action, name) in actions.iter_mut().zip(&wanted) {
        let (all, exact) = claims[name.as_str()];
        if all == 1 || (exact == 1 && action.name == *name) {
            action.name.clone_from(name);
            continue;
        }
        let mut digest = Sha256::digest(identity(action));
        loop {
            action.name = format!("{name}_{:02x}{:02x}{:02x}", digest[0], digest[1], digest[2]);
            if !claims.contains_key(action.name.as_str()) && suffixed.insert(action.name.clone()) {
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
