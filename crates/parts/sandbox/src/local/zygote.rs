//! The zygote: a small, clean process with one thread, from which guests are forked.

use std::{
    fs::{self, File},
    io,
    os::{fd::AsFd, unix::net::UnixStream},
    process::exit,
};

use futures_util::stream;
use rustix::{
    fs::Mode,
    process::{PidfdFlags, WaitOptions},
    thread::{LinkNameSpaceType, UnshareFlags},
};

use super::{ORIGINAL, Order, Plan, Step, confine::Confinement, copy, root, seccomp, socket};
use crate::{Connection, guest, sys};

pub(super) const NAME: &str = "beeuni-sandbox";
/// With huge pages, each guest's few kilobytes of heap would take megabytes.
pub(super) const ENVIRONMENT: [(&str, &str); 2] = [("MIMALLOC_ALLOW_THP", "0"), ("MIMALLOC_PURGE_DELAY", "0")];

/// Must come first in `main`. It returns unless the launcher started this process.
pub fn become_zygote_if_asked() {
    if std::env::args_os().next().is_some_and(|name| name == NAME) {
        exit(run().is_err().into());
    }
}

fn run() -> io::Result<()> {
    sys::close_inherited_descriptors()?;
    let server = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;

    socket::report(&server, enter_namespaces())?;
    let (plan, sandbox_id, certificates): (Plan, u32, String) = socket::receive_blocking(&server)?;
    // It takes a child to be process 1 of the new namespace.
    if !sys::fork()? {
        drop(server);
        return Ok(rustix::process::wait(WaitOptions::empty()).map(drop)?);
    }

    let prepared = root::build(&plan, certificates).and_then(|()| {
        let own_pids = File::open("/proc/self/ns/pid").step("open /proc")?;
        Ok((own_pids, Confinement { plan, sandbox_id, filter: seccomp::filter()? }))
    });
    let (own_pids, confinement) = socket::report(&server, prepared)?;
    sys::ignore_child_exits();
    while let Ok(door) = socket::receive_descriptor(&server) {
        // Where either step fails, the server sees the door close.
        if sys::unshare(UnshareFlags::NEWPID).and_then(|()| sys::fork()).unwrap_or(false) {
            drop((server, own_pids));
            return become_guest(door.into(), &confinement);
        }
        rustix::thread::move_into_link_name_space(own_pids.as_fd(), Some(LinkNameSpaceType::ProcessID))?;
    }
    Ok(())
}

fn enter_namespaces() -> io::Result<()> {
    // Away from the server's terminal.
    rustix::process::setsid()?;
    sys::set_signals();
    rustix::process::umask(Mode::from_raw_mode(0o022));
    rustix::thread::set_name(c"beeuni-sandbox")?;
    if !rustix::process::geteuid().is_root() {
        sys::unshare(UnshareFlags::NEWUSER).step("make a user namespace")?;
    }
    sys::unshare(UnshareFlags::NEWNS | UnshareFlags::NEWPID).step("make namespaces")
}

fn become_guest(door: UnixStream, confinement: &Confinement) -> io::Result<()> {
    socket::send_descriptor(&door, rustix::process::pidfd_open(rustix::process::getpid(), PidfdFlags::empty())?)?;
    // If the machine runs out of memory, sandboxes go before the server does.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    let order: Order = socket::receive_blocking(&door)?;
    let setup = socket::report(&door, confinement.enter(&order))?;
    if order.original.is_some() {
        return socket::report(&door, copy::disk(ORIGINAL.as_ref(), setup.limits.reserve_bytes));
    }

    let runtime = guest::runtime()?;
    let served = runtime.block_on(async {
        let (door, knocks) = socket::into_async(door)?.into_split();
        let connections = stream::unfold(door, async |door| {
            let connection = socket::into_async(socket::next_descriptor(door.as_ref()).await.ok()?).ok()?;
            Some((Box::new(connection) as Connection, door))
        });
        guest::serve(setup, connections, knocks).await
    });
    runtime.shutdown_background();
    served
}
