//! Ports in a sandbox: listing them, previewing them as sites, and connecting to them.

use std::{num::NonZeroU16, ops::ControlFlow, sync::Arc};

use beeuni_api::{
    Problem, Raw, Response, SessionId, Socket, can,
    ports::{ConnectPort, GetPreview, GetPreviewTicket, ListPorts, PortList, Preview, ServeSite, Ticket},
    socket::pipe,
};
use beeuni_core::{
    Call, PublicCall, Result, Routes,
    sites::{self, Visit},
};
use beeuni_sandbox::{Connection, Error, Listener};
use beeuni_sandboxes::problem;

use super::{Awake, Sandboxes, blank::CookieBlanker};

/// So that one sandbox's visitors cannot use up the server's descriptors.
const MAX_CONNECTIONS: usize = 512;
const MAX_LISTED: usize = 200;
const FIRST_PORT: u16 = 1024;

pub(super) fn mount(routes: &mut Routes, sandboxes: &Arc<Sandboxes>) {
    routes.of(sandboxes).add(list_ports).add(get_preview).add(get_ticket).add(connect_port).add_public(serve_site);
}

/// The first part of a preview's host name. It has one level, which a wildcard certificate covers.
fn label(session_id: SessionId, port: NonZeroU16) -> String {
    format!("{port}-{session_id}").replace('_', "-")
}

fn parse_label(text: &str) -> Option<(SessionId, NonZeroU16)> {
    let (port, session_id) = text.split_once('-')?;
    let (session_id, port) = (session_id.replace('-', "_").parse().ok()?, port.parse().ok()?);
    (label(session_id, port) == text).then_some((session_id, port))
}

async fn list_ports(sandboxes: Arc<Sandboxes>, Call { proof, .. }: Call<ListPorts>) -> Result<PortList> {
    let listeners = sandboxes.listeners(proof.session_id).await?.into_iter().take(MAX_LISTED);
    let previews = listeners
        .filter_map(|found| Some(sandboxes.preview(proof.session_id, found.port.try_into().ok()?, Some(found))));
    Ok(PortList { ports: previews.collect() })
}

async fn get_preview(
    sandboxes: Arc<Sandboxes>,
    Call { proof, input, writer, .. }: Call<GetPreview>,
) -> Result<Preview> {
    writer.name_target(input.port);
    if input.port.get() < FIRST_PORT {
        let detail = format!("Nothing in a sandbox can listen below port {FIRST_PORT}. Start the server on 8000, say.");
        return Err(Problem::invalid_input(detail).into());
    }
    let listeners = sandboxes.listeners(proof.session_id).await?;
    let listener = listeners.into_iter().find(|listener| listener.port == input.port.get());
    Ok(sandboxes.preview(proof.session_id, input.port, listener))
}

async fn get_ticket(sandboxes: Arc<Sandboxes>, call: Call<GetPreviewTicket>) -> Result<Ticket> {
    let Call { proof, input, writer, .. } = call;
    writer.name_target(input.port);
    sandboxes.core.ticket(proof.caller(), label(proof.session_id, input.port), &input.path.unwrap_or_default())
}

async fn connect_port(
    sandboxes: Arc<Sandboxes>,
    Call { proof, input, writer, .. }: Call<ConnectPort>,
) -> Result<Socket> {
    writer.record_before_effect(input.port).await?;
    let (connection, awake) = sandboxes.connect(proof.session_id, input.port).await?;
    Ok(Socket::serve(|socket| async move {
        let (_awake, mut blanker) = (awake, CookieBlanker::default());
        pipe(socket, connection, move |bytes| blanker.blank(bytes)).await
    }))
}

async fn serve_site(sandboxes: Arc<Sandboxes>, call: PublicCall<ServeSite>) -> Result<Raw> {
    sandboxes.core.serve_site(call, |visit| sandboxes.answer_visit(visit)).await
}

impl Sandboxes {
    async fn answer_visit(&self, visit: Visit) -> Result<Response> {
        let (session_id, port) = parse_label(&visit.label).ok_or_else(sites::unknown)?;
        visit.writer.name_target(port);
        let sign_in_url = format!("{}/previews/{session_id}/{port}", self.core.public_url);
        let proof = match visit.admit::<can::UseSandbox>(session_id.as_str(), &sign_in_url).await? {
            ControlFlow::Continue(proof) => proof,
            ControlFlow::Break(on_the_way_in) => return Ok(on_the_way_in),
        };
        let (connection, awake) = self.connect(proof.session_id, port).await?;
        visit.relay(proof, port.get(), connection, awake).await
    }

    fn preview(&self, session_id: SessionId, port: NonZeroU16, listener: Option<Listener>) -> Preview {
        Preview {
            port,
            url: format!("{}/", self.core.sites.origin(&label(session_id, port))),
            is_listening: listener.is_some(),
            program: listener.and_then(|listener| listener.program),
            note: self.core.sites.caveat().map(String::from),
        }
    }

    /// Looking is no use of the sandbox, or a page that is left open would keep it up.
    async fn listeners(&self, session_id: SessionId) -> Result<Vec<Listener>, Problem> {
        let Some(running) = self.life(session_id).and_then(|life| life.running()) else { return Ok(Vec::new()) };
        running.guest.listeners().await.map_err(problem)
    }

    /// For the same reason, only a connection that is taken counts as one.
    async fn connect(&self, session_id: SessionId, port: NonZeroU16) -> Result<(Connection, Awake), Problem> {
        let silent = |detail: String| Problem::unavailable(detail).with_code("nothing_listens");
        let stopped = || {
            silent(format!("The session has stopped, which ended its programs. Start the one on port {port} again."))
        };
        let life = self.life(session_id).ok_or_else(stopped)?;
        if life.users() >= MAX_CONNECTIONS {
            let detail = format!("The sandbox has {MAX_CONNECTIONS} connections open. Close some, and try again.");
            return Err(Problem::rate_limited(detail));
        }
        match life.running().ok_or_else(stopped)?.guest.connect(port.get()).await {
            Ok(connection) => Ok((connection, life.enter().await?.ok_or_else(stopped)?)),
            Err(Error::NotFound(_)) => Err(silent(format!(
                "Nothing listens on port {port} in the sandbox. Start a server there, or ask the agent to."
            ))),
            Err(error) => Err(problem(error)),
        }
    }
}
