//! Sessions: their queue, turns, transcripts and sandboxes.
//!
//! Every change to a session locks its row first, and signals the session's id once it has committed.

mod approvals;
mod caps;
mod control;
mod deletion;
mod entries;
mod eviction;
mod follow;
mod fork;
mod idempotency;
mod inbox;
mod list;
mod live;
mod outfit;
mod queue;
mod recorder;
mod reviews;
mod row;
mod sandbox;
mod search;
mod shares;
mod start;
mod transcript;
mod turn;
mod writers;

use std::{sync::Arc, time::Duration};

use beeuni_api::turn::Agent;
use beeuni_core::{Core, Routes};
use beeuni_projects::Projects;
use beeuni_sandboxes::SandboxHost;
pub use caps::Caps;

use crate::{live::LiveTurns, outfit::Outfitter, sandbox::Sandboxes};

/// How soon a turn, or a stream that has nothing to send, notices that its person has lost access.
const ACCESS_CHECK: Duration = Duration::from_secs(2);

pub struct Sessions {
    core: Arc<Core>,
    projects: Arc<Projects>,
    outfitter: Outfitter,
    sandboxes: Arc<Sandboxes>,
    agent: Arc<dyn Agent>,
    caps: Caps,
    live: LiveTurns,
}

impl Sessions {
    pub fn mount(
        routes: &mut Routes,
        core: &Arc<Core>,
        projects: &Arc<Projects>,
        agent: Arc<dyn Agent>,
        caps: Caps,
        host: &Arc<SandboxHost>,
    ) -> Arc<Self> {
        let outfitter = Outfitter::new(core, projects);
        let sandboxes = Sandboxes::mount(routes, core, projects, outfitter.clone(), host);
        let (core, projects, live) = (core.clone(), projects.clone(), LiveTurns::default());
        let sessions = Arc::new(Self { core, projects, outfitter, sandboxes, agent, caps, live });
        start::mount(routes, &sessions);
        fork::mount(routes, &sessions);
        list::mount(routes, &sessions);
        shares::mount(routes, &sessions);
        writers::mount(routes, &sessions);
        transcript::mount(routes, &sessions);
        follow::mount(routes, &sessions);
        queue::mount(routes, &sessions);
        control::mount(routes, &sessions);
        deletion::mount(routes, &sessions);
        inbox::mount(routes, &sessions);
        approvals::mount(&sessions);
        reviews::mount(&sessions);
        eviction::mount(&sessions);
        turn::mount(&sessions);
        sessions
    }
}
