//! What the form of a request tells, apart from its subject.

use beeuni_search::{terms, words};

use super::role::Effect;

const QUESTION_WORDS: [&str; 9] = ["what", "who", "when", "where", "which", "how", "is", "are", "does"];
/// After a first word, these show it to be a verb: "close an issue", "comment on it".
const OBJECT_WORDS: [&str; 10] = ["a", "an", "the", "my", "our", "this", "someone", "on", "with", "to"];

pub(super) struct Request {
    /// As it would be if it were an action's name.
    as_name: String,
    terms: Vec<String>,
    effects: &'static [Effect],
    /// Whether it has a capital or a quotation within it, and so something to search for.
    pub has_proper_name: bool,
}

impl Request {
    pub(super) fn new(query: &str) -> Self {
        let mut later_words = query.split_whitespace().skip(1).filter(|word| *word != "I");
        Self {
            as_name: query.to_lowercase(),
            terms: terms(query),
            effects: effects(query),
            has_proper_name: later_words
                .any(|word| word.starts_with(|it: char| it.is_uppercase() || "'\"“‘".contains(it))),
        }
    }

    pub(super) fn names(&self, connector: &str) -> bool {
        let name = terms(connector);
        !name.is_empty() && self.terms.windows(name.len()).any(|terms| terms == name)
    }

    pub(super) fn is_name_of(&self, slug: &str, action: &str) -> bool {
        self.as_name.strip_suffix(action).is_some_and(|rest| rest.is_empty() || rest.strip_suffix('.') == Some(slug))
    }

    pub(super) fn wants(&self, effect: Effect) -> bool {
        self.effects.contains(&effect)
    }
}

/// None, unless the request opens as a question or an order does.
fn effects(query: &str) -> &'static [Effect] {
    let words = words(query);
    let mut words = words.split(' ').skip_while(|word| ["please", "can", "could", "you"].contains(word));
    let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    match terms(first).first().map(String::as_str) {
        _ if QUESTION_WORDS.contains(&first) || second == "me" => &[Effect::Reads],
        Some("get" | "list" | "search" | "look" | "check" | "see" | "download") => &[Effect::Reads],
        Some("delete") => &[Effect::Deletes],
        Some("cancel") => &[Effect::Deletes, Effect::Changes],
        Some("create" | "update") if first != "new" => &[Effect::Changes],
        Some(_) if OBJECT_WORDS.contains(&second) => &[Effect::Changes],
        _ => &[],
    }
}
