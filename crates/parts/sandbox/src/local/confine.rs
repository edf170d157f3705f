//! Turns a fork of the zygote into a sandbox, before it runs anything of the session's.

use std::{
    fs, io,
    net::TcpListener,
    os::unix::fs::{MetadataExt, lchown},
    path::Path,
};

use rustix::{
    fs::CWD,
    mount::{MountFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags, mount, mount_bind, move_mount, open_tree},
    process::{DumpableBehavior, Gid, Resource, Rlimit, Uid, getrlimit, set_dumpable_behavior, setrlimit},
    thread::{self, CapabilitiesSecureBits, CapabilitySet, CapabilitySets, UnshareFlags},
};
use seccompiler::BpfProgram;

use super::{Disk, ORIGINAL, Order, Plan, Step, WRITABLE, Workspace, ids, root};
use crate::{OBJECTS, Port, WORKSPACE, guest, sys};

const MAX_OPEN_FILES: u64 = 65_536;

pub(super) struct Confinement {
    pub(super) plan: Plan,
    /// As the zygote sees it.
    pub(super) sandbox_id: u32,
    pub(super) filter: BpfProgram,
}

impl Confinement {
    pub(super) fn enter(&self, Order { disk, original }: &Order) -> io::Result<guest::Setup> {
        use UnshareFlags as New;
        // These belong to the zygote's user namespace, in which the sandbox will have no rights.
        sys::unshare(New::NEWNS | New::NEWNET | New::NEWIPC | New::NEWUTS | New::NEWCGROUP).step("make namespaces")?;
        rustix::system::sethostname(crate::HOST_NAME.as_bytes()).step("name the sandbox")?;
        sys::bring_up_loopback().step("bring up loopback")?;
        let listen = |port: Port| TcpListener::bind(port.address()).step("listen").map(|listener| (port, listener));
        let ports = [listen(Port::Api)?, listen(Port::Proxy)?];

        let mut kept = CapabilitySet::empty();
        if let Some(original) = original {
            self.show_original(original).step("mount the disk to copy")?;
            // For files that the session has made unreadable. It holds over no file but those of the sandbox's own ids.
            kept = CapabilitySet::DAC_OVERRIDE;
        }
        self.change_root(disk)?;
        self.give_up_rights(kept).step("give up rights")?;
        Ok(guest::Setup { limits: self.plan.limits, environment: root::environment(&self.plan), ports })
    }

    fn show_original(&self, folder: &Path) -> io::Result<()> {
        WRITABLE.iter().try_for_each(|(name, _)| self.take_over(&folder.join(name)))?;
        let place = root::under(&self.plan.scratch, ORIGINAL);
        mount_bind(folder, &place)?;
        sys::seal_mounts(&place)
    }

    fn change_root(&self, disk: &Disk) -> io::Result<()> {
        let at = |place: &str| root::under(&self.plan.scratch, place);
        // The disk's folders would cover these, so they are mounted again on top.
        let mut covered = Vec::new();
        if let Some(objects) = &disk.objects {
            mount_bind(objects, at(OBJECTS)).step("mount the project's objects")?;
            sys::seal_mounts(&at(OBJECTS))?;
            let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::AT_RECURSIVE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
            for path in self.plan.mounts.iter().filter(|path| WRITABLE.iter().any(|(_, top)| path.starts_with(top))) {
                covered.push((path, open_tree(CWD, root::under(&self.plan.scratch, path), flags)?));
            }
        }
        for (name, place) in WRITABLE {
            self.take_over(&disk.folder.join(name)).step("take over the disk, which another user made")?;
            mount_bind(disk.folder.join(name), at(place)).step(format_args!("mount {place}"))?;
        }
        if disk.workspace == Workspace::ReadOnly {
            sys::seal_mounts(&at(WORKSPACE)).step("make the workspace read-only")?;
        }

        let shared_memory = format!("mode=1777,nr_inodes=4096,size={}", self.plan.limits.memory_bytes / 2);
        let inert = MountFlags::NOSUID | MountFlags::NODEV;
        for (kind, place, flags, options) in [
            ("proc", "/proc", inert | MountFlags::NOEXEC, String::new()),
            ("tmpfs", "/dev/shm", inert, shared_memory),
            ("devpts", "/dev/pts", MountFlags::NOSUID, "newinstance,ptmxmode=0666,max=64".into()),
        ] {
            mount(kind, at(place), kind, flags, &*std::ffi::CString::new(options)?)
                .step(format_args!("mount {place}"))?;
        }

        std::env::set_current_dir(&self.plan.scratch)?;
        rustix::process::pivot_root(".", ".").step("change the root")?;
        rustix::mount::unmount(".", UnmountFlags::DETACH)?;
        std::env::set_current_dir("/")?;

        // The session decides what is on its disk. None of it runs yet, so what is checked here stays true.
        for (path, tree) in covered {
            if self.make_way(path).is_ok() {
                move_mount(tree, "", CWD, path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?;
            }
        }
        Ok(())
    }

    /// Makes a path of real folders, and follows no link.
    fn make_way(&self, path: &Path) -> io::Result<()> {
        path.parent().map_or(Ok(()), |parent| self.make_way(parent))?;
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => Ok(()),
            _ => fs::create_dir(path).and_then(|()| self.own(path)),
        }
    }

    /// A folder has another owner when it is new, was restored, or was made before the user had subordinate ids.
    fn take_over(&self, path: &Path) -> io::Result<()> {
        let found = path.symlink_metadata()?;
        if found.uid() == self.sandbox_id {
            return Ok(());
        }
        if found.is_dir() {
            fs::read_dir(path)?.try_for_each(|entry| self.take_over(&entry?.path()))?;
        }
        self.own(path)
    }

    fn own(&self, path: &Path) -> io::Result<()> {
        lchown(path, Some(self.sandbox_id), Some(self.sandbox_id))
    }

    fn give_up_rights(&self, kept: CapabilitySet) -> io::Result<()> {
        let (uid, gid) = (Uid::from_raw(self.sandbox_id), Gid::from_raw(self.sandbox_id));
        // Zero is an ordinary user's own id, whose groups cannot be changed.
        if !uid.is_root() {
            // Some systems let only the privileged make a user namespace, so rights are kept until that is done.
            thread::set_capabilities_secure_bits(CapabilitiesSecureBits::NO_SETUID_FIXUP)?;
            thread::set_thread_groups(&[])?;
            thread::set_thread_res_gid(gid, gid, gid)?;
            thread::set_thread_res_uid(uid, uid, uid)?;
            set_dumpable_behavior(DumpableBehavior::Dumpable)?;
        }
        sys::unshare(UnshareFlags::NEWUSER).step("make a user namespace")?;
        ids::map_one("self", root::USER_ID, self.sandbox_id, self.sandbox_id).step("map user ids")?;

        // Processes are counted for each user namespace, so sandboxes do not share this limit.
        let processes = self.plan.limits.processes + 1 + guest::THREADS;
        for (resource, most) in [(Resource::Nproc, processes), (Resource::Nofile, MAX_OPEN_FILES), (Resource::Core, 0)]
        {
            let most = Some(getrlimit(resource).maximum.map_or(most, |inherited| inherited.min(most)));
            setrlimit(resource, Rlimit { current: most, maximum: most })?;
        }
        let none = CapabilitySet::empty();
        thread::set_capabilities(None, CapabilitySets { effective: kept, permitted: kept, inheritable: none })?;
        // So that commands, which have its user id, cannot read or trace it.
        set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        // This sets no_new_privs too.
        seccompiler::apply_filter(&self.filter).step("filter system calls")
    }
}
