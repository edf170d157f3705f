//! Clients that know only the URL, and sign in through the consent page.

use anyhow::{Context, ensure};
use beeuni_api::{
    CredentialKind,
    oauth::{ListGrants, RevokeGrant},
};
use http::header::{COOKIE, LOCATION, ORIGIN, SET_COOKIE};
use url::Url;

use super::{programs::Dialogue, *};
use crate::audit::events_of;

/// The authorization URL in a line of a terminal's output.
pub fn authorization_url(line: &str) -> Option<Url> {
    let words = line.split(|letter: char| letter.is_whitespace() || letter.is_control() || letter == ';');
    words.filter(|word| word.contains("/oauth/authorize?")).find_map(|word| word.parse().ok())
}

/// Does what a person does in a browser. Returns the callback URL that it is sent to.
pub async fn approve(browser: &reqwest::Client, authorization: &Url, person: &Person) -> TestResult<String> {
    let origin = authorization.origin().ascii_serialization();
    let follow = |response: &reqwest::Response| {
        let location = response.headers().get(LOCATION).with_context(|| format!("no redirect: {response:?}"))?;
        TestResult::Ok(authorization.join(location.to_str()?)?)
    };
    let sign_in_page = follow(&browser.get(authorization.clone()).send().await?)?;
    let credentials = [("email", &*person.email), ("password", PASSWORD)];
    let signed_in = browser.post(sign_in_page).header(ORIGIN, &origin).form(&credentials).send().await?;
    let consent_page = follow(&signed_in)?;
    let cookie = signed_in.headers()[SET_COOKIE].to_str()?.split(';').next().unwrap_or_default();

    let page = browser.get(consent_page.clone()).header(COOKIE, cookie).send().await?.text().await?;
    ensure!(page.contains("Unverified app"), "{page}");
    let approval = browser.post(consent_page).header(ORIGIN, &origin).header(COOKIE, cookie);
    Ok(follow(&approval.form(&[("action", "approve")]).send().await?)?.into())
}

struct Setting {
    server: TestServer,
    url: String,
    home: Home,
    browser: reqwest::Client,
    _nginx: Option<Nginx>,
}

impl Setting {
    async fn direct() -> TestResult<Self> {
        let server = TestServer::start().await?;
        Ok(Self {
            url: format!("{}/v1/mcp", server.url),
            server,
            home: Home::new()?,
            browser: HTTP.clone(),
            _nginx: None,
        })
    }

    async fn behind_tls() -> TestResult<Self> {
        let (mut home, mut nginx) = (Home::new()?, Nginx::new()?);
        let public_url = format!("https://127.0.0.1:{}", nginx.port);
        let url = format!("{public_url}/v1/mcp");
        let server = TestServer::start_with(move |serve| _ = serve.args(["--public-url", &public_url])).await?;
        nginx.serve_tls(&server).await?;

        home.variables.extend(["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"].map(|name| (name, nginx.path("ca.crt"))));
        let authority = reqwest::Certificate::from_pem(&fs::read(nginx.path("ca.crt"))?)?;
        let browser = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        Ok(Self { server, url, home, browser: browser.tls_certs_only([authority]).build()?, _nginx: Some(nginx) })
    }

    /// `program` already has the URL. It signs in, works as the app, and signs out.
    async fn walk<C: RealClient>(self, program: &str, start: impl AsyncFnOnce(&Home) -> TestResult<C>) -> TestResult {
        let Self { server, home, browser, .. } = &self;
        let mira = server.sign_up("mira").await?;

        // Both want a terminal, and `script` gives one.
        let line = format!("stty cols 2000; {program} mcp login beeuni --no-browser");
        let mut login = Dialogue::start(home.command("script", &["-qec", &line, "/dev/null"]))?;
        let callback = approve(browser, &login.hear(authorization_url).await?, &mira).await?;
        login.say(format!("{callback}\r")).await?;
        login.finish().await?;

        work(&mut start(home).await?, server, &mira).await?;
        let grant = mira.call(ListGrants {}).await?.grants.pop().context("no app is connected")?;
        let events = mira.call(events_of(mira.account_id)).await?.events;
        let ran = events.iter().find(|event| event.mcp_tool.as_deref() == Some("run_command")).context("no record")?;
        assert_eq!((ran.credential_kind, &ran.app_name), (CredentialKind::OauthApp, &Some(grant.name)));

        let read_saved = || fs::read_to_string(home.folder.path().join(".credentials.json")).unwrap_or_default();
        let saved = read_saved();
        let token = saved.split('"').find(|text| text.starts_with("beeuni_oat_")).context("no token was saved")?;
        let ping = async || TestResult::Ok(server.mcp(token).post(rpc("ping", json!({}))).await?.status);
        assert_eq!(ping().await?, 200);
        home.run(program, &["mcp", "logout", "beeuni"]).await?;
        assert!(!read_saved().contains(token));
        // Codex only forgets its tokens, and tells the server nothing.
        if program == "codex" {
            mira.call(RevokeGrant { client_id: grant.client_id }).await?;
        }
        assert_eq!(ping().await?, 401);
        self.server.finish().await
    }

    async fn with_claude_code(self) -> TestResult {
        ClaudeCode::add_server(&self.home, &self.url, &[]).await?;
        self.walk("claude", ClaudeCode::start).await
    }

    async fn with_codex(self) -> TestResult {
        Codex::configure(&self.home, &self.url, "", false)?;
        self.walk("codex", Codex::start).await
    }
}

#[tokio::test]
async fn claude_code_signs_in_works_and_signs_out() -> TestResult {
    Setting::direct().await?.with_claude_code().await
}

#[tokio::test]
async fn claude_code_signs_in_through_nginx_with_tls() -> TestResult {
    Setting::behind_tls().await?.with_claude_code().await
}

#[tokio::test]
async fn codex_signs_in_works_and_signs_out() -> TestResult {
    Setting::direct().await?.with_codex().await
}

#[tokio::test]
async fn codex_signs_in_through_nginx_with_tls() -> TestResult {
    Setting::behind_tls().await?.with_codex().await
}
