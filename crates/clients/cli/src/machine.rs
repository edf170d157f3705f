//! The machine that a process runs on: its terminal, standard input, home, files and programs.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    process::Command,
};

use beeuni_api::Plaintext;

use crate::{
    browser::Browser,
    failure::{Failure, Result},
    saved::{Choices, Home, Host},
};

const MAX_INPUT_BYTES: u64 = 16 << 20;

pub struct Machine {
    pub host: Host,
    pub token: Option<Plaintext>,
    /// Whether the token is `BEEUNI_TOKEN`, which wins over a saved one.
    pub token_is_from_environment: bool,
    /// What `use` saved for this host.
    pub choices: Choices,
    /// The project of the current folder on this host, which wins over that.
    pub linked: Option<Choices>,
    pub home: Home,
    pub cache: Option<PathBuf>,
    pub terminal: Option<Terminal>,
    /// Absent over SSH, and where there is no desktop.
    pub browser: Option<Browser>,
    /// Adds the commands that the binary runs itself to a tree of them.
    pub add_own_commands: fn(clap::Command) -> clap::Command,
}

impl Machine {
    pub fn token(&self) -> Result<&Plaintext> {
        self.token.as_ref().ok_or_else(|| self.not_signed_in())
    }

    pub fn not_signed_in(&self) -> Failure {
        Failure::Failed(format!("You are not signed in to {0}. Run `beeuni login --host {0}`.", self.host))
    }

    pub fn choose(&self, choices: Choices) -> Result {
        self.home.update(|saved| saved.hosts.entry(self.host.clone()).or_default().choices = choices)
    }

    pub fn read_input(&self) -> Result<String> {
        let mut input = Vec::new();
        io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(&mut input).map_err(unreadable)?;
        if input.len() as u64 > MAX_INPUT_BYTES {
            return Err(Failure::Usage("Standard input is over the limit of 16 MiB. Check what is piped in.".into()));
        }
        String::from_utf8(input)
            .map_err(|_| Failure::Usage("Standard input is not UTF-8 text. Save it as UTF-8 and try again.".into()))
    }

    /// At most the first `most` bytes of a file, which may have no end.
    pub fn read_start(&self, file: &Path, most: usize) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        let read = File::open(file).and_then(|opened| opened.take(most as u64).read_to_end(&mut content));
        read.map_err(|error| Failure::Failed(format!("Cannot read {} ({error}). Check the path.", file.display())))?;
        Ok(content)
    }

    /// The path of this binary, for another program to run it by.
    pub fn own_path(&self) -> Result<String> {
        let path = std::env::current_exe().map(|path| path.to_string_lossy().into_owned());
        path.map_err(|error| Failure::Failed(format!("Cannot find this program's own path ({error}).")))
    }

    /// What git answers in the current folder, if it can.
    pub fn ask_git(&self, arguments: &[&str]) -> Option<String> {
        let output = Command::new("git").args(arguments).output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).trim_end().into())
    }

    /// Runs git in the current folder. What it prints is not data.
    pub fn git<'a>(&self, arguments: impl Iterator<Item = &'a str>) -> Result {
        match Command::new("git").args(arguments).stdout(io::stderr()).status() {
            Ok(status) if status.success() => Ok(()),
            Ok(_) => Err(Failure::Failed("git failed, for the reason above.".into())),
            Err(error) => Err(Failure::Failed(format!("Cannot run git ({error}). Install it and try again."))),
        }
    }
}

/// A person is there to answer.
pub struct Terminal {
    /// Whether its cursor can be moved.
    pub can_draw: bool,
}

impl Terminal {
    /// `None` at the end of input.
    pub fn read_line(&self) -> Result<Option<String>> {
        Ok(io::stdin().lines().next().transpose().map_err(unreadable)?.map(|line| line.trim().to_owned()))
    }

    pub fn read_hidden(&self, prompt: &str) -> Result<Plaintext> {
        let answer = dialoguer::Password::new().with_prompt(prompt).report(false).interact();
        answer.map(Plaintext::from).map_err(|error| unreadable(error.into()))
    }
}

fn unreadable(error: io::Error) -> Failure {
    Failure::Failed(format!("Cannot read standard input ({error})."))
}
