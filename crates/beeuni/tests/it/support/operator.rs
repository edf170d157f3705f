//! Runs the server as root or as an ordinary user, whoever runs the tests. It makes no user and changes no setting.

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Root,
    UserWithSubordinateIds,
    UserWithOneId,
    /// One to whom the kernel refuses user namespaces.
    UserWithoutNamespaces,
}

/// Becomes `nobody`. The mounts, which only this process sees, give it subordinate ids and a path to the binary.
const AS_NOBODY: &str = r#"
    folder=$(dirname "$BEEUNI_DATA_DIR")
    echo 65534:200000:65536 > "$folder/subids"
    mount --bind "$folder/subids" /etc/subuid
    mount --bind "$folder/subids" /etc/subgid
    touch "$folder/beeuni"
    mount --bind "$1" "$folder/beeuni"
    chown 65534:65534 "$folder"
    cd /
    exec setpriv --reuid 65534 --regid 65534 --clear-groups $0 "$folder/beeuni" "${@:2}"
"#;

impl Operator {
    /// The words that go before the binary.
    pub(super) fn wrapper(self) -> Vec<&'static str> {
        let is_root = rustix::process::geteuid().is_root();
        let restriction = match self {
            Self::Root if is_root => return Vec::new(),
            Self::Root => return vec!["unshare", "--map-root-user", "--map-auto"],
            Self::UserWithSubordinateIds => "env",
            // Then newuidmap gets no privileges.
            Self::UserWithOneId => "setpriv --no-new-privs",
            // A user who is not mapped in their own namespace cannot make another.
            Self::UserWithoutNamespaces => "unshare --user",
        };
        if is_root {
            vec!["unshare", "--mount", "bash", "--norc", "-ec", AS_NOBODY, restriction]
        } else {
            restriction.split(' ').collect()
        }
    }
}
