//! Adds a connector for a service that is not in the catalogue.

use askama::Template;
use beeuni_api::{
    Problem,
    connectors::{Auth, AuthType, Provider, Transport},
    declarations::AddConnector,
};

use super::catalogue::add_and_connect;
use crate::{Result, fields::Fields, frame::Frame, respond::render, visit::Visit};

#[derive(Template)]
#[template(path = "own_connector.html")]
struct OwnConnectorPage {
    visit: Visit,
    frame: Frame,
}

pub async fn show(visit: Visit) -> Result {
    render(&OwnConnectorPage { frame: Frame::load(&visit).await?, visit })
}

/// The form also sends the fields of the choices that were not made, so each choice reads only its own.
pub async fn add(visit: Visit) -> Result {
    let form = &visit.form;
    let field = |name| form.filled(name).map(String::from);
    let of = |provider| -> Result<_> {
        let (slug, name) = (Some(form.text("slug").into()), field("name"));
        Ok(AddConnector {
            provider: Some(provider),
            slug,
            name,
            auth: auth(form)?,
            ..AddConnector::to(visit.project_id()?)
        })
    };
    let transport = form.has("transport", "sse").then_some(Transport::Sse);
    let addition = match form.text("kind") {
        "mcp" => AddConnector { url: field("url"), transport, ..of(Provider::Mcp)? },
        "command" => AddConnector { command: field("command"), ..of(Provider::Mcp)? },
        "graphql" => AddConnector { endpoint: field("endpoint"), ..of(Provider::Graphql)? },
        "http" => AddConnector { base_url: field("address"), ..of(Provider::Http)? },
        _ => AddConnector { spec: field("spec"), base_url: field("base_url"), ..of(Provider::Openapi)? },
    };
    add_and_connect(&visit, addition).await
}

fn auth(form: &Fields) -> Result<Option<Auth>> {
    let Some(kind) = form.filled("auth") else { return Ok(None) };
    let field = |name| form.filled(name).map(String::from);
    let auth = Auth { kind: kind.parse().map_err(Problem::invalid_input)?, ..Auth::default() };
    Ok(Some(match auth.kind {
        AuthType::ApiKey => Auth { name: field("key_name"), ..auth },
        AuthType::Oauth => Auth {
            authorization_url: field("authorization_url"),
            token_url: field("token_url"),
            scopes: form.text("scopes").split_whitespace().map(Into::into).collect(),
            ..auth
        },
        AuthType::None | AuthType::Bearer | AuthType::Basic => auth,
    }))
}
