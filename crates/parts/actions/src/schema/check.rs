//! Checks a call's arguments against the whole of its action's schema.

use std::{collections::HashMap, sync::Arc};

use beeuni_manifest::quoted;
use parking_lot::RwLock;
use serde_json::{Map, Value};

use super::{
    faults::Explainer,
    place::Place,
    validator::{ARGUMENTS, Compiled, Trial},
};
use crate::{Action, Binding, Description, document::items, files::attachment_id};

/// Past 2^53, a float no longer holds every integer.
pub(super) const MAX_EXACT_INTEGER: f64 = (1u64 << 53) as f64;
/// What is checked in the place of an attachment, which is sent where a string would go.
pub(super) const ATTACHMENT_STAND_IN: &str = "\0attachment";
pub(super) const MAX_FAULTS: usize = 10;
const MAX_DEPTH: usize = 64;
/// Each action of an API such as Microsoft Graph reaches most of its schemas, so not all can be kept.
const MAX_KEPT_BYTES: usize = 4 << 20;

/// By action, each compiled at its first call.
#[derive(Debug, Default)]
pub struct Validators(RwLock<HashMap<String, Arc<Compiled>>>);

impl Description {
    /// The error names each field that is at fault, and what it takes.
    pub fn check(&self, action: &Action, args: &Map<String, Value>) -> Result<(), String> {
        let compiled = self.compiled(action)?;
        let operation = if let Binding::Http(operation) = &action.binding { Some(&**operation) } else { None };
        // Models fill the arguments that they have no use for with null, which an HTTP request leaves out.
        let schema = &compiled.whole["$defs"][ARGUMENTS];
        let is_unused = |name: &str, value: &Value| {
            value.is_null()
                && operation.is_some()
                && schema["properties"].get(name).is_some()
                && !items(&schema["required"]).iter().any(|required| required == name)
        };
        let used = args.iter().filter(|(name, value)| !is_unused(name, value));
        let trial = Trial::new(ARGUMENTS, copy_fields(used, &Place::default, 0)?);
        if compiled.is_valid(&trial) {
            return Ok(());
        }
        let faults = Explainer::new(&compiled, operation).faults(&trial, &Place::default());
        let mut sentences: Vec<&str> = faults.iter().take(MAX_FAULTS).map(|fault| fault.text.as_str()).collect();
        sentences.dedup();
        sentences.extend((faults.len() > MAX_FAULTS).then_some("There are more faults."));
        if sentences.is_empty() { Ok(()) } else { Err(sentences.join(" ")) }
    }

    fn compiled(&self, action: &Action) -> Result<Arc<Compiled>, String> {
        if let Some(compiled) = self.validators.0.read().get(&action.name) {
            return Ok(compiled.clone());
        }
        let compiled = Arc::new(Compiled::new(self.whole_schema(action))?);
        let mut kept = self.validators.0.write();
        if kept.values().map(|compiled| compiled.bytes).sum::<usize>() > MAX_KEPT_BYTES {
            kept.clear();
        }
        kept.insert(action.name.clone(), compiled.clone());
        Ok(compiled)
    }
}

/// `value` as it is checked, with a string for each attachment. Its place is worked out only for an error.
fn copy(value: &Value, place: &dyn Fn() -> Place, depth: usize) -> Result<Value, String> {
    match value {
        _ if depth > MAX_DEPTH => {
            Err(format!("{} is nested more than {MAX_DEPTH} deep. Flatten it.", quoted(place().argument())))
        }
        _ if attachment_id(value).is_some() => Ok(ATTACHMENT_STAND_IN.into()),
        Value::Object(fields) => copy_fields(fields.iter(), place, depth),
        Value::Array(list) => {
            list.iter().enumerate().map(|(index, item)| copy(item, &|| place().item(index), depth + 1)).collect()
        }
        // Reading the call has made a float of it, and its last digits may be lost.
        Value::Number(number)
            if number.is_f64() && number.as_f64().is_some_and(|size| size.abs() >= MAX_EXACT_INTEGER) =>
        {
            let remedy = "Write it as an integer of up to 64 bits, or as a string";
            Err(format!("{} is too large a number to be sent exactly. {remedy}.", place()))
        }
        scalar => Ok(scalar.clone()),
    }
}

fn copy_fields<'v>(
    fields: impl Iterator<Item = (&'v String, &'v Value)>,
    place: &dyn Fn() -> Place,
    depth: usize,
) -> Result<Value, String> {
    fields.map(|(name, field)| Ok((name, copy(field, &|| place().field(name), depth + 1)?))).collect()
}
