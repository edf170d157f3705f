//! `attributes` and `excludedAttributes`: which parts of a resource an answer holds.

use serde_json::Value;

use super::{
    ResourceType,
    attribute::{Attribute, Path},
    field, values,
};

const MAX_PATHS: usize = 200;

pub struct Selection {
    paths: Vec<Path>,
    /// Whether the paths are all that is wanted, and not what is unwanted.
    pub is_only: bool,
}

impl Selection {
    pub fn read(kind: &ResourceType, parameters: &Value) -> Self {
        let names = |parameter| {
            let lists = values(field(parameters, parameter)).iter().filter_map(Value::as_str);
            lists.flat_map(|list| list.split(',')).map(str::trim).filter(|name| !name.is_empty())
        };
        let is_only = names("attributes").next().is_some();
        let names = names(if is_only { "attributes" } else { "excludedAttributes" });
        Self { paths: names.filter_map(|name| kind.resolve(name)).take(MAX_PATHS).collect(), is_only }
    }

    /// Whether any of this attribute is wanted.
    pub fn wants(&self, name: &str) -> bool {
        let mut paths = self.paths.iter().filter(|path| path[0].name == name);
        if self.is_only { paths.next().is_some() } else { paths.all(|path| path.len() > 1) }
    }

    pub fn apply(&self, mut resource: Value) -> Value {
        let always = ["schemas", "id"].map(|name| (name, resource[name].clone()));
        self.trim(&mut resource, &self.paths.iter().map(Vec::as_slice).collect::<Vec<_>>());
        for (name, value) in always {
            resource[name] = value;
        }
        resource
    }

    fn trim(&self, value: &mut Value, paths: &[&[&Attribute]]) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.trim(item, paths)),
            Value::Object(fields) => fields.retain(|name, value| {
                let within = paths.iter().filter(|path| path[0].name == name).map(|path| &path[1..]);
                let within: Vec<_> = within.collect();
                if within.is_empty() {
                    return !self.is_only;
                }
                if within.iter().any(|rest| rest.is_empty()) {
                    return self.is_only;
                }
                self.trim(value, &within);
                true
            }),
            _ => {}
        }
    }
}
