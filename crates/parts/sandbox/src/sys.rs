//! All of Beeuni's `unsafe`: the system calls that no library offers safely.
#![allow(unsafe_code)]

use std::{
    ffi::CString,
    io,
    os::fd::{AsRawFd, OwnedFd},
    os::unix::{ffi::OsStrExt, process::CommandExt},
    path::Path,
    process::Command,
};

use rustix::{
    process::{Pid, Resource},
    thread::UnshareFlags,
};
use tokio::io::{Interest, unix::AsyncFd};

fn checked(returned: impl Into<i64>) -> io::Result<i64> {
    Some(returned.into()).filter(|returned| *returned >= 0).ok_or_else(io::Error::last_os_error)
}

/// Is true in the child. Only for the zygote, which never has a second thread.
pub(crate) fn fork() -> io::Result<bool> {
    // SAFETY: with one thread, no lock is held and no state is half changed, so the child may do anything.
    Ok(checked(unsafe { libc::fork() })? == 0)
}

pub(crate) fn unshare(namespaces: UnshareFlags) -> io::Result<()> {
    // SAFETY: only unsharing the table of descriptors is unsound, and that flag is taken out.
    Ok(unsafe { rustix::thread::unshare_unsafe(namespaces - UnshareFlags::FILES) }?)
}

/// Closes all but the standard streams. Only for the start of a process, before it has opened anything.
pub(crate) fn close_inherited_descriptors() -> io::Result<()> {
    // SAFETY: nothing in this process owns a descriptor yet.
    checked(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) }).map(drop)
}

pub(crate) fn watch(descriptor: OwnedFd, interest: Interest) -> io::Result<AsyncFd<OwnedFd>> {
    // SAFETY: it owns the descriptor, which so stays open and the same for as long as it is watched.
    Ok(unsafe { AsyncFd::register_with_interest(descriptor, interest) }?)
}

/// Starts the program in a session of its own, whose controlling terminal is its standard input.
pub(crate) fn give_terminal(program: &mut Command) {
    let take_terminal = || {
        rustix::process::setsid()?;
        Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
    };
    // SAFETY: between the fork and the exec it makes two system calls, and neither locks nor allocates.
    unsafe { program.pre_exec(take_terminal) };
}

/// Sets what commands inherit, whatever a shell or `nohup` started the server with.
pub(crate) fn set_signals() {
    for signal in
        [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU]
    {
        // SAFETY: this installs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    // So that a write past a limit on disk fails, and its program can clean up.
    // SAFETY: this installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Has the kernel reap this process's children.
pub(crate) fn ignore_child_exits() {
    // SAFETY: this installs no handler.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
}

/// Makes a mount, and all under it, read-only, with no devices and no set-user-id.
pub(crate) fn seal_mounts(path: &Path) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    let attr_set = libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV;
    let change = libc::mount_attr { attr_set, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (call, size) = (libc::SYS_mount_setattr, size_of_val(&change));
    // SAFETY: both pointers are to values that outlive the call, and the size is that of the second.
    checked(unsafe { libc::syscall(call, libc::AT_FDCWD, path.as_ptr(), libc::AT_RECURSIVE, &change, size) }).map(drop)
}

pub(crate) fn bring_up_loopback() -> io::Result<()> {
    let socket = std::os::unix::net::UnixDatagram::unbound()?;
    let mut ifr_name = [0; libc::IFNAMSIZ];
    ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as libc::c_char));
    let request = libc::ifreq { ifr_name, ifr_ifru: libc::__c_anonymous_ifr_ifru { ifru_flags: libc::IFF_UP as _ } };
    // SAFETY: this request takes an `ifreq`, of which the kernel uses only the name and the flags.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) }).map(drop)
}

/// Another process's soft limit.
pub(crate) fn limit_of(pid: Pid, resource: Resource) -> io::Result<u64> {
    let mut limit = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: no new limit is given, and the old one is written to a value that outlives the call.
    checked(unsafe { libc::prlimit64(pid.as_raw_pid(), resource as _, std::ptr::null(), &mut limit) })?;
    Ok(limit.rlim_cur)
}
