//! An operation's request body, which becomes the argument `body`.

use std::collections::BTreeMap;

use beeuni_manifest::quoted;
use http::{HeaderValue, Method};
use serde_json::{Value, json};

use super::{
    Importer,
    operation::{Arguments, Operation},
    parameters::{Declared, encoding},
};
use crate::{
    Location, RequestBody,
    document::{Node, is_set, members},
    media::{self, JSON, MULTIPART_FORM, Media},
};

const FORM: &str = "application/x-www-form-urlencoded";
const JSON_PATCH: &str = "application/json-patch+json";

/// One of the media types in which an operation takes its body.
struct Offer<'d> {
    media_type: &'d str,
    kind: Kind,
    schema: &'d Value,
    encodings: &'d Value,
}

/// From the most suitable for a caller who writes JSON, to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Json,
    /// Kubernetes merges lists by their items' names with this, where a plain merge patch drops all that is left out.
    StrategicMergePatch,
    MergePatch,
    OtherJson,
    Form,
    Multipart,
    /// YAML or lines of JSON, which a caller gives as a value or as text.
    Data,
    /// Text or a file, sent as it is given.
    Raw,
}

impl<'d> Importer<'d, '_> {
    /// The body, and its schema.
    pub(super) fn body(
        &mut self,
        operation: &Operation<'d>,
        declared: &[Declared<'d>],
    ) -> Result<Option<(RequestBody, Value)>, String> {
        let (required, description, mut offers) = if let Some(written) = operation.node.get("requestBody") {
            let source = self.document.follow(written)?;
            (source.field("required"), source.field("description"), self.offers(source)?)
        } else if let Some(parameter) = declared.iter().rfind(|one| one.place == "body") {
            let mut media_types = self.media_types(operation.node, "consumes");
            media_types.extend(media_types.is_empty().then_some("*/*"));
            let offer = |media_type| self.offer(media_type, parameter.schema(), &Value::Null);
            (
                &parameter.source["required"],
                &parameter.source["description"],
                media_types.into_iter().map(offer).collect(),
            )
        } else {
            return self.swagger_form(operation, declared);
        };
        offers.sort_by_key(|offer| offer.kind);
        let is_required = is_set(required);
        // Stripe gives each GET an empty form.
        let is_needless = |offer: &Offer<'_>| {
            let is_empty = offer.schema["properties"] == json!({}) && offer.schema["additionalProperties"] == false;
            operation.method == Method::GET && is_empty && !is_required
        };
        let Some(best) = offers.first().filter(|best| !is_needless(best)) else { return Ok(None) };
        let mut body = self.request_body(best, is_required)?;
        let mut schema = self.body_schema(best, description)?;

        let carries_files = |offer: &&Offer<'d>| match offer.kind {
            Kind::Multipart => self.file_fields(offer.schema).is_ok_and(|names| !names.is_empty()),
            Kind::Raw => offer.schema.is_null() || self.schemas.takes_files(offer.schema),
            _ => false,
        };
        if let Some(other) = offers.iter().find(carries_files).filter(|_| best.kind < Kind::Multipart) {
            body.with_files = Some(Box::new(self.request_body(other, is_required)?));
            if other.kind == Kind::Raw {
                schema = self.argument_schema(best.schema, &"Also takes an attachment, as the whole body.".into())?;
            } else if other.schema != best.schema {
                schema = json!({"anyOf": [schema, self.body_schema(other, &Value::Null)?]});
            }
        }
        let steps = offers.iter().find(|offer| media::essence(offer.media_type) == JSON_PATCH);
        if let Some(steps) = steps.filter(|_| matches!(best.kind, Kind::StrategicMergePatch | Kind::MergePatch)) {
            body.with_steps = Some(Box::new(self.request_body(steps, is_required)?));
            let step = json!({"type": "object", "required": ["op", "path"]});
            schema = json!({"anyOf": [schema, {"type": "array", "items": step, "description": "A JSON Patch."}]});
        }
        Ok(Some((body, schema)))
    }

    fn offers(&self, request_body: &'d Node<'d>) -> Result<Vec<Offer<'d>>, String> {
        if !request_body.is_object() || request_body.get("content").is_some_and(|content| !content.is_object()) {
            return Err("Its `requestBody` is not an object with `content` by media type.".to_owned());
        }
        let offer = |(media_type, media)| {
            let media = self.document.follow(media)?.value()?;
            Ok(self.offer(media_type, &media["schema"], &media["encoding"]))
        };
        request_body.entries_of("content").into_iter().map(offer).collect()
    }

    fn offer(&self, media_type: &'d str, schema: &'d Value, encodings: &'d Value) -> Offer<'d> {
        let (media_type, kind) = match (media::essence(media_type).as_str(), Media::of(media_type)) {
            (JSON, _) => (media_type, Kind::Json),
            ("*/*" | "application/*", _)
                if schema.is_null() || schema["type"] == "string" || self.schemas.takes_files(schema) =>
            {
                (media_type, Kind::Raw)
            }
            ("*/*" | "application/*" | "application/*+json", _) => (JSON, Kind::Json),
            ("application/strategic-merge-patch+json", _) => (media_type, Kind::StrategicMergePatch),
            ("application/merge-patch+json", _) => (media_type, Kind::MergePatch),
            (_, Media::Json) => (media_type, Kind::OtherJson),
            (_, Media::Form) => (media_type, Kind::Form),
            (_, Media::Multipart) => (media_type, Kind::Multipart),
            (_, Media::JsonLines | Media::Yaml) => (media_type, Kind::Data),
            (_, Media::Other) => (media_type, Kind::Raw),
        };
        Offer { media_type, kind, schema, encodings }
    }

    fn request_body(&self, offer: &Offer<'d>, is_required: bool) -> Result<RequestBody, String> {
        if !offer.media_type.contains('/') || HeaderValue::from_str(offer.media_type).is_err() {
            return Err(format!("Its body has the faulty media type {}.", quoted(offer.media_type)));
        }
        let encodings = members(offer.encodings).map(|(field, source)| Ok((field.clone(), encoding(source)?)));
        Ok(RequestBody {
            media_type: offer.media_type.to_owned(),
            is_required,
            encodings: encodings.collect::<Result<_, String>>()?,
            file_fields: if offer.kind == Kind::Multipart { self.file_fields(offer.schema)? } else { Vec::new() },
            with_files: None,
            with_steps: None,
        })
    }

    fn body_schema(&mut self, offer: &Offer<'d>, description: &Value) -> Result<Value, String> {
        if offer.kind == Kind::Data {
            let value = self.argument_schema(offer.schema, description)?;
            let mut forms = vec![value.clone(), json!({"type": "string", "description": "The whole body, as text."})];
            // Descriptions give the schema of one line as often as that of them all.
            forms.extend(
                (Media::of(offer.media_type) == Media::JsonLines).then(|| json!({"type": "array", "items": value})),
            );
            return Ok(json!({"anyOf": forms}));
        }
        if offer.kind != Kind::Raw || (offer.schema.is_null() && media::is_range(offer.media_type)) {
            return self.argument_schema(offer.schema, description);
        }
        let hint = format!("The whole body, in `{}`: as text, or as an attachment.", offer.media_type);
        let description = format!("{} {hint}", description.as_str().unwrap_or_default()).trim().into();
        let is_scalar =
            |part: &&Value| ["string", "file", "integer", "number", "boolean"].iter().any(|name| part["type"] == *name);
        if self.schemas.parts(offer.schema, &["allOf"]).iter().any(is_scalar) {
            return self.argument_schema(offer.schema, &description);
        }
        // A schema for XML or CSV says what the text means, and the text is what is sent.
        Ok(json!({"type": "string", "description": description}))
    }

    fn file_fields(&self, schema: &'d Value) -> Result<Vec<String>, String> {
        let mut names = Vec::new();
        let parts = self.schemas.parts(schema, &["allOf", "anyOf", "oneOf"]);
        for (name, field) in parts.into_iter().flat_map(|part| members(&part["properties"])) {
            self.document.count_repeat(name.len() + size_of::<String>())?;
            names.extend(self.schemas.takes_files(field).then(|| name.clone()));
        }
        Ok(names)
    }

    /// Swagger 2.0 lists a form's fields among the parameters.
    fn swagger_form(
        &mut self,
        operation: &Operation<'d>,
        declared: &[Declared<'d>],
    ) -> Result<Option<(RequestBody, Value)>, String> {
        let fields: Vec<_> = declared.iter().filter(|one| one.place == "formdata").collect();
        if fields.is_empty() {
            return Ok(None);
        }
        let (mut form, mut encodings, mut file_fields) = (Arguments::default(), BTreeMap::new(), Vec::new());
        for field in &fields {
            form.add(&field.name, self.parameter_schema(field)?, self.is_required(field));
            let encoding = self.parameter_encoding(field, Location::Query)?;
            if self.schemas.takes_files(field.schema()) {
                file_fields.push(field.name.clone());
            } else if encoding.style.is_some() {
                encodings.insert(field.name.clone(), encoding);
            }
        }
        let consumed = self.media_types(operation.node, "consumes");
        let consumes = |wanted| consumed.iter().any(|media_type| media_type.to_lowercase().starts_with(wanted));
        let is_multipart = !file_fields.is_empty() || (consumes(MULTIPART_FORM) && !consumes(FORM));
        let as_type = |media_type: &str| RequestBody {
            media_type: media_type.to_owned(),
            is_required: fields.iter().any(|field| self.is_required(field)),
            encodings: encodings.clone(),
            file_fields: file_fields.clone(),
            with_files: None,
            with_steps: None,
        };
        let mut body = as_type(if is_multipart { MULTIPART_FORM } else { FORM });
        // Slack says only in words that a field is a file.
        let mut descriptions = fields.iter().filter_map(|field| field.source["description"].as_str());
        if !is_multipart && descriptions.any(|text| text.contains(MULTIPART_FORM)) {
            body.with_files = Some(Box::new(as_type(MULTIPART_FORM)));
        }
        Ok(Some((body, form.into_schema())))
    }
}
