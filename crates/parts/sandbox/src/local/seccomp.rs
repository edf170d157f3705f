//! Shuts the parts of the kernel that ordinary programs do without, and that namespaces do not divide.

use std::{collections::BTreeMap, io};

use libc::*;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::Step;

#[rustfmt::skip]
const REFUSED: &[c_long] = &[
    // A filter cannot read the flags of clone3, and every libc falls back to clone.
    SYS_clone3, SYS_unshare, SYS_setns,
    SYS_mount, SYS_umount2, SYS_pivot_root, SYS_open_tree, SYS_move_mount, SYS_mount_setattr,
    SYS_fsopen, SYS_fsconfig, SYS_fsmount, SYS_fspick, SYS_open_by_handle_at, SYS_quotactl,
    SYS_add_key, SYS_request_key, SYS_keyctl,
    SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register,
    SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_syslog,
];
const FAMILIES: [c_int; 4] = [AF_UNIX, AF_INET, AF_INET6, AF_NETLINK];
/// On x86-64, a call's number with this bit set is the same call by another door.
const X32: c_long = 0x4000_0000;

pub(super) fn filter() -> io::Result<BpfProgram> {
    compile().step("build the filter of system calls")
}

fn compile() -> Result<BpfProgram, BackendError> {
    let first_argument = |test, value: c_int| SeccompCondition::new(0, SeccompCmpArgLen::Dword, test, value as u64);
    let new_user = first_argument(SeccompCmpOp::MaskedEq(CLONE_NEWUSER as u64), CLONE_NEWUSER)?;
    let other_family = FAMILIES.iter().map(|family| first_argument(SeccompCmpOp::Ne, *family));

    let mut rules: BTreeMap<_, _> = REFUSED.iter().map(|call| (*call, Vec::new())).collect();
    // Every other kind of namespace takes a capability, which only a new user namespace would give.
    rules.insert(SYS_clone, vec![SeccompRule::new(vec![new_user])?]);
    // A vsock, for one, reaches out of any network namespace.
    rules.insert(SYS_socket, vec![SeccompRule::new(other_family.collect::<Result<_, _>>()?)?]);
    if cfg!(target_arch = "x86_64") {
        rules.extend(rules.clone().into_keys().map(|call| (call | X32, Vec::new())));
    }
    // "Not implemented" is the answer on which programs try another way.
    let refusal = SeccompAction::Errno(ENOSYS as u32);
    SeccompFilter::new(rules, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?.try_into()
}
