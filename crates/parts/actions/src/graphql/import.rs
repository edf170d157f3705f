//! Makes actions of the reply to introspection.

use std::{collections::HashSet, sync::Arc};

use beeuni_manifest::Risk;
use heck::ToSnakeCase;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Argument, Operation, SELECT, Service, advice, inputs,
    schema::{Field, Kind, Named, Schema, Type},
};
use crate::{
    Action, Binding, Definitions, Description, Skipped, naming::name_uniquely, schema::to_text, wording::Wording,
};

const QUERY: &str = "query";
const MUTATION: &str = "mutation";
const MAX_ACTIONS: usize = 50_000;
const MAX_SCHEMA_BYTES: usize = 64 << 20;
const MAX_GROUP_DEPTH: usize = 4;
const DESTRUCTIVE_WORDS: [&str; 5] = ["delete", "destroy", "purge", "remove", "wipe"];

pub fn import(reply: &[u8]) -> Result<Description, String> {
    #[derive(Deserialize)]
    struct Response {
        data: Data,
    }
    #[derive(Deserialize)]
    struct Data {
        #[serde(rename = "__schema")]
        schema: Schema,
    }
    let Response { data: Data { schema } } = serde_json::from_slice(reply)
        .map_err(|error| format!("Its reply to introspection holds no schema ({error}). Check the `endpoint`."))?;

    let root = |named: &Option<Named>| schema.types.get(&named.as_ref()?.name);
    let roots = [(QUERY, root(&schema.query_type)), (MUTATION, root(&schema.mutation_type))];
    let root_names = Vec::from_iter(roots.iter().filter_map(|(_, root)| Some((*root)?.name.as_str())));
    let mut walk = Walk { schema: &schema, roots: &root_names, groups: HashSet::new(), found: vec![], skipped: vec![] };
    for (keyword, root) in roots {
        root.map_or(Ok(()), |root| walk.enter(keyword, root, &[]))?;
    }
    let Walk { groups, found, skipped, .. } = walk;
    let action_holders = root_names.iter().copied().chain(groups).map(str::to_owned).collect();

    let definition = |(name, of): (&String, _)| Some((name.clone(), to_text(&inputs::definition(&schema, of)?)));
    let mut definitions = schema.types.iter().filter_map(definition).collect();
    let service = Arc::new(Service { schema, action_holders });
    let (mut actions, mut room) = (Vec::new(), MAX_SCHEMA_BYTES);
    for (keyword, path) in found {
        let action = action(Operation::new(&service, keyword, path), &mut definitions);
        room = room.checked_sub(action.schema.get().len()).ok_or_else(too_large)?;
        actions.push(action);
    }
    name_uniquely(&mut actions);
    Ok(Description { actions, skipped, definitions, ..Description::default() })
}

fn too_large() -> String {
    let most = format!("{MAX_ACTIONS} queries and mutations, with {} MiB of arguments", MAX_SCHEMA_BYTES >> 20);
    format!("Its schema is over the limit of {most}. Use a credential that sees less of it.")
}

/// Finds the path to each query and mutation.
struct Walk<'a> {
    schema: &'a Schema,
    roots: &'a [&'a str],
    groups: HashSet<&'a str>,
    found: Vec<(&'static str, Vec<Arc<Field>>)>,
    skipped: Vec<Skipped>,
}

impl<'a> Walk<'a> {
    fn enter(&mut self, keyword: &'static str, holder: &'a Type, above: &[Arc<Field>]) -> Result<(), String> {
        // Apollo Federation's `_entities` would fetch what any other query does.
        for field in holder.fields.iter().filter(|field| !matches!(field.name.as_str(), "_entities" | "_service")) {
            if self.found.len() + self.skipped.len() >= MAX_ACTIONS {
                return Err(too_large());
            }
            let (path, result) = ([above, std::slice::from_ref(field)].concat(), field.result.name());
            let group = self.schema.type_of(&field.result).filter(|of| keyword == MUTATION && is_group(field, of));
            let leads_back = self.roots.contains(&result) || above.iter().any(|outer| outer.result.name() == result);
            if leads_back || above.len() > MAX_GROUP_DEPTH {
                let cause =
                    if leads_back { format!("It leads back to {result}.") } else { "It nests too deep.".into() };
                self.skipped.push(Skipped { operation: format!("{keyword} {}", field.name), cause });
            } else if let Some(group) = group {
                self.groups.insert(&group.name);
                self.enter(keyword, group, &path)?;
            } else {
                self.found.push((keyword, path));
            }
        }
        Ok(())
    }
}

/// Whether a mutation only leads to others, as in `mutation { user { delete } }`.
fn is_group(field: &Field, result: &Type) -> bool {
    let takes_arguments = |field: &Field| !field.args.is_empty();
    let is_plain = |field: &Field| !takes_arguments(field) && !result.is_entity();
    result.kind == Kind::Object
        && result.fields().any(takes_arguments)
        && (result.is_named_for_mutations() || is_plain(field))
}

impl Operation {
    fn new(service: &Arc<Service>, keyword: &'static str, path: Vec<Arc<Field>>) -> Self {
        let mut operation = Self { service: service.clone(), keyword, path, arguments: Vec::new() };
        let mut taken = HashSet::<String>::from_iter(operation.result().map(|_| SELECT.into()));
        for (step, field) in operation.path.iter().enumerate().rev() {
            for input in &field.args {
                let mut name = input.name.clone();
                while !taken.insert(name.clone()) {
                    name = format!("{}_{name}", field.name);
                }
                operation.arguments.push(Argument { name, step, input: input.clone() });
            }
        }
        operation
    }

    fn name(&self) -> String {
        let name = self.path.iter().map(|field| field.name.as_str()).collect::<Vec<_>>().join("_");
        let queries =
            self.service.schema.query_type.as_ref().and_then(|root| self.service.schema.types.get(&root.name));
        let is_also_query = self.keyword == MUTATION && queries.is_some_and(|queries| queries.field(&name).is_some());
        if is_also_query { format!("{name}_{MUTATION}") } else { name }
    }
}

fn action(operation: Operation, definitions: &mut Definitions) -> Action {
    let (name, service, field) = (operation.name(), &operation.service, operation.path.last());
    let words = name.to_snake_case().replace('_', " ");
    let risk = match operation.keyword {
        QUERY => Risk::Read,
        _ if words.split(' ').any(|word| DESTRUCTIVE_WORDS.contains(&word)) => Risk::Destructive,
        _ => Risk::Write,
    };
    let own_words = field.and_then(|field| field.description.as_deref()).unwrap_or_default();
    let Wording { summary, mut description } = Wording::new("", own_words, &format!("{} {words}", operation.keyword));
    if let Some(field) = field {
        description += &format!("\n\nGraphQL: {operation}, which returns {}.", field.result);
        if field.is_deprecated {
            description +=
                format!(" It is deprecated. {}", field.deprecation_reason.as_deref().unwrap_or_default()).trim_end();
        }
    }

    let arguments = operation.arguments.iter().map(|argument| (argument.name.as_str(), &argument.input));
    let mut schema = inputs::object(&service.schema, arguments);
    if let Some(result) = operation.result() {
        let name = format!("{}.{SELECT}", result.name);
        schema["properties"][SELECT] = json!({ "$ref": format!("#/$defs/{name}") });
        definitions.entry(name).or_insert_with(|| to_text(&select_schema(service, result)));
    }
    let (schema, tags) = (to_text(&schema), vec![operation.keyword.into()]);
    Action {
        name: String::new(),
        written_name: name,
        risk,
        summary,
        description,
        tags,
        schema,
        binding: Binding::Graphql(operation.into()),
    }
}

fn select_schema(service: &Service, result: &Type) -> Value {
    let description = format!(
        "The fields of {} to return, as a GraphQL selection set such as `a b {{ c }}`.{}",
        result.name,
        advice::outline(service, result)
    );
    json!({ "type": "string", "default": advice::default_selection(service, result), "description": description })
}
