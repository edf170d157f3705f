//! Composio's API v3, as far as connectors use it. The shapes are those of its published description.

use std::{collections::HashMap, sync::Arc};

use beeuni_api::Response;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Received, Service, TestResult, json_reply, reply};

pub const OPERATORS_COMPOSIO_KEY: &str = "ak_of_the_operator";
pub const OWN_COMPOSIO_KEY: &str = "ak_of_a_person";

#[derive(Default)]
struct State {
    /// Each toolkit's auth config, as it was asked for.
    configs: HashMap<String, Value>,
    /// Each connection as it was asked for, and whether a person has approved it.
    links: Vec<(Value, bool)>,
}

/// `gmail` has Composio's OAuth client, `crm` takes a key, `erp` needs a client of one's own, and `news` needs nothing.
/// The user `default` is connected from the start. A GET of a link's page approves it, and goes to its callback.
pub async fn composio() -> TestResult<Service> {
    let state = Arc::new(Mutex::new(State::default()));
    Service::start(move |request| state.lock().answer(request)).await
}

fn error(status: u16, code: u32, message: &str) -> Response {
    json_reply(status, &json!({ "error": { "message": message, "code": code, "status": status } }))
}

fn page(items: Value, next_cursor: Option<&str>) -> Response {
    let page =
        json!({ "items": items, "next_cursor": next_cursor, "total_pages": 2, "current_page": 1, "total_items": 3 });
    json_reply(200, &page)
}

fn tools(toolkit: &str, cursor: &str) -> Response {
    let tool = |name: &str, tag: &str, parameters: Value| {
        let slug = format!("{}_{name}", toolkit.to_uppercase());
        json!({ "slug": slug, "description": format!("Does {name}."), "tags": ["mail", tag], "input_parameters": parameters })
    };
    let to = json!({ "type": "object", "properties": { "to": { "type": "string" }, "file": {} }, "required": ["to"] });
    let by_id = json!({ "id": { "type": "string", "required": true } });
    match (toolkit, cursor) {
        ("missing", _) => page(json!([]), None),
        (_, "") => page(
            json!([tool("SEND_EMAIL", "openWorldHint", to), tool("FETCH", "readOnlyHint", json!({}))]),
            Some("p2="),
        ),
        _ => page(json!([tool("DELETE_MESSAGE", "destructiveHint", by_id)]), None),
    }
}

fn toolkit(slug: &str) -> Value {
    let (mode, managed) = match slug {
        "gmail" => ("OAUTH2", json!(["OAUTH2"])),
        "crm" => ("API_KEY", json!([])),
        "erp" => ("OAUTH2", json!([])),
        _ => ("NO_AUTH", json!([])),
    };
    let (name, meta) = (slug.to_uppercase(), json!({ "description": "One of Composio's toolkits." }));
    json!({ "slug": slug, "name": name, "meta": meta, "composio_managed_auth_schemes": managed, "auth_config_details": [{ "mode": mode }] })
}

impl State {
    fn answer(&mut self, request: &Received) -> Response {
        let (key, body) =
            (request.header("x-api-key"), serde_json::from_slice::<Value>(&request.body).unwrap_or_default());
        let path: Vec<_> = request.path().trim_start_matches("/api/v3").split('/').skip(1).collect();
        match (&*request.method, &path[..]) {
            ("GET", ["link", number]) => {
                let (link, is_approved) = &mut self.links[number.parse::<usize>().unwrap()];
                *is_approved = true;
                reply(302, &[("location", &format!("{}&status=success", link["callback_url"].as_str().unwrap()))], "")
            }
            _ if ![OPERATORS_COMPOSIO_KEY, OWN_COMPOSIO_KEY].contains(&key) => {
                error(401, 801, &format!("Invalid key {key}"))
            }
            ("GET", ["toolkits"]) => page(json!([toolkit(&request.query("search"))]), None),
            ("GET", ["toolkits", slug]) => json_reply(200, &toolkit(slug)),
            ("GET", ["tools"]) => tools(&request.query("toolkit_slug"), &request.query("cursor")),
            ("GET", ["auth_configs"]) => {
                let slug = request.query("toolkit_slug");
                let made = self.configs.get(&slug).map(|_| json!({ "id": format!("ac_{slug}"), "status": "ENABLED" }));
                page([json!({ "id": "ac_off", "status": "DISABLED" })].into_iter().chain(made).collect(), None)
            }
            ("POST", ["auth_configs"]) => {
                let slug = body["toolkit"]["slug"].as_str().unwrap();
                assert_eq!(self.configs.insert(slug.into(), body.clone()), None, "a second auth config");
                json_reply(201, &json!({ "auth_config": { "id": format!("ac_{slug}") } }))
            }
            ("POST", ["connected_accounts", "link"]) => {
                let number = self.links.len().to_string();
                self.links.push((body, false));
                let url = format!("http://{}/link/{number}", request.header("host"));
                json_reply(201, &json!({ "redirect_url": url, "connected_account_id": number }))
            }
            ("GET", ["connected_accounts", number]) => {
                let is_approved = self.links[number.parse::<usize>().unwrap()].1;
                json_reply(200, &json!({ "status": if is_approved { "ACTIVE" } else { "INITIATED" } }))
            }
            ("POST", ["tools", "execute", tool]) => self.execute(tool, &body, key),
            _ => error(404, 404, "No such route"),
        }
    }

    fn execute(&self, tool: &str, call: &Value, key: &str) -> Response {
        let is_linked = self.links.iter().any(|(link, is_approved)| *is_approved && link["user_id"] == call["user_id"]);
        match call["arguments"]["to"].as_str() {
            _ if !is_linked && call["user_id"] != "default" && !tool.starts_with("NEWS") => {
                error(404, 1810, "No connected account")
            }
            Some("nobody") => json_reply(200, &json!({ "successful": false, "error": "No such address", "data": {} })),
            Some("busy") => reply(429, &[("retry-after", "7")], "Slow down"),
            _ => {
                let data = format!(r#"{{"id": 18446744073709551617, "key": "{key}"}}"#);
                reply(200, &[], format!(r#"{{"successful": true, "error": null, "data": {data}}}"#))
            }
        }
    }
}
