//! The server's side: it keeps a zygote, and asks it for guests.

use std::{fs, io, os::fd::OwnedFd, path::Path, process::Stdio};

use futures_util::future::BoxFuture;
use rustix::process::{Signal, pidfd_send_signal};
use tokio::{
    io::{Interest, unix::AsyncFd},
    net::UnixStream,
    process::Child,
    sync::Mutex,
};

use super::{Disk, HostIds, Order, Plan, Step, WRITABLE, Workspace, diagnose, ids, root, socket, zygote};
use crate::{
    Connection, Error, Guest,
    client::{CHORE_TIMEOUT, Link},
    protocol::{frame, send},
    sys,
};

pub struct Launcher {
    plan: Plan,
    ids: HostIds,
    zygote: Mutex<Zygote>,
}

struct Zygote {
    process: Child,
    door: UnixStream,
}

impl Zygote {
    async fn start(plan: &Plan, ids: HostIds) -> io::Result<Self> {
        let certificates = tokio::task::spawn_blocking(root::trusted_certificates);
        let (door, its_door) = std::os::unix::net::UnixStream::pair()?;
        // This path leads to the running binary even after an upgrade has replaced its file.
        let mut command = tokio::process::Command::new("/proc/self/exe");
        command.arg0(zygote::NAME).env_clear().envs(zygote::ENVIRONMENT).current_dir("/");
        let process = command.stdin(OwnedFd::from(its_door)).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        drop(command);

        let mut door = socket::into_async(door)?;
        socket::outcome(&mut door).await?;
        let sandbox_id = ids::map(ids, process.id().unwrap_or_default()).await.step("map user ids")?;
        send(&mut door, &(plan, sandbox_id, certificates.await?)).await?;
        socket::outcome(&mut door).await?;
        Ok(Self { process, door })
    }
}

impl Launcher {
    /// Proves that this machine can make sandboxes, or says how to fix that.
    pub async fn start(plan: Plan) -> Result<Self, Error> {
        let unavailable = |error: io::Error| Error::Unavailable(diagnose::explain(&error));
        let trial = plan.scratch.with_extension("trial");
        fs::create_dir_all(&plan.scratch).step("make a folder").map_err(unavailable)?;

        let mut ids = ids::best().await;
        let mut zygote = Zygote::start(&plan, ids).await;
        // The programs that map subordinate ids may be missing, or may not get their privileges.
        if zygote.is_err() && matches!(ids, HostIds::Subordinate { .. }) {
            (ids, zygote) = (HostIds::Own, Zygote::start(&plan, HostIds::Own).await);
        }
        let launcher = Self { plan, ids, zygote: Mutex::new(zygote.map_err(unavailable)?) };

        let guest = launcher.fork(&bare(&trial)).await.map_err(unavailable)?;
        if guest.run_chore("command -v git", &[]).await.is_err() {
            let fix = "Sandboxes need bash and git, under /usr. Install them: `sudo apt install bash git`.";
            return Err(Error::Unavailable(fix.into()));
        }
        erase_with(guest, &trial).await.map(|()| launcher)
    }

    pub fn host_ids(&self) -> HostIds {
        self.ids
    }

    /// Starts a sandbox, on an empty disk if there is none yet.
    pub async fn launch(&self, disk: &Disk) -> Result<Guest, Error> {
        self.fork(disk).await.map_err(|error| {
            Error::Unavailable(format!("The sandbox could not start ({error}). `beeuni doctor` checks the server."))
        })
    }

    /// Makes a new disk like another, on which a sandbox may be running. Its content is the session's doing, so a
    /// sandbox copies that.
    pub async fn copy(&self, original: &Path, folder: &Path) -> Result<(), Error> {
        let failed = |cause: io::Error| Error::Limit(format!("The disk could not be copied: {cause}. Try again."));
        let mut copier =
            self.order(Order { disk: bare(folder), original: Some(original.into()) }).await.map_err(failed)?;
        let copied = tokio::time::timeout(CHORE_TIMEOUT, socket::outcome(&mut copier.door)).await;
        let copied = copied.unwrap_or_else(|elapsed| Err(elapsed.into()));
        if copied.is_err() {
            copier.stop().await;
        }
        copied.map_err(failed)
    }

    async fn fork(&self, disk: &Disk) -> io::Result<Guest> {
        Ok(Guest(Box::new(self.order(Order { disk: disk.clone(), original: None }).await?)))
    }

    async fn order(&self, order: Order) -> io::Result<LocalLink> {
        for (name, _) in WRITABLE {
            fs::create_dir_all(order.disk.folder.join(name)).step("make its disk")?;
        }
        let mut zygote = self.zygote.lock().await;
        if zygote.process.try_wait()?.is_some() {
            *zygote = Zygote::start(&self.plan, self.ids).await?;
        }
        let mut door = socket::connect_through(&zygote.door, &frame(&order)?).await?;
        drop(zygote);

        let process = sys::watch(socket::next_descriptor(&door).await.step("fork")?, Interest::READABLE)?;
        socket::outcome(&mut door).await?;
        Ok(LocalLink { door, process })
    }

    /// Deletes a disk on which no sandbox runs. Its content is the session's doing, so a sandbox deletes that.
    pub async fn erase(&self, folder: &Path) -> Result<(), Error> {
        erase_with(self.launch(&bare(folder)).await?, folder).await
    }
}

fn bare(folder: &Path) -> Disk {
    Disk { folder: folder.into(), objects: None, workspace: Workspace::Writable }
}

async fn erase_with(guest: Guest, folder: &Path) -> Result<(), Error> {
    let places = WRITABLE.map(|(_, place)| place).join(" ");
    guest.run_chore(&format!("chmod -R u+rwX {places}; find {places} -mindepth 1 -delete"), &[]).await?;
    guest.stop().await;
    let removed = WRITABLE.iter().try_for_each(|(name, _)| fs::remove_dir(folder.join(name)));
    removed.and_then(|()| fs::remove_dir(folder)).map_err(|error| {
        Error::Unavailable(format!("A sandbox's disk could not be deleted ({error}). Check the server's data folder."))
    })
}

struct LocalLink {
    /// Connections go in, and knocks come out.
    door: UnixStream,
    process: AsyncFd<OwnedFd>,
}

impl Link for LocalLink {
    fn connect(&self, opening: Vec<u8>) -> BoxFuture<'_, io::Result<Connection>> {
        Box::pin(async move { Ok(Box::new(socket::connect_through(&self.door, &opening).await?) as Connection) })
    }

    fn knock(&self) -> BoxFuture<'_, io::Result<()>> {
        Box::pin(self.door.async_io(Interest::READABLE, || match rustix::io::read(&self.door, &mut [0])? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }))
    }

    fn stop(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            // Process 1 has not ended until the kernel has killed all the others.
            let _ = pidfd_send_signal(&self.process, Signal::KILL);
            let _ = self.process.readable().await;
        })
    }
}
