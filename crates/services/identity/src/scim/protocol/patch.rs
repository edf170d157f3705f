//! The operations of a PATCH, as the RFC has them and as Okta and Entra bend them.

use beeuni_api::{Problem, excerpt};
use serde_json::{Map, Value};

use super::{
    Filter, ResourceType,
    attribute::{Attribute, Path},
    fault, field, values,
};

const MAX_CHANGES: usize = 1000;
/// Standard attributes that are not kept. Refusing one would hold up what comes with it, such as a deactivation.
const DROPPED: [&str; 4] = ["password", "groups", "x509certificates", "schemas"];

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Add,
    Replace,
    Remove,
}

/// What one operation does to one attribute.
pub struct Change<'a> {
    pub verb: Verb,
    path: Path,
    /// Chooses among the values of the list on the path.
    pub filter: Option<Filter>,
    pub value: &'a Value,
}

impl<'a> Change<'a> {
    pub fn read_all(kind: &ResourceType, message: &'a Value) -> Result<Vec<Self>, Problem> {
        let operations = values(field(message, "Operations"));
        if operations.is_empty() {
            return Err(fault("invalidSyntax", "A PATCH needs `Operations`. Send a list of at least one."));
        }
        let mut changes = Vec::new();
        for operation in operations {
            Self::read(kind, operation, &mut changes)?;
            if changes.len() > MAX_CHANGES {
                return Err(Problem::too_large(format!("A PATCH can make {MAX_CHANGES} changes. Send fewer at once.")));
            }
        }
        Ok(changes)
    }

    fn read(kind: &ResourceType, operation: &'a Value, changes: &mut Vec<Self>) -> Result<(), Problem> {
        let verb = match &*field(operation, "op").as_str().unwrap_or_default().to_lowercase() {
            "add" => Verb::Add,
            "replace" => Verb::Replace,
            "remove" => Verb::Remove,
            other => {
                return Err(fault(
                    "invalidSyntax",
                    format!("{} is no `op`. Use add, replace or remove.", excerpt(other)),
                ));
            }
        };
        let value = field(operation, "value");
        match (field(operation, "path").as_str().map(str::trim).filter(|path| !path.is_empty()), value) {
            (None, _) if verb == Verb::Remove => {
                return Err(fault("noTarget", "Give a `path`, to say what to remove."));
            }
            // Okta sends the `id` along, and Entra has whole paths for keys.
            (None, Value::Object(fields)) => {
                for (path, value) in fields {
                    changes.extend(Self::at(kind, path, verb, value)?.filter(|change| !change.is_read_only()));
                }
            }
            (None, _) => return Err(fault("invalidValue", "Give a `path`, or an object of attributes as `value`.")),
            (Some(path), _) => match Self::at(kind, path, verb, value)? {
                Some(change) if change.is_read_only() => {
                    return Err(fault("mutability", format!("{} is read-only. Leave it out.", excerpt(path))));
                }
                Some(change) => changes.push(change),
                None if is_dropped(path) => {}
                None => return Err(unknown_path(path)),
            },
        }
        Ok(())
    }

    /// `None` where the path names no attribute that is kept.
    fn at(kind: &ResourceType, text: &str, verb: Verb, value: &'a Value) -> Result<Option<Self>, Problem> {
        let (start, bracketed) = text.split_once('[').map_or((text, None), |(start, rest)| (start, Some(rest)));
        let Some(mut path) = kind.resolve(start) else { return Ok(None) };
        let mut filter = None;
        if let Some(bracketed) = bracketed {
            let list = path.last().copied().filter(|attribute| attribute.is_list);
            let (list, (inner, end)) = list.zip(bracketed.rsplit_once(']')).ok_or_else(|| unknown_path(text))?;
            filter = Some(Filter::parse_within(list, inner)?);
            if !end.is_empty() {
                path.push(end.strip_prefix('.').and_then(|name| list.part(name)).ok_or_else(|| unknown_path(text))?);
            }
        }
        if verb == Verb::Remove && filter.is_none() && value.is_null() && matches!(path[..], [only] if only.is_required)
        {
            return Err(fault("mutability", format!("{} is required. Replace it instead.", excerpt(text))));
        }
        Ok(Some(Self { verb, path, filter, value }))
    }

    fn is_read_only(&self) -> bool {
        self.path.iter().any(|attribute| attribute.is_read_only)
    }

    /// The attribute of the resource itself that it changes, or changes a part of.
    pub fn attribute(&self) -> &'static str {
        self.path[0].name
    }

    pub fn is_of_a_part(&self) -> bool {
        self.path.len() > 1
    }

    /// Leaves null where it removes, so clean the resource afterwards.
    pub fn apply(&self, resource: &mut Value) -> Result<(), Problem> {
        self.apply_at(resource, &self.path)
    }

    fn apply_at(&self, object: &mut Value, path: &[&Attribute]) -> Result<(), Problem> {
        let [attribute, rest @ ..] = path else { return Ok(()) };
        let slot = &mut object[attribute.name];
        if attribute.is_list {
            *slot = self.changed_list(attribute, values(slot), rest)?.into();
        } else if !rest.is_empty() {
            self.apply_at(slot, rest)?;
        } else if self.verb == Verb::Remove {
            *slot = Value::Null;
        } else {
            merge(attribute, slot, self.value)?;
        }
        Ok(())
    }

    fn changed_list(&self, list: &Attribute, before: &[Value], rest: &[&Attribute]) -> Result<Vec<Value>, Problem> {
        let mut items = before.to_vec();
        if self.filter.is_none() && rest.is_empty() {
            let given = list.clean(self.value)?;
            let given = values(&given);
            match self.verb {
                Verb::Add => items.extend(given.iter().filter(|item| !before.contains(item)).cloned()),
                Verb::Replace => items = given.to_vec(),
                Verb::Remove if self.value.is_null() => items.clear(),
                // Entra lists what to remove, where the RFC would have a filter.
                Verb::Remove => items.retain(|item| !given.iter().any(|gone| is_described_by(item, gone))),
            }
        } else {
            let is_chosen = |item: &Value| self.filter.as_ref().is_none_or(|filter| filter.matches(item));
            if self.verb != Verb::Remove && !items.iter().any(is_chosen) {
                let no_target =
                    || fault("noTarget", format!("No value of `{}` passes the filter. Add one.", list.name));
                items.push(Some(self.first_value()).filter(is_chosen).ok_or_else(no_target)?);
            }
            for item in items.iter_mut().filter(|item| is_chosen(item)) {
                match (rest, self.verb) {
                    ([], Verb::Remove) => *item = Value::Null,
                    ([], Verb::Replace) => *item = list.clean_one(self.value)?,
                    ([], Verb::Add) => merge(list, item, self.value)?,
                    _ => self.apply_at(item, rest)?,
                }
            }
            items.retain(|item| !item.is_null());
        }
        list.check_count(items.len())?;
        keep_one_primary(&mut items, before);
        Ok(items)
    }

    /// Entra sets `emails[type eq "work"].value` whether or not there is a work address yet.
    fn first_value(&self) -> Value {
        let equalities = self.filter.iter().flat_map(Filter::equalities);
        equalities.map(|(name, value)| (name, value.clone())).collect::<Map<_, _>>().into()
    }
}

fn is_dropped(path: &str) -> bool {
    let path = path.to_lowercase();
    let is_custom = path.starts_with("urn:") && !path.starts_with("urn:ietf:params:scim:schemas:core:");
    is_custom || path.split([':', '.', '[']).any(|name| DROPPED.contains(&name))
}

fn unknown_path(path: &str) -> Problem {
    fault("invalidPath", format!("{} is no path to an attribute in /Schemas. Map another, or none.", excerpt(path)))
}

/// An object changes the parts that it names, and leaves the others.
fn merge(attribute: &Attribute, slot: &mut Value, value: &Value) -> Result<(), Problem> {
    let Some(fields) = value.as_object().filter(|_| !attribute.parts().is_empty()) else {
        *slot = if attribute.is_list { attribute.clean_one(value)? } else { attribute.clean(value)? };
        return Ok(());
    };
    for (name, value) in fields {
        if let Some(part) = attribute.part(name) {
            slot[part.name] = part.clean(value)?;
        }
    }
    Ok(())
}

fn is_described_by(item: &Value, description: &Value) -> bool {
    description.as_object().into_iter().flatten().all(|(name, value)| item[name] == *value)
}

/// A value that has just become the primary one takes that from the others.
fn keep_one_primary(items: &mut [Value], before: &[Value]) {
    let Some(newest) = items.iter().position(|item| item["primary"] == true && !before.contains(item)) else { return };
    for (_, item) in items.iter_mut().enumerate().filter(|(at, item)| *at != newest && item["primary"] == true) {
        item["primary"] = false.into();
    }
}
