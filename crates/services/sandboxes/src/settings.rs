//! The operator's settings for sandboxes.

use std::path::{Path, PathBuf};

use beeuni_net::HostRule;
use beeuni_sandbox::{
    Limits,
    local::{Plan, mountable},
};
use clap::{Args, ValueEnum, value_parser};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Provider {
    /// On this machine
    Local,
    /// No sandboxes, and so no sessions
    None,
}

#[derive(Clone, Args)]
#[command(next_help_heading = "Sandboxes")]
pub struct SandboxSettings {
    /// Where the sandboxes of sessions and connectors run
    #[arg(long, env = "BEEUNI_SANDBOX", default_value = "local", ignore_case = true, value_name = "KIND")]
    sandbox: Provider,

    /// A host folder, such as a toolchain, to show read-only in sandboxes. Its bin is put on PATH. Repeatable
    #[arg(long, env = "BEEUNI_SANDBOX_MOUNT", value_name = "FOLDER", value_delimiter = ',', value_parser = mountable)]
    sandbox_mount: Vec<PathBuf>,

    /// A private host, *.domain or CIDR, with an optional port, that sandboxes may reach. Repeatable
    #[arg(long, env = "BEEUNI_SANDBOX_ALLOW_PRIVATE_HOST", value_name = "HOST", value_delimiter = ',')]
    pub(crate) sandbox_allow_private_host: Vec<HostRule>,

    /// The most processes and threads in one sandbox
    #[arg(long, env = "BEEUNI_SANDBOX_PROCESSES", default_value_t = 1024, value_name = "COUNT")]
    #[arg(value_parser = value_parser!(u32).range(16..))]
    sandbox_processes: u32,

    /// The most memory that one sandbox may use
    #[arg(long, env = "BEEUNI_SANDBOX_MEMORY_MIB", default_value_t = 4096, value_name = "MIB")]
    #[arg(value_parser = value_parser!(u32).range(16..))]
    sandbox_memory_mib: u32,

    /// The most disk that one sandbox may use
    #[arg(long, env = "BEEUNI_SANDBOX_DISK_MIB", default_value_t = 10_240, value_name = "MIB")]
    #[arg(value_parser = value_parser!(u32).range(16..))]
    sandbox_disk_mib: u32,

    /// With less than this free on the data folder's disk, sandboxes stop writing
    #[arg(long, env = "BEEUNI_DISK_RESERVE_MIB", default_value_t = 1024, value_name = "MIB")]
    pub disk_reserve_mib: u32,

    /// How long a sandbox goes unused before it stops
    #[arg(long, env = "BEEUNI_SANDBOX_IDLE_SECONDS", default_value_t = 1800, value_name = "SECONDS")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub sandbox_idle_seconds: u32,

    /// How many projects have a checkout ready for their next session
    #[arg(long, env = "BEEUNI_SANDBOX_SPARES", default_value_t = 16, value_name = "COUNT")]
    pub sandbox_spares: usize,

    /// The most sandboxes that sessions run at once
    #[arg(long, env = "BEEUNI_MAX_SANDBOXES", default_value_t = 4096, value_name = "COUNT")]
    pub max_sandboxes: usize,

    /// The most stdio MCP servers that connectors keep running, each in a sandbox
    #[arg(long, env = "BEEUNI_MAX_STDIO_SERVERS", default_value_t = 32, value_name = "COUNT")]
    pub max_stdio_servers: usize,
}

impl SandboxSettings {
    /// Absent where sandboxes are switched off. `hidden` are the server's own files.
    pub fn plan(&self, scratch: PathBuf, hidden: &[&Path], git_config: String) -> Option<Plan> {
        let bytes = |mib| u64::from(mib) << 20;
        (self.sandbox == Provider::Local).then(|| Plan {
            scratch,
            program: std::env::current_exe().unwrap_or_default(),
            mounts: self.sandbox_mount.clone(),
            hidden: hidden.iter().flat_map(|path| path.canonicalize()).collect(),
            git_config,
            limits: Limits {
                processes: self.sandbox_processes.into(),
                memory_bytes: bytes(self.sandbox_memory_mib),
                disk_bytes: bytes(self.sandbox_disk_mib),
                reserve_bytes: bytes(self.disk_reserve_mib),
            },
        })
    }
}
