//! `beeuni serve`: wires the services and clients together, and answers until it is told to stop.

use std::{
    fs::File,
    io::IsTerminal,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, Result};
use beeuni_connectors::Connectors;
use beeuni_core::{Channel, Clock, Core, Routes, Vault};
use beeuni_identity::{Identity, Invitations};
use beeuni_net::Egress;
use beeuni_projects::Projects;
use beeuni_sandboxes::SandboxHost;
use beeuni_sessions::Sessions;
use tokio::net::TcpListener;
use tracing_subscriber::{EnvFilter, fmt::writer::MakeWriterExt};

use crate::settings::Settings;

/// Streams that are still open fail as the runtime drops their database connections, which is no fault to log.
static HAS_STOPPED: AtomicBool = AtomicBool::new(false);

#[tokio::main]
pub async fn run(settings: Settings) -> Result<()> {
    let filter = EnvFilter::try_from_env("BEEUNI_LOG").unwrap_or_else(|_| "info,tokio_postgres=warn".into());
    let colour = std::io::stderr().is_terminal();
    let log = std::io::stderr.with_filter(|_| !HAS_STOPPED.load(Ordering::Relaxed));
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(log).with_ansi(colour).init();

    #[cfg(unix)]
    prepare_for_sandboxes();
    let data_dir = settings.storage.data_dir()?;
    let _only_server = lock(&data_dir)?;
    let listener = TcpListener::bind(settings.listen)
        .await
        .with_context(|| format!("cannot listen on {} (choose another address with --listen)", settings.listen))?;
    let db = settings.storage.open_database().await?;
    let key_file = settings.key_file.clone().unwrap_or_else(|| data_dir.join("key"));
    let vault = Vault::load(&db, &key_file).await?;
    let clock = settings.clock_file.as_deref().map(Clock::ahead_by_file).unwrap_or_default();
    let egress = Egress::guarded(settings.allow_private_host.clone(), "--allow-private-host");
    let public_url = settings.public_url(listener.local_addr()?);
    let oauth = settings.oauth();
    let sites = settings.sites(listener.local_addr()?)?;
    sites.hazard().inspect(|hazard| tracing::warn!("{hazard}"));
    let core = Core::new(db, clock, vault, egress, settings.embedding_model, public_url, sites);

    let mut routes = Routes::default();
    let identity = Identity::mount(&mut routes, &core, oauth);
    Invitations::mount(&mut routes, &core, settings.mail)?;
    crate::web::mount(&mut routes, &core)?;
    beeuni_gateway::mount(&mut routes, &core);
    let projects = Projects::mount(&mut routes, &core, &data_dir, settings.repositories)?;
    let host = SandboxHost::start(settings.sandboxes, &data_dir, &key_file, &core.public_url);
    Connectors::mount(&mut routes, &core, &projects, settings.catalogue, &host)?;
    Sessions::mount(&mut routes, &core, &projects, Arc::new(beeuni_agent::BuiltIn), settings.sessions, &host);
    crate::mcp::mount(&mut routes, &core, &settings.mcp);
    core.prepare_roles().await?;
    core.open(routes)?;
    core.jobs.start(&data_dir).await?;

    let stop_requested = stop_requested()?;
    println!("Beeuni is listening on {}", listener.local_addr()?);
    println!("  Web app  {0}\n  MCP      {0}/v1/mcp", core.public_url);
    match identity.setup_link().await? {
        Some(link) => println!("Open this link to create the first user:\n  {link}"),
        None => println!("Sign in at {}", core.public_url),
    }

    tokio::select! {
        _ = tokio::spawn(accept(listener, core.clone())) => {}
        () = stop_requested => {}
    }
    core.jobs.stop().await;
    core.audit.flush().await?;
    HAS_STOPPED.store(true, Ordering::Relaxed);
    Ok(())
}

#[cfg(unix)]
fn prepare_for_sandboxes() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit, umask};
    // They read git's objects under another user id. What keeps the data private is its folder's mode.
    umask(rustix::fs::Mode::from_raw_mode(0o022));
    // Each takes two descriptors, and the usual soft limit is 1024.
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}

/// Two servers on one folder would both run its sandboxes.
fn lock(data_dir: &Path) -> Result<File> {
    let file = File::create(data_dir.join("lock"))?;
    let taken = || format!("another server is using {}. Stop it, or name another --data-dir", data_dir.display());
    file.try_lock().ok().with_context(taken)?;
    Ok(file)
}

async fn accept(listener: TcpListener, core: Arc<Core>) {
    loop {
        match listener.accept().await {
            Ok((connection, _)) => {
                let _ = connection.set_nodelay(true);
                // The kernel would queue megabytes for a slow terminal, all of them shown before Ctrl-C takes effect.
                #[cfg(target_os = "linux")]
                let _ = socket2::SockRef::from(&connection).set_tcp_notsent_lowat(128 << 10);
                tokio::spawn(core.clone().serve_connection(connection, Channel::Network));
            }
            Err(error) => {
                // Out of descriptors, most likely. Trying again at once would spin.
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

fn stop_requested() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
    })
}
