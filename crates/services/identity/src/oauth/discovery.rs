//! The two documents from which a client that knows only the MCP URL learns how to sign in.

use std::sync::Arc;

use beeuni_api::{
    Operation, Raw,
    oauth::{
        CONSENT_PATH, ExchangeToken, GetAuthorizationServerMetadata, GetResourceMetadata, RegisterClient, RevokeToken,
        SCOPE,
    },
    server::ServeMcp,
};
use beeuni_core::{PublicCall, Result};
use http::StatusCode;
use serde_json::json;

use super::{OAuth, wire};

pub(super) const GRANT_TYPES: [&str; 2] = ["authorization_code", "refresh_token"];
/// Clients that register themselves take the first.
const AUTH_METHODS: [&str; 3] = ["none", "client_secret_basic", "client_secret_post"];

pub(super) async fn get_resource_metadata(oauth: Arc<OAuth>, call: PublicCall<GetResourceMetadata>) -> Result<Raw> {
    let base = &oauth.core.public_url;
    let document = json!({
        "resource": format!("{base}{}", ServeMcp::SPEC.path()),
        "resource_name": "Beeuni",
        "authorization_servers": [base],
        "scopes_supported": [SCOPE],
        "bearer_methods_supported": ["header"],
    });
    wire::answer(call.request, &call.writer, StatusCode::OK, |_| async { Ok(document) }).await
}

pub(super) async fn get_authorization_server_metadata(
    oauth: Arc<OAuth>,
    call: PublicCall<GetAuthorizationServerMetadata>,
) -> Result<Raw> {
    let base = &oauth.core.public_url;
    let document = json!({
        "issuer": base,
        "authorization_endpoint": format!("{base}{CONSENT_PATH}"),
        "token_endpoint": format!("{base}{}", ExchangeToken::SPEC.path()),
        "registration_endpoint": format!("{base}{}", RegisterClient::SPEC.path()),
        "revocation_endpoint": format!("{base}{}", RevokeToken::SPEC.path()),
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
        "scopes_supported": [SCOPE],
        "authorization_response_iss_parameter_supported": true,
        "client_id_metadata_document_supported": oauth.documents.is_some(),
    });
    wire::answer(call.request, &call.writer, StatusCode::OK, |_| async { Ok(document) }).await
}
