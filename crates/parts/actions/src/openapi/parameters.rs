//! An operation's parameters, each of which becomes an argument.

use std::collections::{HashMap, HashSet};

use beeuni_manifest::{AuthType, KeyPlace, quoted};
use http::HeaderName;
use serde_json::{Value, json};

use super::{
    Importer, Version,
    operation::{Arguments, Operation},
};
use crate::{
    Encoding, Location, Parameter, RequestBody, Style,
    document::{flag, is_set, members, scalar_text},
    media::{self, Media},
    request::OWN_HEADERS,
};

/// Descriptions such as Slack's demand the credential once more under such a name, and no caller has it.
const CREDENTIAL_NAMES: [&str; 3] = ["token", "access_token", "oauth_token"];
const TIMESTAMP_HINT: &str = "If you got it as a string, pass that string, since a number loses its last zeros.";

/// A parameter as the description has it. In Swagger 2.0 it may also be the body, or a field of a form.
pub(super) struct Declared<'d> {
    pub(super) name: String,
    /// Its `in`, in lower case.
    pub(super) place: String,
    pub(super) source: &'d Value,
    is_shared: bool,
}

impl<'d> Declared<'d> {
    /// Swagger 2.0 writes a schema's keywords on the parameter itself.
    pub(super) fn schema(&self) -> &'d Value {
        let of_content = members(&self.source["content"]).next().map(|(_, media)| &media["schema"]);
        self.source.get("schema").or(of_content).unwrap_or(self.source)
    }

    fn is_form(&self) -> bool {
        members(&self.source["content"]).any(|(media_type, _)| Media::of(media_type) == Media::Form)
    }

    /// Slack calls a message's id, such as `1700000000.000100`, a number, and then compares it as text.
    fn is_timestamp_number(&self) -> bool {
        self.schema()["type"] == "number" && matches!(self.name.rsplit('_').next(), Some("ts" | "timestamp"))
    }

    /// Whether its slashes are the path's own, as GitHub, Azure and Google each say it.
    fn spans_segments(&self) -> bool {
        is_set(&self.source["x-multi-segment"])
            || is_set(&self.source["x-ms-skip-url-encoding"])
            || self.schema()["pattern"].as_str().is_some_and(|pattern| pattern.contains("/[^/]"))
    }
}

impl<'d> Importer<'d, '_> {
    /// Those of the path and of the operation, whose own take the place of the path's.
    pub(super) fn declared_parameters(&self, operation: &Operation<'d>) -> Result<Vec<Declared<'d>>, String> {
        let mut declared: Vec<Declared<'d>> = Vec::new();
        let mut positions = HashMap::new();
        for list in [operation.item, operation.node].into_iter().filter_map(|holder| holder.get("parameters")) {
            // PHP and Lua write an empty list as an empty object.
            let is_empty_object = list.is_object() && list.entries().is_empty();
            if !list.is_list() && !is_empty_object {
                return Err("Its `parameters` are not a list.".to_owned());
            }
            for (_, parameter) in list.entries() {
                let source = self.document.follow(parameter)?.value()?;
                let place = source["in"].as_str().unwrap_or_default().trim().to_lowercase();
                let name = scalar_text(&source["name"]).filter(|name| !name.is_empty());
                let name = name.or((place == "body").then(String::new)).ok_or("One of its parameters has no name.")?;
                let key = (place.clone(), if place == "header" { name.to_lowercase() } else { name.clone() });
                let parameter = Declared { name, place, source, is_shared: parameter.get("$ref").is_some() };
                match *positions.entry(key).or_insert(declared.len()) {
                    known if known < declared.len() => declared[known] = parameter,
                    _ => declared.push(parameter),
                }
            }
        }
        Ok(declared)
    }

    pub(super) fn parameters(
        &mut self,
        path: &str,
        declared: &[Declared<'d>],
        body: Option<&RequestBody>,
        arguments: &mut Arguments,
    ) -> Result<Vec<Parameter>, String> {
        let mut found = path_parameters(path, declared)?;
        for one in declared {
            let location = match one.place.as_str() {
                "path" | "body" | "formdata" => continue,
                "query" => Location::Query,
                "querystring" if one.is_form() => Location::Query,
                "header" => Location::Header,
                "cookie" => Location::Cookie,
                "" => return Err(format!("Its parameter {} has no `in`.", quoted(&one.name))),
                place => {
                    return Err(format!("Its parameter {} cannot be sent in {}.", quoted(&one.name), quoted(place)));
                }
            };
            if location == Location::Header && HeaderName::from_bytes(one.name.as_bytes()).is_err() {
                return Err(format!("Its parameter {} is no name for a header.", quoted(&one.name)));
            }
            if !self.is_sent_anyway(&one.name, location, body) {
                found.push((location, &one.name, Some(one)));
            }
        }
        found.sort_by_key(|(location, ..)| *location);

        let mut names = ArgumentNames::new(found.iter().map(|(_, name, _)| *name), body.is_some());
        let mut parameters = Vec::with_capacity(found.len());
        for (location, name, described) in found {
            let argument = names.give(name, location);
            let (schema, mut encoding) = match described {
                Some(one) => (self.parameter_schema(one)?, self.parameter_encoding(one, location)?),
                None => (json!({"type": ["string", "integer"]}), Encoding::default()),
            };
            encoding.allow_reserved |= location == Location::Path && described.is_some_and(Declared::spans_segments);
            let is_required = location == Location::Path || described.is_some_and(|one| self.is_required(one));
            arguments.add(&argument, schema, is_required);
            parameters.push(Parameter { argument, name: name.to_owned(), location, encoding });
        }
        Ok(parameters)
    }

    pub(super) fn is_required(&self, parameter: &Declared<'d>) -> bool {
        let has_token = self.auth.is_some_and(|auth| matches!(auth.kind, AuthType::Bearer | AuthType::Oauth));
        is_set(&parameter.source["required"]) && !(has_token && CREDENTIAL_NAMES.contains(&parameter.name.as_str()))
    }

    pub(super) fn parameter_schema(&mut self, parameter: &Declared<'d>) -> Result<Value, String> {
        let address = std::ptr::from_ref(parameter.source);
        if let Some(reference) = self.shared_parameters.get(&address) {
            return Ok(reference.clone());
        }
        let mut schema = self.argument_schema(parameter.schema(), &parameter.source["description"])?;
        if is_set(&parameter.source["deprecated"]) && schema.is_object() {
            schema["deprecated"] = true.into();
        }
        if parameter.is_timestamp_number() {
            let description = format!("{} {TIMESTAMP_HINT}", schema["description"].as_str().unwrap_or_default());
            schema["description"] = description.trim().into();
        }
        if parameter.is_shared {
            schema = self.schemas.define(&parameter.name, &schema);
            self.shared_parameters.insert(address, schema.clone());
        }
        Ok(schema)
    }

    pub(super) fn parameter_encoding(&self, parameter: &Declared<'d>, location: Location) -> Result<Encoding, String> {
        let source = parameter.source;
        if self.version == Version::Swagger2 || source.get("collectionFormat").is_some() {
            let usual = if matches!(location, Location::Path | Location::Header) { Style::Simple } else { Style::Form };
            let style = match source["collectionFormat"].as_str() {
                Some("ssv") => Style::SpaceDelimited,
                Some("tsv") => Style::TabDelimited,
                Some("pipes") => Style::PipeDelimited,
                _ if parameter.schema()["type"] == "array" => usual,
                _ => return Ok(Encoding::default()),
            };
            let explode = Some(source["collectionFormat"] == "multi");
            return Ok(Encoding { style: Some(style), explode, ..Encoding::default() });
        }
        // A whole query string that is a form is written just as an object is by default.
        let media_type = members(&source["content"]).next().filter(|_| parameter.place != "querystring");
        Ok(Encoding { media_type: media_type.map(|(media_type, _)| media_type.clone()), ..encoding(source)? })
    }

    /// Whether the value follows from the request, the connector or the account, so that no caller is asked for it.
    fn is_sent_anyway(&self, name: &str, location: Location, body: Option<&RequestBody>) -> bool {
        let place = match location {
            Location::Path => return false,
            Location::Query => KeyPlace::Query,
            Location::Header => KeyPlace::Header,
            Location::Cookie => KeyPlace::Cookie,
        };
        let key = self.auth.filter(|auth| auth.kind == AuthType::ApiKey && auth.place.unwrap_or_default() == place);
        let takes_any_type =
            body.is_some_and(|body| media::is_range(&body.media_type) || body.media_type == media::BYTES);
        let headers = OWN_HEADERS.into_iter().chain(["accept"]).chain((!takes_any_type).then_some("content-type"));
        let headers = headers.chain(self.declaration.headers.keys().map(String::as_str));
        let mut sent = headers.filter(|_| location == Location::Header).chain(key.and_then(|key| key.name.as_deref()));
        sent.any(|sent| sent.eq_ignore_ascii_case(name))
    }
}

type Found<'a, 'd> = (Location, &'a str, Option<&'a Declared<'d>>);

/// The path decides which there are, since descriptions forget some and keep stale ones.
fn path_parameters<'a, 'd>(template: &'a str, declared: &'a [Declared<'d>]) -> Result<Vec<Found<'a, 'd>>, String> {
    let described = |name: &str| declared.iter().find(|one| one.place == "path" && one.name == name);
    let (path, query) = template.split_at(template.find(['?', '#']).unwrap_or(template.len()));
    let mut found = Vec::new();
    for written in placeholders(path)? {
        // `{+name}` and `{name+}` are `name` over several segments.
        let name = if described(written).is_some() { written } else { written.trim_matches(['+', '*']) };
        found.push((Location::Path, name, described(name)));
    }
    let in_query = placeholders(query).unwrap_or_default().into_iter().filter_map(described);
    found.extend(in_query.map(|one| (Location::Path, one.name.as_str(), Some(one))));
    Ok(found)
}

/// How OpenAPI 3 says that a parameter, or a field of a form, is written.
pub(super) fn encoding(source: &Value) -> Result<Encoding, String> {
    let style = source["style"].as_str().map(|style| match style.to_lowercase().as_str() {
        "simple" => Ok(Style::Simple),
        "label" => Ok(Style::Label),
        "matrix" => Ok(Style::Matrix),
        "form" | "cookie" => Ok(Style::Form),
        "spacedelimited" => Ok(Style::SpaceDelimited),
        "pipedelimited" => Ok(Style::PipeDelimited),
        "deepobject" => Ok(Style::DeepObject),
        _ => Err(format!("It has the unknown style {}.", quoted(style))),
    });
    Ok(Encoding {
        style: style.transpose()?,
        explode: flag(&source["explode"]),
        allow_reserved: is_set(&source["allowReserved"]),
        media_type: source["contentType"].as_str().map(str::to_owned),
    })
}

/// The names in braces, each once.
pub(super) fn placeholders(template: &str) -> Result<Vec<&str>, String> {
    let mut names = Vec::new();
    for opened in template.split('{').skip(1) {
        match opened.split_once('}') {
            Some((name, _)) if names.contains(&name) => {}
            Some((name, _)) if !name.is_empty() => names.push(name),
            _ => return Err(format!("The braces in {} hold no name.", quoted(template))),
        }
    }
    Ok(names)
}

/// The first parameter of a name keeps it, and a later one becomes `<name>_in_<place>`.
struct ArgumentNames<'n> {
    written: HashSet<&'n str>,
    given: HashSet<String>,
}

impl<'n> ArgumentNames<'n> {
    fn new(written: impl Iterator<Item = &'n str>, has_body: bool) -> Self {
        Self { written: written.collect(), given: has_body.then(|| "body".to_owned()).into_iter().collect() }
    }

    fn give(&mut self, name: &str, location: Location) -> String {
        let mut argument = name.to_owned();
        while self.given.contains(&argument) || (argument != name && self.written.contains(argument.as_str())) {
            argument = format!("{argument}_in_{}", format!("{location:?}").to_lowercase());
        }
        self.given.insert(argument.clone());
        argument
    }
}
