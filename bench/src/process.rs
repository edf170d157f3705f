//! Running programs, and reading what they cost from /proc.

use std::{
    fs,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use crate::connection::Connection;

/// Runs a program to its end, and returns what it printed.
pub async fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{:?}: {}", command.get_program(), String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

pub struct Server {
    child: Child,
    pub port: u16,
}

impl Server {
    /// Returns as soon as the port that `command` is given accepts a connection.
    pub fn start(command: impl FnOnce(u16) -> Command) -> Result<Self> {
        let port = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let mut server = Self { child: command(port).stdout(Stdio::null()).spawn()?, port };
        let start = Instant::now();
        while std::net::TcpStream::connect(("127.0.0.1", port)).is_err() {
            ensure!(server.child.try_wait()?.is_none() && start.elapsed().as_secs() < 60, "a server did not start");
            std::thread::sleep(Duration::from_micros(500));
        }
        Ok(server)
    }

    pub async fn connect(&self, token: &str) -> Result<Connection> {
        Connection::open(self.port, token).await
    }

    /// The server and all its descendants.
    fn family(&self) -> Vec<u32> {
        let mut family = vec![self.child.id()];
        let mut next = 0;
        while let Some(pid) = family.get(next) {
            let children: Vec<String> = of_each_thread(*pid, "children").collect();
            family.extend(children.iter().flat_map(|list| list.split_whitespace()).flat_map(str::parse::<u32>));
            next += 1;
        }
        family
    }

    /// User and system time of the whole family, in microseconds.
    pub fn cpu(&self) -> f64 {
        const MICROSECONDS_PER_TICK: f64 = 1e4;
        let ticks = |pid| {
            let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
            let after_name = stat.rsplit(')').next().unwrap_or_default();
            after_name.split_whitespace().skip(11).take(2).flat_map(str::parse::<f64>).sum::<f64>()
        };
        self.family().into_iter().map(ticks).sum::<f64>() * MICROSECONDS_PER_TICK
    }

    /// The proportional set size of the whole family, in MiB.
    pub fn memory(&self) -> Result<f64> {
        let kibibytes = |pid| -> Result<f64> {
            let rollup = fs::read_to_string(format!("/proc/{pid}/smaps_rollup"))?;
            let line = rollup.lines().find_map(|line| line.strip_prefix("Pss:")).context("no Pss")?;
            Ok(line.trim_end_matches("kB").trim().parse()?)
        };
        Ok(self.family().into_iter().map(kibibytes).sum::<Result<f64>>()? / 1024.0)
    }

    pub fn process_count(&self) -> usize {
        self.family().len()
    }
}

fn of_each_thread(pid: u32, file: &str) -> impl Iterator<Item = String> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    threads.flat_map(move |thread| fs::read_to_string(thread.path().join(file)))
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
