//! How an action's arguments become an HTTP request, whichever version of OpenAPI said so.

use std::collections::BTreeMap;

use http::Method;
use url::Url;

#[derive(Debug)]
pub struct HttpOperation {
    pub method: Method,
    /// As the description writes it, with its `{placeholders}`.
    pub path: String,
    /// Where this operation has a server of its own.
    pub base_url: Option<Url>,
    pub parameters: Vec<Parameter>,
    /// Filled from the argument `body`.
    pub body: Option<RequestBody>,
    /// Whether a last value that spans segments may be empty, as for a top folder, and be no other operation's request.
    pub has_root: bool,
    /// The media types that a successful reply can have.
    pub accepts: Vec<String>,
}

impl HttpOperation {
    pub(crate) fn new(method: Method, path: String) -> Self {
        Self { method, path, base_url: None, parameters: Vec::new(), body: None, has_root: false, accepts: Vec::new() }
    }
}

#[derive(Debug)]
pub struct Parameter {
    /// The same as `name`, unless that is used in two places or is `body`.
    pub argument: String,
    pub name: String,
    pub location: Location,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    Path,
    Query,
    Header,
    Cookie,
}

/// How one parameter, or one field of a form, is written.
#[derive(Clone, Debug, Default)]
pub struct Encoding {
    /// `None` where the description gives none, and the place's own default holds.
    pub style: Option<Style>,
    pub explode: Option<bool>,
    pub allow_reserved: bool,
    /// Where the value is written as a document of this type, and not in a style.
    pub media_type: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    TabDelimited,
    DeepObject,
}

#[derive(Debug)]
pub struct RequestBody {
    /// The one that was chosen, of those that the operation takes.
    pub media_type: String,
    pub is_required: bool,
    /// For a form or a multipart body: the fields whose encoding the description gives.
    pub encodings: BTreeMap<String, Encoding>,
    /// For a multipart body: the fields that hold a file, or a list of files.
    pub file_fields: Vec<String>,
    /// A multipart or raw form that the operation also takes, for a call that carries a file.
    pub with_files: Option<Box<RequestBody>>,
    /// A JSON Patch that the operation takes beside a merge patch, for a call whose body is a list.
    pub with_steps: Option<Box<RequestBody>>,
}

impl RequestBody {
    pub(crate) fn new(media_type: &str) -> Self {
        let media_type = media_type.to_owned();
        Self {
            media_type,
            is_required: false,
            encodings: BTreeMap::new(),
            file_fields: Vec::new(),
            with_files: None,
            with_steps: None,
        }
    }
}
