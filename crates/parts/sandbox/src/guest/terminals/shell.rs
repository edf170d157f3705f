//! One shell on its pseudo-terminal.

use std::{
    fs,
    future::pending,
    io,
    os::{fd::OwnedFd, unix::process::CommandExt},
    path::Path,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use rustix::{
    process::{Pid, Signal, kill_process},
    pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt},
    termios::{self, InputModes, OptionalActions, Winsize},
};
use tokio::{
    io::{Interest, unix::AsyncFd},
    sync::{oneshot, watch},
};

use super::backlog::Backlog;
use crate::{
    HOME, WORKSPACE,
    guest::{jobs::Jobs, processes::Mark},
    sys,
    terminal::{Size, Summary},
};

/// How far a program may run ahead of its fastest viewer. Little, so that a flood stops soon after Ctrl-C.
const MAX_LEAD_BYTES: u64 = 32 << 10;
/// With no viewer for this long, a program no longer keeps the sandbox up. It is the longest that a job may run.
const ABANDONED_AFTER: Duration = Duration::from_secs(86_400);
/// All that one read of a pseudo-terminal gives.
const READ_BYTES: usize = 4096;
/// More than the kernel holds for one.
const LAST_READS: usize = 64;

type Pty = AsyncFd<OwnedFd>;

pub(super) struct Shell {
    pub(super) id: String,
    pid: Pid,
    /// Closed when the shell exits, which hangs up on what it left behind.
    pty: Weak<Pty>,
    pub(super) state: watch::Sender<State>,
}

pub(super) struct State {
    pub(super) backlog: Backlog,
    /// The last is the one who most recently came or typed.
    pub(super) viewers: Vec<u64>,
    /// The offset that the fastest viewer has reached.
    pub(super) delivered: u64,
    pub(super) last_viewed: Instant,
    last_output: Instant,
    pub(super) exit_code: Option<i32>,
}

impl Shell {
    pub(super) fn start(
        jobs: &Jobs,
        id: String,
        size: Size,
        environment: &[(String, String)],
    ) -> io::Result<Arc<Self>> {
        let (pty, its_end) = open_pty(size)?;
        let folder = [WORKSPACE, HOME].map(Path::new).into_iter().find(|folder| folder.join(".").is_dir());
        let mut bash = jobs.bash(folder.unwrap_or(Path::new("/")), environment);
        // The dash makes it a login shell.
        bash.arg0("-bash").envs([("TERM", "xterm-256color"), ("COLORTERM", "truecolor")]);
        bash.stdin(its_end.try_clone()?).stdout(its_end.try_clone()?).stderr(its_end);
        sys::give_terminal(&mut bash);
        let (pid, exit) = jobs.start_shell(bash, Mark::of_job(&id))?;

        let (pty, now) = (Arc::new(pty), Instant::now());
        let state = State {
            backlog: Backlog::new(size),
            viewers: Vec::new(),
            delivered: 0,
            last_viewed: now,
            last_output: now,
            exit_code: None,
        };
        let shell = Arc::new(Self { id, pid, pty: Arc::downgrade(&pty), state: watch::Sender::new(state) });
        tokio::spawn(shell.clone().run(pty, exit));
        Ok(shell)
    }

    async fn run(self: Arc<Self>, pty: Arc<Pty>, exit: oneshot::Receiver<i32>) {
        let exit_code = tokio::select! {
            exit_code = exit => exit_code.unwrap_or(1),
            never = async { let _ = self.collect(&pty).await; pending().await } => never,
        };
        // Only what is there already: a child that it left behind may never stop printing.
        let _ = (0..LAST_READS).try_for_each(|_| self.read(pty.get_ref()));
        self.state.send_modify(|state| state.exit_code = Some(exit_code));
    }

    async fn collect(&self, pty: &Pty) -> io::Result<()> {
        let mut state = self.state.subscribe();
        let has_room =
            |state: &State| state.viewers.is_empty() || state.backlog.end() < state.delivered + MAX_LEAD_BYTES;
        while state.wait_for(has_room).await.is_ok() {
            pty.async_io(Interest::READABLE, |pty| self.read(pty)).await?;
        }
        Ok(())
    }

    fn read(&self, pty: &OwnedFd) -> io::Result<()> {
        let mut chunk = [0; READ_BYTES];
        let length = rustix::io::read(pty, &mut chunk)?;
        self.state.send_modify(|state| {
            state.backlog.push(&chunk[..length]);
            state.last_output = Instant::now();
        });
        Ok(())
    }

    pub(super) async fn write(&self, mut keys: &[u8]) -> io::Result<()> {
        while let Some(pty) = self.pty.upgrade().filter(|_| !keys.is_empty()) {
            let written = pty.async_io(Interest::WRITABLE, |pty| Ok(rustix::io::write(pty, keys)?)).await?;
            keys = &keys[written..];
        }
        Ok(())
    }

    pub(super) fn resize(&self, size: Size) {
        self.state.send_modify(|state| state.backlog.resize(size));
        self.tell_size(size);
    }

    /// Has a full-screen program draw all of itself again, which many do only for a size that differs.
    pub(super) async fn redraw(&self) {
        let size = || self.state.borrow().backlog.size();
        if self.foreground().is_some_and(|group| group != self.pid) {
            self.tell_size(Size { rows: size().rows.saturating_sub(1), ..size() });
            tokio::time::sleep(Duration::from_millis(50)).await;
            self.tell_size(size());
        }
    }

    fn tell_size(&self, size: Size) {
        self.pty.upgrade().inspect(|pty| _ = set_size(pty.get_ref(), size));
    }

    /// Bash passes the signal on to its jobs.
    pub(super) async fn hang_up(&self) {
        let mut state = self.state.subscribe();
        for signal in [Signal::HUP, Signal::KILL] {
            if !self.has_exited() {
                let _ = kill_process(self.pid, signal);
                let exit = state.wait_for(|state| state.exit_code.is_some());
                let _ = tokio::time::timeout(Duration::from_secs(1), exit).await;
            }
        }
    }

    pub(super) fn has_exited(&self) -> bool {
        self.state.borrow().exit_code.is_some()
    }

    fn foreground(&self) -> Option<Pid> {
        termios::tcgetpgrp(self.pty.upgrade()?.get_ref()).ok()
    }

    /// Nothing once it has exited.
    pub(super) fn summary(&self) -> Option<Summary> {
        let name_of = |pid: Pid| fs::read(format!("/proc/{}/comm", pid.as_raw_pid())).ok();
        let name = self.foreground().and_then(name_of).or_else(|| name_of(self.pid)).unwrap_or_default();
        let state = self.state.borrow();
        state.exit_code.is_none().then(|| Summary {
            id: self.id.clone(),
            program: String::from_utf8_lossy(name.trim_ascii_end()).into(),
            size: state.backlog.size(),
            viewers: state.viewers.len() as u32,
        })
    }

    pub(super) fn idle_time(&self) -> Duration {
        let state = self.state.borrow();
        match state.last_viewed.elapsed() {
            unviewed if unviewed > ABANDONED_AFTER => unviewed,
            _ if self.foreground().is_some_and(|group| group != self.pid) => Duration::ZERO,
            _ => state.last_output.elapsed(),
        }
    }
}

/// Our end, and the shell's.
fn open_pty(size: Size) -> io::Result<(Pty, OwnedFd)> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let pty = openpt(flags)?;
    unlockpt(&pty)?;
    let its_end = ioctl_tiocgptpeer(&pty, flags)?;
    let mut settings = termios::tcgetattr(&its_end)?;
    // So that erasing takes back a whole character.
    settings.input_modes |= InputModes::IUTF8;
    termios::tcsetattr(&its_end, OptionalActions::Now, &settings)?;
    set_size(&pty, size)?;
    rustix::io::ioctl_fionbio(&pty, true)?;
    Ok((sys::watch(pty, Interest::READABLE | Interest::WRITABLE)?, its_end))
}

fn set_size(pty: &OwnedFd, Size { columns, rows }: Size) -> io::Result<()> {
    Ok(termios::tcsetwinsize(pty, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 })?)
}
