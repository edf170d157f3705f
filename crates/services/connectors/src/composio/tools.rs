//! A toolkit's tools: listed, turned into actions, and run.

use std::collections::{BTreeMap, HashMap};

use beeuni_actions::{Binding, Description, Files, Tool};
use beeuni_manifest::Risk;
use bytes::Bytes;
use http::Request;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json, value::RawValue};
use url::Url;

use super::{Composio, Page, error_of, post, url};
use crate::{
    exchange::{Failure, unsendable},
    provider::Answer,
};

/// Left unsaid, it is a toolkit's oldest.
const VERSION: &str = "latest";
const PAGE_SIZE: &str = "200";
const MAX_PAGES: usize = 25;
/// Composio's code for a user who has no working connection to the app.
const NOT_CONNECTED: u32 = 1810;

/// The part of a tool that is stored.
#[derive(Serialize, Deserialize)]
struct Listed {
    slug: String,
    description: Option<String>,
    #[serde(default)]
    input_parameters: Value,
    tags: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Execution {
    successful: bool,
    data: Box<RawValue>,
}

impl Composio<'_> {
    pub(crate) async fn list_tools(&self) -> Result<Bytes, Failure> {
        let toolkit = self.toolkit;
        let (mut tools, mut cursor) = (BTreeMap::new(), None::<String>);
        for _ in 0..MAX_PAGES {
            let mut query = vec![("toolkit_slug", toolkit), ("toolkit_versions", VERSION), ("limit", PAGE_SIZE)];
            query.extend(cursor.as_deref().map(|cursor| ("cursor", cursor)));
            let page: Page<Listed> = self.get(&["tools"], &query).await?;
            tools.extend(page.items.into_iter().map(|tool| (tool.slug.clone(), tool)));
            match page.next_cursor.filter(|next| !next.is_empty() && Some(next) != cursor.as_ref()) {
                Some(next) => cursor = Some(next),
                None if tools.is_empty() => {
                    let advice = "Find its slug with `search_connector_apps`, or at composio.dev/toolkits.";
                    return Err(Failure::Refused(format!("Composio has no toolkit {toolkit}. {advice}")));
                }
                None => return Ok(serde_json::to_vec(&Vec::from_iter(tools.values())).map_err(unsendable)?.into()),
            }
        }
        Err(Failure::Refused(format!("Composio's list of tools goes on past {MAX_PAGES} pages. Check the `app`.")))
    }

    /// Sends a [`request`] as the account's user.
    pub(crate) async fn execute(&self, request: Request<Bytes>) -> Result<Answer, Failure> {
        let user = self.user.ok_or_else(|| Failure::Unauthorized("No account is connected.".into()))?;
        let mut body: Value = serde_json::from_slice(request.body()).map_err(unsendable)?;
        body["user_id"] = user.id.as_str().into();
        let response = self.send(request.map(|_| body.to_string().into())).await?;
        if !response.status().is_success() {
            return match error_of(&response)["code"] == NOT_CONNECTED {
                true => {
                    Err(Failure::Unauthorized("The account has no working connection to the app at Composio.".into()))
                }
                false => Ok(response.into()),
            };
        }
        // The app's own failure also comes as a 200.
        let execution = serde_json::from_slice(response.body()).ok();
        Ok(match execution {
            Some(Execution { successful: true, data }) => Answer { data, ..response.into() },
            _ => Answer { is_error: true, ..response.into() },
        })
    }
}

/// `GMAIL_SEND_EMAIL` becomes `send_email`, since the connector's slug already says whose it is.
pub(crate) fn read(toolkit: &str, stored: &[u8]) -> Result<Description, String> {
    let listed: Vec<Listed> = serde_json::from_slice(stored).map_err(|error| error.to_string())?;
    let (prefix, mut slugs) = (format!("{}_", toolkit.to_uppercase()), HashMap::new());
    let mut description = Description::of_tools(listed.into_iter().map(|tool| {
        let name = tool.slug.strip_prefix(&prefix).unwrap_or(&tool.slug).to_owned();
        slugs.entry(name.clone()).or_insert(tool.slug);
        let risk = risk(&tool.tags.unwrap_or_default());
        Tool { name, description: tool.description.unwrap_or_default(), schema: schema(tool.input_parameters), risk }
    }));
    for action in &mut description.actions {
        if let Binding::Tool(name) = &mut action.binding {
            *name = slugs.remove(name).unwrap_or_default();
        }
    }
    Ok(description)
}

fn risk(tags: &[String]) -> Risk {
    let has = |hint| tags.iter().any(|tag| tag == hint);
    match (has("destructiveHint"), has("readOnlyHint")) {
        (true, _) => Risk::Destructive,
        (false, true) => Risk::Read,
        (false, false) => Risk::Write,
    }
}

/// Tools have a JSON Schema, though Composio's API description shows only the map of its properties.
fn schema(parameters: Value) -> Value {
    match parameters {
        Value::Object(properties)
            if !properties.get("type").is_some_and(Value::is_string) && !properties.contains_key("properties") =>
        {
            let required: Vec<_> =
                properties.iter().filter(|(_, it)| it["required"] == true).map(|(name, _)| name).collect();
            json!({ "required": required, "properties": properties })
        }
        schema => schema,
    }
}

/// A call as an approver sees it. Whose it is comes with the account.
pub(crate) fn request(base_url: &Url, tool: &str, args: &Map<String, Value>) -> Result<Request<Bytes>, String> {
    if !Files::ids_in(args).is_empty() {
        return Err("The provider `composio` takes no attachments. Pass the file as the action's schema says.".into());
    }
    let body = json!({ "version": VERSION, "arguments": args });
    post(&url(base_url, &["tools", "execute", tool]), &body).map_err(|error| error.to_string())
}
