//! Previews and forwarded ports.

mod browser;
mod door;
mod forwarding;
mod proxy;

use beeuni_api::{
    SessionId,
    ports::{GetPreview, GetPreviewTicket},
    projects::Project,
    sandbox::WriteSandboxFile,
};
use http::{Method, header};
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use url::{Position, Url};

use crate::support::*;

/// A session whose sandbox serves site.cjs on port 3000.
struct Stage {
    server: TestServer,
    mira: Person,
    project: Project,
    session_id: SessionId,
    /// The preview's, with no final slash.
    origin: String,
}

impl Stage {
    async fn start() -> TestResult<Self> {
        Self::on(TestServer::start().await?).await
    }

    async fn on(server: TestServer) -> TestResult<Self> {
        let mira = server.sign_up("mira").await?;
        let project = mira.create_project("Storefront").await?;
        let session_id = mira.open_sandbox(&project).await?.session_id;
        let (path, content) = ("~/site.cjs".into(), include_str!("site.cjs").into());
        mira.call(WriteSandboxFile { session_id, path, content, encoding: None }).await?;
        let stage = Self { server, mira, project, session_id, origin: String::new() };
        Ok(Self { origin: stage.serve(3000, "node ~/site.cjs 3000 127.0.0.1").await?, ..stage })
    }

    /// Starts a server, and gives its preview's origin once it listens.
    async fn serve(&self, port: u16, command: &str) -> TestResult<String> {
        self.mira.run(self.session_id, &format!("{command} > /tmp/{port}.log 2>&1 &")).await?;
        let preview = GetPreview { session_id: self.session_id, port: port.try_into()? };
        eventually(command, async || Ok(self.mira.call(preview.clone()).await?.is_listening)).await?;
        Ok(self.mira.call(preview).await?.url.trim_end_matches('/').into())
    }

    /// A request to the server's listener, as if the URL's host led there.
    fn request(&self, method: Method, url: &str) -> RequestBuilder {
        let url = Url::parse(&self.origin).unwrap().join(url).unwrap();
        let request = HTTP.request(method, format!("{}{}", self.server.url, &url[Position::BeforePath..]));
        request.header(header::HOST, url.authority())
    }

    fn get(&self, url: &str) -> RequestBuilder {
        self.request(Method::GET, url)
    }

    fn get_as_mira(&self, url: &str) -> RequestBuilder {
        self.get(url).bearer_auth(&self.mira.token)
    }

    async fn ticket(&self, browser: &beeuni_api::Client, path: &str) -> TestResult<String> {
        let input = GetPreviewTicket { session_id: self.session_id, port: 3000.try_into()?, path: Some(path.into()) };
        Ok(browser.call(input).await?.url.expose().into())
    }

    /// The cookie that this browser gets for port 3000.
    async fn pass(&self, browser: &beeuni_api::Client) -> TestResult<String> {
        let entered = self.get(&self.ticket(browser, "/").await?).send().await?;
        Ok(header_of(&entered, "set-cookie").split(';').next().unwrap().into())
    }
}

fn header_of<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

async fn status(request: RequestBuilder) -> TestResult<u16> {
    Ok(request.send().await?.status().as_u16())
}

async fn json(request: RequestBuilder) -> TestResult<Value> {
    Ok(request.send().await?.json().await?)
}
