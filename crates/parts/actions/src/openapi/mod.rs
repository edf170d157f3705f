//! Imports Swagger 2.0 and OpenAPI 3 descriptions, as vendors really write them.

mod body;
mod operation;
mod parameters;
mod security;
mod servers;

use std::collections::{HashMap, HashSet};

use beeuni_manifest::{Auth, Declaration, quoted};
use http::Method;
use serde_json::Value;
use url::Url;

use self::{
    operation::{Operation, shape},
    servers::Servers,
};
use crate::{
    Definitions, Description, Skipped,
    document::{self, Document, Node, scalar_text},
    naming::name_uniquely,
    schema::{Converter, Dialect},
    wording::shorten,
};

const MAX_OPERATIONS: usize = 50_000;
const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// Relative addresses in the description are taken from here.
    pub spec_url: Option<&'a Url>,
    /// It has the values of server variables, and the headers and the key that callers need not be asked for.
    pub declaration: &'a Declaration,
}

/// Makes an action of each operation. One that is faulty is skipped, and only a faulty whole is an error.
pub fn import(bytes: &[u8], source: Source<'_>) -> Result<Description, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let json = document::to_json(&text)?;
    let document = Document::checked(&json)?;
    let version = Version::of(&document.root)?;
    let (operations, mut skipped) = operations(&document)?;
    let servers = Servers::new(&document.root, version, source, &operations)?;
    let auth = security::choose(&document, version, &operations, servers.base_url.as_ref().or(source.spec_url));

    let mut definitions = Definitions::new();
    let dialect = Dialect { is_openapi: true, reference_stands_alone: version != Version::Openapi31 };
    let mut importer = Importer {
        document: &document,
        version,
        schemas: Converter::new(&document, dialect, &mut definitions),
        servers: &servers,
        auth: source.declaration.auth.as_ref().or(auth.as_ref()),
        declaration: source.declaration,
        shared_parameters: HashMap::new(),
        read_paths: operations.iter().filter(|one| one.method == Method::GET).map(|one| shape(one.path)).collect(),
    };
    let mut actions = Vec::with_capacity(operations.len());
    for operation in &operations {
        match importer.action(operation) {
            Ok(action) => actions.push(action),
            Err(cause) => skipped.push(Skipped { operation: operation.label(), cause }),
        }
        document.check_size()?;
    }
    name_uniquely(&mut actions);
    let title = document.root.get("info").and_then(|info| scalar_text(info.field("title")));
    let title = title.map(|title| shorten(title.trim(), 100));
    Ok(Description { title, actions, skipped, definitions, base_url: servers.base_url, auth, ..Description::default() })
}

/// What the making of each action draws on.
struct Importer<'d, 'o> {
    document: &'d Document<'d>,
    version: Version,
    schemas: Converter<'d, 'o>,
    servers: &'o Servers<'o>,
    auth: Option<&'o Auth>,
    declaration: &'o Declaration,
    /// A reference to the schema of each parameter that operations share, by that parameter's address.
    shared_parameters: HashMap<*const Value, Value>,
    /// The [`shape`] of each path that has a GET.
    read_paths: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    Swagger2,
    Openapi30,
    /// Or a later 3.
    Openapi31,
}

impl Version {
    fn of(root: &Node<'_>) -> Result<Self, String> {
        let written = ["openapi", "swagger", "swaggerVersion"].iter().find_map(|key| scalar_text(root.field(key)));
        let Some(written) = written else {
            return Err("It is no OpenAPI description, as it has no `openapi` or `swagger` field. \
                For an API without one, use the provider `http`."
                .to_owned());
        };
        let mut numbers = written.trim().split('.');
        match (numbers.next(), numbers.next()) {
            (Some("2"), _) => Ok(Self::Swagger2),
            (Some("3"), None | Some("0")) => Ok(Self::Openapi30),
            (Some("3"), _) => Ok(Self::Openapi31),
            _ => Err(format!("Its version is {}. Convert it to Swagger 2.0 or OpenAPI 3.", quoted(&written))),
        }
    }
}

/// Every operation, and the paths that could not be read.
fn operations<'d>(document: &'d Document<'d>) -> Result<(Vec<Operation<'d>>, Vec<Skipped>), String> {
    let (mut operations, mut skipped) = (Vec::new(), Vec::new());
    // Azure lists apart the paths that differ only by their query.
    let paths = ["paths", "x-ms-paths"].into_iter().flat_map(|key| document.root.entries_of(key));
    for (path, written) in paths.filter(|(path, _)| !path.starts_with("x-")) {
        let item = document.follow(written).and_then(|item| {
            let is_readable = item.is_object() || item.value()?.is_null();
            if is_readable { Ok(item) } else { Err("It is not an object.".to_owned()) }
        });
        match item {
            Ok(item) => {
                // A reference may have operations beside it.
                let items = [item].into_iter().chain((!std::ptr::eq(item, written)).then_some(written));
                for (method, item, node) in items.flat_map(methods) {
                    match Method::from_bytes(method.to_uppercase().as_bytes()) {
                        Ok(method) if method != Method::CONNECT => {
                            operations.push(Operation { method, path, item, node })
                        }
                        _ => {
                            let cause = format!("The method {} cannot be used.", quoted(method));
                            skipped.push(Skipped { operation: shorten(path, 200), cause });
                        }
                    }
                }
            }
            Err(cause) => skipped.push(Skipped { operation: shorten(path, 200), cause }),
        }
        document.check_size()?;
        if operations.len() + skipped.len() > MAX_OPERATIONS {
            return Err(format!("It has more than {MAX_OPERATIONS} operations. Use a description of fewer."));
        }
    }
    if operations.is_empty() {
        let cause = skipped.first().map_or("Check that it is the right file.", |first| &first.cause);
        return Err(format!("It has no operations under `paths`. {cause}"));
    }
    Ok((operations, skipped))
}

/// A path's operations, each with its method as written.
fn methods<'d>(item: &'d Node<'d>) -> impl Iterator<Item = (&'d str, &'d Node<'d>, &'d Node<'d>)> {
    let usual = item.entries().into_iter().filter(|(key, _)| METHODS.contains(&&*key.to_lowercase()));
    usual.chain(item.entries_of("additionalOperations")).map(move |(method, node)| (method, item, node))
}
