//! Chooses who sandboxes are on the host, which is never root.

use std::{fs, io};

use rustix::process::{getegid, geteuid};
use tokio::process::Command;

use super::HostIds;

/// Above the ranges that useradd and systemd hand out.
const UNUSED_ID: u32 = 0x7000_0000;

pub(super) async fn best() -> HostIds {
    if geteuid().is_root() {
        return HostIds::Unused(unused_id(&fs::read_to_string("/proc/self/uid_map").unwrap_or_default()));
    }
    let name = Command::new("id").arg("-un").output().await.map(|id| id.stdout).unwrap_or_default();
    let (name, number) = (String::from_utf8_lossy(&name), geteuid().as_raw().to_string());
    let first = |file| first_subordinate(&fs::read_to_string(file).ok()?, [name.trim(), &number]);
    first("/etc/subuid").zip(first("/etc/subgid")).map_or(HostIds::Own, |(uid, gid)| HostIds::Subordinate { uid, gid })
}

/// A container may have few ids, and then its last serves.
fn unused_id(uid_map: &str) -> u32 {
    let last_ids = uid_map.lines().filter_map(|range| {
        let numbers: Vec<u32> = range.split_whitespace().filter_map(|number| number.parse().ok()).collect();
        numbers.first()?.checked_add(numbers.last()?.checked_sub(1)?)
    });
    last_ids.max().unwrap_or(UNUSED_ID).clamp(1, UNUSED_ID)
}

fn first_subordinate(table: &str, names: [&str; 2]) -> Option<u32> {
    let mut rows = table.lines().filter_map(|line| line.trim().split_once(':'));
    rows.find(|(name, _)| names.contains(name))?.1.split(':').next()?.parse().ok()
}

/// Fills in the user namespace that an ordinary user's zygote has entered. Returns the id, as the zygote sees it, that
/// sandboxes take for their user and their group.
pub(super) async fn map(ids: HostIds, zygote: u32) -> io::Result<u32> {
    let (own_uid, own_gid) = (geteuid().as_raw(), getegid().as_raw());
    match ids {
        HostIds::Unused(id) => Ok(id),
        HostIds::Subordinate { uid, gid } => {
            for (program, own, first) in [("newuidmap", own_uid, uid), ("newgidmap", own_gid, gid)] {
                let arguments = [zygote, 0, own, 1, 1, first, 1].map(|number| number.to_string());
                let output = Command::new(program).args(arguments).output().await?;
                if !output.status.success() {
                    return Err(io::Error::other(String::from_utf8_lossy(&output.stderr)));
                }
            }
            Ok(1)
        }
        HostIds::Own => map_one(&zygote.to_string(), 0, own_uid, own_gid).map(|()| 0),
    }
}

/// Gives a process's new user namespace its one user and group.
pub(super) fn map_one(process: &str, inside: u32, uid: u32, gid: u32) -> io::Result<()> {
    fs::write(format!("/proc/{process}/setgroups"), "deny")?;
    fs::write(format!("/proc/{process}/uid_map"), format!("{inside} {uid} 1"))?;
    fs::write(format!("/proc/{process}/gid_map"), format!("{inside} {gid} 1"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unused_id_exists_and_is_never_root() {
        assert_eq!(unused_id("         0          0 4294967295\n"), UNUSED_ID);
        assert_eq!(unused_id("0 1000 1\n1 100000 65536\n"), 65536);
        assert_eq!(unused_id("0 1000 1\n"), 1);
    }

    #[test]
    fn subordinate_ids_are_found_by_name_or_number() {
        let table = "# ranges\r\nmirabel:100000:65536\r\n\r\nmira:165536:65536\r\n1002:231072:65536";
        assert_eq!(first_subordinate(table, ["mira", "1001"]), Some(165_536));
        assert_eq!(first_subordinate(table, ["", "1002"]), Some(231_072));
        assert_eq!(first_subordinate(table, ["noor", "1003"]), None);
    }
}
