//! SCIM's own formats: its requests, resources, lists and errors.

use std::sync::Arc;

use beeuni_api::{AccountId, Body, Problem, Raw, Request, Response, Timestamp, excerpt, scim::BASE_PATH};
use beeuni_core::{
    Core, Directory, Result,
    audit::{AuditedTx, Writer},
};
use http::{HeaderValue, Method, StatusCode, header};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::protocol::{ENTERPRISE, ResourceType, Selection, fault};

/// Room for a group of 30,000.
const MAX_BODY_BYTES: usize = 4 << 20;

/// A request from a directory whose token is good.
pub(super) struct Exchange {
    pub core: Arc<Core>,
    pub directory: Directory,
    pub writer: Writer,
    /// The steps after /scim/v2, decoded.
    pub path: Vec<String>,
    /// An object of the query's parameters.
    pub query: Value,
    /// An object, if the method has a body.
    pub body: Value,
}

pub(super) async fn serve<F: Future<Output = Result<Response>>>(
    core: Arc<Core>,
    request: Request,
    writer: Writer,
    endpoint: fn(Exchange) -> F,
) -> Result<Raw> {
    let request_id = writer.request_id();
    let outcome = async { endpoint(Exchange::read(core, request, writer).await?).await }.await;
    Ok(Raw(outcome.unwrap_or_else(|error| refusal(&error.into_problem(request_id)))))
}

pub(super) fn base_url(core: &Core) -> String {
    format!("{}{BASE_PATH}", core.public_url)
}

impl Exchange {
    async fn read(core: Arc<Core>, request: Request, writer: Writer) -> Result<Self> {
        let directory = core.admit_directory(&request, &writer).await?;
        let (head, body) = request.into_parts();
        let steps = head.uri.path().trim_start_matches(BASE_PATH).split('/').skip(1);
        let path = steps.map(|step| percent_decode_str(step).decode_utf8_lossy().into()).collect();
        let pairs = url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
        let query: Map<String, Value> = pairs.map(|(name, value)| (name.into(), value.into())).collect();

        let mut fields = Map::new();
        if [Method::POST, Method::PUT, Method::PATCH].contains(&head.method) {
            let bytes = body.bytes(MAX_BODY_BYTES).await?;
            fields = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).map_err(
                |error| {
                    let place = format!("line {}, column {}", error.line(), error.column());
                    fault("invalidSyntax", format!("The body is not a JSON object, from {place}. Send one."))
                },
            )?;
        }
        Ok(Self { core, directory, writer, path, query: query.into(), body: fields.into() })
    }

    pub fn account_id(&self) -> AccountId {
        self.directory.account_id
    }

    /// Changes to one account's people take turns, since their rules span several rows.
    pub async fn begin(&self) -> Result<AuditedTx> {
        let tx = self.writer.begin().await?;
        tx.lock(self.account_id().as_str()).await?;
        Ok(tx)
    }

    /// The id in the path.
    pub fn id(&self) -> &str {
        self.path.get(1).map_or("", String::as_str)
    }

    pub fn not_found(&self, kind: &ResourceType) -> Problem {
        let (name, id) = (kind.name, excerpt(self.id()));
        Problem::not_found(format!("This account has no {name} {id}. GET {} lists those that it has.", kind.endpoint))
    }

    pub fn location(&self, kind: &ResourceType, id: &str) -> String {
        format!("{}{}/{id}", base_url(&self.core), kind.endpoint)
    }

    /// Adds what the server says of every resource.
    pub fn resource(&self, kind: &ResourceType, id: &str, mut attributes: Value, times: [Timestamp; 2]) -> Value {
        let extension = attributes.get(ENTERPRISE.name).map(|_| ENTERPRISE.name);
        attributes["schemas"] = [kind.urn()].into_iter().chain(extension).collect();
        attributes["id"] = id.into();
        attributes["meta"] = json!({
            "resourceType": kind.name,
            "created": times[0],
            "lastModified": times[1],
            "location": self.location(kind, id),
        });
        attributes
    }

    /// Answers with as much of a resource as the query asks for.
    pub fn show(&self, status: StatusCode, kind: &ResourceType, resource: Value) -> Response {
        let location = resource["meta"]["location"].as_str().and_then(|url| HeaderValue::from_str(url).ok());
        let mut response = answer(status, &Selection::read(kind, &self.query).apply(resource));
        let location = location.filter(|_| status == StatusCode::CREATED);
        response.headers_mut().extend(location.map(|location| (header::LOCATION, location)));
        response
    }
}

pub(super) fn answer(status: StatusCode, message: &Value) -> Response {
    let mut response = empty();
    (*response.status_mut(), *response.body_mut()) = (status, message.to_string().into());
    response
}

pub(super) fn empty() -> Response {
    let mut response = Response::new(Body::empty());
    *response.status_mut() = StatusCode::NO_CONTENT;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/scim+json"));
    response
}

pub(super) fn list(resources: Vec<Value>, total: u64, start_index: u64) -> Response {
    let mut message = json!({
        "schemas": ["urn:ietf:params:scim:api:messages:2.0:ListResponse"],
        "totalResults": total,
        "startIndex": start_index,
        "itemsPerPage": resources.len(),
    });
    message["Resources"] = resources.into();
    answer(StatusCode::OK, &message)
}

fn refusal(problem: &Problem) -> Response {
    let mut message = json!({
        "schemas": ["urn:ietf:params:scim:api:messages:2.0:Error"],
        "status": problem.status.to_string(),
        "detail": problem.detail,
    });
    match &*problem.code {
        "invalid_input" => message["scimType"] = "invalidValue".into(),
        "name_taken" => message["scimType"] = "uniqueness".into(),
        own @ ("invalidFilter" | "invalidPath" | "invalidSyntax" | "invalidValue" | "mutability" | "noTarget"
        | "uniqueness") => message["scimType"] = own.into(),
        _ => {}
    }
    let mut response = answer(problem.status(), &message);
    if problem.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer realm=\"SCIM\""));
    }
    response
}
