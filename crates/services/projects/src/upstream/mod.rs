//! A project's link to a repository elsewhere: its URL and its token.

mod import;
mod pull_request;
mod remote;
mod sync;

use std::sync::Arc;

use beeuni_api::{
    Plaintext, Problem, ProjectId,
    projects::Project,
    upstream::{RemoveUpstream, SetUpstream},
};
use beeuni_core::{Call, Core, Error, Result, Routes, audit::Writer};
use beeuni_db::{Blob, Query, Sql, params, sql};
use bytes::Bytes;
use percent_encoding::percent_decode_str;
use url::Url;

use self::remote::Remote;
use crate::Projects;

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(set_upstream).add(remove_upstream).add(sync::sync_main).add(sync::push_branch);
}

pub(crate) struct Upstream {
    /// With no user or password in it.
    pub(crate) url: Url,
    /// `user:password`.
    pub(crate) login: Option<Plaintext>,
}

impl Upstream {
    /// Errors never quote the URL, which may hold a token.
    pub(crate) fn parse(from: Option<String>, token: Option<Plaintext>) -> Result<Option<Self>, Problem> {
        let token = token.as_ref().map(|token| token.expose().trim_start_matches('\u{feff}').trim());
        let token = token.filter(|token| !token.is_empty());
        let Some(from) = from.filter(|from| !from.trim().is_empty()) else {
            let detail = "A token is for a private repository elsewhere. Give that repository's URL too.";
            return token.map_or(Ok(None), |_| Err(Problem::invalid_input(detail)));
        };
        let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().is_none();
        let mut url = Url::parse(&from).ok().filter(is_plain).ok_or_else(|| {
            Problem::invalid_input(
                "Only an http or https URL with no query can be imported or linked, such as https://github.com/owner/name.git. \
                 Use that form in place of ssh, or push a local repository to a new project.",
            )
        })?;

        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let user = Some(decoded(url.username())).filter(|user| !user.is_empty());
        let login = match (user, token.map(String::from).or(url.password().map(decoded))) {
            (None, None) => None,
            (Some(user), Some(password)) => Some(format!("{user}:{password}")),
            (None, Some(login)) if login.contains(':') => Some(login),
            (None, Some(token)) | (Some(token), None) => Some(format!("x-access-token:{token}")),
        };
        if login.as_ref().is_some_and(|login| login.len() > 4096 || login.contains(char::is_control)) {
            return Err(Problem::invalid_input("The token is not one short line. Copy it again, by itself."));
        }
        let _ = (url.set_username(""), url.set_password(None), url.set_fragment(None));
        Ok(Some(Self { url, login: login.map(Plaintext::from) }))
    }

    pub(crate) fn sealed_login(&self, core: &Core, project_id: ProjectId) -> Result<Option<Vec<u8>>> {
        self.login.as_ref().map(|login| core.vault.seal(&["upstream", project_id.as_str()], login)).transpose()
    }

    /// One statement reads both, so that a token never meets the URL of another link.
    async fn of(core: &Core, project_id: ProjectId) -> Result<Option<Self>> {
        const LINK: Sql = sql!("SELECT upstream_url, upstream_login FROM projects WHERE project_id = $1");
        let (url, login): (Option<String>, Option<Bytes>) = core.db.by_key().one(LINK, params![project_id]).await?;
        let login = login.map(|sealed| core.vault.open(&["upstream", project_id.as_str()], &sealed)).transpose()?;
        url.map(|url| Ok(Self { url: Url::parse(&url).map_err(Error::internal)?, login })).transpose()
    }
}

fn not_linked() -> Problem {
    let detail = "This project has no upstream. A manager links one with `beeuni projects upstream set <URL>`.";
    Problem::conflict(detail).with_code("no_upstream")
}

async fn set_upstream(service: Arc<Projects>, Call { proof, input, writer, .. }: Call<SetUpstream>) -> Result<Project> {
    let old = Upstream::of(&service.core, proof.project_id).await?;
    let url = input.url.or_else(|| old.as_ref().map(|old| old.url.to_string()));
    let mut upstream = Upstream::parse(url, input.token)?.ok_or_else(not_linked)?;
    // Not even another repository of the same host gets the old token.
    upstream.login = upstream.login.or(old.filter(|old| old.url == upstream.url).and_then(|old| old.login));

    writer.name_target(&upstream.url);
    let repository = service.repositories.of(proof.project_id);
    Remote::new(&service, &upstream)?.tips(&repository, &[]).await?;
    store(&service.core, &writer, proof.project_id, Some(&upstream)).await?;
    service.describe(proof.project_id, proof.caller()).await
}

async fn remove_upstream(service: Arc<Projects>, Call { proof, writer, .. }: Call<RemoveUpstream>) -> Result<Project> {
    store(&service.core, &writer, proof.project_id, None).await?;
    service.describe(proof.project_id, proof.caller()).await
}

async fn store(core: &Core, writer: &Writer, project_id: ProjectId, upstream: Option<&Upstream>) -> Result<()> {
    const SET: Sql = sql!("UPDATE projects SET upstream_url = $2, upstream_login = $3 WHERE project_id = $1");
    let login = upstream.map(|upstream| upstream.sealed_login(core, project_id)).transpose()?.flatten();
    let url = upstream.map(|upstream| upstream.url.as_str());
    let tx = writer.begin().await?;
    tx.execute(SET, params![project_id, url, login.as_deref().map(Blob)]).await?;
    tx.commit(url.unwrap_or("none")).await
}
