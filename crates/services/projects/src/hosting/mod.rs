//! Git's smart HTTP.

mod push;
mod rules;
mod wire;

use std::sync::Arc;

use beeuni_api::{
    Body, GitReply, Problem, ProjectId, Request, can,
    projects::{GitFetch, GitRefs},
};
use beeuni_core::{Call, Job, JobKind, Result, Routes};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::header;
use tokio::io::AsyncReadExt;

use crate::{Projects, repository::unreadable};

const TIDY: JobKind = JobKind("project.tidy");
const MAX_FETCH_REQUEST_MIB: u32 = 16;

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes.of(projects).add(advertise).add(fetch).add(push::push);
    projects.core.jobs.work(TIDY, 1, projects, tidy);
}

fn reply(content_type: &str, body: Body) -> Result<GitReply> {
    let response = http::Response::builder().header(header::CONTENT_TYPE, format!("application/x-{content_type}"));
    Ok(GitReply(response.header("x-accel-buffering", "no").body(body)?))
}

fn speaks_version_2(request: &Request) -> bool {
    let protocol = request.headers().get("git-protocol").and_then(|protocol| protocol.to_str().ok());
    protocol.is_some_and(|protocol| protocol.split(':').any(|part| part == "version=2"))
}

async fn advertise(service: Arc<Projects>, Call { proof, request, .. }: Call<GitRefs>) -> Result<GitReply> {
    let repository = service.repositories.of(proof.project_id);
    let is_version_2 = speaks_version_2(&request);
    let (name, git) = match request.uri().query().and_then(|query| query.strip_prefix("service=")) {
        Some(name @ "git-upload-pack") => (name, repository.upload_pack(is_version_2, &["--advertise-refs"])),
        Some(name @ "git-receive-pack") => {
            service.core.check::<can::PushBranches>(proof.caller(), proof.project_id.as_str()).await?;
            // The default branch is kept in the database and the others on disk, so a push cannot be atomic.
            let git = repository.git(&["receive-pack", "--stateless-rpc", "--advertise-refs", "."]);
            (name, git.config("receive.advertiseAtomic", "false"))
        }
        _ => return Err(Problem::invalid_input("This address is for git. Use it with `git clone`.").into()),
    };
    service.follow_row(proof.project_id).await?;

    let has_heading = !(is_version_2 && name == "git-upload-pack");
    let heading = has_heading.then(|| Ok([&wire::packet(format!("# service={name}\n")), wire::FLUSH].concat().into()));
    let refs = git.stream(Bytes::new())?.into_stream();
    reply(&format!("{name}-advertisement"), Body::from_stream(stream::iter(heading).chain(refs)))
}

async fn fetch(service: Arc<Projects>, Call { proof, request, .. }: Call<GitFetch>) -> Result<GitReply> {
    let git = service.repositories.of(proof.project_id).upload_pack(speaks_version_2(&request), &[]);
    let (mut limited, mut wishes) = (wire::Limited::new(wire::body(request), MAX_FETCH_REQUEST_MIB), Vec::new());
    limited.body.read_to_end(&mut wishes).await.map_err(unreadable)?;
    limited.check("Fetch fewer branches at once.")?;
    service.follow_row(proof.project_id).await?;
    reply("git-upload-pack-result", git.stream(wishes.into())?)
}

async fn tidy(service: Arc<Projects>, job: Job) -> Result<()> {
    service.repositories.of(job.key.parse()?).tidy().await
}

impl Projects {
    /// Call it once a pack has been added. A failure only puts the repack off to the next one.
    pub(crate) async fn tidy_later(&self, project_id: ProjectId) {
        let scheduling = async {
            let tx = self.core.db.begin().await?;
            self.core.jobs.schedule(&tx, TIDY, project_id.as_str(), self.core.clock.now()).await?;
            Result::<()>::Ok(tx.commit().await?)
        };
        if self.repositories.of(project_id).needs_tidying()
            && let Err(error) = scheduling.await
        {
            tracing::warn!("cannot plan a repack of {project_id}: {error}");
        }
    }
}
