//! A scripted authorization server, as strict as a real one, and an API that takes only its newest token.

use std::{collections::HashMap, sync::Arc};

use base64::prelude::*;
use beeuni_api::Response;
use parking_lot::Mutex;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::*;

pub const CLIENT_ID: &str = "beeuni-at-example";
pub const CLIENT_SECRET: &str = "client-secret-value";

pub struct Ways {
    pub secret: &'static str,
    pub wants_basic: bool,
    pub gives_refresh_tokens: bool,
    pub is_down: bool,
    /// Changes to its metadata. Null removes a field.
    pub metadata: Value,
    /// The number in the tokens that work. With 0, none does.
    pub access: u32,
    pub refresh: u32,
    issued: u32,
    /// What each code was asked for with.
    codes: HashMap<String, HashMap<String, String>>,
}

pub struct Issuer {
    pub service: Service,
    pub api: Service,
    pub ways: Arc<Mutex<Ways>>,
}

fn form_of(request: &Received) -> HashMap<String, String> {
    query_of(&format!("http://form/?{}", request.text()))
}

impl Ways {
    fn answer(&mut self, request: &Received) -> Response {
        let origin = format!("http://{}", request.header("host"));
        match request.path() {
            _ if self.is_down => reply(503, &[], "Down for repairs"),
            "/authorize" => {
                let asked = query_of(&format!("{origin}{}", request.target));
                let code = format!("code-{}", &asked["code_challenge"][..12]);
                let back = format!("{}?code={code}&state={}&iss={origin}", asked["redirect_uri"], asked["state"]);
                self.codes.insert(code, asked);
                reply(302, &[("location", &back)], "")
            }
            "/token" => self.token(request),
            "/register" => json_reply(201, &json!({ "client_id": CLIENT_ID, "client_secret": self.secret })),
            "/.well-known/oauth-authorization-server" => {
                let mut metadata = json!({
                    "issuer": origin,
                    "authorization_endpoint": format!("{origin}/authorize"),
                    "token_endpoint": format!("{origin}/token"),
                    "registration_endpoint": format!("{origin}/register"),
                    "code_challenge_methods_supported": ["S256"],
                    "authorization_response_iss_parameter_supported": true,
                });
                metadata.as_object_mut().unwrap().extend(self.metadata.as_object().cloned().unwrap_or_default());
                json_reply(200, &metadata)
            }
            _ => reply(404, &[], ""),
        }
    }

    fn token(&mut self, request: &Received) -> Response {
        let form = form_of(request);
        let field = |name: &str| form.get(name).map_or("", String::as_str);
        let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{CLIENT_ID}:{}", self.secret)));
        let refuse =
            |status, error| json_reply(status, &json!({ "error": error, "error_description": request.text() }));
        if !if self.wants_basic {
            request.header("authorization") == basic
        } else {
            field("client_secret") == self.secret
        } {
            return refuse(401, "invalid_client");
        }
        let is_granted = match field("grant_type") {
            "authorization_code" => self.codes.remove(field("code")).is_some_and(|asked| {
                asked["code_challenge"] == BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(field("code_verifier")))
                    && asked["redirect_uri"] == field("redirect_uri")
                    && asked.get("resource") == form.get("resource")
            }),
            "refresh_token" => field("refresh_token") == format!("refresh-token-{}", self.refresh),
            other => other == "client_credentials",
        };
        if !is_granted {
            return refuse(400, "invalid_grant");
        }
        self.issued += 1;
        (self.access, self.refresh) = (self.issued, self.issued);
        let refresh_token = self.gives_refresh_tokens.then(|| format!("refresh-token-{}", self.refresh));
        let access_token = format!("access-token-{}", self.access);
        json_reply(200, &json!({ "access_token": access_token, "refresh_token": refresh_token, "expires_in": 3600 }))
    }
}

impl Issuer {
    pub async fn start() -> TestResult<Self> {
        let ways = Arc::new(Mutex::new(Ways {
            secret: CLIENT_SECRET,
            wants_basic: false,
            gives_refresh_tokens: true,
            is_down: false,
            metadata: Value::Null,
            access: 0,
            refresh: 0,
            issued: 0,
            codes: HashMap::new(),
        }));
        let (own, apis) = (ways.clone(), ways.clone());
        let api = Service::start(move |request| match format!("Bearer access-token-{}", apis.lock().access) {
            expected if expected == request.header("authorization") => echo(request),
            _ => reply(401, &[], "Who are you?"),
        });
        Ok(Self { service: Service::start(move |request| own.lock().answer(request)).await?, api: api.await?, ways })
    }

    /// The `auth` line of a connector that signs in here.
    pub fn auth(&self, more: &str) -> String {
        let url = &self.service.url;
        format!(
            "    auth: {{ type: oauth, authorization_url: \"{url}/authorize\", token_url: \"{url}/token\", {more} }}"
        )
    }

    /// A project whose `tracker` is this API, with the client registered.
    pub(super) async fn workspace(&self) -> TestResult<Workspace> {
        let workspace = Workspace::with_tracker(&self.api, &format!("{}\n{ALLOW_ALL}", self.auth(""))).await?;
        workspace.ada.call(client(workspace.id(), CLIENT_SECRET)).await?;
        Ok(workspace)
    }

    /// The forms that its token URL was sent, with this `grant_type`.
    pub(super) fn grants(&self, kind: &str) -> Vec<HashMap<String, String>> {
        let received = self.service.received();
        let forms = received.iter().filter(|request| request.path() == "/token").map(form_of);
        forms.filter(|form| form["grant_type"] == kind).collect()
    }
}

pub(super) fn client(project_id: ProjectId, secret: &str) -> SetConnectorClient {
    let (connector, client_id, client_secret) = ("tracker".into(), CLIENT_ID.into(), Some(secret.into()));
    SetConnectorClient { project_id, connector, client_id, client_secret, everywhere: false, token_url: None }
}
