//! The root that all sandboxes share, read-only: the host's programs, and a made-up `/etc` and `/dev`.

use std::{
    fs, io,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_bind, mount_bind_recursive, mount_change};

use super::{Plan, Step, WRITABLE};
use crate::{HOME, HOST_NAME, OBJECTS, sys};

pub(super) const USER_ID: u32 = 1000;
const PROGRAMS: &str = "/run/beeuni/bin";
const CERTIFICATES: &str = "/etc/ssl/certs/ca-certificates.crt";

const HOST_FOLDERS: [&str; 6] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
/// What programs need from `/etc`, and what holds no credential. A name that ends in `*` is the start of one.
const HOST_SETTINGS: &str = "alternatives crypto-policies debian_version fonts java-* ld.so.cache localtime \
    mime.types os-release protocols python3* services terminfo";
/// As private as `/etc`, though it is under `/usr`.
const LOCAL_SETTINGS: &str = "/usr/local/etc";
const DEVICES: [&str; 6] = ["/dev/full", "/dev/null", "/dev/random", "/dev/tty", "/dev/urandom", "/dev/zero"];
const LINKS: [(&str, &str); 9] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
    ("/etc/mtab", "/proc/self/mounts"),
    ("/etc/pki/tls/certs/ca-bundle.crt", CERTIFICATES),
    ("/etc/ssl/cert.pem", CERTIFICATES),
    ("/var/tmp", "/tmp"),
];

pub(super) fn under(root: &Path, path: impl AsRef<Path>) -> PathBuf {
    root.join(path.as_ref().strip_prefix("/").unwrap_or(path.as_ref()))
}

/// The authorities that the server itself trusts, in PEM.
pub(super) fn trusted_certificates() -> String {
    let mut bundle = String::new();
    for certificate in rustls_native_certs::load_native_certs().certs {
        let lines: Vec<_> = certificate.chunks(48).map(|line| BASE64_STANDARD.encode(line)).collect();
        bundle += &format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"));
    }
    bundle
}

pub(super) fn environment(plan: &Plan) -> Vec<(String, String)> {
    let mounted = plan.mounts.iter().map(|folder| folder.join("bin")).filter(|programs| programs.is_dir());
    let mounted: String = mounted.map(|programs| format!("{}:", programs.display())).collect();
    let path = format!("{HOME}/.local/bin:{PROGRAMS}:{mounted}/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin");
    let installs = format!("{HOME}/.local");
    let variables = [
        ("PATH", &*path),
        ("HOME", HOME),
        ("USER", "agent"),
        ("SHELL", "/bin/bash"),
        ("LANG", "C.UTF-8"),
        ("TERM", "dumb"),
        // A git that was built from source looks elsewhere.
        ("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
        // Both install into the home, which lasts.
        ("NPM_CONFIG_PREFIX", &installs),
        ("PIP_BREAK_SYSTEM_PACKAGES", "1"),
    ];
    // For the programs that carry authorities of their own.
    let trusting = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS"];
    let trusting = trusting.map(|name| (name, CERTIFICATES));
    variables.into_iter().chain(trusting).map(|(name, value)| (name.into(), value.into())).collect()
}

/// Runs in the zygote's own mount namespace.
pub(super) fn build(plan: &Plan, certificates: String) -> io::Result<()> {
    let root = Root(&plan.scratch);
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC).step("make mounts private")?;
    mount("tmpfs", root.0, "tmpfs", MountFlags::empty(), c"mode=0755").step("mount a root")?;

    for place in WRITABLE.map(|(_, place)| place).into_iter().chain([OBJECTS, "/proc", "/dev/pts", "/dev/shm"]) {
        fs::create_dir_all(root.place(place)?)?;
    }
    let user = format!("agent:x:{USER_ID}:{USER_ID}:Beeuni agent:{HOME}:/bin/bash");
    for (path, content) in [
        ("/etc/passwd", format!("root:x:0:0::/root:/bin/bash\n{user}\nnobody:x:65534:65534::/:/bin/false\n")),
        ("/etc/group", format!("root:x:0:\nagent:x:{USER_ID}:\nnogroup:x:65534:\n")),
        ("/etc/hosts", format!("127.0.0.1 localhost {HOST_NAME}\n::1 localhost\n")),
        ("/etc/nsswitch.conf", "hosts: files\n".into()),
        ("/etc/profile", include_str!("profile.sh").into()),
        ("/etc/gitconfig", plan.git_config.clone()),
        (CERTIFICATES, certificates),
    ] {
        fs::write(root.place(path)?, content)?;
    }
    for (path, target) in LINKS {
        symlink(target, root.place(path)?)?;
    }
    root.add_program(&plan.program).step("add the beeuni program")?;

    let settings = fs::read_dir("/etc")?.flatten().filter(|entry| is_shown(&entry.file_name().to_string_lossy()));
    let shown = HOST_FOLDERS.iter().map(PathBuf::from).chain(settings.map(|entry| entry.path()));
    for path in shown.filter(|path| path.exists()).chain(plan.mounts.iter().cloned()) {
        root.show(&path).step(format_args!("show {}", path.display()))?;
    }
    let hidden = plan.hidden.iter().map(PathBuf::as_path).chain([Path::new(LOCAL_SETTINGS)]);
    for path in hidden.map(|path| under(root.0, path)).filter(|path| path.exists() && !path.is_symlink()) {
        match path.is_dir() {
            true => mount("tmpfs", path, "tmpfs", MountFlags::empty(), c"mode=0755")?,
            false => mount_bind("/dev/null", path)?,
        }
    }
    for device in DEVICES {
        fs::write(root.place(device)?, "")?;
    }
    sys::seal_mounts(root.0).step("make the root read-only")?;
    DEVICES.iter().try_for_each(|device| mount_bind(*device, under(root.0, device)).step(format_args!("add {device}")))
}

fn is_shown(setting: &str) -> bool {
    let mut names = HOST_SETTINGS.split(' ');
    names.any(|name| name.strip_suffix('*').map_or(setting == name, |start| setting.starts_with(start)))
}

struct Root<'a>(&'a Path);

impl Root<'_> {
    /// Where a path of the sandbox is for now. Its folder is made.
    fn place(&self, path: impl AsRef<Path>) -> io::Result<PathBuf> {
        let place = under(self.0, path);
        place.parent().map_or(Ok(()), fs::create_dir_all).map(|()| place)
    }

    fn show(&self, path: &Path) -> io::Result<()> {
        let place = self.place(path)?;
        match fs::read_link(path) {
            Ok(target) => symlink(target, place),
            Err(_) if path.is_file() => fs::copy(path, place).map(drop),
            Err(_) => fs::create_dir_all(&place).and_then(|()| Ok(mount_bind_recursive(path, place)?)),
        }
    }

    fn add_program(&self, program: &Path) -> io::Result<()> {
        let place = self.place(Path::new(PROGRAMS).join("beeuni"))?;
        if program.metadata().is_ok_and(|file| file.permissions().mode() & 0o005 == 0o005) {
            return fs::write(&place, "").and_then(|()| Ok(mount_bind(program, place)?));
        }
        // It is gone, or only its owner may run it.
        fs::copy("/proc/self/exe", &place)?;
        fs::set_permissions(place, fs::Permissions::from_mode(0o755))
    }
}
