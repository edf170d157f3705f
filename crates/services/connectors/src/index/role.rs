//! What an action does, which ids it needs and which it gives, as far as its names tell. Kinds of thing are terms.

use beeuni_actions::{Action, Binding};
use beeuni_manifest::Risk;
use beeuni_search::{terms, words};
use http::Method;

use super::documents::{Arguments, segments};

/// The last word of an argument that identifies something.
const ID_WORDS: [&str; 6] = ["id", "ids", "uuid", "gid", "key", "number"];
/// Terms in a search's title that do not say what it searches for.
const VAGUE_TERMS: [&str; 4] = ["search", "get", "item", "all"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Reads,
    Changes,
    Deletes,
}

enum Gives {
    Nothing,
    ListOf(String),
    SearchOf(Vec<String>),
}

pub(super) struct Role {
    pub effect: Effect,
    /// The kinds whose ids it takes, innermost first: an issue, and then its repository.
    pub needs: Vec<String>,
    gives: Gives,
}

impl Role {
    pub(super) fn of(action: &Action, arguments: &Arguments) -> Self {
        let name = terms(&action.name);
        let says = |verb: &str| name.iter().any(|term| term == verb);
        let effect = match &action.binding {
            _ if action.risk == Risk::Read => Effect::Reads,
            Binding::Http(operation) if operation.method == Method::DELETE => Effect::Deletes,
            // Risk errs on the safe side: many APIs post everything, and many tools say nothing of themselves.
            _ if says("delete") => Effect::Deletes,
            _ if name.first().is_some_and(|verb| ["get", "list", "search"].contains(&&**verb)) => Effect::Reads,
            _ => Effect::Changes,
        };
        let gives = if effect == Effect::Reads { gives(action, &name) } else { Gives::Nothing };
        Self { effect, needs: needs(action, &name, arguments), gives }
    }

    pub(super) fn is_search(&self) -> bool {
        matches!(self.gives, Gives::SearchOf(_))
    }

    /// Whether it gives the ids of a `kind` that `other` needs, and needs no id that `other` does not.
    pub(super) fn finds(&self, kind: &str, other: &Self) -> bool {
        let gives_it = match &self.gives {
            Gives::Nothing => false,
            Gives::ListOf(listed) => listed == kind,
            Gives::SearchOf(searched) => searched.iter().any(|term| term == kind),
        };
        gives_it && self.needs.iter().all(|need| need != kind && other.needs.contains(need))
    }
}

/// In a path an id follows its collection, and elsewhere it is named as `issue_id` is.
fn needs(action: &Action, name: &[String], arguments: &Arguments) -> Vec<String> {
    let segments = segments(action);
    let collections = segments.windows(2).rev().filter(|pair| pair[1].starts_with('{') && !pair[0].starts_with('{'));
    let in_path = collections.filter_map(|pair| terms(pair[0]).pop());
    let outside_path = arguments.required.iter().filter(|it| !segments.contains(&&*format!("{{{it}}}")));
    let named = outside_path.filter_map(|argument| {
        let words = words(argument);
        let (kind, last) = words.rsplit_once(' ').unwrap_or(("", &words));
        let own_kind = || segments.last().map_or(name.last().cloned(), |segment| terms(segment).pop());
        ID_WORDS.contains(&last).then(|| terms(kind).pop().or_else(own_kind))?
    });
    in_path.chain(named).collect()
}

fn gives(action: &Action, name: &[String]) -> Gives {
    let title = [name, &terms(&action.summary)].concat();
    if name.iter().chain(title.get(name.len())).any(|term| term == "search") {
        let is_vague = title.iter().all(|term| VAGUE_TERMS.contains(&&**term));
        return Gives::SearchOf(if is_vague { terms(&action.description) } else { title });
    }
    let listed = match segments(action).last() {
        Some(segment) if segment.starts_with('{') => None,
        Some(segment) => terms(segment).into_iter().rfind(|term| term != "list"),
        None => name.iter().rfind(|term| *term != "list").filter(|_| name.iter().any(|term| term == "list")).cloned(),
    };
    listed.map_or(Gives::Nothing, Gives::ListOf)
}
