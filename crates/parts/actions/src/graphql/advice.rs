//! Help with `select`: what is selected when it is left out, and what else there is.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{
    Service,
    schema::{Field, Input, Kind, Type},
};

const MAX_DEFAULT_FIELDS: usize = 150;
/// Enough for `edges { node { author { id } } }`.
const MAX_DEFAULT_DEPTH: usize = 3;
const MAX_OUTLINE_CHARS: usize = 6_000;
const SECRET_ENDINGS: [&str; 5] = ["apikey", "password", "privatekey", "secret", "token"];

/// Whether it can stand for an entity that another refers to.
fn is_identifying(field: &Field) -> bool {
    matches!(field.name.as_str(), "id" | "login" | "name" | "number" | "title" | "url")
}

/// The result's plain fields, and those of what it wraps, such as a page's nodes or a payload's record.
pub(super) fn default_selection(service: &Service, result: &Type) -> String {
    let mut choice = Choice { service, room: MAX_DEFAULT_FIELDS, trail: Vec::new() };
    // Selecting a field of such a type may be what runs it.
    let chosen = if result.is_named_for_mutations() { None } else { choice.selection(result) };
    chosen.unwrap_or_else(|| "{ __typename }".into())
}

struct Choice<'a> {
    service: &'a Service,
    room: usize,
    /// The types that lead to the present one.
    trail: Vec<&'a Type>,
}

impl<'a> Choice<'a> {
    fn selection(&mut self, of: &'a Type) -> Option<String> {
        let is_reference = of.is_entity() && self.trail.iter().any(|outer| outer.is_entity());
        let mut chosen = Vec::from_iter((of.kind != Kind::Object).then(|| "__typename".to_owned()));
        chosen.extend(self.leaves(of, usize::MAX, |field| !is_reference || is_identifying(field)));
        if of.kind == Kind::Union {
            chosen.extend(self.members(of));
        }
        if !is_reference && self.trail.len() < MAX_DEFAULT_DEPTH {
            chosen.extend(self.branches(of));
        }
        (!chosen.is_empty()).then(|| format!("{{ {} }}", chosen.join(" ")))
    }

    fn leaves(&mut self, of: &'a Type, most: usize, mut is_wanted: impl FnMut(&'a Field) -> bool) -> Vec<String> {
        let is_plain = |field: &&Field| {
            !field.is_deprecated
                && !field.args.iter().any(Input::is_required)
                && self.service.schema.composite(&field.result).is_none()
        };
        // A wrapper's token is what the call was for, or leads to the next page.
        let is_secret = |field: &Field| {
            of.is_entity() && SECRET_ENDINGS.iter().any(|ending| field.name.to_ascii_lowercase().ends_with(ending))
        };
        let mut fields = Vec::from_iter(of.fields().filter(is_plain).filter(|field| !is_secret(field)));
        fields.sort_by_key(|field| !is_identifying(field));
        let wanted = fields.into_iter().filter(|field| is_wanted(field)).take(most.min(self.room));
        let names = Vec::from_iter(wanted.map(|field| field.name.clone()));
        self.room -= names.len();
        names
    }

    fn members(&mut self, union: &'a Type) -> Vec<String> {
        // GraphQL refuses one name with two types, even in fragments that exclude each other.
        let mut taken = HashMap::new();
        let mut agrees = |field: &'a Field| {
            let result = field.result.to_string();
            *taken.entry(&field.name).or_insert_with(|| result.clone()) == result
        };
        let (service, share) = (self.service, self.room.div_ceil(union.possible_types.len().max(1)));
        let members = union.possible_types.iter().filter_map(|member| service.schema.types.get(&member.name));
        let fragment = |member: &'a Type| {
            let leaves = self.leaves(member, share, &mut agrees);
            (!leaves.is_empty()).then(|| format!("... on {} {{ {} }}", member.name, leaves.join(" ")))
        };
        members.filter(|member| !service.holds_actions(member)).filter_map(fragment).collect()
    }

    fn branches(&mut self, of: &'a Type) -> Vec<String> {
        let service = self.service;
        // A list has no bound, so only a wrapper's own is taken.
        let takes_lists = self.trail.is_empty() && !of.is_entity();
        let is_wanted = |field: &&Field| {
            let repeats_nodes = field.name == "edges" && of.field("nodes").is_some();
            !field.is_deprecated && field.args.is_empty() && !repeats_nodes && (takes_lists || !field.result.is_list())
        };
        let mut fields = Vec::from_iter(of.fields().filter(is_wanted));
        // Large nodes must not crowd out the way to the next page.
        fields.sort_by_key(|field| field.name != "pageInfo");
        self.trail.push(of);
        let branch = |field: &Field| {
            let inner = service.schema.composite(&field.result).filter(|inner| !service.holds_actions(inner))?;
            // A branch that comes to nothing is paid for too, which bounds the work on any schema.
            self.room = self.room.checked_sub(1)?;
            Some(format!("{} {}", field.name, self.selection(inner)?))
        };
        let branches = fields.into_iter().filter_map(branch).collect();
        self.trail.pop();
        branches
    }
}

/// A type and the nearest of those that it leads to, in the schema language, as far as there is room.
pub(super) fn outline(service: &Service, result: &Type) -> String {
    let (mut outline, mut seen, mut unread) = (String::new(), HashSet::from([&result.name]), VecDeque::from([result]));
    while let Some(next) = unread.pop_front() {
        let is_closed =
            |field: &Field| service.schema.type_of(&field.result).is_some_and(|to| service.holds_actions(to));
        let fields = Vec::from_iter(next.fields().filter(|field| !field.is_deprecated && !is_closed(field)));
        let mut line = declaration(next, fields.iter().map(ToString::to_string));
        if outline.len() + line.len() > MAX_OUTLINE_CHARS {
            line = declaration(next, fields.iter().map(|field| field.name.clone()));
        }
        if outline.len() + line.len() > MAX_OUTLINE_CHARS {
            outline += &line[..line.floor_char_boundary(MAX_OUTLINE_CHARS.saturating_sub(outline.len()))];
            return outline + "…";
        }
        outline += &line;
        let results = fields.iter().filter_map(|field| service.schema.composite(&field.result));
        let members = next.possible_types.iter().filter_map(|member| service.schema.types.get(&member.name));
        unread.extend(results.chain(members).filter(|inner| seen.insert(&inner.name)));
    }
    outline
}

fn declaration(of: &Type, fields: impl Iterator<Item = String>) -> String {
    let members = Vec::from_iter(of.possible_types.iter().map(|member| format!("... on {}", member.name)));
    format!("\n{} {{ {} }}", of.name, fields.chain(members).collect::<Vec<_>>().join(", "))
}
