//! A JSON or YAML document, of which only the parts that are asked for are ever parsed.
//!
//! Most of a large description is examples and the schemas of replies, which no action needs.

mod yaml;

use std::{
    borrow::Cow,
    cell::{Cell, OnceCell},
    collections::BTreeMap,
};

use beeuni_manifest::quoted;
use percent_encoding::percent_decode_str;
use serde_json::{Value, value::RawValue};

/// What a document may come to, once its aliases and references are written out.
const MAX_EXPANDED_MIB: usize = 128;
const MAX_EXPANDED_BYTES: usize = MAX_EXPANDED_MIB << 20;
const MAX_REFERENCE_HOPS: usize = 16;
const MAX_POINTER_STEPS: usize = 64;

/// `text` as JSON, which it may be already.
pub(crate) fn to_json(text: &str) -> Result<Cow<'_, str>, String> {
    let start = text.trim_start();
    // Broken JSON can be valid YAML that means something else, so it gets no second chance.
    let is_json = start.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '/']));
    match start.chars().next() {
        None => Err("It is empty. Check that it is the right file.".to_owned()),
        Some('<') => {
            Err("It is a web page or XML. Give the address of the description's own JSON or YAML file.".to_owned())
        }
        Some('/') => Err("It starts with a comment, which JSON cannot have. Take that out.".to_owned()),
        _ if is_json => Ok(Cow::Borrowed(text)),
        // What is copied from a web page can have no-break spaces where YAML needs plain ones.
        _ if text.contains(":\u{a0}") || text.contains("\n\u{a0}") => {
            yaml::to_json(&text.replace('\u{a0}', " ")).map(Cow::Owned)
        }
        _ => yaml::to_json(text).map(Cow::Owned),
    }
}

fn too_large() -> String {
    format!("Its aliases and references repeat more than {MAX_EXPANDED_MIB} MiB of text. Use a smaller description.")
}

pub(crate) struct Document<'d> {
    pub(crate) root: Node<'d>,
    repeated_bytes: Cell<usize>,
}

impl<'d> Document<'d> {
    pub(crate) fn new(json: &'d str) -> Self {
        Self { root: Node::new(json), repeated_bytes: Cell::new(0) }
    }

    /// For text that may not be JSON. Finding the root's members checks all of it.
    pub(crate) fn checked(json: &'d str) -> Result<Self, String> {
        let document = Self::new(json.trim_start());
        if document.root.is_object() {
            let members = Node::parse_members(json);
            let members =
                members.map_err(|error| format!("It is not valid JSON: {error}. Correct the description."))?;
            document.root.members.get_or_init(|| members);
        }
        Ok(document)
    }

    /// What a `$ref` points to.
    pub(crate) fn at(&'d self, reference: &str) -> Result<&'d Node<'d>, String> {
        let Some(pointer) = reference.strip_prefix('#') else {
            return Err(format!("{} is in another file. Bundle the description into one.", quoted(reference)));
        };
        let pointer = percent_decode_str(pointer).decode_utf8_lossy();
        let mut steps = pointer.split('/');
        let start = (steps.next() == Some("") && steps.clone().count() <= MAX_POINTER_STEPS).then_some(&self.root);
        start
            .and_then(|root| steps.try_fold(root, |node, step| node.get(&step.replace("~1", "/").replace("~0", "~"))))
            .ok_or_else(|| format!("{} points to nothing in the description.", quoted(reference)))
    }

    /// The node itself or, if it is a reference, what it stands for.
    pub(crate) fn follow(&'d self, mut node: &'d Node<'d>) -> Result<&'d Node<'d>, String> {
        for _ in 0..MAX_REFERENCE_HOPS {
            let Some(reference) = node.text("$ref") else { return Ok(node) };
            node = self.at(reference)?;
            self.count_repeat(node.json.len())?;
        }
        Err("Its references lead in a circle.".to_owned())
    }

    /// For work on a shared part, which a small document can ask for many times.
    pub(crate) fn count_repeat(&self, bytes: usize) -> Result<(), String> {
        self.repeated_bytes.update(|before| before + bytes);
        self.check_size()
    }

    pub(crate) fn check_size(&self) -> Result<(), String> {
        if self.repeated_bytes.get() > MAX_EXPANDED_BYTES { Err(too_large()) } else { Ok(()) }
    }
}

pub(crate) struct Node<'d> {
    json: &'d str,
    /// A list's items go by their positions.
    members: OnceCell<BTreeMap<String, Node<'d>>>,
    value: OnceCell<Box<serde_json::Result<Value>>>,
}

impl<'d> Node<'d> {
    fn new(json: &'d str) -> Self {
        Self { json, members: OnceCell::new(), value: OnceCell::new() }
    }

    fn members(&self) -> &BTreeMap<String, Self> {
        self.members.get_or_init(|| Self::parse_members(self.json).unwrap_or_default())
    }

    fn parse_members(json: &'d str) -> serde_json::Result<BTreeMap<String, Self>> {
        let node = |json: &'d RawValue| Self::new(json.get());
        if json.starts_with('[') {
            let items: Vec<_> = serde_json::from_str(json)?;
            return Ok(items.into_iter().enumerate().map(|(index, item)| (index.to_string(), node(item))).collect());
        }
        let members: BTreeMap<String, _> = serde_json::from_str(json)?;
        Ok(members.into_iter().map(|(key, member)| (key, node(member))).collect())
    }

    pub(crate) fn is_object(&self) -> bool {
        self.json.starts_with('{')
    }

    pub(crate) fn is_list(&self) -> bool {
        self.json.starts_with('[')
    }

    /// A member that is null counts as missing, since that is how YAML writes one that was left empty.
    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.members().get(key).filter(|member| member.json != "null")
    }

    /// Its members or items, in the order in which they are written.
    pub(crate) fn entries(&self) -> Vec<(&str, &Self)> {
        let mut entries: Vec<_> = self.members().iter().map(|(key, member)| (key.as_str(), member)).collect();
        entries.sort_by_key(|(_, member)| member.json.as_ptr());
        entries
    }

    /// The entries of the member `key`.
    pub(crate) fn entries_of(&self, key: &str) -> Vec<(&str, &Self)> {
        self.get(key).map(Self::entries).unwrap_or_default()
    }

    pub(crate) fn value(&self) -> Result<&Value, String> {
        let parsed: &Result<_, _> = self.value.get_or_init(|| Box::new(serde_json::from_str(self.json)));
        parsed.as_ref().map_err(|error| format!("A part of it cannot be read: {error} of that part."))
    }

    /// The member `key`, or null.
    pub(crate) fn field(&self, key: &str) -> &Value {
        self.get(key).and_then(|member| member.value().ok()).unwrap_or(&Value::Null)
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.field(key).as_str()
    }
}

/// The items of a list. Anything else has none.
pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The members of an object. Anything else has none.
pub(crate) fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// A flag, also as YAML 1.1 and careless generators write it.
pub(crate) fn flag(value: &Value) -> Option<bool> {
    match value.as_str().map(str::to_lowercase).as_deref() {
        Some("true" | "yes") => Some(true),
        Some("false" | "no") => Some(false),
        _ => value.as_bool(),
    }
}

pub(crate) fn is_set(value: &Value) -> bool {
    flag(value) == Some(true)
}

/// A scalar as text, since YAML makes a number of `443` where its author meant a string.
pub(crate) fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
