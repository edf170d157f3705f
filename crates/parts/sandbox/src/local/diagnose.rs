//! Says why this machine cannot make sandboxes, and what fixes it.

use std::{fs, io, path::Path};

/// The first with `mount_setattr`, and with a count of processes for each user namespace.
const OLDEST_KERNEL: (u32, u32) = (5, 14);

pub(super) fn explain(error: &io::Error) -> String {
    let setting = |name: &str| Some(fs::read_to_string(format!("/proc/sys/{name}")).ok()?.trim().to_owned());
    let program = std::env::current_exe().unwrap_or_default();
    format!("Sandboxes cannot start here ({error}). {}", fix(setting, rustix::process::geteuid().is_root(), &program))
}

fn fix(setting: impl Fn(&str) -> Option<String>, is_root: bool, program: &Path) -> String {
    let is = |name, value| setting(name).is_some_and(|found| found == value);
    let sysctl = |assignment| {
        format!(
            "User namespaces are switched off. Switch them on:\n\n\
             echo {assignment} | sudo tee /etc/sysctl.d/60-beeuni.conf && sudo sysctl --system"
        )
    };
    let release = setting("kernel/osrelease").unwrap_or_default();
    let mut version = release.split(['.', '-']).map(|number| number.parse().unwrap_or(0));
    if (version.next().unwrap_or(0), version.next().unwrap_or(0)) < OLDEST_KERNEL {
        format!("They need Linux {}.{} or later, and this is {release}. Upgrade it.", OLDEST_KERNEL.0, OLDEST_KERNEL.1)
    } else if is("user/max_user_namespaces", "0") {
        sysctl("user.max_user_namespaces=65536")
    } else if !is_root && is("kernel/unprivileged_userns_clone", "0") {
        sysctl("kernel.unprivileged_userns_clone=1")
    } else if !is_root && is("kernel/apparmor_restrict_unprivileged_userns", "1") {
        format!(
            "AppArmor denies user namespaces to programs that have no profile. Give Beeuni one:\n\n\
             sudo tee /etc/apparmor.d/beeuni <<'END'\n\
             abi <abi/4.0>,\n\
             include <tunables/global>\n\
             profile beeuni \"{}\" flags=(unconfined) {{\n  userns,\n}}\n\
             END\n\
             sudo apparmor_parser --replace /etc/apparmor.d/beeuni",
            program.display()
        )
    } else {
        "Something forbids namespaces or mounts. In a container, start it with --privileged. Under systemd, take \
         RestrictNamespaces, SystemCallFilter and the ProtectKernel settings out of the unit."
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fix_for(settings: &[(&str, &str)], is_root: bool) -> String {
        let settings = [settings, &[("kernel/osrelease", "6.8.0-31-generic")]].concat();
        let setting = |name: &str| settings.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).into());
        fix(setting, is_root, Path::new("/opt/my tools/beeuni"))
    }

    #[test]
    fn each_obstacle_gets_its_own_fix() {
        let ubuntu = [("kernel/apparmor_restrict_unprivileged_userns", "1")];
        let profile = "profile beeuni \"/opt/my tools/beeuni\" flags=(unconfined) {\n  userns,\n}\nEND\n";
        assert!(fix_for(&ubuntu, false).contains(profile));
        assert!(fix_for(&ubuntu, true).contains("--privileged"));
        assert!(fix_for(&[("kernel/unprivileged_userns_clone", "0")], false).contains("userns_clone=1"));
        assert!(fix_for(&[("user/max_user_namespaces", "0")], true).contains("max_user_namespaces=65536"));
        assert!(fix_for(&[("kernel/osrelease", "5.4.0-42")], true).contains("Linux 5.14 or later"));
    }
}
