//! Checks a call's arguments against the whole of its action's schema.

use std::{collections::HashMap, sync::Arc};

use beeuni_manifest::quoted;
use jsonschema::{PatternOptions, Validator};
use parking_lot::RwLock;
use serde_json::{Map, Value};

use super::faults::{Explainer, field_path};
use crate::{
    Action, Binding, Description, HttpOperation, document::items, files::attachment_id, media::Media, wording::shorten,
};

/// Past 2^53, a float no longer holds every integer.
pub(super) const MAX_EXACT_INTEGER: f64 = (1u64 << 53) as f64;
/// What is checked in the place of an attachment, which is sent where a string would go.
pub(super) const ATTACHMENT_STAND_IN: &str = "\0attachment";
const MAX_FAULTS: usize = 10;
const MAX_FAULT_CHARS: usize = 1_000;
const MAX_BACKTRACKS: usize = 100_000;

/// By action, each compiled at its first call.
#[derive(Debug, Default)]
pub struct Validators(RwLock<HashMap<String, Arc<Compiled>>>);

#[derive(Debug)]
struct Compiled {
    whole: Value,
    validator: Validator,
}

impl Description {
    /// The error names each field that is at fault, and what it takes.
    pub fn check(&self, action: &Action, args: &Map<String, Value>) -> Result<(), String> {
        let compiled = self.compiled(action)?;
        let operation = if let Binding::Http(operation) = &action.binding { Some(&**operation) } else { None };
        let mut args = Value::Object(args.clone());
        let mut faults = Vec::new();
        prepare(&mut args, &mut Vec::new(), &mut faults);
        if let (Some(operation), Value::Object(args)) = (operation, &mut args) {
            // Models fill the parameters that they have no use for with null, which is not sent.
            let required = items(&compiled.whole["required"]);
            let is_parameter = |name: &str| operation.parameters.iter().any(|parameter| parameter.argument == name);
            args.retain(|name, value| {
                !(value.is_null() && is_parameter(name) && !required.iter().any(|one| one == name))
            });
        }
        if !compiled.validator.is_valid(&args) {
            let explainer = Explainer { whole: &compiled.whole, has_parameters: operation.is_some() };
            let sends_file = args["body"] == ATTACHMENT_STAND_IN && operation.is_some_and(takes_file_as_body);
            let errors = compiled.validator.iter_errors(&args);
            let errors = errors.filter(|error| !(sends_file && error.instance_path().as_str() == "/body"));
            faults.extend(
                errors.flat_map(|error| explainer.explain(&error)).map(|fault| fault.text).take(MAX_FAULTS + 1),
            );
        }
        if faults.is_empty() { Ok(()) } else { Err(report(faults)) }
    }

    fn compiled(&self, action: &Action) -> Result<Arc<Compiled>, String> {
        if let Some(compiled) = self.validators.0.read().get(&action.name) {
            return Ok(compiled.clone());
        }
        let whole = self.whole_schema(action);
        let validator = jsonschema::draft202012::options()
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKS))
            .build(&whole)
            .map_err(|error| {
                format!("The action's own schema is faulty ({}). Correct its description.", error.masked())
            })?;
        let compiled = Arc::new(Compiled { whole, validator });
        self.validators.0.write().insert(action.name.clone(), compiled.clone());
        Ok(compiled)
    }
}

fn takes_file_as_body(operation: &HttpOperation) -> bool {
    let other_form = operation.body.as_ref().and_then(|body| body.with_files.as_ref());
    other_form.is_some_and(|body| Media::of(&body.media_type) != Media::Multipart)
}

enum Step<'a> {
    Field(&'a str),
    Item(usize),
}

/// Puts a string in the place of each attachment, and finds the numbers that reading the call may have rounded.
fn prepare<'a>(value: &'a mut Value, path: &mut Vec<Step<'a>>, faults: &mut Vec<String>) {
    if attachment_id(value).is_some() && !path.is_empty() {
        *value = ATTACHMENT_STAND_IN.into();
    }
    let mut enter = |step, inner| {
        path.push(step);
        prepare(inner, path, faults);
        path.pop();
    };
    match value {
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| enter(Step::Field(name), field)),
        Value::Array(list) => list.iter_mut().enumerate().for_each(|(index, item)| enter(Step::Item(index), item)),
        Value::Number(number) if number.is_f64() && number.as_f64().is_some_and(|n| n.abs() >= MAX_EXACT_INTEGER) => {
            let path = path.iter().fold(String::new(), |path, step| match step {
                Step::Field(name) => field_path(&path, name),
                Step::Item(index) => format!("{path}[{index}]"),
            });
            faults.push(format!(
                "{} is too large a number to be sent exactly. Write it as an integer of up to 64 bits, or as a string.",
                quoted(&path)
            ));
        }
        _ => {}
    }
}

fn report(mut faults: Vec<String>) -> String {
    let has_more = faults.len() > MAX_FAULTS;
    faults.dedup();
    let mut sentences: Vec<_> = faults.iter().take(MAX_FAULTS).map(|fault| shorten(fault, MAX_FAULT_CHARS)).collect();
    sentences.extend(has_more.then(|| "There are more faults.".to_owned()));
    sentences.join(" ")
}
