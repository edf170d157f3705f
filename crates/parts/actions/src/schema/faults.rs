//! Turns a validator's errors into sentences that name the field and what it takes.

use std::{borrow::Borrow, collections::HashMap};

use beeuni_manifest::{did_you_mean, quoted};
use jsonschema::{ValidationError, error::ValidationErrorKind as Kind, paths::LocationSegment};
use serde_json::Value;

use super::{
    check::{ATTACHMENT_STAND_IN, MAX_EXACT_INTEGER, MAX_FAULTS},
    nesting::definition_name,
    place::Place,
    takes::{listed, shown, takes, types},
    validator::{Compiled, Trial, missed_definition},
};
use crate::{
    HttpOperation,
    document::{items, members},
    media::Media,
    wording::shorten,
};

/// How many equally near forms of a value are explained.
const MAX_ALTERNATIVES: usize = 3;
/// Through how many definitions and choices a fault is traced, each on the stack.
const MAX_DESCENTS: usize = 80;
const MAX_FAULT_CHARS: usize = 1_000;
const NUMBER_LIMITS: [&str; 5] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];

#[derive(Clone)]
pub(super) struct Fault {
    pub(super) text: String,
    /// How deep the value is, where it is of another type or not among the choices.
    mismatch_depth: Option<usize>,
}

pub(super) struct Explainer<'a> {
    compiled: &'a Compiled,
    operation: Option<&'a HttpOperation>,
    explained: HashMap<(String, Place), Vec<Fault>>,
    descents: usize,
}

impl<'a> Explainer<'a> {
    pub(super) fn new(compiled: &'a Compiled, operation: Option<&'a HttpOperation>) -> Self {
        Self { compiled, operation, explained: HashMap::new(), descents: 0 }
    }

    /// The first faults of the value at `start`. Some errors are no fault of the caller's, so there may be none.
    pub(super) fn faults(&mut self, trial: &Trial, start: &Place) -> Vec<Fault> {
        let errors = self.compiled.errors(trial);
        self.explain_all(errors, start)
    }

    fn explain_all<'e>(
        &mut self,
        errors: impl Iterator<Item: Borrow<ValidationError<'e>>>,
        start: &Place,
    ) -> Vec<Fault> {
        if self.descents == MAX_DESCENTS {
            return vec![Fault { text: format!("Something within {start} misses the schema."), mismatch_depth: None }];
        }
        self.descents += 1;
        let faults = errors.flat_map(|error| self.explain(error.borrow(), start)).take(MAX_FAULTS + 1).collect();
        self.descents -= 1;
        faults
    }

    fn explain(&mut self, error: &ValidationError<'_>, start: &Place) -> Vec<Fault> {
        let place = error.instance_path().segments().skip(1).fold(start.clone(), |place, segment| match segment {
            LocationSegment::Property(name) => place.field(&name),
            LocationSegment::Index(index) => place.item(index),
        });
        let whole = &self.compiled.whole;
        let holder = error.schema_path().as_str().rsplit_once('/').map_or("", |(holder, _)| holder);
        let (schema, value) = (whole.pointer(holder).unwrap_or(&Value::Null), &**error.instance());
        if self.is_harmless(error.kind(), value, schema, &place) {
            return Vec::new();
        }
        if let Some(definition) = missed_definition(error) {
            return self.descend(definition, value, place);
        }
        let fault = |text| vec![Fault { text, mismatch_depth: None }];
        let expected = || {
            let given = if *value == ATTACHMENT_STAND_IN { "an attachment".to_owned() } else { shown(value) };
            format!("{place} takes {}, not {given}.", takes(schema, whole))
        };
        let mismatch = |hint: &str| vec![Fault { text: expected() + hint, mismatch_depth: Some(place.depth()) }];
        match error.kind() {
            Kind::Type { .. } | Kind::Constant { .. } => mismatch(""),
            Kind::Enum { options } => {
                let choices = items(options).iter().filter_map(Value::as_str);
                mismatch(&value.as_str().map(|typed| did_you_mean(typed, choices)).unwrap_or_default())
            }
            Kind::AnyOf { context } => self.nearest(context, start, place.depth()).unwrap_or_else(|| mismatch("")),
            Kind::Required { property } => {
                let name = property.as_str().unwrap_or_default();
                let field = enclosing(holder).find_map(|holder| self.field(whole.pointer(holder)?, name, 0));
                let what = field.map(|field| format!(", and takes {}", takes(field, whole))).unwrap_or_default();
                fault(format!("{} is required{what}.", place.field(name)))
            }
            Kind::AdditionalProperties { unexpected } => unexpected
                .iter()
                .take(MAX_FAULTS + 1)
                .flat_map(|name| fault(self.unknown(&place, name, schema)))
                .collect(),
            Kind::FalseSchema => fault(format!("{place} takes nothing here. Leave it out.")),
            Kind::Not { schema } => fault(format!("{place} must not match {}.", quoted(&schema.to_string()))),
            Kind::Contains => fault(format!("{place} needs an item that is {}.", takes(&schema["contains"], whole))),
            Kind::PropertyNames { error } => {
                let each = takes(&schema["propertyNames"], whole);
                fault(format!("{place} takes fields whose name is {each}, not {}.", shown(error.instance())))
            }
            _ => fault(expected()),
        }
    }

    fn descend(&mut self, definition: &str, value: &Value, place: Place) -> Vec<Fault> {
        let key = (definition.to_owned(), place);
        if !self.explained.contains_key(&key) {
            let faults = self.faults(&Trial::new(definition, value.clone()), &key.1);
            self.explained.insert(key.clone(), faults);
        }
        self.explained[&key].clone()
    }

    fn is_harmless(&self, kind: &Kind, value: &Value, schema: &Value, place: &Place) -> bool {
        let is_attachment = *value == ATTACHMENT_STAND_IN;
        let other_form = self.operation.and_then(|operation| operation.body.as_ref()?.with_files.as_ref());
        let takes_file_as_body = other_form.is_some_and(|body| Media::of(&body.media_type) != Media::Multipart);
        match kind {
            _ if is_attachment && takes_file_as_body && place.depth() == 1 && place.argument() == "body" => true,
            Kind::BacktrackLimitExceeded { .. } => true,
            Kind::Pattern { .. } | Kind::MinLength { .. } | Kind::MaxLength { .. } => is_attachment,
            // A string keeps digits that a JavaScript client's number loses, and as text the two are sent alike.
            Kind::Type { .. } => {
                let takes = |wanted: &str| types(schema).iter().any(|name| name == wanted);
                let is_bounded = members(schema).any(|(keyword, _)| NUMBER_LIMITS.contains(&keyword.as_str()));
                let text = value.as_str().unwrap_or_default();
                let is_long = is_long_integer(text) && (takes("integer") || takes("number"));
                (is_long || (is_decimal(text) && takes("number") && !is_bounded)) && self.is_sent_as_text(place)
            }
            _ => false,
        }
    }

    /// Whether it is in a parameter, or is a field of a form.
    fn is_sent_as_text(&self, place: &Place) -> bool {
        let Some(HttpOperation { parameters, body, .. }) = self.operation else { return false };
        let is_form =
            body.as_ref().is_some_and(|body| matches!(Media::of(&body.media_type), Media::Form | Media::Multipart));
        (is_form && place.argument() == "body" && place.depth() == 2)
            || parameters.iter().any(|one| one.argument == place.argument() && one.encoding.media_type.is_none())
    }

    /// The faults under the form that the caller most likely meant. `None` if the value is like none of them.
    fn nearest(&mut self, forms: &[Vec<ValidationError<'_>>], start: &Place, depth: usize) -> Option<Vec<Fault>> {
        let has_mismatch_at = |faults: &[Fault], depth| faults.iter().any(|fault| fault.mismatch_depth == Some(depth));
        let mut forms: Vec<_> = forms.iter().map(|errors| self.explain_all(errors.iter(), start)).collect();
        forms.retain(|faults| !has_mismatch_at(faults, depth));
        // A field of its own that has the wrong value is mostly the one that tells the forms apart.
        let distance = |faults: &[Fault]| (has_mismatch_at(faults, depth + 1), faults.len());
        let least = forms.iter().map(|faults| distance(faults)).min()?;
        forms.retain(|faults| distance(faults) == least);
        let sentences = |faults: &Vec<Fault>| faults.iter().map(|fault| &*fault.text).collect::<Vec<_>>().join(" ");
        let mut texts: Vec<String> = forms.iter().map(sentences).collect();
        texts.dedup();
        if texts.len() == 1 {
            return forms.pop();
        }
        texts.truncate(MAX_ALTERNATIVES);
        Some(vec![Fault { text: shorten(&texts.join(" Or else: "), MAX_FAULT_CHARS), mismatch_depth: None }])
    }

    fn unknown(&self, place: &Place, name: &str, schema: &Value) -> String {
        let known: Vec<&str> = members(&schema["properties"]).map(|(name, _)| name.as_str()).collect();
        let mut hint = did_you_mean(name, known.iter().copied());
        if place.depth() == 0 && self.field(&schema["properties"]["body"], name, 0).is_some() {
            hint = " It goes inside `body`.".to_owned();
        } else if hint.is_empty() && !known.is_empty() {
            hint = format!(" The known ones are {}.", listed(known.into_iter().map(quoted)));
        }
        format!("There is no {} {}.{hint}", if place.depth() == 0 { "argument" } else { "field" }, place.field(name))
    }

    /// The schema of an object's field, also where one of the object's parts has it.
    fn field<'s>(&'s self, schema: &'s Value, name: &str, depth: usize) -> Option<&'s Value> {
        let target = definition_name(schema).map(|name| &self.compiled.whole["$defs"][name]);
        let parts = target.into_iter().chain(items(&schema["allOf"])).chain(items(&schema["anyOf"]));
        let mut parts = parts.take(if depth < 4 { 8 } else { 0 });
        schema["properties"].get(name).or_else(|| parts.find_map(|part| self.field(part, name, depth + 1)))
    }
}

/// A schema's pointer, and then those of the schemas of which it is a part.
fn enclosing(pointer: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(pointer), |pointer| {
        let list = pointer.trim_end_matches(|digit: char| digit.is_ascii_digit());
        ["/allOf/", "/anyOf/", "/then", "/else"].iter().find_map(|keyword| list.strip_suffix(keyword))
    })
}

fn is_long_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    digits.bytes().all(|digit| digit.is_ascii_digit())
        && digits.parse::<f64>().is_ok_and(|size| size >= MAX_EXACT_INTEGER)
}

fn is_decimal(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|digit| digit.is_ascii_digit());
    let parts = text.strip_prefix('-').unwrap_or(text).split_once('.');
    parts.is_some_and(|(whole, fraction)| is_digits(whole) && is_digits(fraction))
}
