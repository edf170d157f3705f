//! One attribute of a schema, and the values that it takes.

use beeuni_api::{Problem, excerpt};
use serde_json::{Map, Value, json};

use super::{fault, values};

pub const MAX_VALUES: usize = 100;
const MAX_TEXT_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Text,
    Flag,
    Time,
    /// The URL of this kind of thing.
    Reference(&'static str),
    Complex(&'static [Attribute]),
}

#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub name: &'static str,
    pub shape: Shape,
    pub is_list: bool,
    pub is_required: bool,
    pub is_case_exact: bool,
    pub is_read_only: bool,
    pub is_unique: bool,
}

/// An attribute, after those that it lies within.
pub type Path = Vec<&'static Attribute>;

impl Attribute {
    pub const fn new(name: &'static str, shape: Shape) -> Self {
        Self {
            name,
            shape,
            is_list: false,
            is_required: false,
            is_case_exact: false,
            is_read_only: false,
            is_unique: false,
        }
    }

    pub fn parts(&self) -> &'static [Self] {
        match self.shape {
            Shape::Complex(parts) => parts,
            _ => &[],
        }
    }

    pub fn part(&self, name: &str) -> Option<&'static Self> {
        self.parts().iter().find(|part| part.name.eq_ignore_ascii_case(name))
    }

    /// The way to `a.b` within it.
    pub fn descend(&self, dotted: &str) -> Option<Path> {
        let mut path = Path::new();
        for name in dotted.split('.') {
            path.push(path.last().copied().unwrap_or(self).part(name)?);
        }
        Some(path)
    }

    /// The value as it is stored: with the schema's own names and types, and nothing unknown, read-only or null.
    pub fn clean(&self, value: &Value) -> Result<Value, Problem> {
        match values(value) {
            items if self.is_list => {
                self.check_count(items.len())?;
                let mut items = items.iter().map(|item| self.clean_one(item)).collect::<Result<Vec<_>, _>>()?;
                items.retain(|item| !item.is_null());
                Ok(if items.is_empty() { Value::Null } else { items.into() })
            }
            [] => Ok(Value::Null),
            [one] => self.clean_one(one),
            _ => Err(self.takes("one value")),
        }
    }

    pub fn clean_one(&self, value: &Value) -> Result<Value, Problem> {
        match (self.shape, value) {
            (_, Value::Null) => Ok(Value::Null),
            (Shape::Complex(_), Value::Object(given)) => {
                let mut cleaned = Map::new();
                for (name, value) in given {
                    if let Some(part) = self.part(name).filter(|part| !part.is_read_only) {
                        cleaned.insert(part.name.into(), part.clean(value)?);
                    }
                }
                cleaned.retain(|_, value| !value.is_null());
                Ok(if cleaned.is_empty() { Value::Null } else { cleaned.into() })
            }
            // Entra gives a manager as a bare id.
            (Shape::Complex(_), Value::String(_)) if self.part("value").is_some() => {
                self.clean_one(&json!({ "value": value }))
            }
            (Shape::Complex(_), _) => Err(self.takes("an object")),
            (Shape::Flag, Value::Bool(_)) => Ok(value.clone()),
            // And a boolean as "False".
            (Shape::Flag, _) => {
                let flag = value.as_str().and_then(|text| text.to_lowercase().parse::<bool>().ok());
                flag.map(Value::from).ok_or_else(|| self.takes("true or false"))
            }
            (_, Value::String(text)) if text.len() <= MAX_TEXT_BYTES => Ok(value.clone()),
            (_, Value::Number(number)) => Ok(number.to_string().into()),
            _ => Err(self.takes(&format!("text of at most {MAX_TEXT_BYTES} bytes"))),
        }
    }

    pub fn check_count(&self, count: usize) -> Result<(), Problem> {
        if count > MAX_VALUES { Err(self.takes(&format!("at most {MAX_VALUES} values"))) } else { Ok(()) }
    }

    fn takes(&self, what: &str) -> Problem {
        fault("invalidValue", format!("{} takes {what}. Check what the directory maps to it.", excerpt(self.name)))
    }

    /// As /Schemas shows it.
    pub fn definition(&self) -> Value {
        let mut definition = json!({
            "name": self.name,
            "type": match self.shape {
                Shape::Text => "string",
                Shape::Flag => "boolean",
                Shape::Time => "dateTime",
                Shape::Reference(_) => "reference",
                Shape::Complex(_) => "complex",
            },
            "multiValued": self.is_list,
            "required": self.is_required,
            "caseExact": self.is_case_exact,
            "mutability": if self.is_read_only { "readOnly" } else { "readWrite" },
            "returned": "default",
            "uniqueness": if self.is_unique { "server" } else { "none" },
        });
        match self.shape {
            Shape::Reference(kind) => definition["referenceTypes"] = json!([kind]),
            Shape::Complex(parts) => definition["subAttributes"] = parts.iter().map(Self::definition).collect(),
            _ => {}
        }
        definition
    }
}
