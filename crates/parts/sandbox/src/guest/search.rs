//! Finding files by name, and lines by pattern.

use std::{
    io::{self, BufRead, BufReader, Read},
    path::Path,
    time::{Duration, Instant},
};

use globset::{GlobBuilder, GlobMatcher};
use regex::bytes::{Regex, RegexBuilder};

use super::files;
use crate::{Error, Found, Match, Search, WORKSPACE};

const PATIENCE: Duration = Duration::from_secs(20);
/// A longer line is searched a piece at a time.
const PIECE_BYTES: u64 = 4 << 20;
const SHOWN_BYTES: usize = 400;

struct Searcher {
    found: Found,
    limit: usize,
    deadline: Instant,
}

pub(super) fn search(search: &Search) -> Result<Found, Error> {
    let root = files::resolve(&search.path);
    root.metadata().map_err(|error| files::explain(&root, &error))?;
    let glob = search.glob.as_deref().map(|glob| compile_glob(glob, &root)).transpose()?;
    let regex = search.regex.as_deref().map(|regex| compile_regex(regex, search.ignore_case)).transpose()?;

    let mut walk = ignore::WalkBuilder::new(&root);
    walk.hidden(false).filter_entry(|entry| entry.file_name() != ".git").sort_by_file_name(Ord::cmp);
    let mut searcher =
        Searcher { found: Found::default(), limit: search.limit as usize, deadline: Instant::now() + PATIENCE };
    for entry in walk.build().flatten() {
        if searcher.must_stop() {
            break;
        }
        let (path, Some(kind)) = (entry.path(), entry.file_type()) else { continue };
        if kind.is_dir() || glob.as_ref().is_some_and(|glob| !glob.is_match(path)) {
            continue;
        }
        let shown = path.strip_prefix(WORKSPACE).unwrap_or(path).to_string_lossy();
        match &regex {
            None => searcher.add(Match { path: shown.into(), ..Match::default() }),
            // One file that cannot be read does not spoil the search.
            Some(regex) if kind.is_file() => drop(searcher.grep(path, &shown, regex)),
            Some(_) => {}
        }
    }
    Ok(searcher.found)
}

fn compile_glob(glob: &str, root: &Path) -> Result<GlobMatcher, Error> {
    let root = globset::escape(root.to_string_lossy().trim_end_matches('/'));
    let whole = match glob {
        _ if glob.starts_with('/') => glob.to_owned(),
        _ if glob.contains('/') => format!("{root}/{}", glob.trim_start_matches("./")),
        _ => format!("**/{glob}"),
    };
    GlobBuilder::new(&whole).literal_separator(true).build().map(|glob| glob.compile_matcher()).map_err(|error| {
        Error::Invalid(format!("The glob is not valid: {}. Write one such as src/**/*.{{ts,tsx}}.", error.kind()))
    })
}

fn compile_regex(regex: &str, ignore_case: bool) -> Result<Regex, Error> {
    RegexBuilder::new(regex).case_insensitive(ignore_case).build().map_err(|error| {
        Error::Invalid(format!("{error}\nCorrect the pattern. A backslash makes a special character stand for itself."))
    })
}

impl Searcher {
    fn must_stop(&mut self) -> bool {
        self.found.is_cut_short |= Instant::now() > self.deadline;
        self.found.is_cut_short
    }

    fn add(&mut self, found: Match) {
        self.found.is_cut_short |= self.found.matches.len() == self.limit;
        self.found.matches.extend((!self.found.is_cut_short).then_some(found));
    }

    fn grep(&mut self, path: &Path, shown: &str, regex: &Regex) -> io::Result<()> {
        let (file, length) = files::open_regular(path)?;
        let mut file = BufReader::new(file.take(length));
        if file.fill_buf()?.contains(&0) {
            return Ok(());
        }
        if file.buffer().starts_with("\u{feff}".as_bytes()) {
            file.consume(3);
        }
        let (mut piece, mut line) = (Vec::new(), 1);
        while !self.must_stop() && file.by_ref().take(PIECE_BYTES).read_until(b'\n', &mut piece)? > 0 {
            let text = piece.strip_suffix(b"\r\n").or(piece.strip_suffix(b"\n")).unwrap_or(&piece);
            if let Some(hit) = regex.find(text) {
                self.add(Match { path: shown.into(), line, text: around(text, hit.start()) });
            }
            line += u64::from(piece.ends_with(b"\n"));
            piece.clear();
        }
        Ok(())
    }
}

fn around(line: &[u8], hit: usize) -> String {
    let line = String::from_utf8_lossy(line);
    let start =
        line.floor_char_boundary(hit.saturating_sub(SHOWN_BYTES / 4).min(line.len().saturating_sub(SHOWN_BYTES)));
    let end = line.ceil_char_boundary(start + SHOWN_BYTES);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &line[start..end], mark(end < line.len()))
}
