//! A server's types, as introspection gives them.

use std::{collections::HashMap, fmt, sync::Arc};

use serde::{Deserialize, Deserializer};

/// Asks only for what GraphQL had in 2015, since a server refuses a whole query for one field that it lacks.
pub(super) const INTROSPECTION: &str = "query IntrospectionQuery { __schema { \
    queryType { name } mutationType { name } \
    types { kind name description \
      fields(includeDeprecated: true) { name description isDeprecated deprecationReason args { ...Input } type { ...Ref } } \
      inputFields { ...Input } enumValues(includeDeprecated: true) { name } possibleTypes { name } } } } \
    fragment Input on __InputValue { name description defaultValue type { ...Ref } } \
    fragment Ref on __Type { kind name ofType { kind name ofType { kind name ofType { kind name \
      ofType { kind name ofType { kind name ofType { kind name ofType { kind name } } } } } } } }";

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Schema {
    pub query_type: Option<Named>,
    pub mutation_type: Option<Named>,
    #[serde(deserialize_with = "by_name")]
    pub types: HashMap<String, Type>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Named {
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Kind {
    Object,
    Interface,
    Union,
    Enum,
    InputObject,
    List,
    NonNull,
    #[serde(other)]
    Scalar,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Type {
    pub kind: Kind,
    pub name: String,
    pub description: Option<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub fields: Vec<Arc<Field>>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub input_fields: Vec<Input>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub enum_values: Vec<Named>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub possible_types: Vec<Named>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Field {
    pub name: String,
    pub description: Option<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub is_deprecated: bool,
    pub deprecation_reason: Option<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub args: Vec<Input>,
    #[serde(rename = "type")]
    pub result: TypeRef,
}

/// An argument, or a field of an input object.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Input {
    pub name: String,
    pub description: Option<String>,
    pub default_value: Option<String>,
    #[serde(rename = "type")]
    pub takes: TypeRef,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TypeRef {
    pub kind: Kind,
    pub name: Option<String>,
    pub of_type: Option<Box<TypeRef>>,
}

impl Schema {
    pub(super) fn type_of(&self, reference: &TypeRef) -> Option<&Type> {
        self.types.get(reference.name())
    }

    /// The type, if it has fields to select.
    pub(super) fn composite(&self, reference: &TypeRef) -> Option<&Type> {
        self.type_of(reference).filter(|found| matches!(found.kind, Kind::Object | Kind::Interface | Kind::Union))
    }
}

impl Type {
    pub(super) fn field(&self, name: &str) -> Option<&Field> {
        self.fields().find(|field| field.name == name)
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().map(Arc::as_ref)
    }

    /// Something with a life of its own, unlike a page of results or a mutation's payload.
    pub(super) fn is_entity(&self) -> bool {
        self.field("id").is_some()
    }

    /// A group of mutations, or at some servers the payload of one.
    pub(super) fn is_named_for_mutations(&self) -> bool {
        ["Mutation", "Mutations", "MutationApi", "Ops"].iter().any(|ending| self.name.ends_with(ending))
    }
}

impl Input {
    pub(super) fn is_required(&self) -> bool {
        self.takes.kind == Kind::NonNull && self.default_value.is_none()
    }
}

impl TypeRef {
    /// That of the type inside all its lists.
    pub(super) fn name(&self) -> &str {
        self.of_type.as_ref().map_or(self.name.as_deref().unwrap_or_default(), |inner| inner.name())
    }

    pub(super) fn is_list(&self) -> bool {
        self.kind == Kind::List || self.of_type.as_ref().is_some_and(|inner| inner.is_list())
    }
}

impl fmt::Display for TypeRef {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.kind, &self.of_type) {
            (Kind::NonNull, Some(inner)) => write!(formatter, "{inner}!"),
            (Kind::List, Some(inner)) => write!(formatter, "[{inner}]"),
            _ => formatter.write_str(self.name()),
        }
    }
}

impl fmt::Display for Field {
    /// As the schema language writes it: `posts(first: Int): [Post!]`.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let args = Vec::from_iter(self.args.iter().map(|arg| format!("{}: {}", arg.name, arg.takes)));
        let args = if args.is_empty() { String::new() } else { format!("({})", args.join(", ")) };
        write!(formatter, "{}{args}: {}", self.name, self.result)
    }
}

fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

fn by_name<'de, D: Deserializer<'de>>(from: D) -> Result<HashMap<String, Type>, D::Error> {
    Ok(Vec::<Type>::deserialize(from)?.into_iter().map(|each| (each.name.clone(), each)).collect())
}
