//! Filters, such as `userName eq "mira" and emails[type eq "work"]`.

use std::cmp::Ordering;

use beeuni_api::{Problem, Timestamp, excerpt};
use serde_json::Value;

use super::{
    ResourceType,
    attribute::{Attribute, Path, Shape},
    fault, values,
};

const MAX_BYTES: usize = 4096;
const MAX_DEPTH: usize = 16;

#[derive(Debug)]
pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    Present(Path),
    Compare(Path, Operator, Value),
    /// One value of the attribute passes the whole of the inner filter.
    Within(Path, Box<Filter>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Equals,
    Contains,
    StartsWith,
    EndsWith,
    Beyond(Ordering),
    EqualsOrBeyond(Ordering),
}

impl Filter {
    pub fn parse(kind: &ResourceType, text: &str) -> Result<Self, Problem> {
        Parser::read(text, &|path| kind.resolve(path))
    }

    /// What stands between the brackets of `emails[type eq "work"]`.
    pub(super) fn parse_within(attribute: &Attribute, text: &str) -> Result<Self, Problem> {
        Parser::read(text, &|path| attribute.descend(path))
    }

    pub fn matches(&self, resource: &Value) -> bool {
        match self {
            Self::All(filters) => filters.iter().all(|filter| filter.matches(resource)),
            Self::Any(filters) => filters.iter().any(|filter| filter.matches(resource)),
            Self::Not(filter) => !filter.matches(resource),
            Self::Present(path) => any_at(resource, path, &|value| value != ""),
            Self::Within(path, filter) => any_at(resource, path, &|value| filter.matches(value)),
            Self::Compare(path, operator, wanted) => path
                .last()
                .is_some_and(|attribute| any_at(resource, path, &|value| operator.holds(attribute, value, wanted))),
        }
    }

    /// What every match must equal, by dotted name. A store looks up one of these instead of trying all that it has.
    pub fn equalities(&self) -> Vec<(String, &Value)> {
        let dotted = |path: &Path| path.iter().map(|attribute| attribute.name).collect::<Vec<_>>().join(".");
        match self {
            Self::Compare(path, Operator::Equals, wanted) => vec![(dotted(path), wanted)],
            Self::All(filters) => filters.iter().flat_map(Self::equalities).collect(),
            Self::Within(path, filter) => {
                let inner = filter.equalities().into_iter();
                inner.map(|(name, wanted)| (format!("{}.{name}", dotted(path)), wanted)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// How many of its tests are of this attribute.
    pub fn mentions(&self, name: &str) -> usize {
        match self {
            Self::All(filters) | Self::Any(filters) => filters.iter().map(|filter| filter.mentions(name)).sum(),
            Self::Not(filter) => filter.mentions(name),
            Self::Present(path) | Self::Compare(path, ..) | Self::Within(path, _) => (path[0].name == name).into(),
        }
    }
}

fn any_at(value: &Value, path: &[&Attribute], test: &dyn Fn(&Value) -> bool) -> bool {
    match path {
        [] => test(value),
        [attribute, rest @ ..] => values(&value[attribute.name]).iter().any(|value| any_at(value, rest, test)),
    }
}

impl Operator {
    fn holds(self, attribute: &Attribute, value: &Value, wanted: &Value) -> bool {
        let (Some(value), Some(wanted)) = (value.as_str(), wanted.as_str()) else { return value == wanted };
        let fold = |text: &str| if attribute.is_case_exact { text.to_owned() } else { text.to_lowercase() };
        let order = || match attribute.shape {
            Shape::Time => value.parse::<Timestamp>().ok().cmp(&wanted.parse().ok()),
            _ => fold(value).cmp(&fold(wanted)),
        };
        match self {
            Self::Equals => order().is_eq(),
            Self::Contains => fold(value).contains(&fold(wanted)),
            Self::StartsWith => fold(value).starts_with(&fold(wanted)),
            Self::EndsWith => fold(value).ends_with(&fold(wanted)),
            Self::Beyond(side) => order() == side,
            Self::EqualsOrBeyond(side) => order() != side.reverse(),
        }
    }
}

type Resolve<'a> = &'a dyn Fn(&str) -> Option<Path>;

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

fn invalid(cause: &str) -> Problem {
    fault("invalidFilter", format!("The filter {cause}. Write one as: userName eq \"name@example.com\"."))
}

impl<'a> Parser<'a> {
    fn read(text: &'a str, resolve: Resolve) -> Result<Filter, Problem> {
        if text.len() > MAX_BYTES {
            return Err(invalid(&format!("is over the limit of {MAX_BYTES} bytes")));
        }
        let mut parser = Self { rest: text, depth: 0 };
        let filter = parser.alternatives(resolve)?;
        if parser.rest.trim().is_empty() { Ok(filter) } else { Err(parser.lacks("`and` or `or`")) }
    }

    fn lacks(&self, what: &str) -> Problem {
        invalid(&format!("lacks {what} at {}", excerpt(self.rest.trim())))
    }

    fn takes(&mut self, mark: char) -> bool {
        self.rest.trim_start().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let word;
        (word, self.rest) =
            text.split_at(text.find(|c: char| c.is_whitespace() || "()[]\"".contains(c)).unwrap_or(text.len()));
        word
    }

    fn takes_word(&mut self, wanted: &str) -> bool {
        let before = self.rest;
        let is_there = self.word().eq_ignore_ascii_case(wanted);
        if !is_there {
            self.rest = before;
        }
        is_there
    }

    fn joined(
        &mut self,
        word: &str,
        item: impl Fn(&mut Self) -> Result<Filter, Problem>,
    ) -> Result<Vec<Filter>, Problem> {
        let mut filters = vec![item(self)?];
        while self.takes_word(word) {
            filters.push(item(self)?);
        }
        Ok(filters)
    }

    fn alternatives(&mut self, resolve: Resolve) -> Result<Filter, Problem> {
        let conjunction = |parser: &mut Self| parser.joined("and", |parser| parser.term(resolve)).map(Filter::All);
        let mut filters = self.joined("or", conjunction)?;
        Ok(if filters.len() == 1 { filters.remove(0) } else { Filter::Any(filters) })
    }

    fn enclosed(&mut self, resolve: Resolve, closing: char) -> Result<Filter, Problem> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(invalid(&format!("nests more than {MAX_DEPTH} deep")));
        }
        let filter = self.alternatives(resolve)?;
        self.depth -= 1;
        if self.takes(closing) { Ok(filter) } else { Err(self.lacks(&format!("`{closing}`"))) }
    }

    fn term(&mut self, resolve: Resolve) -> Result<Filter, Problem> {
        let is_negated = self.takes_word("not");
        if self.takes('(') {
            let filter = self.enclosed(resolve, ')')?;
            return Ok(if is_negated { Filter::Not(filter.into()) } else { filter });
        }
        if is_negated {
            return Err(self.lacks("`(`"));
        }
        let (path, attribute) = self.path(resolve)?;
        if !self.takes('[') {
            return self.comparison(path, attribute);
        }
        let within = |path: &str| attribute.descend(path);
        let mut filters = vec![self.enclosed(&within, ']')?];
        // Beyond the RFC, but Entra sends it: emails[type eq "work"].value eq "…"
        if self.takes('.') {
            let (path, attribute) = self.path(&within)?;
            filters.push(self.comparison(path, attribute)?);
        }
        Ok(Filter::Within(path, Filter::All(filters).into()))
    }

    fn path(&mut self, resolve: Resolve) -> Result<(Path, &'static Attribute), Problem> {
        let name = self.word();
        let found = resolve(name).and_then(|path| path.last().copied().map(|attribute| (path, attribute)));
        found.ok_or_else(|| invalid(&format!("names {}, which is no attribute in /Schemas", excerpt(name))))
    }

    fn comparison(&mut self, mut path: Path, attribute: &'static Attribute) -> Result<Filter, Problem> {
        let word = self.word().to_lowercase();
        let operator = match &*word {
            "pr" => return Ok(Filter::Present(path)),
            "eq" | "ne" => Operator::Equals,
            "co" => Operator::Contains,
            "sw" => Operator::StartsWith,
            "ew" => Operator::EndsWith,
            "gt" => Operator::Beyond(Ordering::Greater),
            "lt" => Operator::Beyond(Ordering::Less),
            "ge" => Operator::EqualsOrBeyond(Ordering::Greater),
            "le" => Operator::EqualsOrBeyond(Ordering::Less),
            _ => return Err(invalid(&format!("has {} for an operator", excerpt(&word)))),
        };
        let filter = match self.literal()? {
            None if operator == Operator::Equals => Filter::Not(Filter::Present(path).into()),
            literal => {
                path.extend(attribute.part("value"));
                let attribute = attribute.part("value").unwrap_or(attribute);
                let is_fit = match attribute.shape {
                    Shape::Flag => operator == Operator::Equals,
                    Shape::Time => literal.as_ref().is_some_and(|text| text.parse::<Timestamp>().is_ok()),
                    _ => true,
                };
                let wanted = literal.filter(|_| is_fit).and_then(|text| attribute.clean_one(&text.into()).ok());
                let unfit = || invalid(&format!("compares `{}` in a way that its type does not allow", attribute.name));
                Filter::Compare(path, operator, wanted.ok_or_else(unfit)?)
            }
        };
        Ok(if word == "ne" { Filter::Not(filter.into()) } else { filter })
    }

    /// A value as text, quoted or not, or `None` for null. Its attribute decides the type.
    fn literal(&mut self) -> Result<Option<String>, Problem> {
        let text = self.rest.trim_start();
        if !text.starts_with('"') {
            return match self.word() {
                "" => Err(self.lacks("a value")),
                word => Ok((word != "null").then(|| word.to_owned())),
            };
        }
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let string = strings.next().and_then(Result::ok).ok_or_else(|| self.lacks("a whole JSON string"))?;
        self.rest = &text[strings.byte_offset()..];
        Ok(Some(string))
    }
}
